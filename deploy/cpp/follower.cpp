#include "follower.hpp"

#include <algorithm>

namespace robopg {

Follower::Follower(Exchange& exchange, const Arm& arm, const Joints& held, double cycle, double patience) noexcept
    : exchange_(&exchange), arm_(arm), cycle_(cycle), patience_(patience), path_{}, recent_{} {
    for (int joint = 0; joint < arm_.joints; joint++) {
        recent_[joint].fill(held[joint]);
        for (int k = 0; k < arm_.period; k++) path_[k][joint].position = held[joint];
    }
    exchange_->sequence++;  // no reply to an earlier Follower is ours
}

const Command& Follower::step(const Sample& sample) noexcept {
    for (; fraction_ >= 1 - 1e-9; fraction_ -= 1) tick(sample);
    for (int joint = 0; joint < arm_.joints; joint++) output_[joint] = smoothed(recent_[joint], fraction_, arm_.tick);
    fraction_ += cycle_ / arm_.tick;
    return output_;
}

void Follower::stop() noexcept {
    if (!ended()) state_ = State::stopped, still_ticks_ = 0;
}

// After a whole period of stillness, no path from a reply is left to run.
bool Follower::finished() const noexcept { return ended() && still_ticks_ > arm_.period + 3; }

void Follower::tick(const Sample& sample) noexcept {
    const int place = (phase_ + arm_.period - arm_.delay) % arm_.period;
    if (place == 0) plan();
    if (phase_ == 0 && !ended()) ask(sample);
    phase_ = (phase_ + 1) % arm_.period;

    bool still = true;
    for (int joint = 0; joint < arm_.joints; joint++) {
        const Motion& motion = path_[place][joint];
        auto& recent = recent_[joint];
        recent = {recent[1], recent[2], recent[3], motion.position};
        still = still && motion.velocity == 0 && motion.acceleration == 0;
    }
    still_ticks_ = still ? std::min(still_ticks_ + 1, 2 * most_ticks) : 0;
}

// The last path is used up. The next is the reply's, or else the braking from its end.
void Follower::plan() noexcept {
    const Reply* reply = exchange_->replies.take();
    // Ticks are counted in calls, so only the clock can tell that the caller's loop has stalled since it asked.
    const bool expired = Clock::now() - asked_ > Seconds((arm_.delay + arm_.period) * arm_.tick);
    if (!ended() && reply && reply->sequence == exchange_->sequence && !expired) {
        std::copy_n(reply->path.begin(), arm_.period, path_.begin());
        state_ = State::following;
        unanswered_ = 0;
        return;
    }
    for (int joint = 0; joint < arm_.joints; joint++) {
        Motion motion = path_[arm_.period - 1][joint];
        for (int k = 0; k < arm_.period; k++) path_[k][joint] = motion = braked(motion, arm_.limits[joint], arm_.tick);
    }
    unanswered_ += arm_.period * arm_.tick;
    if (!ended()) state_ = unanswered_ < patience_ ? State::paused : State::gave_up;
}

void Follower::ask(const Sample& sample) noexcept {
    asked_ = Clock::now();
    exchange_->requests.draft() = {++exchange_->sequence, asked_, sample, path_[arm_.period - 1]};
    exchange_->requests.post();
    sem_post(&exchange_->doorbell);
}

}  // namespace robopg
