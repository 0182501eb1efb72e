import numpy as np
import pytest

from robopg.bus import BusError, Setpoint, open_bus, survey
from robopg.bus.native import codec
from robopg.bus.native.codec import Kind
from robopg.bus.native.framing import Deframer, encode
from robopg.drive import drive
from robopg.emulate import Lockstep, judge
from robopg.emulate.native.controller import Controller
from robopg.errors import InputError
from tests.bus.native.bench import FR3, HOME_BUILT, Bench
from tests.bus.rig import Cable, changed

HOME = FR3.column("home")


def rewriting(kind, change):
    """A controller with other firmware."""
    deframer = Deframer()
    return lambda data: b"".join(encode(change(f) if f.kind == kind else f) for f in deframer.feed(data))


def test_the_fr3_is_driven_and_parked_on_its_brakes(fr3_policy_file):
    world = Lockstep("fr3")
    summary = drive("fr3", world.port, policy=fr3_policy_file, clock=world.clock)
    assert (summary.episodes, summary.fault, summary.parked) == (1, None, True)
    world.clock.sleep_until(world.clock.now() + 5)
    verdict = judge(world.record(), world.arm)
    assert (verdict.violations, verdict.torque_was_on, any(world.physics.enabled)) == ([], True, False)
    assert world.physics.position == pytest.approx(HOME, abs=0.01)


@pytest.mark.parametrize("fault", ["rebooted", "low_voltage,size=0", "overloaded,joint=joint2", "hot,size=120"])
def test_a_braked_joint_that_loses_power_at_speed_does_not_fall(fault):
    bench = Bench().start()
    bench.run(0.4, bench.speed * np.eye(7)[1])
    pose = bench.physics.position.copy()
    bench.world.inject(fault)
    reading = bench.run(3.0)
    assert not reading.enabled[1]
    assert bench.physics.position == pytest.approx(pose, abs=0.06)
    assert np.abs(bench.physics.velocity).max() < 1e-3


def test_without_brakes_the_same_arm_falls():
    bench = Bench(changed(FR3, bus={"brakes": False}))
    bench.wait(0.5)
    assert np.abs(bench.physics.position - HOME).max() > 0.3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mode": 2}, "joint3, id 3, is in control mode 2, not 1"),
        ({"model": b"\x1b[2Jother"}, r"is a '\?\[2Jother', but motor.model is 'large'"),
        ({"brake": 0}, "has no brake, but bus.brakes is true"),
        ({"torque_step": 10**6}, "has a torque scale of 32.77 N·m, but the arm file needs 87"),
        ({"torque_step": 4 * 10**9}, "cannot be given its gains"),
        ({"id": 9}, "joint3, id 3, did not answer"),
    ],
)
def test_a_controller_that_is_not_as_the_arm_file_says_is_refused(changes, message):
    bench = Bench()
    motor = bench.device.board.motors[2]
    motor.description = motor.description._replace(**changes)
    with pytest.raises(BusError, match=message):
        bench.bus.connect()
    assert not judge(bench.world.record(), FR3).torque_was_on


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        (Kind.DESCRIPTION, lambda frame: frame._replace(version=2), "speaks version 2"),
        (Kind.DESCRIPTION, lambda frame: frame._replace(body=frame.body[:-1]), "not a whole number of axes"),
        (Kind.DESCRIPTION, lambda frame: frame._replace(body=frame.body + bytes(23)), "has 8 axes"),
        (Kind.TUNING, lambda frame: frame._replace(body=frame.body[:-1] + b"\1"), "did not take the arm file's gains"),
        (Kind.STATE, lambda frame: frame._replace(body=frame.body[:-1]), "no motor answered"),
    ],
)
def test_other_firmware_is_refused(kind, change, message):
    bench = Bench()
    bench.cable.inward = rewriting(kind, change)
    with pytest.raises(BusError, match=message):
        bench.bus.connect()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bus": {"baud": 115200}}, r"\(141 bytes out \+ 120 back\) × 10 bits at 115200 baud = 22.66 ms.*rate to 35"),
        ({"bus": {"watchdog": 0.1}}, "remove bus.watchdog"),
        ({"joints": {"joint1": {"motor": {"id": 256}}}}, "an id up to 255"),
        ({"joints": {"joint1": {"motor": {"gear": 1000}}}}, "beyond ±2147 rad"),
    ],
)
def test_an_arm_that_the_protocol_cannot_carry_is_refused(changes, message):
    world = Lockstep(FR3)
    with pytest.raises(InputError, match=message):
        open_bus(changed(FR3, **changes), world.port, world.clock)


