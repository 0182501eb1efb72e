"""Servers, and stock gRPC clients of them."""

import queue
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from prometheus_client.parser import text_string_to_metric_families

from robopg.serve import serve
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest
from robopg.wire.state import state_fields

DIRECT = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


@contextmanager
def in_thread(source, listen="0", device="cpu", stop=None, **settings):
    addresses, stop = queue.Queue(), stop or threading.Event()
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(serve, source, listen, device, ready=addresses.put, stop=stop, **settings)
        done.add_done_callback(lambda _: addresses.put(None))
        try:
            yield addresses.get(timeout=120)
        finally:
            stop.set()
            done.result(timeout=60)


def stock_channel(address, folder=None, authority=None, options=()):
    """With `authority` alone, it has no certificate of its own."""
    if not (folder or authority):
        return grpc.insecure_channel(address, DIRECT)
    own = [(folder / name).read_bytes() for name in ("tls.key", "tls.crt")] if folder else []
    credentials = grpc.ssl_channel_credentials(((authority or folder) / "ca.crt").read_bytes(), *own)
    return grpc.secure_channel(address, credentials, [*DIRECT, *options])


@contextmanager
def stock_stream(channel):
    """Gives `ask(policy, state)`, which waits for the reply."""
    requests, path = queue.SimpleQueue(), "/robopg.v1.PolicyService/Control"
    control = channel.stream_stream(path, ActRequest.SerializeToString, ActReply.FromString)
    replies = control(iter(requests.get, None), timeout=300)

    def ask(policy, state, sequence=1):
        requests.put(ActRequest(sequence=sequence, policy=policy, state=state_fields(state)))
        return next(replies)

    try:
        yield ask
    finally:
        replies.cancel()
        requests.put(None)


def page(address, path, **request):
    """Its status and text."""
    try:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(f"http://{address}{path}", **request), timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""


def scraped(address):
    """By the name and then the labels' values, in the order of their names."""
    families = text_string_to_metric_families(page(address, "/metrics")[1])
    samples = [sample for family in families for sample in family.samples]
    return {" ".join([it.name, *(value for _, value in sorted(it.labels.items()))]): it.value for it in samples}
