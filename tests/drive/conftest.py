from functools import partial

import pytest

from tests.bus.rig import TEST_ARMS
from tests.drive.bench import Bench


@pytest.fixture(params=TEST_ARMS, ids=lambda path: path.stem)
def arm_file(request):
    return request.param


@pytest.fixture
def on_each_bus(arm_file, tmp_path):
    return partial(Bench, arm_file, tmp_path / "logs")


@pytest.fixture
def on_openarm(tmp_path):
    return partial(Bench, "openarm", tmp_path / "logs")