def test_neither_the_firmwares_zero_nor_its_order_of_axes_moves_a_joint():
    bench = Bench(HOME_BUILT)
    motors = bench.device.board.motors
    motors[3].description = motors[3].description._replace(zero=700_000)
    motors.reverse()
    bench.start().run(0.3, bench.speed * np.eye(7)[3])
    reading = bench.run(0.6)
    assert bench.physics.position[3] > 0.3
    assert reading.position == pytest.approx(bench.physics.position, abs=0.002)
    assert bench.violations() == []


def test_connecting_with_other_gains_leaves_a_holding_arm_its_own():
    bench = Bench().start()
    open_bus(changed(FR3, joints={"joint2": {"kp": 100}}), bench.cable, bench.clock).connect()
    bench.wait(0.1)
    assert bench.world.record().kp[-1, 1] == pytest.approx(600, rel=1e-4)


def test_repeated_and_overtaken_frames_are_dropped_both_ways():
    bench, requests, replies = Bench().start(), [], []
    bench.cable.outward = lambda data: requests.append(data) or data
    bench.cable.inward = lambda data: replies.append(data) or data
    last, taken = bench.run(0.1, bench.speed), len(bench.world.record().setpoints(0))
    assert last.stamp == pytest.approx(bench.clock.now() - FR3.tick, abs=1e-9)
    bench.cable.inward = lambda data: data + b"".join(replies[:-1])
    bench.world.port.write(requests[-1] + requests[3])
    bench.wait(FR3.tick)
    assert len(bench.world.record().setpoints(0)) == taken
    assert (bench.bus.read().position == last.position).all()


def test_an_earlier_hosts_frames_cannot_switch_a_later_hosts_arm():
    bench, requests = Bench().start(), []
    bench.cable.outward = lambda data: requests.append(data) or data
    bench.bus.disable()
    old = b"".join(requests)
    bench.start().cable.write(old)
    assert bench.run(0.05).enabled.all()


def test_a_controller_that_restarts_is_a_fault_and_stays_off_until_a_new_connect():
    bench = Bench().start()
    for motor in bench.device.board.motors:
        motor.reboot()
    bench.device.controller = Controller(bench.device.board, 7)
    assert bench.run(0.05).fault == "the controller has restarted"
    assert not any(bench.physics.enabled)
    assert bench.start().bus.read().enabled.all()


def test_huge_values_are_clipped_and_never_wrap():
    bench, requests = Bench().start(), []
    bench.cable.outward = lambda data: requests.append(data) or b""
    bench.bus.write(Setpoint(np.full(7, 1e300), np.full(7, -1e300), np.full(7, 1e300)))
    _, rows = codec.COMMAND.unpack(Deframer().feed(requests[0])[0].body)
    assert {row[:4] for row in rows} == {(2**31 - 1, 1 - 2**31, 1 - 2**31, 32767)}


def test_a_survey_finds_a_controller_at_another_baud_rate():
    world = Lockstep(changed(FR3, bus={"baud": 2_000_000}))
    cable = Cable(world.port)

    def set_baud(baud):
        if baud == 250_000:
            raise BusError("The adapter lacks this one.")
        world.port.set_baud(baud)

    cable.set_baud = set_baud
    found = survey(FR3, cable, world.clock)
    assert [(servo.id, servo.bus) for servo in found] == [(id, {"baud": 2_000_000}) for id in range(1, 8)]
    assert (found[6].model, found[6].settings["brake"]) == ("small", "yes")
    assert not any(world.physics.enabled)
