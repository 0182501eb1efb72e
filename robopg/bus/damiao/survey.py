"""Looking for motors, with register reads and nothing else: other frames to id 7FF can rewrite a motor's id."""

from robopg.arm import Arm
from robopg.bus.can import link_on
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Register
from robopg.bus.damiao.registers import Answer, Question
from robopg.bus.interface import Port
from robopg.bus.protocol import Servo
from robopg.bus.retry import PATIENCE, retry
from robopg.clock import Clock

_IDS, _AT_ONCE, _ROUNDS = 256, 16, 2


def survey(arm: Arm, port: Port, clock: Clock) -> list[Servo]:
    """At 1 Mbit/s only, since frames at a wrong bit rate jam a CAN bus."""
    link = link_on(port)
    link.start()
    found: dict[int, Answer] = {}
    for first in range(0, _IDS, _AT_ONCE):
        question = Question(link, range(first, first + _AT_ONCE), Register.MOTOR_ID)
        # Ids that an arm can use get more tries, and time for an adapter that is still starting.
        for _ in range(_ROUNDS if first else 8 * _ROUNDS):
            question.ask()
            clock.sleep_until(clock.now() + PATIENCE)
            question.answered()
        found |= question.answers
    settings: dict[int, dict[str, float | str]] = {id: {} for id in found}
    for register in [register for register in Register if found and register is not Register.MOTOR_ID]:
        question = Question(link, found, register)
        retry(clock, question.ask, question.answered)
        for id, answer in question.answers.items():
            settings[id][register.name.lower()] = round(answer.value, 4)
    return [Servo(id, {"fd": found[id].fd}, _model(settings[id]), settings[id]) for id in sorted(found)]


def _model(settings: dict[str, float | str]) -> str | None:
    """A motor does not name itself, but those that we know differ in their gears."""
    return next((name for name, model in codec.MODELS.items() if model.gear_ratio == settings.get("gear_ratio")), None)
