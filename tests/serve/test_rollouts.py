"""A folder that changes under a running server."""

import gc
import os
import random
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import grpc
import numpy as np
import onnx
import pytest

from robopg.arm import load_arm
from robopg.control.state import Command, Input
from robopg.control.step import ControlStep
from robopg.errors import InputError, RobopgError
from robopg.policy import Policy
from robopg.policy.checksum import sealed
from robopg.policy.trained_range import at_home
from robopg.serve import shelf, vetting
from robopg.wire import monitoring
from robopg.wire.client import Client
from robopg.wire.decision import decision_arrays
from tests.bus.rig import changed
from tests.scripted import write_policy
from tests.serve.hosts import in_thread, stock_channel, stock_stream
from tests.serve.policies import CONTRACT, GAIN, STEP, eventually, put, serves, states

pytestmark = pytest.mark.usefixtures("quick_looks")
HOME = at_home(CONTRACT)


def towards(goal, command):
    inputs = {"goal": Input(np.array([goal]), np.zeros(1))}
    return HOME._replace(position=command.position, velocity=command.velocity, command=command, inputs=inputs)


def test_a_hundred_swaps_under_eight_moving_arms_lose_and_mix_no_reply(tmp_path):
    numbers, done = {put(tmp_path, "reach/1", 1): 1}, threading.Event()
    step, box = ControlStep(CONTRACT.control), CONTRACT.task.box

    def arm(address, seed):
        """Odd ones name the policy, on a stream for each episode. Even ones give a digest, on one stream."""
        rng, command, used, sequence = np.random.default_rng(seed), HOME.command, set(), 0
        with stock_channel(address) as channel, stock_stream(channel) as lasting, Client(address) as client:
            while not done.is_set():
                goal, digests = rng.uniform(box.low, box.high), set()
                with stock_stream(channel) as fresh:
                    ask, key = (fresh, "reach") if seed % 2 else (lasting, client.describe().digest)
                    for _ in range(10):
                        reply = ask(key, state := towards(goal, command), sequence := sequence + 1)
                        bias = reply.action - GAIN * step.observe(state)[0, -7:]
                        assert reply.sequence == sequence
                        assert bias == pytest.approx(
                            eventually(lambda it=reply: numbers.get(it.digest)) * STEP, abs=1e-5
                        )
                        digests.add(reply.digest)
                        command = decision_arrays(reply).path.end()
                        time.sleep(0.02)
                assert len(digests) == 1
                assert key in ("reach", *digests)
                used |= digests
        return used, command

    with in_thread(tmp_path) as address, Client(address) as admin, ThreadPoolExecutor(8) as threads:
        arms = [threads.submit(arm, address, seed) for seed in range(8)]
        try:
            version, rng = 1, random.Random(0)
            for number in range(2, 102):
                if number % 5 == 0:
                    now = admin.rollback("reach", version - 1)
                    assert admin.describe().digest == now.digest
                    version += 1
                    continue
                version += number % 5 != 3  # that one is overwritten in place
                if rng.random() < 0.2:
                    (tmp_path / f"reach/{version}.onnx").write_bytes(b"half written")
                numbers[digest := put(tmp_path, f"reach/{version}", number)] = number
                serves(admin, digest)
                for old in tmp_path.glob("reach/*"):
                    if int(old.stem) < version - 2:
                        old.unlink()
        finally:
            done.set()
        for used, command in (each.result() for each in arms):
            assert len(used) >= 3
            assert np.abs(command.position - HOME.position).max() > 0.05


@pytest.mark.parametrize("name", ["reach", "reach/2"])
def test_a_bad_version_is_refused_with_its_cause_and_the_old_one_stays(tmp_path, name, fr3_policy_file, seeker):
    digest, path = put(tmp_path, name.replace("2", "1"), 1), tmp_path / f"{name}.onnx"
    bad = {
        "is damaged": seeker.read_bytes()[:-100],
        "action is not finite": write_policy(tmp_path / "nan", constant=np.nan).read_bytes(),
        "cannot take the place of the version before": fr3_policy_file.read_bytes(),
    }
    with in_thread(tmp_path) as address, Client(address) as client:
        for cause, data in bad.items():
            path.write_bytes(data)
            eventually(lambda cause=cause: any(cause in it.problem for it in client.status().policies))
            assert client.describe().digest == digest
        serves(client, put(tmp_path, name, 2))


def test_a_restart_chooses_as_the_running_server_did(tmp_path, fr3_policy_file):
    digests = [put(tmp_path, name, number) for number, name in enumerate(["reach", "reach/2", "reach/v10", "reach/9"])]
    (tmp_path / "reach/11.onnx").write_bytes(fr3_policy_file.read_bytes())
    (tmp_path / "reach/12.onnx").write_bytes(b"")
    put(tmp_path, "reach/best", 5)
    put(tmp_path, "._reach", 6)
    os.mkfifo(tmp_path / "pipe.onnx")
    with in_thread(tmp_path) as address, Client(address) as client:
        assert client.describe()[:2] == ("reach", digests[2])
        assert [(it.version, it.state) for it in client.status().policies] == [
            *[("12", "refused"), ("11", "refused"), ("v10", "current")],
            *[("9", "stored"), ("2", "stored"), ("0", "stored"), ("best", "ignored")],
        ]


