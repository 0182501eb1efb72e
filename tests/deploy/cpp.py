"""The C++ example as a test sees it, a judge of its output, and a relay that tampers with a server's replies."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import numpy as np

from robopg.arm import load_arm
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest

ARM, CYCLE, GOAL = load_arm("openarm"), 0.001, (0.35, -0.2, -0.1)
HOME = ARM.column("home")


def arguments(server, goal=GOAL, pose=HOME):
    return [server, ",".join(map(str, goal)), *(f"{name}={q}" for name, q in zip(ARM.joints, pose, strict=True))]


class Output:
    """What a running example has printed so far."""

    def __init__(self, process):
        self.process, self.states, self._rows = process, [], []

    def _take(self, line):
        state, *numbers = line.split()
        self.states.append(state)
        self._rows.append(np.array(numbers, float).reshape(-1, 3).T)
        return state, *self._rows[-1][:2]

    def until(self, condition):
        """`condition` is given each cycle's state, position and velocity."""
        for _ in range(60_000):
            line = self.process.stdout.readline()
            assert line, self.process.stderr.read()
            if condition(*self._take(line)):
                return
        raise AssertionError("It never got there.")

    def to_the_end(self):
        """The exit status and the message, once the whole motion has been judged."""
        for line in self.process.stdout:
            self._take(line)
        judge(*self.motion)
        return self.process.wait(), self.process.stderr.read()

    @property
    def motion(self):
        """Positions, velocities and accelerations, each (cycles, joints)."""
        return np.stack(self._rows, 1)


def judge(position, velocity, acceleration):
    """By differences over 1 ms, as a Franka checks commands, against the arm file. The arm rests before and after."""
    path = np.pad(position, [(3, 3), (0, 0)], "edge")
    for order, name in enumerate(["speed", "acceleration", "jerk"], start=1):
        share = np.abs(np.diff(path, order, axis=0)) / CYCLE**order / ARM.column(f"limits.{name}")
        assert share.max() <= 1 + 1e-6, name
    assert (position >= np.minimum(ARM.column("limits.lowest_command"), position[0]) - 1e-9).all()
    assert (position <= np.maximum(ARM.column("limits.highest_command"), position[0]) + 1e-9).all()
    jerk = ARM.column("limits.jerk").max()
    np.testing.assert_allclose(velocity, np.gradient(path, CYCLE, axis=0)[3:-3], atol=jerk * CYCLE**2)
    np.testing.assert_allclose(acceleration, np.diff(path, 2, axis=0)[2:-2] / CYCLE**2, atol=jerk * CYCLE / 2)
    assert not velocity[-1].any()


@contextmanager
def relay(address, tamper):
    """The address of a server that passes everything on. `tamper(request, reply)` may change each reply."""
    service = "robopg.v1.PolicyService"
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel, ThreadPoolExecutor(4) as threads:
        describe, act = (channel.unary_unary(f"/{service}/{name}") for name in ("Describe", "Act"))

        def control(requests, _):
            for request in requests:
                reply = ActReply.FromString(act(request))
                tamper(ActRequest.FromString(request), reply)
                yield reply.SerializeToString()

        methods = {
            "Describe": grpc.unary_unary_rpc_method_handler(lambda request, _: describe(request)),
            "Control": grpc.stream_stream_rpc_method_handler(control),
        }
        server = grpc.server(threads, [grpc.method_handlers_generic_handler(service, methods)])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield str(port)
        finally:
            server.stop(None).wait()
