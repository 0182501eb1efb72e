// From protobuf's messages to our plain structs and back, with every check. Failures are std::runtime_error.
#pragma once

#include "connection.hpp"
#include "robopg/v1/policy.pb.h"

namespace robopg {

// Throws if the policy does not fit the options.
Arm arm_of(const v1::DescribeReply& policy, const Options& options);

bool same_joints(const v1::DescribeReply& one, const v1::DescribeReply& other);

// Why the policy must not be asked about this sample, or null.
const char* refusal(const Sample& sample, const v1::DescribeReply& policy, const Options& options);

v1::ActRequest message_of(const Request& request, const v1::DescribeReply& policy, const Options& options);

// False if the server had no action. Throws if the message answers something else, or its path breaks a limit.
bool read_reply(const v1::ActReply& message, const Request& request, const v1::DescribeReply& policy, const Arm& arm,
                Reply& reply);

}  // namespace robopg
