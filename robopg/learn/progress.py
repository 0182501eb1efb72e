"""How far a run has come."""

from pydantic import NonNegativeInt

from robopg.settings import Settings


class Validation(Settings):
    """The actor's score, without exploration, on episodes that training never sees."""

    steps: int
    seconds: float
    mean_return: float
    success_rate: float | None

    @property
    def rank(self) -> tuple[float, float]:
        return self.success_rate or 0.0, self.mean_return


class Progress(Settings):
    steps: NonNegativeInt = 0
    total_steps: NonNegativeInt
    updates: NonNegativeInt = 0
    seconds: float = 0.0
    curve: tuple[Validation, ...] = ()

    @property
    def best(self) -> Validation | None:
        return max(self.curve, key=lambda validation: validation.rank, default=None)
