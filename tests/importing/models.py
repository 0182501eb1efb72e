"""Small models as ROS packages have them, and MuJoCo's own word on any model."""

import struct
from itertools import product

import mujoco
import numpy as np

from robopg.arm.dynamics import Dynamics
from robopg.arm.kinematics import Kinematics
from robopg.importing.poses import anywhere
from robopg.simulate.model import build_model

INERTIA = '<inertia ixx="4e-4" iyy="5e-4" izz="2e-4" ixy="1e-5" ixz="-2e-5" iyz="3e-5"/>'


COLLADA = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="10"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="bar"><mesh>
  <source id="xyz"><float_array id="floats" count="24">{corners}</float_array><technique_common>
    <accessor source="#floats" count="8" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
  </technique_common></source>
  <vertices id="corners"><input semantic="POSITION" source="#xyz"/></vertices>
  <lines count="1"><input semantic="VERTEX" source="#corners" offset="0"/><p>0 7</p></lines>
  <polylist count="6"><input semantic="VERTEX" source="#corners" offset="0"/>
    <vcount>4 4 4 4 4 4</vcount><p>{quads}</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene">
  <node><translate>0 0 7</translate><instance_geometry url="#bar"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""


def write_bar(path, length, as_text=False):
    """An STL or a DAE of a bar along z, 4 cm across, in millimetres."""
    corners = np.array(list(product((-20, 20), (-20, 20), (0, length * 1000))), "<f4")
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    faces = [face for a, b, c, d in quads for face in ([a, b, c], [a, c, d])]
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".dae":
        numbers = {"corners": corners / 10 - [0, 0, 7], "quads": quads}
        path.write_text(COLLADA.format_map({key: " ".join(map(str, np.ravel(it))) for key, it in numbers.items()}))
        return
    if as_text:
        loops = ("".join("vertex {} {} {}\n".format(*corner) for corner in corners[face]) for face in faces)
        facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
        path.write_text(f"solid bar\n{facets}endsolid bar\n")
        return
    body = b"".join(bytes(12) + corners[face].tobytes() + bytes(2) for face in faces)
    path.write_bytes(bytes(80) + struct.pack("<I", len(faces)) + body)


def link(name, length=0.1, mass=0.1, mesh="package://bot_description/meshes/bar.stl"):
    shape = f'<geometry><mesh filename="{mesh}" scale="0.001 0.001 0.001"/></geometry>'
    inertial = f'<inertial><origin xyz="0.002 0 {length / 2}"/><mass value="{mass}"/>{INERTIA}</inertial>'
    return f'<link name="{name}">{inertial if mass else ""}<collision>{shape}</collision></link>'


def joint(name, parent, child, z=0.1, axis="0 1 0", kind="revolute", more=""):
    limit = '<limit lower="-2" upper="2" effort="20" velocity="1.2"/>' if kind in ("revolute", "prismatic") else ""
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}<origin xyz="0 0 {z}"/><axis xyz="{axis}"/>{limit}{more}</joint>'


def write_urdf(folder, joints=5, edit=lambda text: text, **links):
    """An arm whose first joint is continuous, with two fingers of which one mimics the other."""
    length, parts = 0.5 / joints, [link("link0")]
    write_bar(folder / "bot_description/meshes/bar.stl", length)
    for index in range(1, joints + 1):
        axis, kind = "0 0 1" if index % 4 == 1 else "0 1 0", "continuous" if index == 1 else "revolute"
        parts += [link(f"link{index}", length, **links)]
        parts += [joint(f"j{index}", f"link{index - 1}", f"link{index}", length, axis, kind)]
    parts += [link("a", mass=0.02), joint("open", f"link{joints}", "a", length)]
    parts += [link("b", mass=0.02), joint("follow", f"link{joints}", "b", length, more='<mimic joint="open"/>')]
    path = folder / "bot_description/urdf/bot.urdf"
    path.parent.mkdir(exist_ok=True)
    text = '<?xml version="1.0"?>\n<robot name="bot">\n' + "\n".join(parts) + "\n</robot>\n"
    path.write_bytes(edit(text).encode())
    return path


