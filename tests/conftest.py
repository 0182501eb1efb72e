import pytest

import robopg  # noqa: F401 (switches ONNX Runtime's telemetry off before any test imports it)


def barely_trained(factory, **settings):
    from robopg.learn import train

    out = factory.mktemp("run")
    return train(out=out, steps=640, warmup=320, validations=1, validation_episodes=2, **settings).policy


@pytest.fixture(scope="session")
def policy_file(tmp_path_factory):
    return barely_trained(tmp_path_factory, arm="openarm")


@pytest.fixture(scope="session")
def fr3_policy_file(tmp_path_factory):
    return barely_trained(tmp_path_factory, arm="fr3")


@pytest.fixture(scope="session")
def gym_policy_file(tmp_path_factory):
    return barely_trained(tmp_path_factory, env="Pendulum-v1", hidden=[32])


@pytest.fixture(scope="session")
def seeker(tmp_path_factory):
    """A policy file for the OpenArm that follows `joint_direction` to its goal, with no training."""
    from tests.scripted import write_policy

    return write_policy(tmp_path_factory.mktemp("seeker") / "seeker.onnx", gain=2.0)


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    """One that swings the shoulder up at full speed, whatever the goal."""
    from tests.scripted import write_policy

    return write_policy(tmp_path_factory.mktemp("runner") / "runner.onnx", constant=[1, 0, 0, -0.6, 0, 0, 0])


@pytest.fixture(scope="session")
def certs(tmp_path_factory):
    """The folder of an authority, with a server, a driver, an operator and an admin."""
    from robopg.wire.certificates import make_certificates

    make_certificates(out := tmp_path_factory.mktemp("certs"))
    make_certificates(out, name="operator")
    return out


@pytest.fixture
def quick_looks(monkeypatch):
    """A server in this process looks at its folder as often as it can."""
    from robopg.serve import curator

    monkeypatch.setattr(curator, "POLL", 0.005)
