#include "channel.hpp"

#include <arpa/inet.h>

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace robopg {
namespace {

std::string contents(const std::string& path) {
    std::ostringstream text;
    if (!(text << std::ifstream(path).rdbuf())) throw std::runtime_error("Cannot read " + path + ", or it is empty.");
    return text.str();
}

bool on_this_computer(const std::string& address) {
    const std::string host = address.substr(0, address.rfind(':'));
    in_addr number;
    return address.rfind("unix:", 0) == 0 || host == "localhost" || host == "[::1]" ||
           (inet_pton(AF_INET, host.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == 127);
}

std::shared_ptr<grpc::ChannelCredentials> credentials(const std::string& address, const Options& options) {
    if (!options.tls.empty()) {
        const std::string folder = options.tls + "/";
        return grpc::SslCredentials(
            {contents(folder + "ca.crt"), contents(folder + "tls.key"), contents(folder + "tls.crt")});
    }
    if (!options.insecure && !on_this_computer(address))
        throw std::runtime_error(address + " is not on loopback, so a reply could be forged. Set tls, or insecure.");
    return grpc::InsecureChannelCredentials();
}

}  // namespace

std::shared_ptr<grpc::Channel> open_channel(const Options& options) {
    std::string address = options.server;
    if (address.empty()) throw std::runtime_error("Name the server, as HOST:PORT, a port on loopback, or unix:PATH.");
    if (address.find_first_not_of("0123456789") == std::string::npos) address = "127.0.0.1:" + address;

    grpc::ChannelArguments arguments;
    arguments.SetInt("grpc.initial_reconnect_backoff_ms", 100);
    arguments.SetInt("grpc.max_reconnect_backoff_ms", 250);
    arguments.SetInt("grpc.min_reconnect_backoff_ms", 1000);  // despite its name, the time that one attempt may take
    arguments.SetInt("grpc.keepalive_time_ms", 1000);
    arguments.SetInt("grpc.keepalive_timeout_ms", 1000);
    arguments.SetInt("grpc.http2.max_pings_without_data", 0);
    arguments.SetInt("grpc.http2.min_time_between_pings_ms", 1000);
    arguments.SetInt("grpc.dns_min_time_between_resolutions_ms", 1000);
    arguments.SetInt("grpc.use_local_subchannel_pool", 1);  // a socket for each arm
    arguments.SetInt("grpc.enable_http_proxy", 0);
    return grpc::CreateCustomChannel(address, credentials(address, options), arguments);
}

}  // namespace robopg
