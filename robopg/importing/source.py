"""A published model, compiled by MuJoCo with whatever meshes can be read."""

import codecs
import re
import shlex
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import mujoco

from robopg.errors import InputError
from robopg.files import read_file
from robopg.importing.meshes import mend_meshes
from robopg.importing.urdf import for_mujoco, parse_urdf, speeds_of

_LEAST_MASS, _LEAST_INERTIA = 1e-6, 1e-11
"""Models have moving links with no mass, which MuJoCo refuses."""


class Source(NamedTuple):
    path: Path
    model: mujoco.MjModel
    speeds: dict[str, float]
    """The top speed of each joint that states one, rad/s."""
    lost: dict[int, str]
    """The bodies whose shape is unknown, each with a mesh that could not be read."""
    unweighed: dict[int, str]
    """Likewise, those whose mass is unknown."""
    estimated: set[int]
    """The links of a URDF that state no mass. MuJoCo fills their shapes with water."""


def read_source(path: Path) -> Source:
    text = read_file(path, most_bytes=2**24).removeprefix(codecs.BOM_UTF8)
    # Published comments hold "--", which XML forbids. Their line ends stay, for the line numbers in errors.
    text = re.sub(rb"<!--.*?(?:-->|\Z)", lambda comment: b"\n" * comment[0].count(b"\n"), text, flags=re.DOTALL)
    if path.suffix.lower() == ".xacro" or b"<xacro:" in text or b'="${' in text:
        expanded = path.with_name(path.name.split(".")[0] + "_expanded.urdf")
        command = shlex.join(["xacro", str(path), "-o", str(expanded)])
        raise InputError(f"{path} is a xacro template. Expand it where ROS is set up, and import the result: {command}")
    root = re.search(rb"<([A-Za-z]\w*)", text)
    if not root or root[1] not in (b"robot", b"mujoco"):
        raise InputError(f"{path}: neither URDF, which opens with <robot>, nor MJCF, with <mujoco>, in UTF-8.")
    if root[1] == b"mujoco" and path.suffix != ".xml":
        raise InputError(f"{path}: MuJoCo reads MJCF only from a name that ends in .xml.")
    robot = parse_urdf(path, text) if root[1] == b"robot" else None
    speeds = {} if robot is None else speeds_of(path, robot)
    try:
        with _unheard():
            urdf = None if robot is None else for_mujoco(path, robot)
            spec = mujoco.MjSpec.from_file(str(path)) if urdf is None else mujoco.MjSpec.from_string(urdf)
            model, lost, unweighed = _compiled(spec)
    except ValueError as error:
        raise InputError(f"{path}: MuJoCo cannot read it: {' '.join(str(error).split())}") from error
    estimated = {body.id for body in spec.bodies if robot is not None and body.geoms and not body.explicitinertial}
    return Source(path, model, speeds, lost, unweighed, estimated)


@contextmanager
def _unheard() -> Iterator[None]:
    """MuJoCo warns of textures and of saving, which are nothing to us, and would leave a log in the user's folder."""
    before = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda message: None)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        mujoco.set_mju_user_warning(before)


def _compiled(spec: mujoco.MjSpec) -> tuple[mujoco.MjModel, dict[int, str], dict[int, str]]:
    compiler = spec.compiler
    compiler.discardvisual, compiler.fusestatic, compiler.balanceinertia = False, False, True
    compiler.boundmass = max(compiler.boundmass, _LEAST_MASS)
    compiler.boundinertia = max(compiler.boundinertia, _LEAST_INERTIA)
    for shown in (*spec.geoms, *spec.sites, *spec.meshes, *spec.tendons):
        shown.material = ""
    for look in (*spec.skins, *spec.materials, *spec.textures):
        spec.delete(look)
    unread = mend_meshes(spec)
    lost, unweighed = [], []
    for body in spec.bodies:
        geoms = body.geoms
        gone = [geom for geom in geoms if geom.meshname in unread]
        weighed_by_shape = compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
        for geom in gone:
            file = Path(unread[geom.meshname].file).name
            if geom.contype or geom.conaffinity or len(gone) == len(geoms):
                lost.append((body, file))
            if (weighed_by_shape or not body.explicitinertial) and geom.mass != 0 and geom.density != 0:
                unweighed.append((body, file))
            # Contact pairs and sensors may name it, so it stays, as an invisible speck.
            geom.type, geom.meshname, geom.size, geom.mass = mujoco.mjtGeom.mjGEOM_SPHERE, "", [1e-6, 0, 0], 0
            geom.contype = geom.conaffinity = geom.rgba[3] = 0
    for mesh in unread.values():
        spec.delete(mesh)
    return spec.compile(), {body.id: file for body, file in lost}, {body.id: file for body, file in unweighed}
