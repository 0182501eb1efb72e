import queue

import grpc
import numpy as np
import pytest

from robopg.control.envelope import Limit
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.policy import Policy
from robopg.wire.client import Client
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest, DescribeReply, DescribeRequest, Observation
from robopg.wire.state import state_fields

SERVICE = "/robopg.v1.PolicyService"


def act(channel, request):
    data = request if isinstance(request, bytes) else request.SerializeToString()
    return ActReply.FromString(channel.unary_unary(f"{SERVICE}/Act")(data, timeout=30))


def describe(channel, name):
    request = DescribeRequest(policy=name).SerializeToString()
    return DescribeReply.FromString(channel.unary_unary(f"{SERVICE}/Describe")(request, timeout=30))


def refusal(channel, request):
    with pytest.raises(grpc.RpcError) as caught:
        act(channel, request)
    return caught.value.code().name, caught.value.details()


def test_describe_gives_the_files_contract(address, channel, policy):
    with Client(address, "openarm") as client:
        assert client.describe() == ("openarm", policy.digest, "cpu", policy.contract, "0", None)
    reply, (spec, task) = describe(channel, policy.digest), policy.contract.arm_section()
    assert [joint.name for joint in reply.joints] == list(spec.arm.joints)
    for told, joint in zip(reply.joints, spec.arm.joints.values(), strict=True):
        limits = joint.limits
        assert (told.min_position, told.max_position) == (limits.lower + limits.margin, limits.upper - limits.margin)
        assert (told.max_speed, told.max_acceleration) == (limits.speed, limits.acceleration)
        assert (told.max_jerk, told.max_lead) == (limits.jerk, limits.lead)
    assert [(given.name, given.size, given.HasField("max_age")) for given in reply.inputs] == [("goal", 3, False)]
    ticks = np.array([reply.tick, reply.period, reply.delay]) * spec.arm.rate
    assert ticks == pytest.approx([1, spec.timing.period, spec.timing.delay])
    assert (reply.observation_size, reply.action_size) == (spec.observation_size, 7)
    assert (tuple(reply.goal_box.low), tuple(reply.goal_box.high)) == (task.box.low, task.box.high)


@pytest.mark.parametrize(("name", "file"), [("openarm", "policy_file"), ("fr3", "fr3_policy_file")])
def test_the_served_decision_is_the_control_steps_bit_for_bit(address, name, file, request):
    policy, rng = Policy(request.getfixturevalue(file)), np.random.default_rng(0)
    spec, task = policy.contract.arm_section()
    step, command = ControlStep(spec), Command.at_rest(spec.arm.column("home")[None])
    with Client(address, name) as client:
        for _ in range(100):
            position, velocity = rng.normal(command.position, 0.1), rng.normal(command.velocity, 1.0)
            goal = Input(rng.uniform(task.box.low, task.box.high, (1, 3)), np.zeros(1))
            state = ArmState(position, velocity, np.array([spec.arm.tick]), command, {"goal": goal})
            served, expected = client.decide(state), step.decide(state, policy)
            for got, wanted in zip(served, expected, strict=True):
                np.testing.assert_array_equal(got, wanted, strict=True)
            command = served.path.end()
    assert np.abs(command.velocity).max() > 0


def test_a_reply_depends_on_its_request_alone(channel, state):
    first, second = (ActRequest(sequence=9, policy=name, state=state_fields(state)) for name in ("openarm", "fr3"))
    control = channel.stream_stream(f"{SERVICE}/Control", ActRequest.SerializeToString, ActReply.FromString)
    replies = list(control(iter([first, second, first]), timeout=30))
    assert replies == [act(channel, first), act(channel, second), act(channel, first)]
    assert replies[0].digest != replies[1].digest


