"""However the jobs of an update are run, they give what plain torch gives."""

import gc
from contextlib import closing, nullcontext

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.utils._python_dispatch import TorchDispatchMode

from robopg.learn import Run, learner, threads
from robopg.learn.actions import Actions
from robopg.learn.agent import Agent
from robopg.learn.buffer import ReplayBuffer
from robopg.learn.cuda_graphs import CudaGraphs
from robopg.learn.tracing import Traced
from robopg.learn.tuning import hidden_precision, tuned_torch

SMALL = {"actor_every": 2, "batch": 8, "hidden": (16, 16), "n_step": 3, "layer_norm": True, "normalise": True}
algorithms = pytest.mark.parametrize("algo", ["sac", "td3"])


def learnt(rounds, cores=2, **settings):
    """The weights after some rounds, and the actions that were tried. The ring is small enough to wrap."""
    run, rng = Run(**SMALL | settings), np.random.default_rng(0)
    agent, buffer = Agent(run, 3, Actions([-1, -1], [1, 1])), ReplayBuffer(12, 1, 3, 2, run.device)
    actions, yes = [np.zeros((1, 2))], np.ones(1, bool)
    buffer.begin(rng.random((1, 3)))
    with tuned_torch(run), closing(learner.Learner(agent, buffer, rng, 0, cores)) as learning:
        for _ in range(rounds):
            observation = rng.random((1, 3), np.float32)
            buffer.add(actions[-1], rng.random(1), ~yes, yes, observation)
            agent.absorb(rng.random((4, 3)))
            with learning.exploring(observation, 1e-3) as action:
                actions.append(action)
    return {name: tensor.cpu().numpy() for name, tensor in agent.weights.items()} | {"actions": np.array(actions)}


def assert_alike(found, expected, tolerance=1e-4):
    for name in expected:
        assert_allclose(found[name], expected[name], rtol=0, atol=tolerance, err_msg=name)


def test_td3_delays_its_actor_and_both_targets():
    before, once, twice = (learnt(rounds, algo="td3") for rounds in range(3))
    for name in ("actor", "target_actor", "target_critics"):
        assert (before[name] == once[name]).all()
        assert (before[name] != twice[name]).any()
    assert_allclose(twice["target_actor"], 0.995 * before["actor"] + 0.005 * twice["actor"], atol=1e-6)


def test_each_round_has_as_many_updates_as_asked_for():
    weights = learnt(4, updates=3)
    assert (weights["critics.steps"], weights["actor.steps"]) == (12, 6)


@algorithms
def test_tracing_changes_nothing_but_rounding(algo, monkeypatch):
    traced = learnt(16, algo=algo)
    monkeypatch.setattr(threads, "Traced", lambda job: job)
    assert_alike(traced, learnt(16, algo=algo))


@algorithms
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_which_thread_runs_a_job_changes_no_bit(algo, precision):
    assert_alike(*(learnt(30, cores, algo=algo, precision=precision) for cores in (1, 8)), tolerance=0)


@algorithms
def test_bfloat16_keeps_float32_weights_and_acts_nearly_alike(algo):
    reduced, full = (learnt(8, algo=algo, precision=precision) for precision in ("bfloat16", "float32"))
    assert reduced["actor"].dtype == np.float32
    assert 0 < np.abs(reduced["actions"] - full["actions"]).max() < 0.1


@pytest.mark.parametrize(("has", "expected"), [("avx2", torch.float32), ("avx512_bf16", torch.bfloat16)])
def test_precision_follows_the_processor(has, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {has: True})
    assert hidden_precision(Run()) == expected
    assert hidden_precision(Run(precision="float32")) == torch.float32


def test_a_caller_that_has_switched_gradients_off_learns_the_same():
    expected = learnt(2, cores=1)
    with torch.no_grad():
        assert_alike(learnt(2, cores=1), expected, tolerance=0)


@pytest.mark.parametrize("flushing", [True, False])
def test_the_callers_handling_of_denormals_is_put_back(flushing):
    torch.set_flush_denormal(flushing)
    with tuned_torch(Run()):
        pass
    assert (torch.tensor(1e-30) * 1e-10 == 0) == flushing
    torch.set_flush_denormal(False)


@pytest.fixture
def every_buffer_is_freed_at_once():
    def buffers():
        return sum(type(each) is ReplayBuffer for each in gc.get_objects())

    gc.disable()
    before = buffers()
    yield
    after = buffers()
    gc.enable()
    assert after == before


def test_a_finished_learner_does_not_keep_its_buffer(every_buffer_is_freed_at_once):
    assert learnt(3)["critics.steps"] == 3


def test_a_job_that_branches_on_a_value_is_refused():
    with pytest.raises(TypeError, match="cannot read"):
        Traced(lambda tensors: {"y": -tensors["x"] if tensors["x"] > 0 else tensors["x"]})({"x": torch.ones(())})


def test_a_job_that_fails_on_another_thread_raises_here():
    with (
        closing(threads.Threads({"x": torch.ones(2)}, 8, wide=False)) as pool,
        pytest.raises(RuntimeError, match="size"),
    ):
        pool.run(lambda tensors: {"y": tensors["x"].view(3)})


class FixedAddresses(TorchDispatchMode):
    """What a CUDA graph is to its caller: a capture changes nothing, and a replay uses the very same memory."""

    replays = 0

    def __init__(self):
        super().__init__()
        self.calls = []

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # importing it leaves cycles that hold the importer's frames

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        if operation._schema.is_mutable:
            self.calls.append((operation, args, kwargs or {}, ()))
            return args[0] if operation._schema.returns else None
        result = operation(*args, **kwargs or {})
        assert not isinstance(result, bool | int | float), "a capture cannot wait for a value"
        if not operation.is_view:
            self.calls.append((operation, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        FixedAddresses.replays += 1
        for operation, args, kwargs, kept in self.calls:
            new = operation(*args, **kwargs)
            for old, part in [(kept, new)] if torch.is_tensor(kept) else zip(kept, new if kept else (), strict=True):
                if old is not None:
                    old.copy_(part)


@algorithms
def test_the_gpus_way_of_running_jobs_works_on_a_stand_in_for_cuda_graphs(
    algo, monkeypatch, every_buffer_is_freed_at_once
):
    expected = learnt(16, algo=algo, updates=3)
    stand_ins = {"CUDAGraph": FixedAddresses, "graph": lambda graph: graph}
    for name, value in (stand_ins | {"stream": nullcontext, "Stream": object, "synchronize": object}).items():
        monkeypatch.setattr(torch.cuda, name, value)
    monkeypatch.setattr(learner, "Threads", lambda tensors, *_, **__: CudaGraphs(tensors, torch.device("cpu")))
    monkeypatch.setattr(FixedAddresses, "replays", 0)
    assert_alike(learnt(16, algo=algo, updates=3), expected, 1e-3)
    assert FixedAddresses.replays > 48


@algorithms
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_gpu_learns_what_the_processor_does(algo):
    assert_alike(learnt(16, algo=algo, device="cuda"), learnt(16, algo=algo), 1e-3)
