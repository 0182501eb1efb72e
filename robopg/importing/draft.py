"""An arm file in the making: its values, which of them are assumed, and the person who may know better."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.settings import merged

Key = tuple[str, ...]
Given = str | float | Sequence[float] | None
Ask = Callable[[str, str], str]
"""It is given a question and the cautious answer, and returns what was typed. Nothing accepts the cautious one."""
Answer = TypeVar("Answer")


class Draft:
    def __init__(self, model: Path, answers: Mapping[str, Given], ask: Ask | None) -> None:
        self.model, self._answers, self._ask = model, answers, ask
        self.values: dict[str, Any] = {}
        self.assumed: dict[Key, str] = {}
        """Why each was."""
        self.notes: list[str] = []

    def set(self, key: Key, value: Any, assumed: str | None = None) -> None:
        change = _plain(value)
        for name in reversed(key):
            change = {name: change}
        self.values = merged(self.values, change)
        self.assumed.pop(key, None)
        if assumed:
            self.assumed[key] = assumed

    def arm(self) -> Arm:
        return Arm.parse(self.values, f"The arm from {self.model}")

    def answer(self, flag: str, question: str, cautious: str, parse: Callable[[str], Answer]) -> tuple[Answer, bool]:
        """From the flag, or else from the person, or else the cautious one; and whether it is that last."""
        if (given := self._answers.get(flag)) is not None:
            try:
                return parse(str(given).strip()), False
            except InputError as error:
                raise InputError(f"--{flag}: {error}") from error
        complaint = ""
        while self._ask:
            typed = self._ask(complaint + question, cautious).strip()
            try:
                return parse(typed or cautious), not typed
            except InputError as error:
                complaint = f"{error} "
        if not cautious:
            raise InputError(f"{self.model}: {question} Give --{flag}.")
        return parse(cautious), True


def numbers(text: str, count: int) -> list[float]:
    """Apart by spaces or commas, and perhaps in the brackets of an arm file."""
    try:
        values = [float(word) for word in text.replace("−", "-").strip("[]()").replace(",", " ").split()]
    except ValueError:
        values = []
    if len(values) != count or not (np.abs(values) < 1e3).all():
        wanted = "a number" if count == 1 else f"{count} numbers"
        raise InputError(f"{text!r:.80} is not {wanted} in SI units, with a point for decimals.")
    return values


def spelt(values: Any) -> str:
    return " ".join(f"{value:g}" for value in _plain(values))


def rough(value: float) -> float:
    """An assumed figure should not look like a measured one."""
    return float(f"{value:.2g}")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    return float(f"{value:.8g}") + 0.0 if isinstance(value, float) else value
