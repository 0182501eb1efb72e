#include "connection.hpp"

#include <cmath>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "channel.hpp"
#include "messages.hpp"
#include "robopg/v1/policy.grpc.pb.h"

namespace robopg {
namespace {

using namespace std::chrono_literals;

// One Control call. A step that takes over half a second cancels it, so that a frozen server is left.
class Stream {
public:
    explicit Stream(v1::PolicyService::Stub& stub) : call_(stub.AsyncControl(&context_, &queue_, this)) { done(); }

    ~Stream() {
        context_.TryCancel();
        queue_.Shutdown();
        void* tag;
        for (bool ok; queue_.Next(&tag, &ok);) continue;
    }

    v1::ActReply ask(const v1::ActRequest& request) {
        v1::ActReply reply;
        call_->Write(request, this);
        if (done()) {
            call_->Read(&reply, this);
            if (done()) return reply;
        }
        grpc::Status status;
        call_->Finish(&status, this);
        done();
        if (silent_) throw std::runtime_error("The server did not answer.");
        throw std::runtime_error("The stream ended. " + status.error_message());
    }

private:
    bool done() {
        void* tag;
        bool ok = false;
        if (queue_.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + 500ms) == grpc::CompletionQueue::TIMEOUT) {
            silent_ = true;
            context_.TryCancel();
            queue_.Next(&tag, &ok);
        }
        return ok && !silent_;
    }

    grpc::CompletionQueue queue_;
    grpc::ClientContext context_;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::ActRequest, v1::ActReply>> call_;
    bool silent_ = false;
};

}  // namespace

class Connection::Link {
public:
    const Options options;
    Arm arm;
    Exchange exchange;

    explicit Link(const Options& given) : options(given), stub_(v1::PolicyService::NewStub(open_channel(given))) {
        policy_ = describe(options.policy, 3000ms);
        arm = arm_of(policy_, options);
        thread_ = std::thread([this] { run(); });
    }

    ~Link() {
        closing_ = true;
        sem_post(&exchange.doorbell);
        thread_.join();
    }

    std::string problem() const {
        const std::lock_guard lock(mutex_);
        return problem_;
    }

private:
    v1::DescribeReply describe(const std::string& policy, std::chrono::milliseconds patience) {
        v1::DescribeRequest request;
        request.set_policy(policy);
        v1::DescribeReply reply;
        grpc::ClientContext context;
        context.set_deadline(std::chrono::system_clock::now() + patience);
        const grpc::Status status = stub_->Describe(&context, request, &reply);
        if (!status.ok()) throw std::runtime_error("No policy from " + options.server + ": " + status.error_message());
        return reply;
    }

    void run() {
        while (!closing_) {
            try {
                converse();
            } catch (const std::runtime_error& error) {
                note(error.what());
                std::this_thread::sleep_for(50ms);
            }
        }
    }

    // One request at a time. Those made meanwhile replace each other in the mailbox, so none pile up.
    void converse() {
        // A path was proved safe to brake from at its server's limits, which `serve --arm` may have changed.
        if (!same_joints(describe(policy_.digest(), 1000ms), policy_))
            throw std::runtime_error("The server has come back with other limits. Make a new Connection.");
        Stream stream(*stub_);
        while (!closing_) {
            sem_wait(&exchange.doorbell);
            const Request* request = exchange.requests.take();
            if (!request || late(*request)) continue;
            if (const char* problem = refusal(request->sample, policy_, options)) {
                note(problem);
                continue;
            }
            const v1::ActReply reply = stream.ask(message_of(*request, policy_, options));
            if (!read_reply(reply, *request, policy_, arm, exchange.replies.draft()))
                note("The measurement or an input is stale, or is not finite.");
            else if (late(*request))
                note("The server's reply came too late.");
            else
                exchange.replies.post();
        }
    }

    bool late(const Request& request) const { return Clock::now() - request.time > Seconds(policy_.delay()); }

    void note(const char* problem) {
        const std::lock_guard lock(mutex_);
        problem_ = problem;
    }

    std::unique_ptr<v1::PolicyService::Stub> stub_;
    v1::DescribeReply policy_;
    std::atomic<bool> closing_{false};
    mutable std::mutex mutex_;
    std::string problem_;
    std::thread thread_;
};

Connection::Connection(const Options& options) : link_(std::make_unique<Link>(options)) {}

Connection::~Connection() = default;

Follower Connection::follow(const Joints& held) {
    for (int joint = 0; joint < link_->arm.joints; joint++)
        if (!std::isfinite(held[joint]))
            throw std::runtime_error("The position held by " + link_->options.joints[joint] + " is not finite.");
    return Follower(link_->exchange, link_->arm, held, link_->options.cycle, link_->options.patience);
}

const Arm& Connection::arm() const noexcept { return link_->arm; }

std::string Connection::problem() const { return link_->problem(); }

}  // namespace robopg
