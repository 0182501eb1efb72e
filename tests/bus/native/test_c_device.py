import random
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from robopg.bus import Setpoint, open_bus
from robopg.bus.native import codec
from robopg.bus.native.codec import Description, Kind, Mode, Phase, Refusal, State, Tuning
from robopg.bus.native.framing import Deframer, Frame, encode
from robopg.bus.serial_port import SerialPort
from robopg.clock import SystemClock
from robopg.emulate.native.controller import Controller
from tests.bus.native.bench import FR3
from tests.bus.rig import Cable

SOURCE = Path(__file__).parents[3] / "deploy" / "native"
STRICT = ["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", f"-I{SOURCE}"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    (folder / "probe.c").write_text("int main(void) { return 0; }\n")
    probe = subprocess.run(["sh", "-c", f"cc {SANITIZERS[0]} probe.c && ./a.out"], cwd=folder, capture_output=True)

    def build(board, axes):
        program, sanitizers = folder / f"{board.stem}{axes}", SANITIZERS * (probe.returncode == 0)
        sources = [board, *SOURCE.glob("robopg*.c")]
        subprocess.run([*STRICT, *sanitizers, f"-DROBOPG_AXES={axes}", "-o", program, *sources], check=True)
        return program

    return build


def test_the_library_calls_nothing_but_the_board(tmp_path):
    flags = ["-ffreestanding", "-fno-stack-protector", "-nostdlib", "-r"]
    subprocess.run([*STRICT, *flags, "-o", tmp_path / "all.o", *SOURCE.glob("robopg*.c")], check=True)
    needed = set(subprocess.check_output(["nm", "-u", tmp_path / "all.o"], text=True).split()[1::2])
    board = {f"robopg_board_{name}" for name in ("describe", "sense", "switch", "drive", "send")}
    assert needed - {"memcpy", "memset", "_GLOBAL_OFFSET_TABLE_"} == board


def test_our_host_drives_it_over_a_pty_through_garbage_and_it_stops_when_left(build):
    home, clock, noise = FR3.column("home"), SystemClock(), random.Random(0)
    command = [build(SOURCE / "example.c", 7), *map(str, home)]

    def until(condition, ask):
        for _ in range(4000):
            ask()
            clock.sleep_until(clock.now() + FR3.tick)
            if condition(reading := bus.read()):
                return reading
        pytest.fail("The controller never got there.")

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            cable = Cable(port := SerialPort(process.stdout.readline().strip(), FR3.bus.baud))
            cable.outward = lambda data: noise.randbytes(noise.choice([0, 3, 400])) + data[: noise.randrange(9)] + data
            bus = open_bus(FR3, cable, clock)
            with closing(port):
                assert bus.connect().position == pytest.approx(home, abs=2e-6)
                goal = Setpoint(home + 0.02, np.zeros(7), np.ones(7))
                bus.enable(goal._replace(position=home))
                there = until(lambda reading: np.allclose(reading.position, goal.position), lambda: bus.write(goal))
                assert there.enabled.all()
                assert there.fault is None

                # Unlike a command, an enable is taken as it is, however late this process runs.
                bus.connect()
                bus.enable(goal._replace(velocity=np.ones(7)))
                held = until(lambda reading: bus.phase == Phase.HOLDING, bus.poll)
                most, jerk = FR3.column("limits.acceleration"), FR3.column("limits.jerk")
                assert held.position - goal.position == pytest.approx(1 / (2 * most) + most / (2 * jerk), abs=0.006)
                assert held.enabled.all()
                assert not held.velocity.any()
                bus.disable()
                assert not bus.read().enabled.any()
            assert process.poll() is None
        finally:
            process.kill()


class ScriptedBoard:
    """As scripted_board.c."""

    def __init__(self, axes):
        self.motion, self.on, self.faults, self.lines = [(0, 0, 0)] * axes, [False] * axes, [0] * axes, []

    def describe(self, axis):
        mode = Mode.GRIPPER if axis == 2 else Mode.JOINT
        return Description(axis + 1, mode, True, 0x01020304, -1 - axis, b"twelve bytes")

    def sense(self, axis):
        return State(*self.motion[axis], -55, 48000, self.on[axis] * codec.ON | self.faults[axis])

    def switch(self, axis, on):
        self.on[axis] = on
        self.lines.append(f"switch {axis} {on:d}")

    def drive(self, axis, drive):
        self.motion[axis] = drive.position, drive.velocity, drive.torque
        self.lines.append(" ".join(map(str, ["drive", axis, *drive])))


def conversation(seed, axes):
    """Steps for either board. Odd seeds use numbers at the ends of their ranges. Time and sequence both wrap."""
    chance, wild = random.Random(seed), seed % 2
    now, sequence, tick = 2**32 - 500_000, 2**32 - 100, chance.choice([1, 65535]) if wild else 5000
    motion, past = [(0, 0, 0)] * axes, [b""]

    def edge(bits):
        return chance.choice([-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, chance.getrandbits(bits) - 2 ** (bits - 1), 0])

    def tuning():
        while wild:
            limits = (chance.choice([0, 1, 4096, 2**18, 2**19, 2**29, 2**30, 2**30 + 1]) for _ in range(3))
            row = Tuning(2**32 - 1, 2**32 - 1, 32767, *limits)
            if row.usable or chance.random() < 0.02 / axes:
                return row
        return Tuning(150_000, 9000, 20_000, 1_500_000, chance.randint(20_000, 60_000), chance.randint(3000, 70_000))

    for step in range(400):
        kind = chance.choices([*range(8), Kind.STATE], [1, 2, 3, 5, 120, 3, 0.5, 1, 1])[0]
        body = b""
        if kind == Kind.TUNE:
            body = codec.TUNING.pack([tick, chance.choice([4, 4, 4, 1]) * tick], [tuning() for _ in range(axes)])
        elif kind in (Kind.ENABLE, Kind.COMMAND):
            if wild and chance.random() < 0.7:
                motion = [(edge(32), edge(32), edge(32)) for _ in range(axes)]
            elif wild or step % 100 > 40:
                motion = [(position, 0, 0) for position, _, _ in motion]
            else:
                changes = [max(-20_000, min(a + chance.randint(-3000, 3000), 20_000)) for _, _, a in motion]
                motion = [(p + (v + a) // 200, v + a, a) for (p, v, _), a in zip(motion, changes, strict=True)]
            rows = [(*row, edge(16), edge(16), edge(16)) for row in motion]
            body = codec.COMMAND.pack([chance.choice([65535, chance.getrandbits(16)])], rows)
        sequence = (sequence + chance.choices([1, 3, 0], [30, 1, 1])[0]) % 2**32
        body = chance.choices([body, body[:-1], body + b"\1"], [40, 1, 1])[0]
        past.append(line := encode(Frame(kind, sequence, body, chance.choices([1, 2], [60, 1])[0])))
        at = chance.randrange(len(line))
        damaged, noise = line[:at] + bytes([line[at] ^ 4]) + line[at + 1 :], chance.randbytes(chance.choice([5, 3000]))
        line = chance.choices([line, line[:at], damaged, noise + line, chance.choice(past)], [50, 1, 1, 1, 1])[0]
        yield from [("r", now, line[:at]), ("r", now, line[at:])]
        if chance.random() < 0.03:
            yield "f", 1, chance.choice([0, 0, 3])
        for _ in range(chance.choices([2, 0, 12, 150], [60, 4, 2, 1])[0]):
            now += chance.choices([(tick + 1) // 2, 3 * tick], [100, 1])[0]
            yield "a", now, 0


@pytest.mark.parametrize(("axes", "seeds"), [(3, 24), (20, 2)])
def test_it_and_the_emulator_say_and_do_the_same(build, axes, seeds):
    program, heads = build(Path(__file__).with_name("scripted_board.c"), axes), set()
    for seed in range(seeds):
        board, script = ScriptedBoard(axes), []
        controller = Controller(board, axes)
        for what, first, second in conversation(seed, axes):
            script.append(
                f"{what} {first % 2**32} " + (f"{len(second)} {second.hex()}" if what == "r" else f"{second}")
            )
            if what == "f":
                board.faults[first] = second
            elif what == "a":
                controller.advance(first)
            elif reply := controller.receive(second, first):
                board.lines.append(f"send {reply.hex()}")
                heads |= {tuple(frame.body[:2]) for frame in Deframer().feed(reply) if frame.kind == Kind.STATE}
        printed = subprocess.run([program], input="\n".join(script), stdout=subprocess.PIPE, text=True, check=True)
        assert printed.stdout.splitlines() == board.lines, f"seed {seed}"
    if axes == 3:
        assert {phase for phase, _ in heads} == set(Phase)
        assert {refusal for _, refusal in heads} == set(Refusal)
