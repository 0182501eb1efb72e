"""How far a run has come."""

from pydantic import NonNegativeInt

from robopg.settings import Settings


class Validation(Settings):
    """The actor's score, without exploration, on episodes that training never sees."""

    steps: int
    episodes: int | None = None
    """Of training, so far."""
    seconds: float
    mean_return: float
    success_rate: float | None
    training_return: float | None = None
    """The mean over the training episodes, exploration and all, that ended since the validation before."""

    @property
    def rank(self) -> tuple[float, float]:
        return self.success_rate or 0.0, self.mean_return


class Progress(Settings):
    steps: NonNegativeInt = 0
    total_steps: NonNegativeInt
    updates: NonNegativeInt = 0
    episodes: NonNegativeInt = 0
    returns: float = 0.0
    """Summed over those episodes."""
    seconds: float = 0.0
    curve: tuple[Validation, ...] = ()

    @property
    def best(self) -> Validation | None:
        """Of equals, the latest: where returns have a ceiling, the first to touch it has the least margin."""
        return max(reversed(self.curve), key=lambda validation: validation.rank, default=None)
