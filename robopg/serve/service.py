"""PolicyService's methods."""

from robopg.serve.batching import Batcher
from robopg.serve.catalogue import Catalogue
from robopg.serve.streams import Streams
from robopg.serve.watchers import Watchers
from robopg.wire.generated.policy_pb2 import ActRequest, DescribeRequest
from robopg.wire.rpc.call import Call, Method
from robopg.wire.rpc.methods import Services
from robopg.wire.service import SERVICE


def policy_service(catalogue: Catalogue, batcher: Batcher, streams: Streams, watchers: Watchers) -> Services:
    def describe(call: Call, data: bytes) -> None:
        call.reply(catalogue.find(DescribeRequest.FromString(data).policy).described)

    def act(call: Call, data: bytes) -> None:
        request, stream = ActRequest.FromString(data), streams.open.get(call)
        policy = stream.policy(request.policy) if stream else catalogue.find(request.policy)
        batcher.add(policy, request.HasField("state"), call, request.sequence, policy.row(request))

    methods = {
        "Describe": Method(describe),
        "Watch": Method(watchers.add),
        "Act": Method(act),
        "Control": Method(act, streaming=True, begin=streams.begin),
    }
    return {SERVICE: methods}
