"""Twin delayed deep deterministic policy gradient (Fujimoto, van Hoof and Meger, 2018).

It is DDPG (Lillicrap et al., 2016) with three changes, and each is a setting: `twin_critics` takes the smaller of two
values, `actor_every` delays the actor, and `target_noise` smooths the target.
"""

import torch
from torch import Tensor

from robopg.learn.actions import Actions
from robopg.learn.algorithms.interfaces import Head
from robopg.learn.buffer import Batch
from robopg.learn.networks import Network, q_values
from robopg.learn.optimiser import Weights, descend, follow, tracked, trainable
from robopg.learn.run import Run


def smoothed(action: Tensor, noise: Tensor, deviation: float, clip: float) -> Tensor:
    """clip(a + clip(σ·ε, −c, c), −1, 1): a critic's narrow peak is then worth no more than its surroundings."""
    return (action + (deviation * noise).clamp(-clip, clip)).clamp(-1, 1)


class TD3:
    head: Head = "tanh"

    def __init__(self, run: Run, observations: int, actions: Actions) -> None:
        self.run = run
        self.actor = Network.of(run, observations, actions.size)
        self.critics = Network.of(run, observations + actions.size, 1, copies=2 if run.twin_critics else 1)

    def initial(self, generator: torch.Generator) -> Weights:
        actor, critics = self.actor.initial(generator), self.critics.initial(generator)
        targets = {"target_actor": actor.clone(), "target_critics": critics.clone()}
        return trainable("actor", actor) | trainable("critics", critics) | targets

    def explore(self, weights: Weights, observation: Tensor, noise: Tensor) -> Tensor:
        action = self.actor(weights["actor"], observation).squeeze(0).tanh()
        return (action + self.run.exploration_noise * noise).clamp(-1, 1)

    def target(self, weights: Weights, batch: Batch, noise: Tensor) -> Tensor:
        """y = r + γ·min Q′(s′, ã), with ã the target actor's action, smoothed."""
        action = self.actor(weights["target_actor"], batch.next_observation).squeeze(0).tanh()
        action = smoothed(action, noise, self.run.target_noise, self.run.target_noise_clip)
        value = q_values(self.critics, weights["target_critics"], batch.next_observation, action).amin(dim=0)
        return batch.reward + batch.discount * value

    def update_critics(self, weights: Weights, batch: Batch, target: Tensor, rate: Tensor) -> tuple[Tensor, Weights]:
        """Each Q moves to y."""
        critics = tracked(weights, "critics")
        loss = (q_values(self.critics, critics, batch.observation, batch.action) - target).square().mean()
        return loss, {"critics": descend(weights, "critics", critics, loss, rate)}

    def update_actor(self, weights: Weights, batch: Batch, noise: Tensor, rate: Tensor) -> tuple[Tensor, Weights]:
        """π climbs Q₁(s, π(s)), and both targets follow. The loop delays this by `actor_every`."""
        actor = tracked(weights, "actor")
        output = self.actor(actor, batch.observation).squeeze(0)
        value = q_values(self.critics, weights["critics"], batch.observation, output.tanh(), copies=1)
        loss = self.run.saturation_penalty * output.square().mean() - value.mean()
        actor = descend(weights, "actor", actor, loss, rate)
        return loss, {
            "actor": actor,
            "target_actor": follow(weights, "target_actor", actor, self.run.tau),
            "target_critics": follow(weights, "target_critics", weights["critics"], self.run.tau),
        }