def test_a_name_with_no_good_file_keeps_no_other_from_starting_and_gets_no_stand_in(tmp_path):
    digest = put(tmp_path, "reach", 1)
    (tmp_path / "pick.onnx").write_bytes(b"half written")
    with in_thread(tmp_path) as address, Client(address, "reach") as named, Client(address) as unnamed:
        assert named.describe().digest == digest
        assert states(named) == {("pick", "0"): "refused", ("reach", "0"): "current"}
        with pytest.raises(InputError, match="Name one of the policies"):
            unnamed.describe()
        serves(named, put(tmp_path, "pick", 2))


@pytest.mark.parametrize("fault", ["it cannot run", "its link cannot be followed"])
def test_one_odd_file_does_not_stop_the_folder_from_being_followed(tmp_path, fault):
    put(tmp_path, "reach/1", 1)
    odd = tmp_path / "reach/9.onnx"
    if fault == "it cannot run":
        model = onnx.load(tmp_path / "reach/1.onnx")
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 2  # exported for one size of batch
        odd.write_bytes(sealed(model.SerializeToString()))
        with pytest.raises(InputError, match="It fails to run"):
            Policy(odd)
    else:  # for root, no permission would do
        odd.symlink_to(odd)
        (tmp_path / "loop").symlink_to("loop")
    with in_thread(tmp_path) as address, Client(address) as client:
        serves(client, put(tmp_path, "reach/2", 2))
        assert states(client)["reach", "9"] == "refused"


def test_a_client_lets_go_of_its_closed_streams(seeker):
    with in_thread(seeker) as address, Client(address) as client:
        stream = client.stream(client.describe().digest)
        stream.close()
        gone = weakref.ref(stream)
        del stream
        eventually(lambda: gc.collect() is not None and gone() is None)


def test_a_policy_too_slow_for_its_period_is_refused(tmp_path, monkeypatch):
    put(tmp_path, "reach", 1)
    clock = iter(range(1000))
    monkeypatch.setattr(vetting, "time", type("Slow", (), {"thread_time": lambda: next(clock)}))
    with pytest.raises(InputError, match=r"its period is 0\.02 s"), in_thread(tmp_path):
        pass


def test_an_old_version_stays_while_it_is_used_and_is_then_freed(tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "LINGER", 0.0)
    alive, load = weakref.WeakSet(), Policy.__init__
    monkeypatch.setattr(Policy, "__init__", lambda self, *given: alive.add(self) or load(self, *given))
    old = put(tmp_path, "reach", 1)
    with in_thread(tmp_path) as address, Client(address) as client, stock_channel(address) as channel:
        with stock_stream(channel) as ask:
            assert ask("", HOME).digest == old
            serves(client, new := put(tmp_path, "reach", 2))
            serves(client, put(tmp_path, "other", 3))
            assert ask("", HOME).digest == old
            (only,) = client.status().clients
            assert (only.policy, only.requests) == ("reach", 2)
            assert [it[2:4] + it[5:] for it in client.status().policies[1:]] == [
                (new, "current", 0),
                (old, "replaced", 1),
            ]
        eventually(lambda: len(client.status().policies) == 2)
        eventually(lambda: gc.collect(0) is not None and len(alive) == 2)


def test_the_count_of_a_versions_requests_goes_when_it_is_freed(tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "LINGER", 0.0)
    vitals = []
    monkeypatch.setattr(monitoring, "monitoring", lambda subject, _: vitals.append(subject) or nullcontext(""))

    def counts():
        return next(metric.value for metric in vitals[0].metrics() if metric.name.endswith("requests_total"))

    put(tmp_path, "reach/1", 1)
    with in_thread(tmp_path, metrics="0") as address, Client(address) as client:
        client.decide(HOME)
        eventually(lambda: counts() == {("reach", "1"): 1})
        put(tmp_path, "reach/2", 2)
        eventually(lambda: counts() == {("reach", "2"): 0})


def test_a_client_keeps_its_version_until_it_describes_again(tmp_path):
    put(tmp_path, "reach/1", 1)
    zeros = np.zeros(CONTRACT.observation_size)
    with in_thread(tmp_path) as address, Client(address) as client:
        client.decide(HOME)
        serves(client, put(tmp_path, "reach/2", 2))
        assert client.act(zeros)[0] == pytest.approx(STEP)
        assert client.describe().version == "2"
        assert client.act(zeros)[0] == pytest.approx(2 * STEP)


