// All that the real-time thread and the network thread share.
#pragma once

#include <semaphore.h>

#include <chrono>
#include <cstdint>
#include <limits>

#include "mailbox.hpp"
#include "motion.hpp"

namespace robopg {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int most_inputs = 8;
constexpr double unset = std::numeric_limits<double>::quiet_NaN();

// A point in the arm's base frame, m. While one is unset, the arm holds.
struct Input {
    std::array<double, 3> value{unset, unset, unset};
    double age = 0;  // how long ago it was true, s
};

// What is known in one cycle, in the order of Options::joints and Options::inputs.
struct Sample {
    Joints position{}, velocity{};
    double age = 0;  // how long ago the oldest of those was measured, s
    std::array<Input, most_inputs> inputs;
};

struct Request {
    std::uint64_t sequence;
    Clock::time_point time;
    Sample sample;
    Command command;
};

struct Reply {
    std::uint64_t sequence;
    Path path;
};

struct Exchange {
    Exchange() { sem_init(&doorbell, 0, 0); }
    ~Exchange() { sem_destroy(&doorbell); }

    Mailbox<Request> requests;
    Mailbox<Reply> replies;
    sem_t doorbell;              // posting takes no lock, as a condition variable would
    std::uint64_t sequence = 0;  // the real-time thread's; it outlasts each Follower, as a late reply may
};

}  // namespace robopg
