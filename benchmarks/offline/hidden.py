"""Emulated OpenArms that differ from their arm file, also in ways that the fit has no parameter for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from robopg.arm import Arm, ArmSource, load_arm
from robopg.drive import drive
from robopg.emulate import Lockstep, Mismatch, reached
from robopg.logs import read_log
from robopg.settings import merged

ARM = load_arm("openarm")


@dataclass(frozen=True)
class Hidden:
    delay: float = 0.0
    payload: float = 0.0
    gains: float = 1.0
    friction: float = 1.0
    damping: float = 1.0
    creep: float = 0.1
    """Those the fit models. The rest it does not."""
    lost: float = 0.0
    """The share of the frames, each way."""
    noise: float = 1.0
    """Times the encoders'."""
    cables: float = 0.0
    """A spring on each joint that pulls it home, as a share of its kp."""
    off_centre: tuple[float, float, float] = field(default=(0, 0, 0))
    """Added to the centres of mass of the forearm and the hand, m."""

    def arm(self) -> Arm:
        joints: dict[str, Any] = {}
        for index, (name, joint) in enumerate(ARM.joints.items()):
            joints[name] = {
                "drivetrain": {"damping": joint.drivetrain.damping * self.damping},
                "encoder": {key: getattr(joint.encoder, key) * self.noise for key in ("noise", "speed_noise")},
                "link": {
                    "center_of_mass": (
                        joint.link.center_of_mass + np.multiply(self.off_centre, index in (3, 6))
                    ).tolist()
                },
            }
        changes = {"delay": self.delay, "payload": self.payload, "creep": self.creep, "joints": joints}
        return Arm.parse(merged(ARM.model_dump(), changes), "a hidden arm")

    def world(self, seed: int) -> Lockstep:
        # Starting at home saves time, but very soft servos would sag into a fault there as torque goes on.
        pose = ARM.column("home") if self.gains > 0.5 else None
        world = Lockstep(self.arm(), Mismatch(friction=self.friction, gains=self.gains), seed, pose)
        world.physics.model.jnt_stiffness[:] = self.cables * ARM.column("kp")
        world.physics.model.qpos_spring[:] = ARM.column("home")
        if self.lost:
            world.inject(f"lost,size={self.lost},at=1")
        return world

    def excited(self, logs: Path, seconds: float) -> str | None:
        """Gives the fault, if there was one."""
        world = self.world(seed=0)
        return drive("openarm", world.port, excite=seconds, log=logs, clock=world.clock).fault

    def driven(self, policy: Path, goals: Any, logs: Path, seed: int, arm: ArmSource = "openarm") -> dict[str, Any]:
        """Whether the true arm reached each goal. After a fault, which fails that goal, a new drive takes the rest."""
        verdicts: list[bool] = []
        faults = []
        while len(verdicts) < len(goals):
            world = self.world(seed + len(verdicts))
            summary = drive(arm, world.port, policy=policy, goals=goals[len(verdicts) :], clock=world.clock, log=logs)
            assert summary.log
            record, log = world.record(), read_log(summary.log)
            task = log.contract.arm_section()[1]
            verdicts += [
                it.outcome != "fault" and bool(reached(record, task, it.goal, it.end)) for it in log.episodes
            ] or [False]
            faults += [summary.fault] if summary.fault else []
        return {"reached": verdicts, "faults": faults}