def test_a_version_on_the_disk_is_loaded_for_an_arm_that_asks_for_its_digest(tmp_path):
    digests = [put(tmp_path, f"reach/{number}", number) for number in range(1, 5)]
    (tmp_path / "reach/3.withdrawn").touch()
    with in_thread(tmp_path) as address, Client(address, digests[1]) as stored, Client(address, digests[2]) as barred:
        assert stored.describe().version == "2"
        with pytest.raises(InputError, match="No policy has"):
            barred.describe()


def test_a_rollback_reaches_replicas_survives_a_restart_and_yields_to_a_new_version(tmp_path):
    first, second, third = (put(tmp_path, name, number) for number, name in enumerate(["reach", "reach/2", "reach/3"]))
    with in_thread(tmp_path) as one, in_thread(tmp_path) as two, Client(one) as admin, Client(two) as replica:
        assert admin.rollback("reach")[:3] == ("reach", "2", second)
        assert admin.describe().digest == second
        serves(replica, second)
        assert replica.rollback("reach").digest == first
        with pytest.raises(RobopgError, match="no good file of reach from before version 0"):
            replica.rollback("reach")
    with in_thread(tmp_path) as address, Client(address) as admin:
        assert list(states(admin).values()) == ["withdrawn", "withdrawn", "current"]
        assert admin.rollback("reach", "v3").digest == third
        admin.rollback("reach", 2)
        serves(admin, put(tmp_path, "reach/4", 4))


def test_a_rollback_that_cannot_be_done_says_why_and_changes_nothing(tmp_path, monkeypatch):
    folder = tmp_path / "policies"
    put(tmp_path, "outside/1", 9)
    digests = [put(folder, f"reach/{number}", number) for number in (2, 3)]
    (folder / "reach/1.onnx").write_text("rot")
    before = set(tmp_path.rglob("*"))

    def read_only(path):  # for root, no permission would do
        raise OSError(30, "Read-only file system", str(path))

    with in_thread(folder) as address, Client(address) as admin:
        for name, to, words in [
            ("../outside", "1", "No policy is named"),
            ("reach", "../../outside/1", "there are: 3, 2, 1"),
            ("reach", "1", "is damaged"),
        ]:
            with pytest.raises(RobopgError, match=words):
                admin.rollback(name, to)
        monkeypatch.setattr(Path, "touch", read_only)
        with pytest.raises(RobopgError, match=r"cannot write .*3\.withdrawn: Read-only"):
            admin.rollback("reach")
        assert (admin.describe().digest, set(tmp_path.rglob("*"))) == (digests[1], before)


def test_a_removed_policy_goes_but_a_vanished_folder_takes_none_with_it(tmp_path, caplog):
    folder = tmp_path / "policies"
    kept, _ = put(folder, "kept", 1), put(folder, "removed", 2)
    with in_thread(folder) as address, Client(address) as client:
        (folder / "removed.onnx").unlink()
        eventually(lambda: states(client)["removed", "0"] == "replaced")
        folder.rename(tmp_path / "unmounted")
        eventually(lambda: "stay as they are" in caplog.text)
        assert client.describe().digest == kept


def test_a_kubernetes_volume_is_followed_through_its_links(tmp_path):
    put(tmp_path, "..1/reach", 1)
    new = put(tmp_path, "..2/reach", 2)
    (tmp_path / "..data").symlink_to("..1")
    (tmp_path / "reach.onnx").symlink_to("..data/reach.onnx")
    with in_thread(tmp_path) as address, Client(address) as client:
        (tmp_path / "..next").symlink_to("..2")
        (tmp_path / "..next").replace(tmp_path / "..data")
        serves(client, new)


def test_the_servers_arm_tightens_every_path_and_loosens_none(runner):
    arm = changed(load_arm("openarm"), joints={"joint1": {"limits": {"speed": 0.3, "jerk": 1e4}}})
    trained, command, speeds = CONTRACT.control.arm.joints["joint1"].limits, HOME.command, []
    with in_thread(runner, arm=arm) as address, Client(address) as client, stock_channel(address) as channel:
        assert client.describe().arm == arm
        for _ in range(20):
            path = client.decide(towards(HOME.inputs["goal"].value[0], command)).path
            speeds, command = [*speeds, *path.velocity[0, :, 0]], path.end()
        assert max(speeds) == pytest.approx(0.3)
        assert np.abs(np.diff(speeds, 2)).max() * 200**2 <= trained.jerk * (1 + 1e-6)
        too_fast = Command(HOME.position, np.full((1, 7), 0.4), HOME.velocity)
        with stock_stream(channel) as ask, pytest.raises(grpc.RpcError, match="cannot brake"):
            ask("", HOME._replace(command=too_fast))
    with pytest.raises(InputError, match="does not fit fr3"), in_thread(runner, arm="fr3"):
        pass
