"""What an arm file says. Units are SI; quaternions are w x y z."""

from operator import attrgetter
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from robopg.arm.geometry import BASE, FLOOR, Box, Capsules, FalseIsNone, Vector, Workspace
from robopg.arm.inertia import Inertials
from robopg.arm.placement import Placement
from robopg.arm.randomisation import Randomisation
from robopg.arm.scene import TABLE, Hand, Part, Table
from robopg.arm.wiring import BusSettings, Gripper, Motor
from robopg.arrays import Floats
from robopg.settings import Settings, unstored

CREEP = (2e-4, 0.2)


class Link(Settings):
    """A hinge and the rigid body that it turns. The hinge is at the origin of the body's frame."""

    position: Vector
    """In the frame of the link before, m."""
    orientation: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    axis: Vector
    mass: PositiveFloat
    center_of_mass: Vector
    inertia: tuple[PositiveFloat, PositiveFloat, PositiveFloat, float, float, float]
    """xx yy zz xy xz yz about the centre of mass, kg·m²."""
    capsules: Capsules = ()
    """What covers the link, for collision checks."""

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if min(np.linalg.norm(self.axis), np.linalg.norm(self.orientation)) < 1e-6:
            raise ValueError("axis and orientation cannot be zero.")
        return self


class JointLimits(Settings):
    lower: float
    upper: float
    """The physical range, rad."""
    margin: PositiveFloat
    """How far inside that range commands stay, rad. It must cover the tracking error."""
    speed: PositiveFloat
    """Fastest commanded motion, rad/s."""
    acceleration: PositiveFloat
    """rad/s²."""
    jerk: PositiveFloat
    """rad/s³."""
    lead: PositiveFloat
    """How far a command may run ahead of the measured position, rad. Times kp, it bounds the push on an obstacle."""
    tracking: PositiveFloat
    """How far a joint at rest may be from its command, rad. More than that is contact, and a fault."""
    rated_speed: PositiveFloat
    """What the joint itself may reach, overshoot included, rad/s."""
    effort: PositiveFloat
    """The most torque that a commanded motion may take, N·m. The rest of `torque` is the servo's, to correct with."""
    torque: PositiveFloat
    """The most that the motor gives, N·m."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.lower + self.margin >= self.upper - self.margin:
            raise ValueError("no range is left between lower + margin and upper − margin.")
        if self.effort > self.torque:
            raise ValueError(f"effort {self.effort} is above torque {self.torque}.")
        if self.tracking >= self.lead:
            raise ValueError("tracking must be less than lead, or contact would never be noticed.")
        if self.speed > self.rated_speed:
            raise ValueError(f"speed {self.speed} is above rated_speed {self.rated_speed}.")
        if self.speed / self.acceleration + self.acceleration / self.jerk > 2:
            raise ValueError("braking from full speed would take over 2 s: raise acceleration or jerk.")
        return self

    @property
    def lowest_command(self) -> float:
        return self.lower + self.margin

    @property
    def highest_command(self) -> float:
        return self.upper - self.margin


class Drivetrain(Settings):
    armature: NonNegativeFloat
    """Rotor inertia as the joint feels it, kg·m²."""
    damping: NonNegativeFloat
    """N·m·s/rad."""
    friction: NonNegativeFloat
    """Dry friction, N·m."""


class Encoder(Settings):
    step: PositiveFloat
    """rad."""
    speed_step: PositiveFloat
    """rad/s."""
    noise: NonNegativeFloat
    """Standard deviation, rad."""
    speed_noise: NonNegativeFloat
    """Standard deviation, rad/s."""


class Response(Settings):
    """What a servo really does with its command."""

    kp: Annotated[float, Field(ge=0.01, le=100)] = 1.0
    kd: Annotated[float, Field(ge=0.01, le=100)] = 1.0
    """The shares of these gains that it delivers."""
    bias: Annotated[float, Field(ge=-0.5, le=0.5)] = 0.0
    """How far from its command it would come to rest with no load or friction, rad."""


class Joint(Settings):
    link: Link
    limits: JointLimits
    kp: PositiveFloat
    """Servo stiffness, N·m/rad."""
    kd: PositiveFloat
    """Servo damping, N·m·s/rad."""
    response: Response = unstored(Response())
    free_speed: PositiveFloat | None = unstored(None)
    """The motor's torque falls evenly from `limits.torque` at a stall to nothing at this speed, rad/s."""
    deadband: Annotated[float, Field(ge=0, le=0.1)] = unstored(0.0)
    """The servo ignores this much of its position error, rad."""
    home: float
    """Where work starts, rad."""
    rest: float
    """Where the arm stays put with torque off, rad."""
    drivetrain: Drivetrain
    drivetrain_alternative: Drivetrain | None = None
    """A second estimate, where sources disagree. Training draws from between the two."""
    encoder: Encoder
    motor: Motor | None = None

    @model_validator(mode="after")
    def _poses_in_range(self) -> Self:
        if not self.limits.lowest_command <= self.home <= self.limits.highest_command:
            raise ValueError(f"home {self.home} is outside lower + margin to upper − margin.")
        if not self.limits.lower <= self.rest <= self.limits.upper:
            raise ValueError(f"rest {self.rest} is outside lower to upper.")
        return self

    @property
    def back_emf(self) -> float:
        """The torque that its motor loses with speed, N·m·s/rad."""
        return self.limits.torque / self.free_speed if self.free_speed else 0.0


