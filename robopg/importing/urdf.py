"""What MuJoCo's reader of URDF leaves to us: ROS's paths, and the joints' speeds."""

import os
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from robopg.errors import InputError


def parse_urdf(path: Path, text: bytes) -> ElementTree.Element:
    """With no regard for namespaces, since Gazebo's tags often have an undeclared one."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    try:
        parser.Parse(text.lstrip(), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not valid XML: {error}.") from error
    return builder.close()


def for_mujoco(path: Path, robot: ElementTree.Element) -> str:
    """The same robot with its visual shapes kept, and with the full path of each mesh that can be found."""
    compiler = _child(_child(robot, "mujoco"), "compiler")
    folder = path.absolute().parent
    for mesh in robot.iterfind("link/*/geometry/mesh[@filename]"):
        mesh.set("filename", str(_located(mesh.attrib["filename"], folder, compiler.get("meshdir", ""))))
    compiler.attrib |= {"discardvisual": "false", "fusestatic": "false", "strippath": "false", "meshdir": ""}
    return ElementTree.tostring(robot, encoding="unicode")


def speeds_of(path: Path, robot: ElementTree.Element) -> dict[str, float]:
    """Exporters write 0 where nobody has filled one in."""
    limits = {joint.get("name", ""): joint.find("limit[@velocity]") for joint in robot.iterfind("joint")}
    try:
        speeds = {name: float(limit.attrib["velocity"]) for name, limit in limits.items() if limit is not None}
    except ValueError as error:
        raise InputError(f"{path}: a joint's velocity is not a number: {error}.") from error
    return {name: speed for name, speed in speeds.items() if 0 < speed < float("inf")}


def _child(parent: ElementTree.Element, tag: str) -> ElementTree.Element:
    found = parent.find(tag)
    return ElementTree.SubElement(parent, tag) if found is None else found


def _located(name: str, folder: Path, meshdir: str) -> Path:
    """A package is looked for above the model, then where ROS says. Its own folder may have been renamed."""
    name = name.replace("\\", "/").removeprefix("file://")
    scheme, _, inside = name.partition("://")
    places = [folder / name]
    if scheme in ("package", "model"):
        above = [folder, *folder.parents]
        installed = [*_listed("ROS_PACKAGE_PATH"), *(prefix / "share" for prefix in _listed("AMENT_PREFIX_PATH"))]
        places = [root / inside for root in above + installed] + [root / inside.partition("/")[2] for root in above]
    places.append(folder / meshdir / Path(name).name)
    return next((place for place in places if os.path.isfile(place)), places[0])  # noqa: PTH113 (it never raises)


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]
