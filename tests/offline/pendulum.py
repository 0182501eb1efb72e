"""A two-joint arm, and logs of it from SciPy's integrator: nothing of MuJoCo's is in them."""

import numpy as np
from scipy.integrate import odeint

JOINT = """
[joints.{name}]
kp = 20
kd = 1
home = 0
rest = 0
encoder = {{ step = 0.0004, speed_step = 0.01, noise = 0, speed_noise = 0 }}
drivetrain = {{ armature = 0.02, damping = 0.1, friction = 0 }}
[joints.{name}.link]
position = [0, 0, 0]
axis = {axis}
mass = {mass}
center_of_mass = {center}
inertia = [1e-4, 1e-4, 1e-4, 0, 0, 0]
[joints.{name}.limits]
lower = -2
upper = 2
margin = 0.1
speed = 2
acceleration = 10
jerk = 200
lead = 0.4
tracking = 0.1
rated_speed = 4
effort = 20
torque = 30
"""


def write_arm(path):
    """`turn` is about the vertical. `lift` carries 1 kg at 0.2 m, and has its tool at 0.4 m."""
    head = 'name = "pendulum"\ntool = [0.4, 0, 0]\ngoal_box = { low = [0, -1, -1], high = [1, 1, 1] }\n'
    turn = JOINT.format(name="turn", axis=[0, 0, 1], mass=0.1, center=[0, 0, 0])
    path.write_text(head + turn + JOINT.format(name="lift", axis=[0, 1, 0], mass=1, center=[0.2, 0, 0]))
    return path


def command(time):
    return 0.6 * np.sin(1.1 * time) + 0.05 * np.sin(9 * time) + 0.02 * np.sin(17 * time)


def lifting(time, payload=0.0, delay=0.0, kp=20.0, gravity=9.81):
    """Where `lift` is, while `turn` stays at zero."""
    inertia, moment = 0.02 + 1e-4 + 0.2**2 + payload * 0.4**2, gravity * (0.2 + payload * 0.4)

    def slope(state, now):
        angle, speed = state
        return speed, (kp * (command(now - delay) - angle) - 1.1 * speed + moment * np.cos(angle)) / inertia

    return odeint(slope, [moment / kp, 0], time)[:, 0]


def write_log(path, time, position, commands=None):
    """A logged command holds until the next, so it is the one for the middle of that time."""
    commands = command(time + (time[1] - time[0]) / 2) if commands is None else commands
    table = np.column_stack([time, 0 * time, position, 0 * time, commands])
    np.savetxt(
        path, table, "%.6f", ",", header="time,turn.position,lift.position,turn.command,lift.command", comments=""
    )
    return path
