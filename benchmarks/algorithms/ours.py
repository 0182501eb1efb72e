"""robopg, through the functions that users call."""

from tempfile import TemporaryDirectory

from benchmarks.algorithms.jobs import VALIDATION_EPISODES, Job, Trained
from robopg import learn
from robopg.policy import Policy


def train(job: Job) -> Trained:
    validation = {"validations": job.validations, "validation_episodes": VALIDATION_EPISODES}
    settings = ({"arm": job.task} if job.on_arm else {"env": job.task, **validation}) | (job.settings or {})
    moments: list[tuple[int, float]] = []

    def report(progress: learn.Progress) -> None:
        moments.append((progress.steps, progress.seconds))

    with TemporaryDirectory() as out:
        result = learn.train(out=out, report=report, algo=job.algo, steps=job.steps, seed=job.seed, **settings)
        curve = [(v.steps, v.mean_return, v.episodes, v.training_return) for v in result.curve]
        return Trained(curve, Policy(result.policy), moments)
