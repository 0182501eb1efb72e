// Two threads at full speed: no value may be torn or go back, and the last must arrive.
#include "mailbox.hpp"

#include <thread>

int main() {
    constexpr long last = 500'000;
    robopg::Mailbox<std::array<long, 64>> mailbox;
    std::thread writer([&] {
        for (long count = 1; count <= last; count++) {
            mailbox.draft().fill(count);
            mailbox.post();
        }
    });
    bool whole = true;
    for (long seen = 0; seen < last;) {
        const auto* value = mailbox.take();
        if (!value) continue;
        const long first = value->front();
        for (long number : *value) whole = whole && number == first && number > seen;
        seen = first;
    }
    writer.join();
    return whole && !mailbox.take() ? 0 : 1;
}
