"""AdminService's methods."""

import asyncio
import time

from robopg import __version__
from robopg.events import event
from robopg.serve.catalogue import Entry
from robopg.serve.curator import Curator
from robopg.serve.streams import Stream, Streams
from robopg.wire.generated import admin_pb2 as messages
from robopg.wire.rpc.methods import Services, awaited, immediate
from robopg.wire.rpc.roles import MAY_CHANGE_POLICIES, Peer
from robopg.wire.rpc.site import Site
from robopg.wire.service import ADMIN_SERVICE


def admin_service(curator: Curator, streams: Streams, site: Site) -> Services:
    def status(_: messages.StatusRequest) -> messages.ServerStatus:
        return messages.ServerStatus(
            robopg=__version__,
            policies=map(_version, curator.catalogue.entries),
            clients=[_client(call.peer, stream) for call, stream in streams.open.items()],
            max_streams=streams.most,
            stopping=site.stopping,
        )

    def roll_back(request: messages.RollbackRequest, peer: Peer) -> messages.PolicyVersion:
        now = curator.roll_back(request.name, request.version)
        text = f"{peer.name or peer.address} rolled {now.name} back to version {now.version}."
        event("rollback", text, policy=now.name, version=now.version, client=peer.address, certificate=peer.name)
        return _version(now)

    async def rollback(request: messages.RollbackRequest, peer: Peer) -> messages.PolicyVersion:
        return await asyncio.to_thread(roll_back, request, peer)

    methods = {
        "Status": immediate(status, messages.StatusRequest),
        "Rollback": awaited(rollback, messages.RollbackRequest, MAY_CHANGE_POLICIES),
    }
    return {ADMIN_SERVICE: methods}


def _version(entry: Entry) -> messages.PolicyVersion:
    name, version, digest, state, problem, served = entry
    streams = served.streams if served else 0
    return messages.PolicyVersion(
        name=name, version=version, digest=digest, state=state, problem=problem, streams=streams
    )


def _client(peer: Peer, stream: Stream) -> messages.ConnectedClient:
    return messages.ConnectedClient(
        address=peer.address,
        name=peer.name,
        role=peer.role if peer.name else None,
        policy=stream.latest.name if stream.latest else None,
        version=stream.latest.version if stream.latest else None,
        seconds_connected=int(time.monotonic() - stream.opened),
        requests=stream.requests,
    )
