"""Reach on an OpenArm with its mass 20% off, twice the friction, a payload of 0.5 kg and 30 ms more delay.

Default training stands beside training with no randomisation. A line of JSON follows each case.
"""

import argparse
from collections import Counter
from dataclasses import asdict
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from benchmarks.reach import say
from robopg.arm import Arm, Randomisation, load_arm
from robopg.drive import drive
from robopg.emulate import Lockstep, Mismatch, judge, reached
from robopg.learn import train
from robopg.logs import read_log
from robopg.policy import Policy
from robopg.simulate.stress import strained

MASSES, FRICTION, PAYLOAD, DELAY = (0.8, 1.2), 2.0, 0.5, 0.03
_FACTORS = "mass", "friction", "damping", "gains"
NONE = Randomisation.parse(dict.fromkeys(_FACTORS, (1, 1)) | {"delay": (0, 0)}, "no randomisation")


def unrandomised(arm: Arm) -> Arm:
    """The maker's model alone, with the encoders' noise."""
    joints = {name: joint.model_copy(update={"drivetrain_alternative": None}) for name, joint in arm.joints.items()}
    return arm.model_copy(update={"randomisation": NONE, "joints": joints})


def harder(ranges: Randomisation, mass: float, payload: float) -> Randomisation:
    fixed = {"mass": mass, "friction": FRICTION, "payload": payload}
    later = {"delay": tuple(end + DELAY for end in ranges.delay)}
    return ranges.model_copy(update={name: (value, value) for name, value in fixed.items()} | later)


def simulated(arm: Arm, policy: Path, episodes: int) -> None:
    """`drawn`: all else is drawn from the training ranges, delay too. If not, it is as in the arm file,
    with each drivetrain somewhere between its two estimates.
    """
    for declared, drawn in (False, False), (False, True), (True, False):
        known = arm.model_copy(update={"payload": PAYLOAD * declared})
        cases = [harder(arm.randomisation if drawn else NONE, mass, PAYLOAD - known.payload) for mass in MASSES]
        for mass, rates in zip(MASSES, strained(policy, cases, episodes=episodes, seed=2027, arm=known), strict=True):
            say(run=policy.name, mass=mass, declared=declared, drawn=drawn, **asdict(rates))


def emulated(arm: Arm, policy: Path, episodes: int) -> None:
    """Through the driver and the bus. Each episode starts from rest, since a fault ends a run."""
    task = Policy(policy).contract.arm_section()[1]
    for mass, declared in product(MASSES, (False, True)):
        true = arm.model_copy(update={"payload": PAYLOAD / mass})  # which the mismatch scales too
        known = arm.model_copy(update={"payload": PAYLOAD * declared})
        count, faults, violations = 0, Counter[str](), []
        for seed in range(episodes):
            world = Lockstep(true, Mismatch(mass=mass, friction=FRICTION, delay=DELAY), seed)
            with TemporaryDirectory() as logs:
                summary = drive(known, world.port, policy=policy, episodes=1, seed=seed, clock=world.clock, log=logs)
                logged, record = read_log(summary.log).episodes, world.record()
            faults.update(summary.fault.split()[:1] if summary.fault else ())  # the joint
            count += any(it.outcome != "fault" and reached(record, task, it.goal, it.end) for it in logged)
            violations += judge(record, true).violations
        figures = {"episodes": episodes, "reached": count, "faults": faults, "violations": violations}
        say(run=f"{policy.name}, emulated", mass=mass, declared=declared, **figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--episodes", type=int, default=500)
    parser.add_argument("--driven", type=int, default=20, help="episodes through the emulator, for the first seed")
    parser.add_argument("--runs", type=Path, help="keep the runs in this folder, and use those that are there")
    parser.add_argument("--arm", default="openarm", help="or a file that extends it, as with other gains")
    flags = parser.parse_args()
    declared = load_arm(flags.arm)
    with TemporaryDirectory() as scratch:
        plain = Path(scratch, "plain.toml")
        plain.write_text(tomlkit.dumps(unrandomised(declared).model_dump(mode="json", exclude_none=True)))
        for seed, (name, arm) in product(flags.seeds, {"default": flags.arm, "unrandomised": plain}.items()):
            if not ((out := Path(flags.runs or scratch, f"{name}-{seed}")) / "policy.onnx").exists():
                train(out=out, arm=arm, seed=seed)
            simulated(declared, out, flags.episodes)
            if (name, seed) == ("default", flags.seeds[0]) and flags.driven:
                emulated(declared, out, flags.driven)


if __name__ == "__main__":
    main()
