"""Workers that die, are missing, or have the wrong robopg."""

import os
import socket
import time
from contextlib import closing
from importlib import import_module

import dask
import pytest

from robopg import __version__
from robopg.cluster import connected, scheduler_url
from robopg.errors import InputError, RobopgError
from robopg.workflows.sweeping.job import Job, run_job
from robopg.workflows.sweeping.pool import Lost, Pool, tell_share
from tests.workflows.sweeping.clusters import ended, trainings, until

IMPATIENT = {"distributed.comm.timeouts.connect": "0.3s"}


def test_a_job_that_kills_every_worker_is_given_up_and_the_others_finish(tmp_path):
    def work(job):
        with (tmp_path / job).open("a") as tries:
            tries.write("x")
        if job == "killer":
            os._exit(1)
        if job == "broken" or (job == "unlucky" and (tmp_path / job).read_text() != "xxx"):
            raise Lost("Out of memory.")
        return job

    jobs = ["killer", "broken", "unlucky", "sound"]
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        closing(Pool(work, connected(None, 1), print)) as pool,
    ):
        for job in jobs:
            pool.add(job)
        answers = dict(pool.next() for _ in jobs)
    assert {job: (str(answers[job]), len((tmp_path / job).read_text())) for job in jobs} == {
        "killer": ("Each worker that ran it died.", 2),
        "broken": ("Out of memory.", 3),
        "unlucky": ("unlucky", 3),
        "sound": ("sound", 1),
    }


def test_a_cluster_must_have_workers_with_this_robopg(cluster):
    with dask.config.set(IMPATIENT), pytest.raises(RobopgError, match="No worker joined"), connected(cluster.address):
        pass
    old = cluster.worker("old", robopg_py="__version__ = '0.0.1'")
    with (
        pytest.raises(RobopgError, match=r"worker at tls://127.0.0.1:\d+ has robopg 0.0.1"),
        connected(cluster.address),
    ):
        pass
    old.kill()
    old.wait()
    cluster.worker("sound")
    with closing(Pool(time.sleep, connected(cluster.address), print)) as pool:
        pool.add(0)
        pool.next()
        pool.add(60)
        cluster.worker("late", robopg_py="raise ModuleNotFoundError")
        with pytest.raises(RobopgError, match="has no robopg"):
            pool.next()


def test_a_worker_outlives_a_run_and_ends_one_that_nobody_wants(cluster):
    worker = cluster.worker("worker")
    with connected(cluster.address) as client:
        job = Job(0, 0, {"env": "Pendulum-v1", "steps": 10**9}, None, 1, __version__)
        crashing = client.submit(run_job, job, pure=False)
        until(lambda: trainings(worker))[0].kill()
        with pytest.raises(Lost, match="ended by a signal: Killed"):
            crashing.result()
        _held = client.submit(run_job, job, pure=False)
        [training] = until(lambda: trainings(worker))
    until(lambda: ended(training))


def test_a_missing_package_and_a_lost_scheduler_are_named(cluster):
    cluster.worker("worker")
    with closing(Pool(import_module, connected(cluster.address), print)) as pool:
        pool.add("not_installed")
        with pytest.raises(RobopgError, match=r"same packages.*not_installed"):
            pool.next()
    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        pool = Pool(abs, connected(cluster.address), print)
        with closing(pool):
            pool.add(-1)
            assert pool.next() == (-1, 1)
            cluster.scheduler.kill()
            pool.add(-2)
            with pytest.raises(RobopgError, match="Lost the cluster's scheduler"):
                pool.next()


def test_an_address_where_nobody_answers():
    with socket.socket() as unused, dask.config.set(IMPATIENT):
        unused.bind(("127.0.0.1", 0))
        port = str(unused.getsockname()[1])
        with pytest.raises(RobopgError, match=f"No Dask scheduler answered at tcp://127.0.0.1:{port}"), connected(port):
            pass


@pytest.mark.parametrize(
    ("address", "workers", "words"),
    [
        ("", None, "not a Dask scheduler's address"),
        ("http://127.0.0.1:1", None, "not a Dask scheduler's address"),
        ("tls://127.0.0.1:1", None, "needs Dask's settings"),
        ("127.0.0.1:1", 2, "one of the two"),
        (None, 0, "workers must be"),
    ],
)
def test_bad_arguments_are_refused_before_any_connection(address, workers, words):
    with pytest.raises(InputError, match=words), connected(address, workers):
        pass


def test_another_computers_scheduler_is_never_addressed_in_the_clear_unless_that_is_asked_for():
    assert scheduler_url("head:8786", insecure=False) == "tls://head:8786"
    assert scheduler_url("head:8786", insecure=True) == "tcp://head:8786"
    assert scheduler_url("localhost:8786", insecure=False) == "tcp://localhost:8786"
    assert scheduler_url("tcp://[::1]:8786", insecure=False) == "tcp://[::1]:8786"
    for address in ("tcp://head:8786", "TCP://192.0.2.1:8786"):
        with pytest.raises(InputError, match="or else --insecure"):
            scheduler_url(address, insecure=False)


def test_a_long_job_says_how_far_it_is(tmp_path, monkeypatch):
    def work(path):
        tell_share(0.4)
        for _ in range(200):
            time.sleep(0 if path.exists() else 0.1)
        return path.exists()

    def report(line):
        if line == "1 under way, 40% done.":
            (tmp_path / "heard").touch()

    monkeypatch.setattr("robopg.workflows.sweeping.pool._SAY_EVERY", 0.1)
    with closing(Pool(work, connected(None, 1), report)) as pool:
        pool.add(tmp_path / "heard")
        assert pool.next()[1]
