import pytest

from robopg.arm import Arm, load_arm
from robopg.drive import drive
from robopg.emulate import Lockstep, Mismatch, judge
from robopg.offline import fit
from robopg.settings import merged


@pytest.fixture(scope="session")
def excited(tmp_path_factory):
    """A short excitation of an OpenArm with 0.15 kg in its hand, 30 ms of delay, soft servos and much friction."""
    real = Arm.parse(merged(load_arm("openarm").model_dump(), {"payload": 0.15, "delay": 0.03}), "the real arm")
    world, logs = Lockstep(real, Mismatch(gains=0.9, friction=1.6)), tmp_path_factory.mktemp("excited")
    summary = drive("openarm", world.port, excite=18, log=logs, clock=world.clock)
    return summary, judge(world.record(), real)


@pytest.fixture(scope="session")
def fitted(excited, tmp_path_factory):
    out = tmp_path_factory.mktemp("fitted") / "fitted.toml"
    return fit(excited[0].log, "openarm", out), out
