// A policy server's client for a real-time loop of your own: see docs/cpp-client.md.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "follower.hpp"

namespace robopg {

struct Options {
    std::string server;               // HOST:PORT, a port on loopback, or unix:PATH
    std::string policy;               // a name or a digest; may be empty if the server has only one
    std::vector<std::string> joints;  // your arm's, in your order; the policy's must be the same
    std::vector<std::string> inputs{"goal"};
    std::string tls;        // a folder with ca.crt, tls.crt and tls.key
    bool insecure = false;  // allows a server off loopback without `tls`
    double cycle = 0.001;   // from one call of Follower::step to the next, s
    double patience = 2;    // how long a gap in replies may last for the motion to go on after it, s
};

// One arm's link to a server, with a thread that does all of the gRPC.
// Make it and destroy it outside the real-time thread: both wait, and its threads inherit the caller's priority.
class Connection {
public:
    // Throws std::runtime_error if the server does not answer in 3 s, or its policy does not fit the options.
    explicit Connection(const Options& options);
    ~Connection();

    // Start from the position that the joints are commanded to, at rest. One Follower may be in use at a time, and none
    // may outlive the Connection. This is safe in a real-time thread, unless it throws because `held` is not finite.
    Follower follow(const Joints& held);

    const Arm& arm() const noexcept;

    // The last thing that went wrong, or nothing. Not for the real-time thread.
    std::string problem() const;

private:
    class Link;
    std::unique_ptr<Link> link_;
};

}  // namespace robopg
