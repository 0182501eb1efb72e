"""The settings of a training run."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from robopg.arm import Randomisation
from robopg.settings import Settings

LINEAGES = {
    "reinforce": ("on_policy", "reinforce"),
    "qac": ("on_policy", "qac"),
    "a2c": ("on_policy", "a2c"),
    "a3c": ("on_policy", "a2c", "a3c"),
    "ppo": ("on_policy", "ppo"),
    "ddpg": ("off_policy", "td3", "ddpg"),
    "td3": ("off_policy", "td3"),
    "sac": ("off_policy", "sac"),
}
"""An algorithm takes the settings, and a preset's tables, of each name in its lineage."""


class Only:
    """Marks a setting that acts on these lineages alone."""

    def __init__(self, *names: str) -> None:
        self.names = set(names)


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Activation = Literal["relu", "tanh"]
Fraction = Annotated[float, Field(gt=0, le=1)]
Width = Annotated[int, Field(ge=1, le=8192)]
_LARGEST_ROLLOUT = 2**22


class Run(Settings):
    """The defaults are the published ones, as the `paper` preset. The presets are in `sim/presets`."""

    arm: str = "openarm"
    task: str = "reach"
    """A built-in one, or `FILE.py:CLASS`. A checkpoint keeps only its name."""
    reward: Annotated[Literal["dense", "sparse"], AnyCase] = "dense"
    """Unless it is given, the task's usual one."""
    env: str | None = None
    """A Gymnasium id, instead of an arm and its task."""
    algo: Annotated[Literal["reinforce", "qac", "a2c", "a3c", "ppo", "ddpg", "td3", "sac"], AnyCase] = "sac"
    preset: Annotated[str | None, AnyCase] = None
    """The task's own for an arm, and `general` for a Gymnasium task, unless named."""
    seed: NonNegativeInt = 0
    steps: Annotated[int, Field(ge=1, le=10**10)] = 1_000_000
    """Environment steps, summed over the copies."""
    device: Annotated[Literal["cpu", "cuda"], AnyCase] = "cpu"
    precision: Annotated[Literal["auto", "float32", "bfloat16"], AnyCase] = "auto"
    """Of the hidden layers while learning. Weights, values and the exported policy are always float32."""
    randomisation: Randomisation = Randomisation()
    """What a run does not set is the arm file's."""

    envs: Annotated[int, Field(ge=1, le=8192)] = 1
    """Copies of the environment; for A3C, in each worker."""
    hidden: Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)] = (256, 256)
    activation: Annotated[Activation, AnyCase] = "relu"
    layer_norm: bool = False
    normalise: bool = False
    """Centre and scale observations, and an on-policy critic's targets, by their running statistics."""
    gamma: Fraction = 0.99
    learning_rate: Fraction = 3e-4
    final_rate: Fraction = 1.0
    """The share of the learning rate left at the last step. It falls in a straight line."""
    batch: Annotated[int, Field(ge=1, le=65536), Only("off_policy", "ppo")] = 256

    updates: Annotated[int, Field(ge=1, le=1024), Only("off_policy")] = 1
    """Gradient steps after each step of all the copies."""
    warmup: Annotated[NonNegativeInt, Only("off_policy")] = 10_000
    """Steps of random actions before learning starts."""
    buffer: Annotated[int, Field(ge=100, le=10**8), Only("off_policy")] = 1_000_000
    n_step: Annotated[int, Field(ge=1, le=100), Only("off_policy")] = 1
    """Rewards summed before bootstrapping."""
    hindsight: Annotated[int, Field(ge=0, le=64), Only("off_policy")] = 4
    """With a sparse reward, how often each episode is stored again with a goal that it did reach."""
    tau: Annotated[Fraction, Only("off_policy")] = 0.005
    """How far a target network moves to its source in one update."""
    actor_every: Annotated[int, Field(ge=1), Only("off_policy")] = 1
    """Critic updates for each actor update."""
    temperature: Annotated[PositiveFloat, Only("off_policy")] = 1.0
    """SAC: the entropy weight to start from."""
    entropy: Annotated[float, Only("off_policy")] = -1.0
    """SAC: the entropy to aim for, for each action."""
    exploration_noise: Annotated[NonNegativeFloat, Only("off_policy")] = 0.1
    """TD3: standard deviation added to actions while collecting."""
    target_noise: Annotated[NonNegativeFloat, Only("off_policy")] = 0.2
    """TD3: standard deviation added to the target's actions."""
    target_noise_clip: Annotated[NonNegativeFloat, Only("off_policy")] = 0.5
    saturation_penalty: Annotated[NonNegativeFloat, Only("off_policy")] = 0.0
    """TD3: weight on the actor's squared output before tanh, where a saturated action would get no gradient."""
    twin_critics: Annotated[bool, Only("td3")] = True

    horizon: Annotated[int, Field(ge=1, le=65536), Only("qac", "a2c", "ppo")] = 5
    """Steps of each copy in a rollout."""
    gae_lambda: Annotated[float, Field(ge=0, le=1), Only("qac", "a2c", "ppo")] = 0.95
    actor_rate: Annotated[Fraction, Only("on_policy")] = 1.0
    """The actor network's learning rate, as a share of that of the critic and of a Gaussian's deviation."""
    entropy_bonus: Annotated[NonNegativeFloat, Only("on_policy")] = 0.0
    value_weight: Annotated[PositiveFloat, Only("on_policy")] = 0.5
    """Of the critic's loss beside the actor's."""
    largest_gradient: Annotated[PositiveFloat, Only("on_policy")] = 0.5
    """Each network's gradient is cut to this length."""
    initial_deviation: Annotated[PositiveFloat, Only("on_policy")] = 1.0
    """Of a Gaussian policy, with the bounds at ±1."""
    shared_trunk: Annotated[bool, Only("a2c", "ppo")] = False
    """One network for policy and value."""
    baseline: Annotated[bool, Only("reinforce")] = True
    workers: Annotated[int, Field(ge=1, le=256), Only("a3c")] = 2
    epochs: Annotated[int, Field(ge=1, le=1000), Only("ppo")] = 10
    clip: Annotated[Fraction, Only("ppo")] = 0.2

    validations: Annotated[int, Field(ge=1, le=10_000)] = 20
    """How often in a run the actor is scored. The best one is exported."""
    validation_episodes: Annotated[int, Field(ge=1, le=8192)] = 10
    save_every: PositiveFloat = 60.0
    """The longest time from one checkpoint to the next, s."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.buffer < 4 * self.envs:
            raise ValueError(f"buffer {self.buffer} is too small for {self.envs} envs.")
        if self.horizon * self.envs > _LARGEST_ROLLOUT:
            raise ValueError(f"horizon times envs may be at most {_LARGEST_ROLLOUT:,}.")
        if self.on_policy and self.device == "cuda":
            raise ValueError(f"{self.algo} runs on the processor. Use --device cpu, or sac, td3 or ddpg on a GPU.")
        return self

    @property
    def on_policy(self) -> bool:
        return "on_policy" in LINEAGES[self.algo]

    def rate_at(self, step: int) -> float:
        return self.learning_rate * (1 - (1 - self.final_rate) * step / self.steps)


def algorithms_with(setting: str) -> list[str]:
    marks = [mark for mark in Run.model_fields[setting].metadata if isinstance(mark, Only)]
    return [algo for algo, lineage in LINEAGES.items() if all(mark.names & set(lineage) for mark in marks)]