class Arm(Settings):
    """A chain of hinges from a fixed base to a tool point. Gravity points along the base frame's −z."""

    format: Literal[1] = 1
    name: str
    rate: Annotated[float, Field(ge=20, le=2000)] = 200.0
    """Bus ticks a second."""
    tool: Vector
    """The tool point in the last link's frame, m."""
    payload: Annotated[float, Field(ge=0, le=1000)] = unstored(0.0)
    """A point mass there, kg."""
    delay: Annotated[float, Field(ge=0, le=1)] = unstored(0.0)
    """From a command on the bus to its effect, s. It comes on top of a policy's own delay."""
    creep: Annotated[float, Field(ge=CREEP[0], le=CREEP[1])] = unstored(0.1)
    """How much dry friction gives under a load that it should hold: 1 − MuJoCo's impedance. Real gears hardly do."""
    randomisation: Randomisation = unstored(Randomisation())
    goal_box: Box
    """Where tasks put their starts and goals. A part lies on the table beneath it."""
    workspace: Workspace = Workspace()
    table: Annotated[Table | None, FalseIsNone] = unstored(None)
    part: Annotated[Part | None, FalseIsNone] = unstored(None)
    hand: Annotated[Hand | None, FalseIsNone] = unstored(None)
    camera: Placement | None = Field(default=None, exclude=True)
    """The camera's frame in the base frame. It is the driver's alone: no dump, and so no policy, has it."""
    bus: BusSettings | None = None
    gripper: Annotated[Gripper | None, FalseIsNone] = None
    """`false` takes away the gripper, table, part or hand of the arm which a file extends."""
    joints: Annotated[dict[str, Joint], Field(min_length=1, max_length=64)]
    """From the base outwards."""

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        names = [BASE, FLOOR, *self.joints, *self.workspace.keep_out, *[TABLE] * bool(self.table)]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"{twice!r} names two things among the joints, the keep-outs, base and floor.")
        for pair in self.workspace.ignore:
            if not self.joints.keys() & pair:
                raise ValueError(f"workspace.ignore has {list(pair)}, which names no joint.")
        return self

    @model_validator(mode="after")
    def _set_out(self) -> Self:
        if self.part and not self.table:
            raise ValueError("a part needs a table to lie on.")
        if self.part and self.table:
            corners = np.array([self.goal_box.low, self.goal_box.high])
            corners[:, 2] = self.table.top
            if not self.table.box.contains(corners).all() or self.goal_box.high[2] <= self.table.top:
                raise ValueError("goal_box must be over the table, since the part lies beneath it.")
        if self.table and self.table.touched and not self.hand:
            raise ValueError("work at the table needs a hand: the shape of what touches it.")
        return self

    @model_validator(mode="after")
    def _wired(self) -> Self:
        if self.bus is None:
            return self
        taken: dict[int, str] = {}
        for name, joint in self.joints.items():
            if joint.motor is None:
                raise ValueError(f"{name} has no motor, which an arm with a bus needs.")
            if (other := taken.setdefault(joint.motor.id, name)) != name:
                raise ValueError(f"{other} and {name} both have motor id {joint.motor.id}.")
        if self.gripper and self.gripper.motor.id in taken:
            raise ValueError(
                f"{taken[self.gripper.motor.id]} and the gripper both have motor id {self.gripper.motor.id}."
            )
        return self

    @property
    def tick(self) -> float:
        """The bus period, s."""
        return 1 / self.rate

    @property
    def surroundings(self) -> Workspace:
        """The workspace with the table among its keep-outs. A hand that works there is not kept from it."""
        space = self.workspace
        if self.table is None:
            return space
        spared = ((list(self.joints)[-1], TABLE),) * self.table.touched
        return space.model_copy(
            update={"keep_out": space.keep_out | {TABLE: self.table.box}, "ignore": space.ignore + spared}
        )

    def touching(self, touched: bool = True) -> Self:
        """With its hand at work on the table, or kept from it."""
        table = self.table and self.table.model_copy(update={"touched": touched and bool(self.hand)})
        return self.model_copy(update={"table": table})

    def column(self, setting: str) -> Floats:
        """One setting of every joint, such as `"limits.speed"`, with joints along the first axis."""
        return np.array([attrgetter(setting)(joint) for joint in self.joints.values()], dtype=np.float64)

    def gains(self) -> tuple[Floats, Floats]:
        """The kp and kd that the servos deliver."""
        return self.column("kp") * self.column("response.kp"), self.column("kd") * self.column("response.kd")

    def inertials(self) -> Inertials:
        """Of the links, with the payload counted into the last."""
        links = Inertials(*(self.column(f"link.{name}") for name in ("mass", "center_of_mass", "inertia")))
        return links.carrying(self.payload * np.eye(len(self.joints))[-1], self.tool)

    def estimates(self, setting: str) -> Floats:
        """Both estimates of a drivetrain setting, (2, joints). Where there is only one, they are the same."""
        second = [getattr(joint.drivetrain_alternative or joint.drivetrain, setting) for joint in self.joints.values()]
        return np.array([self.column(f"drivetrain.{setting}"), second])
