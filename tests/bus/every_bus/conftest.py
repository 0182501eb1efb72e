"""What every bus must do, each on its arm in tests/arms/."""

import pytest

from robopg.arm import load_arm
from tests.bus.rig import TEST_ARMS, Rig


@pytest.fixture(scope="session", params=TEST_ARMS, ids=lambda path: path.stem)
def arm(request):
    return load_arm(request.param)


@pytest.fixture
def idle(arm):
    """At home with torque off, as if held there by hand."""
    return Rig(arm, pose=arm.column("home"))


@pytest.fixture
def rig(idle):
    """Holding at home."""
    idle.start().run(0.3)
    return idle
