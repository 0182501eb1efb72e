from pathlib import Path

import pytest

from robopg.arm import load_arm

ARMS = Path(__file__).parents[2] / "arms"


@pytest.fixture(scope="session")
def dynamixel():
    return load_arm(ARMS / "dynamixel.toml")


@pytest.fixture(scope="session")
def feetech():
    return load_arm(ARMS / "feetech.toml")


@pytest.fixture(scope="session", params=["dynamixel", "feetech"])
def arm(request):
    return request.getfixturevalue(request.param)
