// The real-time side: the timeline of policy.proto. Nothing here allocates, locks, waits or throws.
#pragma once

#include "exchange.hpp"

namespace robopg {

enum class State {
    following,
    paused,   // braking or holding for want of a reply; the next good one takes over
    stopped,  // by `stop`, for good
    gave_up,  // after Options::patience with no good reply, for good
};

// One run of a policy. `Connection::follow` makes it. Use it from one thread.
class Follower {
public:
    // Call it once for each cycle, and send the result to the joints. It always keeps the limits, reply or none.
    const Command& step(const Sample& sample) noexcept;

    // Brake. Go on calling `step` until `finished`.
    void stop() noexcept;

    State state() const noexcept { return state_; }

    // Whether it has stopped or given up, and come to rest. To move again, make another.
    bool finished() const noexcept;

private:
    friend class Connection;
    Follower(Exchange& exchange, const Arm& arm, const Joints& held, double cycle, double patience) noexcept;

    bool ended() const noexcept { return state_ == State::stopped || state_ == State::gave_up; }
    void tick(const Sample& sample) noexcept;
    void plan() noexcept;
    void ask(const Sample& sample) noexcept;

    Exchange* exchange_;
    Arm arm_;
    double cycle_, patience_;
    State state_ = State::paused;
    double fraction_ = 1;  // of a tick, since the last
    int phase_ = 0;        // the next tick's place in the period
    int still_ticks_ = 0;
    double unanswered_ = 0;  // s
    Clock::time_point asked_;
    Path path_;
    std::array<std::array<double, 4>, most_joints> recent_;
    Command output_{};
};

}  // namespace robopg
