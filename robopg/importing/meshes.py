"""The meshes that MuJoCo does not read itself: STL in text, and COLLADA."""

import io
import re
from pathlib import Path

import mujoco
import numpy as np
from collada import Collada

from robopg.arrays import Floats
from robopg.files import read_file


def mend_meshes(spec: mujoco.MjSpec) -> dict[str, mujoco.MjsMesh]:
    """Put their triangles into `spec`. Returns, by name, the meshes that still cannot be read."""
    # A spec that has failed to compile raises that error again when it is next read, so a copy is tried.
    doubted = [] if _compiles(spec.copy()) else spec.meshes
    return {_name_of(mesh): mesh for mesh in doubted if not _made_readable(spec, mesh)}


def _made_readable(spec: mujoco.MjSpec, mesh: mujoco.MjsMesh) -> bool:
    if not mesh.file:
        return True
    alone = mujoco.MjSpec()
    file = Path(spec.modelfiledir, mesh.compiler.meshdir, mesh.file).absolute()
    alone.add_mesh(name="mesh", file=str(file), scale=mesh.scale, inertia=mesh.inertia, content_type=mesh.content_type)
    if _compiles(alone):
        return True
    alone = mujoco.MjSpec()
    corners = _corners(file).ravel()
    faces = np.arange(len(corners) // 3, dtype=np.int32)
    alone.add_mesh(name="mesh", uservert=corners, userface=faces, scale=mesh.scale, inertia=mesh.inertia)
    if readable := len(corners) > 0 and _compiles(alone):
        mesh.name, mesh.file, mesh.uservert, mesh.userface = _name_of(mesh), "", corners, faces
    return readable


def _corners(file: Path) -> Floats:
    """Of each triangle in turn; or none."""
    parse = {".stl": _text_stl, ".dae": _collada}.get(file.suffix.lower())
    try:
        return parse(read_file(file, most_bytes=2**27)) if parse and file.is_file() else np.empty(0)
    except Exception:  # on a damaged file, pycollada raises errors of every kind
        return np.empty(0)


def _text_stl(text: bytes) -> Floats:
    return np.array(re.findall(rb"vertex\s+(\S+)\s+(\S+)\s+(\S+)", text), float)


def _collada(text: bytes) -> Floats:
    """As ROS reads it: placed by the scene's nodes and scaled by its unit, but never turned by its `up_axis`."""
    model, parts = Collada(io.BytesIO(text)), []
    for geometry in model.scene.objects("geometry"):
        for primitive in geometry.primitives():
            faces = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
            if len(faces) and faces.vertex_index.shape[1] == 3:  # not lines
                parts.append(faces.vertex[faces.vertex_index])
    return np.concatenate(parts).astype(float) * (model.assetInfo.unitmeter or 1.0)


def _name_of(mesh: mujoco.MjsMesh) -> str:
    return mesh.name or Path(mesh.file).stem


def _compiles(spec: mujoco.MjSpec) -> bool:
    try:
        spec.compile()
    except ValueError:
        return False
    return True
