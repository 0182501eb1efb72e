// The latest value, from one thread to one other. Neither ever waits: it is a triple buffer.
#pragma once

#include <array>
#include <atomic>

namespace robopg {

template <typename Value>
class Mailbox {
public:
    // The writer fills in all of this, and then posts it in place of any value that was not taken.
    Value& draft() noexcept { return slots_[writers_]; }
    void post() noexcept { writers_ = between_.exchange(writers_ | fresh, std::memory_order_acq_rel) & ~fresh; }

    // Null if nothing is new. The value stays as it is until the next call.
    const Value* take() noexcept {
        if (!(between_.load(std::memory_order_relaxed) & fresh)) return nullptr;
        readers_ = between_.exchange(readers_, std::memory_order_acq_rel) & ~fresh;
        return &slots_[readers_];
    }

private:
    static_assert(std::atomic<unsigned>::is_always_lock_free);
    static constexpr unsigned fresh = 4;

    std::array<Value, 3> slots_{};
    unsigned writers_ = 0, readers_ = 1;
    std::atomic<unsigned> between_{2};
};

}  // namespace robopg
