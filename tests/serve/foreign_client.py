"""A client written from the .proto files' comments, on protoc's own stubs. It imports nothing of robopg.

It moves an ideal arm, loses the server's replies for a while, and prints every command as JSON.
"""

import json
import math
import queue
import sys

import grpc
from robopg.v1 import control_pb2, policy_pb2, policy_pb2_grpc


def braked(command, arm):
    after = control_pb2.Command()
    for p, v, a, joint in zip(command.position, command.velocity, command.acceleration, arm.joints, strict=True):
        change = joint.max_jerk * arm.tick
        size = abs(v) / (change * arm.tick)
        n = math.floor((math.sqrt(1 + 8 * size) - 1) / 2)
        wanted = math.copysign(change * (n / 2 + size / (n + 1)), -v)
        wanted = min(max(wanted, -joint.max_acceleration), joint.max_acceleration)
        a = min(max(wanted, a - change), a + change)
        v = v + a * arm.tick if abs(v + a * arm.tick) >= 1e-12 else 0.0
        after.position.append(p + v * arm.tick)
        after.velocity.append(v)
        after.acceleration.append(a)
    return after


def drive(address, name, plan):
    """`plan` has a letter for each period: `r` to follow the reply, `-` to act as if it were late."""
    stub = policy_pb2_grpc.PolicyServiceStub(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
    arm = stub.Describe(policy_pb2.DescribeRequest(policy=name), timeout=30)
    joints, ticks = len(arm.joints), round(arm.period / arm.tick)
    middle = [(joint.min_position + joint.max_position) / 2 for joint in arm.joints]
    command = control_pb2.Command(position=middle, velocity=[0] * joints, acceleration=[0] * joints)
    requests, sent = queue.SimpleQueue(), [middle] * 3
    replies = stub.Control(iter(requests.get, None), timeout=60)
    for sequence, letter in enumerate(plan, start=1):
        state = control_pb2.ArmState(
            measurement=control_pb2.Measurement(position=command.position, velocity=command.velocity, age=arm.tick),
            command=command,
            inputs=[control_pb2.Input(name="goal", value=arm.goal_box.high)],
        )
        requests.put(policy_pb2.ActRequest(sequence=sequence, policy=arm.digest, state=state))
        reply = next(replies)
        assert (reply.sequence, reply.digest, len(reply.action)) == (sequence, arm.digest, joints)
        assert math.isclose(reply.expiry, arm.delay + arm.period)
        if letter == "r":
            sent += [reply.path.position[k * joints : (k + 1) * joints] for k in range(ticks)]
            command = reply.target
        else:
            for _ in range(ticks):
                command = braked(command, arm)
                sent.append(command.position[:])
    requests.put(None)
    return sent


if __name__ == "__main__":
    print(json.dumps(drive(*sys.argv[1:])))
