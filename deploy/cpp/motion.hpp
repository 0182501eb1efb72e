// Commands, and the arithmetic on them that policy.proto specifies. Units are SI.
#pragma once

#include <array>

namespace robopg {

constexpr int most_joints = 16;
constexpr int most_ticks = 200;  // in a period

struct Motion {
    double position, velocity, acceleration;
};

struct Limits {
    double lowest, highest, speed, acceleration, jerk;
};

using Joints = std::array<double, most_joints>;
using Command = std::array<Motion, most_joints>;
using Path = std::array<Command, most_ticks>;

// What a policy says of its arm and its timing.
struct Arm {
    int joints;
    std::array<Limits, most_joints> limits;
    double tick;        // s
    int period, delay;  // ticks
};

// One tick of the quickest stop.
Motion braked(Motion motion, const Limits& limits, double tick) noexcept;

// Whether a period's path goes on from `start` within every joint's limits, and braking from its end does too.
bool keeps_limits(const Command& start, const Path& path, const Arm& arm) noexcept;

// The cubic B-spline of four positions a tick apart, oldest first, at `fraction` of the tick after the newest.
// Its position, velocity, acceleration and jerk are weighted means of theirs, so it keeps every limit that they keep.
// A curve through the positions would not. The price is that it runs two ticks behind them.
Motion smoothed(const std::array<double, 4>& positions, double fraction, double tick) noexcept;

}  // namespace robopg
