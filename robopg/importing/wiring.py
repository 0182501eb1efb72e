"""The bus of a draft, its motors and its gripper."""

from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.importing.draft import Draft, Key, rough
from robopg.importing.servos import Preset

_SQUEEZE = 0.4
"""The share of its stall torque that a gripper gets: a servo that gives much more for long overheats."""


def add_bus(draft: Draft, presets: list[Preset], jaw: Floats | None) -> None:
    """`jaw` is the range of the gripper's hinge. Its servo is then the last."""
    draft.set(("bus", "protocol"), presets[0].protocol)
    draft.set(("bus", "baud"), 1_000_000, "the servos must be set to it")
    volts = [preset.volts for preset in presets]
    if 0.8 * max(volts) >= 1.15 * min(volts):
        raise InputError(f"Servos for {min(volts):g} V and for {max(volts):g} V cannot share a supply.")
    draft.set(("bus", "voltage"), [round(0.8 * max(volts), 1), round(1.15 * min(volts), 1)], "about the servos' rating")
    if len(presets) > 8:
        draft.set(("rate",), 100, "what that many servos leave time for")
    middles: dict[Key, float] = {
        ("joints", name): (joint["limits"]["lower"] + joint["limits"]["upper"]) / 2
        for name, joint in draft.values["joints"].items()
    }
    if jaw is not None:
        middles["gripper",] = jaw.mean()
        _add_gripper(draft, presets[-1], jaw)
    for number, ((key, middle), preset) in enumerate(zip(middles.items(), presets, strict=True), 1):
        motor = {"id": number, "model": preset.model, "sign": 1, "offset": round(middle, 4)}
        draft.set((*key, "motor"), motor, "its id; `robopg calibrate` finds sign and offset")


def _add_gripper(draft: Draft, preset: Preset, jaw: Floats) -> None:
    drive = preset.drive
    draft.set(("gripper",), {"closed": jaw[0], "kp": drive.kp, "kd": drive.kd})
    draft.set(("gripper", "open"), jaw[1], "`robopg calibrate` finds which way it opens, and how far")
    draft.set(("gripper", "torque"), rough(_SQUEEZE * drive.torque), "what its servo can keep up")
    draft.set(("gripper", "speed"), min(2.0, rough(_SQUEEZE * drive.rated_speed)), "slow")
