#include "motion.hpp"

#include <algorithm>
#include <cmath>

namespace robopg {
namespace {

constexpr double rounding = 1e-9;
constexpr int longest_braking = 100'000;  // ticks

// Written so that a NaN fails.
bool within(double value, double most) { return std::abs(value) <= most + rounding; }

bool follows(Motion before, Motion after, const Limits& limits, double tick) {
    return after.position >= limits.lowest - rounding && after.position <= limits.highest + rounding &&
           within(after.velocity, limits.speed) && within(after.acceleration, limits.acceleration) &&
           within(after.acceleration - before.acceleration, limits.jerk * tick) &&
           within(after.velocity - before.velocity - after.acceleration * tick, 0) &&
           within((after.position - before.position) / tick - after.velocity, 0);
}

bool moving(Motion motion) { return motion.velocity != 0 || motion.acceleration != 0; }

// A joint that starts outside its range may go as far as braking takes it, and no further.
Limits widened(Limits limits, Motion motion, double tick) {
    for (int k = 0; k < longest_braking; k++) {
        limits.lowest = std::min(limits.lowest, motion.position);
        limits.highest = std::max(limits.highest, motion.position);
        if (!moving(motion)) break;
        motion = braked(motion, limits, tick);
    }
    return limits;
}

}  // namespace

Motion braked(Motion motion, const Limits& limits, double tick) noexcept {
    const double change = limits.jerk * tick;
    const double size = std::abs(motion.velocity) / (change * tick);
    const double n = std::floor((std::sqrt(1 + 8 * size) - 1) / 2);
    const double landing = std::copysign(change * (n / 2 + size / (n + 1)), -motion.velocity);
    const double wanted = std::clamp(landing, -limits.acceleration, limits.acceleration);
    motion.acceleration = std::clamp(wanted, motion.acceleration - change, motion.acceleration + change);
    motion.velocity += motion.acceleration * tick;
    if (std::abs(motion.velocity) < 1e-12) motion.velocity = 0;
    motion.position += motion.velocity * tick;
    return motion;
}

bool keeps_limits(const Command& start, const Path& path, const Arm& arm) noexcept {
    for (int joint = 0; joint < arm.joints; joint++) {
        Motion motion = start[joint];
        const Limits limits = widened(arm.limits[joint], motion, arm.tick);
        for (int k = 0; k < arm.period || moving(motion); k++) {
            const Motion next = k < arm.period ? path[k][joint] : braked(motion, limits, arm.tick);
            if (k == longest_braking || !follows(motion, next, limits, arm.tick)) return false;
            motion = next;
        }
    }
    return true;
}

Motion smoothed(const std::array<double, 4>& positions, double fraction, double tick) noexcept {
    // In differences, so that four equal positions give exactly that position.
    const double first = positions[1] - positions[0], second = positions[2] - positions[1];
    const double slope = (first + second) / 2, bend = second - first;
    const double twist = positions[3] - positions[2] - second - bend, u = fraction;
    return {positions[1] + (bend / 6 + u * (slope + u * (bend / 2 + u * twist / 6))),
            (slope + u * (bend + u * twist / 2)) / tick, (bend + u * twist) / (tick * tick)};
}

}  // namespace robopg
