"""A simulated arm behind the device side of its bus, and a judge of what it was made to do."""

from robopg.emulate.faults import Fault
from robopg.emulate.hand import Hand
from robopg.emulate.judge import Verdict, judge, reached
from robopg.emulate.lockstep import Lockstep
from robopg.emulate.physics import Mismatch
from robopg.emulate.real_time import emulate
from robopg.emulate.record import Kind, Record, read_record

__all__ = [
    "Fault",
    "Hand",
    "Kind",
    "Lockstep",
    "Mismatch",
    "Record",
    "Verdict",
    "emulate",
    "judge",
    "reached",
    "read_record",
]
