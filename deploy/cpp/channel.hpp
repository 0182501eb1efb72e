#pragma once

#include <grpcpp/grpcpp.h>

#include "connection.hpp"

namespace robopg {

// With mutual TLS if the options have it, and with settings for a control loop.
std::shared_ptr<grpc::Channel> open_channel(const Options& options);

}  // namespace robopg
