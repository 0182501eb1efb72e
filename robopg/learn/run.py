"""The settings of a training run, and where they come from."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from robopg.arm import built_in_arms
from robopg.errors import InputError
from robopg.settings import Settings, merged, read_toml, suggestion
from robopg.simulate import Randomisation

AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Fraction = Annotated[float, Field(gt=0, le=1)]
Width = Annotated[int, Field(ge=1, le=8192)]


class Run(Settings):
    """The defaults are the published ones, as the `paper` preset. The other presets are in `sim/presets`."""

    arm: str = "openarm"
    task: Annotated[Literal["reach"], AnyCase] = "reach"
    env: str | None = None
    """A Gymnasium id, instead of an arm and its task."""
    algo: Annotated[Literal["sac", "td3"], AnyCase] = "sac"
    preset: Annotated[str | None, AnyCase] = None
    """`reach` for an arm, and `general` for a Gymnasium task, unless named."""
    seed: NonNegativeInt = 0
    steps: Annotated[int, Field(ge=1, le=10**10)] = 1_000_000
    """Environment steps, summed over the copies."""
    device: Annotated[Literal["cpu", "cuda"], AnyCase] = "cpu"
    precision: Annotated[Literal["auto", "float32", "bfloat16"], AnyCase] = "auto"
    """Of the hidden layers while learning. Weights, values and the exported policy are always float32."""
    randomisation: Randomisation = Randomisation()

    envs: Annotated[int, Field(ge=1, le=8192)] = 1
    """Copies of the environment."""
    updates: Annotated[int, Field(ge=1, le=1024)] = 1
    """Gradient steps after each step of all the copies."""
    warmup: NonNegativeInt = 10_000
    """Steps of random actions before learning starts."""
    buffer: Annotated[int, Field(ge=100, le=10**8)] = 1_000_000
    batch: Annotated[int, Field(ge=1, le=65536)] = 256
    hidden: Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)] = (256, 256)
    layer_norm: bool = False
    normalise: bool = False
    """Centre and scale observations by their running statistics."""
    gamma: Fraction = 0.99
    n_step: Annotated[int, Field(ge=1, le=100)] = 1
    """Rewards summed before bootstrapping."""
    tau: Fraction = 0.005
    """How far a target network moves to its source in one update."""
    learning_rate: Fraction = 3e-4
    final_rate: Fraction = 1.0
    """The share of the learning rate left at the last step. It falls in a straight line."""
    actor_every: Annotated[int, Field(ge=1)] = 1
    """Critic updates for each actor update."""

    temperature: PositiveFloat = 1.0
    """SAC: the entropy weight to start from."""
    entropy: float = -1.0
    """SAC: the entropy to aim for, for each action."""
    exploration_noise: NonNegativeFloat = 0.1
    """TD3: standard deviation added to actions while collecting."""
    target_noise: NonNegativeFloat = 0.2
    """TD3: standard deviation added to the target's actions."""
    target_noise_clip: NonNegativeFloat = 0.5
    saturation_penalty: NonNegativeFloat = 0.0
    """TD3: weight on the actor's squared output before tanh, where a saturated action would get no gradient."""

    validations: Annotated[int, Field(ge=1, le=10_000)] = 20
    """How often in a run the actor is scored. The best one is exported."""
    validation_episodes: Annotated[int, Field(ge=1, le=8192)] = 10

    @model_validator(mode="after")
    def _room_in_buffer(self) -> Self:
        if self.buffer < 4 * self.envs:
            raise ValueError(f"buffer {self.buffer} is too small for {self.envs} envs.")
        return self


def given_settings(file: str | Path | None, flags: Mapping[str, Any]) -> dict[str, Any]:
    """What the user set, checked: flags win over the file."""
    values = {}
    if file is not None:
        values = read_toml(Path(file))
        arm = Run.parse(values, file).arm
        if arm.lower() not in built_in_arms():
            values["arm"] = str(Path(file).parent / arm)
    flags = {name: str(value) if isinstance(value, Path) else value for name, value in flags.items()}
    given = Run.parse(merged(values, flags), "train").model_dump(exclude_unset=True)
    if given.get("env") and (clash := given.keys() & {"arm", "task", "randomisation"}):
        raise InputError(f"train: env names a Gymnasium task, which takes no {' or '.join(sorted(clash))}.")
    return given


def with_preset(given: Mapping[str, Any]) -> Run:
    """A preset has settings for all algorithms, and a table of its own for each."""
    presets = {path.stem: path for path in sorted(Path(str(files("robopg_sim"))).glob("presets/*.toml"))}
    name = given.get("preset") or ("general" if given.get("env") else "reach")
    if name not in presets:
        raise InputError(f"train: no preset {name!r}; there are {', '.join(presets)}.{suggestion(name, presets)}")
    preset = read_toml(presets[name])
    for_algorithm = preset.pop("algo", {}).get(given.get("algo", Run.model_fields["algo"].default), {})
    values = {**preset, **for_algorithm, **given, "preset": name}
    run = Run.parse(values, "train")
    if "warmup" not in given:  # a short run still learns
        return run.model_copy(update={"warmup": min(run.warmup, run.steps // 2)})
    if run.warmup >= run.steps:
        raise InputError(f"train: with warmup {run.warmup} and only {run.steps} steps, nothing would be learnt.")
    return run
