// A 1 kHz loop with a pretended arm, which is always just where it is told to be.
//
//     robopg_example SERVER X,Y,Z JOINT=ANGLE... [--policy NAME] [--tls DIR] [--insecure] [--patience SECONDS]
//
// It follows the policy to the goal X,Y,Z until Ctrl-C, and prints a line for each cycle: the state, and then each
// joint's position, velocity and acceleration. The angles, in rad, are where the joints start.
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <thread>

#include "connection.hpp"

namespace {

const char* const usage =
    "Usage: robopg_example SERVER X,Y,Z JOINT=ANGLE... [--policy NAME] [--tls DIR] [--insecure] [--patience SECONDS]";
const char* const states[] = {"following", "paused", "stopped", "gave_up"};
std::atomic<bool> interrupted{false};

robopg::Options parse(const std::vector<std::string>& words, robopg::Sample& sample) {
    robopg::Options options;
    auto& [x, y, z] = sample.inputs[0].value;
    char extra;
    if (words.size() < 3 || std::sscanf(words[1].c_str(), "%lf ,%lf ,%lf %c", &x, &y, &z, &extra) != 3)
        throw std::runtime_error(usage);
    options.server = words[0];
    for (auto word = words.begin() + 2; word != words.end(); ++word) {
        double angle;
        if (*word == "--insecure") {
            options.insecure = true;
        } else if (*word == "--tls" && word + 1 != words.end()) {
            options.tls = *++word;
        } else if (*word == "--policy" && word + 1 != words.end()) {
            options.policy = *++word;
        } else if (*word == "--patience" && word + 1 != words.end()) {
            if (std::sscanf((++word)->c_str(), "%lf %c", &options.patience, &extra) != 1)
                throw std::runtime_error("--patience takes a number of seconds.");
        } else if (std::sscanf(word->c_str(), "%*[^=]=%lf %c", &angle, &extra) == 1 &&
                   options.joints.size() < robopg::most_joints) {
            sample.position[options.joints.size()] = angle;
            options.joints.push_back(word->substr(0, word->find('=')));
        } else {
            throw std::runtime_error("Cannot use " + *word + ". " + usage);
        }
    }
    return options;
}

// Your arm goes here. Unlike the rest of the loop, printing may wait.
void move_arm(const robopg::Command& command, int joints, robopg::State state, robopg::Sample& sample) {
    std::printf("%s", states[static_cast<int>(state)]);
    for (int joint = 0; joint < joints; joint++) {
        const auto& [position, velocity, acceleration] = command[joint];
        std::printf(" %.17g %.17g %.17g", position, velocity, acceleration);
        sample.position[joint] = position;
        sample.velocity[joint] = velocity;
    }
    std::printf("\n");
    std::fflush(stdout);
}

}  // namespace

int main(int count, char** arguments) try {
    robopg::Sample sample;
    const robopg::Options options = parse({arguments + 1, arguments + count}, sample);
    robopg::Connection connection(options);
    for (int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { interrupted = true; });

    robopg::Follower follower = connection.follow(sample.position);
    const auto cycle = std::chrono::round<robopg::Clock::duration>(robopg::Seconds(options.cycle));
    for (auto next = robopg::Clock::now(); !follower.finished();) {
        if (interrupted) follower.stop();
        const robopg::Command& command = follower.step(sample);
        move_arm(command, connection.arm().joints, follower.state(), sample);
        while (next <= robopg::Clock::now()) next += cycle;  // a missed cycle is dropped: a burst would be too fast
        std::this_thread::sleep_until(next);
    }
    if (follower.state() == robopg::State::stopped) return 0;
    std::fprintf(stderr, "Gave up, and holding. %s\n", connection.problem().c_str());
    return 1;
} catch (const std::runtime_error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
