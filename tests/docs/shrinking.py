"""Long work made short. The functions are wrapped, so this holds for a command and for Python alike."""

import pkgutil
import threading
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

from robopg.workflows.sweeping import child, schedule  # noqa: F401 (it must see the real Pool)

WRAPPERS = {}


def wraps(name):
    return lambda wrapper: WRAPPERS.setdefault(name, wrapper)


def shrink():
    """For the rest of this process."""
    for name, wrapper in WRAPPERS.items():
        owner, _, attribute = name.rpartition(".")
        owner = pkgutil.resolve_name(owner)
        setattr(owner, attribute, _around(getattr(owner, attribute), wrapper))


def _around(real, wrapper):
    return lambda *arguments, **options: wrapper(real, *arguments, **options)


@wraps("robopg.learn.train")
def _train(real, *arguments, **settings):
    short = {"steps": 512 if settings.get("resume") else 256, "validations": 1, "validation_episodes": 1}
    return real(*arguments, **settings | short)


@wraps("robopg.simulate.evaluate")
@wraps("robopg.simulate.stress.stress_test")
@wraps("robopg.offline.rank")
def _score(real, *arguments, **options):
    return real(*arguments, **options | {"episodes": 2})


@wraps("robopg.simulate.stress.dials_for")
def _dials(real, envs):
    return [dial._replace(values=dial.values[-2:]) for dial in real(envs)][:2]


@wraps("robopg.simulate.takes.taken")
def _takes(real, policy, shown, **options):
    takes = real(policy, 1, **options | {"episodes": 1})
    return takes._replace(episodes=[take._replace(position=take.position[:8]) for take in takes.episodes])


@wraps("robopg.drive.Driver.plan")
def _plan(real, driver, episodes=None, *arguments, **options):
    return real(driver, episodes and 1, *arguments, **options)


@wraps("robopg.drive.Driver.__init__")
def _excite(real, *arguments, excite=None, **options):
    return real(*arguments, excite=excite and 10, **options)


@wraps("robopg.emulate.emulate")
def _emulate(real, *arguments, **options):
    """With nothing else to stop it, it is stopped as soon as it is ready."""
    stop = threading.Event()
    return real(*arguments, **{"stop": stop, "ready": stop.set} | options)


@wraps("robopg.workflows.sweeping.plan.read_plan")
def _sweep(real, file, flags):
    return real(file, {**flags, "seeds": 1, "episodes": 2} | ({"trials": 2} if real(file, flags).trials else {}))


@wraps("robopg.workflows.sweeping.pool.Pool")
class _Pool:
    """A sweep's runs, one by one in this process. tests/workflows/sweeping has the real workers and clusters."""

    def __init__(self, *_):
        self._jobs = deque()
        self.add, self.close = self._jobs.append, self._jobs.clear

    def next(self):
        job = self._jobs.popleft()
        with TemporaryDirectory() as scratch:
            outcome = child.trained(run := Path(scratch), job.settings | {"seed": job.seed}, job.episodes)
            kept = [path for pattern in child.KEPT for path in run.glob(pattern)]
            return job, (outcome, {str(path.relative_to(run)): path.read_bytes() for path in kept})
