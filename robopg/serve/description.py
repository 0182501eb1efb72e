"""A policy's contract as the reply to Describe."""

from robopg.arm import Arm
from robopg.control.envelope import STALE_TICKS
from robopg.policy import Policy
from robopg.wire.generated import policy_pb2 as messages


def describe(policy: Policy, name: str, version: str, arm: Arm | None) -> messages.DescribeReply:
    """`arm` has the limits in force."""
    contract = policy.contract
    reply = messages.DescribeReply(
        name=name,
        version=version,
        digest=policy.digest,
        device=policy.device,
        observation_size=contract.observation_size,
        action_size=contract.action_size,
        contract_json=contract.model_dump_json(),
    )
    if arm is None:
        return reply

    spec, task = contract.arm_section()
    for joint_name, joint in arm.joints.items():
        reply.joints.add(
            name=joint_name,
            min_position=joint.limits.lowest_command,
            max_position=joint.limits.highest_command,
            max_speed=joint.limits.speed,
            max_acceleration=joint.limits.acceleration,
            max_jerk=joint.limits.jerk,
            max_lead=joint.limits.lead,
        )
    for input_name, point in spec.inputs.items():
        reply.inputs.add(name=input_name, size=point.size, frame=point.frame, unit=point.unit, max_age=point.max_age)
    reply.tick, reply.period, reply.delay = spec.arm.tick, spec.period, spec.timing.delay * spec.arm.tick
    reply.max_measurement_age = STALE_TICKS * spec.arm.tick
    reply.goal_box.CopyFrom(messages.Box(low=task.box.low, high=task.box.high))
    return reply
