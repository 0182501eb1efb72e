"""gRPC's health service."""

from collections.abc import Iterable

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from robopg.wire.rpc.call import Call, Method
from robopg.wire.rpc.methods import Services, immediate
from robopg.wire.rpc.status import Code, Status

_HEALTH = "grpc.health.v1.Health"


class Health:
    """Of the server as a whole, which has the empty name, and of each of `names`."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {"", *names}
        self._status = HealthCheckResponse(status="SERVING")
        self._watchers: set[Call] = set()
        self.service: Services = {
            _HEALTH: {"Check": immediate(self._check, HealthCheckRequest), "Watch": Method(self._watch)}
        }

    def stop_serving(self) -> None:
        self._status = HealthCheckResponse(status="NOT_SERVING")
        for call in list(self._watchers):
            call.notify(self._status.SerializeToString())

    def _check(self, request: HealthCheckRequest) -> HealthCheckResponse:
        if request.service not in self._names:
            raise Status(Code.NOT_FOUND, "There is no such service.")
        return self._status

    def _watch(self, call: Call, data: bytes) -> None:
        if HealthCheckRequest.FromString(data).service not in self._names:
            call.notify(HealthCheckResponse(status="SERVICE_UNKNOWN").SerializeToString())
            return
        self._watchers.add(call)
        call.when_over.append(lambda: self._watchers.remove(call))
        call.notify(self._status.SerializeToString())
