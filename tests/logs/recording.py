"""Logs to test with: a policy whose actions are known, on an arm that follows its commands exactly."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from robopg.arm import load_arm
from robopg.clock import SystemClock
from robopg.control.channels import JointSpeedChannel
from robopg.control.goals import Goals
from robopg.control.spec import ControlSpec, NamedInput, Timing
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep
from robopg.control.task import TaskSpec
from robopg.control.terms import Term
from robopg.logs import Recorder
from robopg.policy import Contract, Origin, Policy
from robopg.policy.checksum import sealed

ARM = load_arm("openarm")
JOINTS = 7


def contract(arm=ARM, inputs=("goal",)):
    spec = ControlSpec(
        arm=arm,
        inputs=dict.fromkeys(inputs, NamedInput()),
        observation=(Term.of("joint_direction", arm, "goal"),),
        action=JointSpeedChannel(scale=tuple(arm.column("limits.speed"))),
        timing=Timing(period=4, delay=3),
    )
    origin = Origin(robopg="0", algorithm="sac", seed=0, steps=0)
    return Contract(observation_size=JOINTS, action_size=JOINTS, control=spec, task=TaskSpec.on(arm), origin=origin)


def write_policy(path, gain=1.0, bias=0.0, **terms):
    """action = gain · (the joint direction to the goal) + bias."""
    ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", JOINTS]) for name in ("observation", "action")]
    nodes = [
        helper.make_node("Mul", ["observation", "gain"], ["x"]),
        helper.make_node("Add", ["x", "bias"], ["action"]),
    ]
    weights = [numpy_helper.from_array(np.array(x, np.float32), name) for name, x in (("gain", gain), ("bias", bias))]
    graph = helper.make_graph(nodes, "policy", ends[:1], ends[1:], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"robopg.contract": contract(**terms).model_dump_json()})
    path.write_bytes(sealed(model.SerializeToString()))
    return path


def recorder(folder, arm=ARM):
    return Recorder(folder, arm=arm, contract=contract(arm), digest="ab" * 32, clock=SystemClock())


def tick_values(number):
    """Values that differ between ticks, fields and joints, and that single precision would not keep."""
    rows = np.random.default_rng(number).normal(size=(7, JOINTS))
    return {
        "measured_at": number / 7,
        "position": rows[0],
        "velocity": rows[1],
        "torque": rows[2],
        "command": Command(*rows[3:6, None]),
        "feedforward": rows[6],
        "limits": (np.arange(JOINTS, dtype=np.uint16) + number) % 128,
        "episode": number // 10 - 1,
        "sequence": number - 1,
        "missed": number % 3,
    }


def state_at(position, command=None, goal=(0.3, -0.2, 0.0)):
    position = np.array(position, float).reshape(1, JOINTS)
    goal = {"goal": Input(np.array([goal]), np.array([0.25]))}
    return ArmState(position, np.zeros_like(position), np.array([0.005]), command or Command.at_rest(position), goal)


def record_reaches(folder, policy_file, episodes=2, decisions=50, late=(), arm=ARM):
    """Decisions whose sequence number is in `late` get no reply. The others take 1 ms."""
    policy, clock = Policy(policy_file), SystemClock()
    step = ControlStep(policy.contract.control, policy.contract.on_arm(arm))
    goals, _ = Goals(arm, arm.goal_box).sample(episodes, np.random.default_rng(0))
    command = Command.at_rest(arm.column("home")[None])
    with Recorder(folder, arm=arm, contract=policy.contract, digest=policy.digest, clock=clock) as log:
        time = clock.now()
        for episode, goal in enumerate(goals):
            start = time
            for sequence in range(episode * decisions, (episode + 1) * decisions):
                state = state_at(command.position, command, goal)
                action, path, limits = step.decide(state, policy)
                latency = 0.001
                if sequence in late:
                    action = latency = None
                    path, limits = step.command(state, np.zeros((1, JOINTS)))
                log.decision(time, sequence=sequence, episode=episode, state=state, action=action, latency=latency)
                for tick in range(step.spec.timing.period):
                    command = Command(*(part[:, tick] for part in path))
                    log.tick(
                        time,
                        measured_at=time,
                        position=command.position[0],
                        velocity=command.velocity[0],
                        torque=np.zeros(JOINTS),
                        command=command,
                        feedforward=np.zeros(JOINTS),
                        limits=limits[0],
                        episode=episode,
                        sequence=-1 if action is None else sequence,
                        missed=0,
                    )
                    time += arm.tick
            distance = np.linalg.norm(step.kinematics.tool(command.position[0]) - goal)
            outcome = "reached" if distance < 0.01 else "timed out"
            log.episode(episode, start=start, end=time, goal=goal, distance=distance, outcome=outcome)
    assert log.problem is None
    return log.path
