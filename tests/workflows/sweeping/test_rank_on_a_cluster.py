import numpy as np

from robopg.arm import load_arm
from robopg.control.goals import Goals
from robopg.offline.trials import Trials, all_outcomes
from robopg.simulate.traits import declared_traits


def test_a_worker_with_no_shared_disk_gives_the_outcomes_that_this_process_does(cluster, seeker, runner):
    cluster.worker("worker")
    arm, files = load_arm("openarm"), [seeker.read_bytes(), runner.read_bytes()]
    goals, poses = Goals(arm, arm.goal_box).sample(4, np.random.default_rng(0))
    trials = Trials(arm, declared_traits(arm), poses[::-1], goals, seed=0)
    here, there = (list(all_outcomes(files, trials, address)) for address in (None, cluster.address))
    assert np.array_equal(here, there)
    assert here[0].success.sum() > here[1].success.sum()
