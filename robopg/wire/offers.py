"""The version of a policy that a server has as its current one, kept up to date."""

from contextlib import suppress

from google.protobuf.message import DecodeError

from robopg.wire.address import Address
from robopg.wire.generated.policy_pb2 import DescribeReply, DescribeRequest
from robopg.wire.redialling import Redialler
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.status import Code, Status
from robopg.wire.rpc.tls import Trust
from robopg.wire.service import SERVICE

_RETRY, _RETRY_REFUSED = 0.25, 2.0


class Offers(Redialler):
    def __init__(self, address: Address, trust: Trust | None, policy: str, arm_json: str) -> None:
        self.arm_json = arm_json
        """The server's `--arm`, as last heard. It stays while the server is away."""
        self.latest: DescribeReply | None = None
        """None while the server is away or stopping."""
        self._request = DescribeRequest(policy=policy).SerializeToString()
        super().__init__(address, trust, "offers")

    def reopen(self) -> None:
        self.latest = None
        super().reopen()

    def _begin(self, channel: Channel) -> None:
        channel.start(f"/{SERVICE}/Watch")
        channel.write(self._request, last=True)

    def _follow(self, channel: Channel) -> float:
        try:
            with suppress(DecodeError):
                while (reply := channel.read()) is not None:
                    offer = DescribeReply.FromString(reply)
                    self.arm_json, self.latest = offer.arm_json, offer
        except Status as status:
            return _RETRY if status.code in (Code.UNAVAILABLE, Code.CANCELLED) else _RETRY_REFUSED
        finally:
            self.latest = None
        return _RETRY_REFUSED