@pytest.mark.parametrize(
    ("spoil", "limit"),
    [
        (lambda state: state.position.put(2, np.nan), Limit.NOT_FINITE),
        (lambda state: state.velocity.put(0, np.inf), Limit.NOT_FINITE),
        (lambda state: state.inputs["goal"].value.put(1, np.nan), Limit.NOT_FINITE),
        (lambda state: state.age.put(0, 1.0), Limit.STALE),
        (lambda state: state.age.put(0, -1.0), Limit.STALE),
        (lambda state: state.age.put(0, np.nan), Limit.STALE),
    ],
)
def test_an_unusable_state_gets_no_action_and_a_path_that_brakes(channel, state, spoil, limit):
    state.command.velocity[:] = 0.5
    spoil(state)
    reply = act(channel, ActRequest(policy="openarm", state=state_fields(state)))
    assert not reply.action
    assert [bits & limit for bits in reply.limits] == [limit] * 7
    speeds = np.reshape([0.5] * 7 + reply.path.velocity[:], (-1, 7))
    assert (np.diff(speeds, axis=0) < 0).all()
    assert np.isfinite(reply.path.position).all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda state: state.measurement.position.pop(), "measurement.position has 6 values, and needs 7"),
        (lambda state: state.measurement.velocity.append(0), "measurement.velocity has 8 values"),
        (lambda state: state.ClearField("command"), "command.position has 0 values"),
        (lambda state: state.inputs[0].value.pop(), "goal has 2 values"),
        (lambda state: state.inputs.pop(), "needs the inputs ['goal']"),
        (lambda state: state.inputs.add(name="x" * 50_000), "needs the inputs ['goal']"),
        (lambda state: state.inputs.add(name="goal", value=[0, 0, 0]), "needs the inputs ['goal']"),
        (lambda state: state.command.position.__setitem__(0, np.nan), "The command is not finite"),
        (lambda state: state.command.velocity.__setitem__(0, 1e300), "cannot brake"),
        (lambda state: state.command.acceleration.__setitem__(6, -np.inf), "cannot brake"),
    ],
)
def test_a_malformed_state_is_an_invalid_argument(channel, state, spoil, cause):
    request = ActRequest(policy="openarm", state=state_fields(state))
    spoil(request.state)
    code, details = refusal(channel, request)
    assert code == "INVALID_ARGUMENT"
    assert cause in details


@pytest.mark.parametrize(("name", "file"), [("openarm", "policy_file"), ("gym", "gym_policy_file")])
def test_any_policy_takes_a_raw_observation_that_fits(address, name, file, request):
    policy = Policy(request.getfixturevalue(file))
    observation = np.linspace(-1, 1, policy.contract.observation_size, dtype=np.float32)
    with Client(address, name) as client:
        np.testing.assert_array_equal(client.act(observation), policy(observation[None])[0], strict=True)
        with pytest.raises(InputError, match=f"needs {len(observation)}"):
            client.act(observation[1:])
        for value in (np.nan, np.inf):
            with pytest.raises(InputError, match="not finite"):
                client.act([value, *observation[1:]])


def test_a_policy_with_no_arm_describes_none_and_takes_no_state(channel, state):
    reply = describe(channel, "gym")
    assert (len(reply.joints), reply.period, reply.HasField("goal_box")) == (0, 0, False)
    code, details = refusal(channel, ActRequest(policy="gym", state=state_fields(state)))
    assert code == "INVALID_ARGUMENT"
    assert "send an observation" in details


@pytest.mark.parametrize(
    ("message", "code", "cause"),
    [
        (ActRequest(policy="openarm"), "INVALID_ARGUMENT", "a state or an observation"),
        (b"\xff\xff\xff", "INVALID_ARGUMENT", "ActRequest"),
        (ActRequest(policy="ur5"), "NOT_FOUND", "'ur5'; there are: fr3, gym, openarm."),
        (ActRequest(policy="é" * 50_000), "NOT_FOUND", "there are"),
        (ActRequest(), "NOT_FOUND", "Name one of the policies"),
        (ActRequest(policy="gym", observation=Observation(value=[0] * 2**18)), "RESOURCE_EXHAUSTED", "larger"),
    ],
    ids=["empty", "damaged", "unknown", "long name", "unnamed", "oversized"],
)
def test_each_refusal_has_its_status_on_a_call_and_on_a_stream(channel, message, code, cause):
    assert refusal(channel, message)[0] == code
    data = message if isinstance(message, bytes) else message.SerializeToString()
    with pytest.raises(grpc.RpcError) as caught:
        next(channel.stream_stream(f"{SERVICE}/Control")(iter([data]), timeout=30))
    assert caught.value.code().name == code
    assert cause in caught.value.details()


def test_many_open_streams_starve_no_one(channel, state):
    request = ActRequest(policy="openarm", state=state_fields(state))
    control = channel.stream_stream(f"{SERVICE}/Control", ActRequest.SerializeToString, ActReply.FromString)
    inboxes = [queue.SimpleQueue() for _ in range(120)]
    streams = [control(iter(inbox.get, None), timeout=60) for inbox in inboxes]
    for inbox in inboxes:
        inbox.put(request)
    replies = [next(stream) for stream in reversed(streams)]
    assert replies == [act(channel, request)] * 120
    for inbox in inboxes:
        inbox.put(None)
