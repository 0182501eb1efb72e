#include "messages.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace robopg {
namespace {

using Names = std::vector<std::string>;

void require(bool condition, const std::string& otherwise) {
    if (!condition) throw std::runtime_error(otherwise);
}

bool positive(double value) { return std::isfinite(value) && value > 0; }

template <typename Messages>
Names names_of(const Messages& messages) {
    Names names;
    for (const auto& message : messages) names.push_back(message.name());
    return names;
}

std::string listed(const Names& names) {
    std::string text;
    for (const auto& name : names) text += (text.empty() ? "" : ", ") + name;
    return "(" + text + ")";
}

}  // namespace

Arm arm_of(const v1::DescribeReply& policy, const Options& options) {
    const Names joints = names_of(policy.joints()), inputs = names_of(policy.inputs());
    require(!joints.empty(), policy.name() + " was not trained on an arm.");
    require(joints == options.joints,
            "The policy's joints are " + listed(joints) + ", and yours are " + listed(options.joints) + ".");
    for (const auto& input : policy.inputs())
        require(input.size() == 3, "This client sends only points, and the policy's input " + input.name() + " has " +
                                       std::to_string(input.size()) + " values. Use robopg drive.");
    require(std::is_permutation(inputs.begin(), inputs.end(), options.inputs.begin(), options.inputs.end()),
            "The policy's inputs are " + listed(inputs) + ", and yours are " + listed(options.inputs) + ".");
    require(joints.size() <= most_joints && inputs.size() <= most_inputs,
            "The policy has more joints than most_joints, or more inputs than most_inputs. Raise them, and rebuild.");
    const double period = std::round(policy.period() / policy.tick());
    const double delay = std::round(policy.delay() / policy.tick());
    require(positive(policy.tick()) && 1 <= delay && delay <= period && period <= most_ticks,
            "The policy's timing is not valid.");
    require(positive(options.cycle) && options.cycle <= policy.delay(),
            "cycle must be above 0, and at most the policy's delay of " + std::to_string(policy.delay()) + " s.");
    require(options.patience > policy.period(), "patience must be longer than the policy's period.");

    Arm arm{policy.joints_size(), {}, policy.tick(), static_cast<int>(period), static_cast<int>(delay)};
    for (int index = 0; index < arm.joints; index++) {
        const auto& joint = policy.joints(index);
        const Limits& limits = arm.limits[index] = {joint.min_position(), joint.max_position(), joint.max_speed(),
                                                    joint.max_acceleration(), joint.max_jerk()};
        require(positive(limits.highest - limits.lowest) && positive(limits.speed) && positive(limits.acceleration) &&
                    positive(limits.jerk),
                "The policy's limits for " + joint.name() + " are not valid.");
    }
    return arm;
}

bool same_joints(const v1::DescribeReply& one, const v1::DescribeReply& other) {
    return std::equal(one.joints().begin(), one.joints().end(), other.joints().begin(), other.joints().end(),
                      [](const auto& a, const auto& b) { return a.SerializeAsString() == b.SerializeAsString(); });
}

const char* refusal(const Sample& sample, const v1::DescribeReply& policy, const Options& options) {
    const auto& box = policy.goal_box();
    for (std::size_t index = 0; index < options.inputs.size(); index++) {
        if (options.inputs[index] != "goal") continue;
        for (int axis = 0; axis < std::min({3, box.low_size(), box.high_size()}); axis++) {
            const double value = sample.inputs[index].value[axis];
            if (!(box.low(axis) <= value && value <= box.high(axis)))
                return "The goal is unset, or outside the region that the policy was trained on.";
        }
    }
    return nullptr;
}

v1::ActRequest message_of(const Request& request, const v1::DescribeReply& policy, const Options& options) {
    v1::ActRequest message;
    message.set_sequence(request.sequence);
    message.set_policy(policy.digest());
    auto& state = *message.mutable_state();
    state.mutable_measurement()->set_age(request.sample.age);
    for (int joint = 0; joint < policy.joints_size(); joint++) {
        state.mutable_measurement()->add_position(request.sample.position[joint]);
        state.mutable_measurement()->add_velocity(request.sample.velocity[joint]);
        state.mutable_command()->add_position(request.command[joint].position);
        state.mutable_command()->add_velocity(request.command[joint].velocity);
        state.mutable_command()->add_acceleration(request.command[joint].acceleration);
    }
    for (std::size_t index = 0; index < options.inputs.size(); index++) {
        auto& input = *state.add_inputs();
        input.set_name(options.inputs[index]);
        input.set_age(request.sample.inputs[index].age);
        for (double value : request.sample.inputs[index].value) input.add_value(value);
    }
    return message;
}

bool read_reply(const v1::ActReply& message, const Request& request, const v1::DescribeReply& policy, const Arm& arm,
                Reply& reply) {
    require(message.sequence() == request.sequence, "The server answered another request.");
    require(message.digest() == policy.digest(), "Another policy answered.");
    if (message.action_size() == 0) return false;
    const auto& path = message.path();
    const int size = arm.period * arm.joints;
    require(path.position_size() == size && path.velocity_size() == size && path.acceleration_size() == size,
            "The server's path has the wrong size.");
    reply.sequence = request.sequence;
    for (int at = 0; at < size; at++)
        reply.path[at / arm.joints][at % arm.joints] = {path.position(at), path.velocity(at), path.acceleration(at)};
    require(keeps_limits(request.command, reply.path, arm), "The server's path breaks a limit.");
    return true;
}

}  // namespace robopg
