"""The device side of the native protocol, apart from its motors. It gives the same bytes as deploy/native/robopg.c."""

from typing import NamedTuple, Protocol

from robopg.bus.native import codec
from robopg.bus.native.codec import MICRO, Command, Description, Fault, Kind, Mode, Phase, Refusal, State, Tuning
from robopg.bus.native.framing import VERSION, Deframer, Frame, encode, follows
from robopg.emulate.native.braking import Motion, brake, rejoin

_BLEND = 50_000
"""How long the feed-forward takes from the host's torque to our own, or back, µs."""


class Drive(NamedTuple):
    """τ = kp·(position − q) + kd·(velocity − q̇) + torque, up to `most_torque`."""

    position: int
    velocity: int
    kp: int
    kd: int
    torque: int
    most_torque: int


class Board(Protocol):
    """The motors."""

    def describe(self, axis: int) -> Description: ...

    def sense(self, axis: int) -> State: ...

    def switch(self, axis: int, on: bool) -> None: ...

    def drive(self, axis: int, drive: Drive) -> None: ...


class Controller:
    """Times are in µs."""

    def __init__(self, board: Board, axes: int) -> None:
        self.phase = Phase.OFF
        self._board, self._axes, self._deframer = board, range(axes), Deframer()
        self._last: int | None = None
        self._staged = b""
        self._tunings: list[Tuning] = []
        self._commands: list[Command] = []
        self._motions: dict[int, Motion] = {}
        """The set-point of each axis that is a joint."""
        self._tick = self._quiet = self._heard = self._stepped = self._share = self._stiffness = 0

    def receive(self, data: bytes, now: int) -> bytes:
        """Obey the frames that end in `data`, and return the replies."""
        return b"".join(encode(reply) for frame in self._deframer.feed(data) if (reply := self._answer(frame, now)))

    def advance(self, now: int) -> None:
        if self.phase in (Phase.FOLLOWING, Phase.REJOINING) and now - self._heard >= self._quiet:
            self.phase = Phase.BRAKING
        if self.phase is Phase.BRAKING and now - self._stepped >= self._tick:
            self._stepped = self._stepped + self._tick if now - self._stepped < 2 * self._tick else now
            for axis, motion in self._motions.items():
                self._motions[axis] = brake(motion, self._tunings[axis], self._tick)
            self._drive(trusted=False)
            if self._at_rest and self._share == 0:
                self.phase = Phase.HOLDING

    @property
    def _at_rest(self) -> bool:
        return all(motion.at_rest for motion in self._motions.values())

    def _answer(self, frame: Frame, now: int) -> Frame | None:
        kind, sequence, body, version = frame
        if kind == Kind.DESCRIBE:
            rows = map(self._board.describe, self._axes)
            return Frame(Kind.DESCRIPTION, sequence, codec.DESCRIPTION.pack([self._last or 0], rows))
        if version != VERSION or not Kind.TUNE <= kind <= Kind.DISABLE:
            return None
        if self._last is not None and not follows(sequence, self._last):
            return None
        self._last = sequence
        refusal = self._obey(kind, body, now)
        if kind == Kind.TUNE and not refusal:
            return Frame(Kind.TUNING, sequence, self._staged)
        return Frame(Kind.STATE, sequence, codec.STATE.pack([self.phase, refusal], map(self._board.sense, self._axes)))

    def _obey(self, kind: int, body: bytes, now: int) -> Refusal:
        if kind == Kind.TUNE:
            return self._tune(body)
        if kind in (Kind.ENABLE, Kind.COMMAND):
            if len(body) != codec.COMMAND.size(len(self._axes)):
                return Refusal.MALFORMED
            if not self._staged:
                return Refusal.NOT_TUNED
            (stiffness,), rows = codec.COMMAND.unpack(body)
            if kind == Kind.ENABLE and (refusal := self._enable()):
                return refusal
            if self.phase is not Phase.OFF:
                self._command(stiffness, [Command(*row) for row in rows], now)
        elif body:
            return Refusal.MALFORMED
        elif kind == Kind.DISABLE:
            self.phase, self._motions = Phase.OFF, {}
            for axis in self._axes:
                self._board.switch(axis, False)
        return Refusal.NONE

    def _tune(self, body: bytes) -> Refusal:
        if len(body) != codec.TUNING.size(len(self._axes)):
            return Refusal.MALFORMED
        (tick, quiet), rows = codec.TUNING.unpack(body)
        if not (0 < tick < quiet <= MICRO and all(Tuning(*row).usable for row in rows)):
            return Refusal.MALFORMED
        self._staged = body
        return Refusal.NONE

    def _enable(self) -> Refusal:
        if not self._at_rest:
            return Refusal.MOVING
        states = [self._board.sense(axis) for axis in self._axes]
        if any(state.status & ~codec.ON != Fault.NONE for state in states):
            return Refusal.FAULTY
        (self._tick, self._quiet), rows = codec.TUNING.unpack(self._staged)
        self._tunings, self._motions = [Tuning(*row) for row in rows], {}
        for axis, state in enumerate(states):
            if self._board.describe(axis).mode != Mode.GRIPPER:
                self._motions[axis] = Motion()
            if not state.status & codec.ON:
                self._board.switch(axis, True)
        self.phase, self._share = Phase.FOLLOWING, _BLEND
        return Refusal.NONE

    def _command(self, stiffness: int, commands: list[Command], now: int) -> None:
        self._stiffness, self._commands, self._heard = stiffness, commands, now
        for axis, (command, tuning) in enumerate(zip(commands, self._tunings, strict=True)):
            if axis not in self._motions:
                self._board.drive(axis, Drive(command.position, 0, tuning.kp, tuning.kd, 0, tuning.torque))
        wanted, trusted = {axis: Motion.of(commands[axis]) for axis in self._motions}, True
        if self.phase is not Phase.FOLLOWING:
            self.phase = Phase.REJOINING
            # Commands that were held up come in a burst, and a step for each would be faster than the limits.
            if now - self._stepped < self._tick // 2:
                return
            joined = True
            for axis, host in wanted.items():
                limits = self._tunings[axis]
                motion = self._motions[axis] = rejoin(self._motions[axis], host, limits, self._tick)
                joined &= motion.close_to(host, self._tick)
                trusted &= abs(motion.acceleration - host.acceleration) <= limits.acceleration // 4
            if joined:
                self.phase = Phase.FOLLOWING
        if self.phase is Phase.FOLLOWING:
            self._motions = wanted
        self._stepped = now
        self._drive(trusted)

    def _drive(self, trusted: bool) -> None:
        """The host's torque is `trusted` while we accelerate as the host does; otherwise its inertial part is wrong."""
        self._share = min(self._share + self._tick, _BLEND) if trusted else max(self._share - self._tick, 0)
        for axis, (position, velocity, acceleration) in self._motions.items():
            command, tuning = self._commands[axis], self._tunings[axis]
            own = command.hold + command.inertia * acceleration // tuning.acceleration
            own = min(max(own, -codec.MOST_TORQUE), codec.MOST_TORQUE)
            torque = own + (command.torque - own) * self._share // _BLEND
            kp = tuning.kp * self._stiffness // codec.FULL_STIFFNESS
            self._board.drive(
                axis, Drive((position + MICRO // 2) // MICRO, velocity, kp, tuning.kd, torque, tuning.torque)
            )
