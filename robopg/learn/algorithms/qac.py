"""Q actor-critic: the policy gradient theorem with a learnt Q (Sutton, McAllester, Singh and Mansour, 1999)."""

from torch import Tensor

from robopg.learn.algorithms.actor_critic import ActorCritic
from robopg.learn.optimiser import Weights
from robopg.learn.rollout import Rollout, Samples, gae


class QAC(ActorCritic):
    critic_sees_action = True

    def estimate(self, weights: Weights, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """Q(s, a) itself. It learns by SARSA(λ), which is GAE over δ = r + γ·Q(s′, a′) − Q(s, a)."""
        q = self.values(weights, rollout)
        return q[:-1], q[:-1] + gae(rollout, q, self.run.gamma, self.run.gae_lambda)

    def objective(self, log_probability: Tensor, samples: Samples) -> Tensor:
        """∇J = E[∇log π(a|s)·Q(s, a)]. Q's mean over the batch is taken off: any constant leaves that as it is."""
        return samples.mean(log_probability * (samples.advantage - samples.mean(samples.advantage)))