def assert_same_mechanism(arm, model, tool_body):
    """Where the tool is, and the torque of any motion. Joints outside the arm stay where the model starts them."""
    data, rng = mujoco.MjData(model), np.random.default_rng(1)
    joints = [model.joint(name) for name in arm.joints]
    places, dofs = [joint.qposadr[0] for joint in joints], [joint.dofadr[0] for joint in joints]
    model.opt.gravity, model.dof_armature[dofs] = (0, 0, -9.81), arm.column("drivetrain.armature")
    carrier, torque, offsets = data.body(tool_body), np.empty(model.nv), []
    for pose in anywhere(arm, 10):
        velocity, acceleration = rng.normal(size=(2, len(pose)))
        data.qpos[places], data.qvel[dofs] = pose, velocity
        mujoco.mj_forward(model, data)
        data.qacc[:], data.qacc[dofs] = 0, acceleration
        mujoco.mj_rne(model, data, 1, torque)
        drivetrain = model.dof_armature[dofs] * acceleration + model.dof_damping[dofs] * velocity
        ours = Dynamics(arm).torque(pose, velocity, acceleration)
        np.testing.assert_allclose(ours, torque[dofs] + drivetrain, rtol=1e-4, atol=1e-4)
        offsets.append((Kinematics(arm).tool(pose) - carrier.xpos) @ carrier.xmat.reshape(3, 3))
    np.testing.assert_allclose(offsets, [arm.tool] * 10, atol=1e-5)


def assert_covered(arm, model):
    """Points on every shape that the arm moves lie in the capsules, at a pose other than zero."""
    data, ours = mujoco.MjData(model), build_model(arm, arm.tick)
    placed, joints = mujoco.MjData(ours), [model.joint(name) for name in arm.joints]
    data.qpos[[joint.qposadr[0] for joint in joints]] = placed.qpos[:] = anywhere(arm, 1)[0]
    mujoco.mj_kinematics(model, data)
    mujoco.mj_kinematics(ours, placed)
    owners, checked = {joint.bodyid[0]: joint.name for joint in joints}, 0
    for geom in range(model.ngeom):
        body = model.geom_bodyid[geom]
        while body and body not in owners:
            body = model.body_parentid[body]
        if body and (model.geom_rgba[geom, 3] or model.geom_contype[geom]):
            frame = placed.body(owners[body])
            points = (surface(model, data, geom) - frame.xpos) @ frame.xmat.reshape(3, 3)
            depths = [_depth(points, capsule) for capsule in arm.joints[owners[body]].link.capsules]
            assert np.max(depths, axis=0).min() > -1e-5, model.geom(geom).name
            checked += 1
    assert checked >= len(joints) - 1


def _depth(points, capsule):
    line = np.linspace(capsule.start, capsule.end, 400)
    return capsule.radius + 1e-5 - np.linalg.norm(points[:, None] - line, axis=-1).min(axis=1)


def surface(model, data, geom):
    return _own_surface(model, geom) @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]


def _own_surface(model, geom, count=300):
    rng = np.random.default_rng(geom)
    kind, size, ways = model.geom_type[geom], model.geom_size[geom], rng.normal(size=(count, 3))
    if kind == mujoco.mjtGeom.mjGEOM_MESH:
        mesh = model.mesh(model.geom_dataid[geom])
        faces = model.mesh_face[mesh.faceadr[0] + rng.integers(mesh.facenum[0], size=count)]
        return np.einsum("pc,pcx->px", rng.dirichlet([0.3] * 3, count), model.mesh_vert[mesh.vertadr[0] + faces])
    if kind == mujoco.mjtGeom.mjGEOM_BOX:
        return np.clip(2 * ways, -1, 1) * size
    if kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
        rim = ways[:, :2] / np.linalg.norm(ways[:, :2], axis=1, keepdims=True) * size[0]
        return np.column_stack([rim, np.clip(2 * ways[:, 2], -1, 1) * size[1]])
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    if kind == mujoco.mjtGeom.mjGEOM_ELLIPSOID:
        return ways * size
    return ways * size[0] + np.sign(ways) * [0, 0, size[1] if kind == mujoco.mjtGeom.mjGEOM_CAPSULE else 0]
