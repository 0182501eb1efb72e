"""Q actor-critic: the policy gradient theorem with a learnt Q (Sutton, McAllester, Singh and Mansour, 1999)."""

from torch import Tensor

from robopg.learn import normaliser
from robopg.learn.algorithms.actor_critic import ActorCritic
from robopg.learn.optimiser import Weights
from robopg.learn.rollout import Rollout, Samples, gae


class QAC(ActorCritic):
    critic_sees_action = True

    def estimate(self, weights: Weights, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """Q(s, a), which learns by SARSA(λ): that is GAE over δ = r + γ·Q(s′, a′) − Q(s, a).

        Q's level is taken off, as a constant changes no gradient's mean. To be one, it must not depend on a copy's own
        actions, so it comes from the other copies and from earlier rollouts.
        """
        q = self.values(weights, rollout)
        means, (earlier, _) = q.mean(dim=0), normaliser.shift_and_scale(weights, "value")
        level = (means.sum() - means + earlier) / len(means)
        return q[:-1] - level, q[:-1] + gae(rollout, q, self.run.gamma, self.run.gae_lambda)

    def objective(self, log_probability: Tensor, samples: Samples) -> Tensor:
        """∇J = E[∇log π(a|s)·Q(s, a)]."""
        return samples.mean(log_probability * samples.advantage)
