"""PolicyService's methods."""

from robopg.serve.batching import Batcher
from robopg.serve.catalogue import Catalogue
from robopg.wire.generated.policy_pb2 import ActRequest, DescribeRequest
from robopg.wire.rpc.call import Call, Method
from robopg.wire.rpc.methods import Services, immediate
from robopg.wire.service import SERVICE


def policy_service(catalogue: Catalogue) -> Services:
    batcher = Batcher()

    def act(call: Call, data: bytes) -> None:
        request = ActRequest.FromString(data)
        policy = catalogue.find(request.policy)
        answer = policy.decide if request.HasField("state") else policy.infer
        batcher.add(answer, call, request.sequence, policy.row(request))

    describe = immediate(lambda request: catalogue.find(request.policy).description, DescribeRequest)
    return {SERVICE: {"Describe": describe, "Act": Method(act), "Control": Method(act, streaming=True)}}
