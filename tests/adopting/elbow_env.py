"""Three joints of the OpenArm, as somebody else might model them. It knows nothing of robopg.

Its names and order are its own, its elbow turns the other way, and its shoulders are a metre above the origin.
"""

import gymnasium
import mujoco
import numpy as np
from gymnasium.spaces import Box

XML = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="implicitfast"/>
  <default><joint armature="0.05" damping="8"/><geom size="0.03" contype="0" conaffinity="0"/></default>
  <worldbody>
    <body name="target" mocap="true"/>
    <body pos="0 -0.1535 1" gravcomp="1">
      <joint name="swing" axis="0 -1 0"/>
      <joint name="lift" axis="-1 0 0"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.22"/>
      <body pos="0 0 -0.22" gravcomp="1">
        <joint name="elbow" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.3"/>
        <site name="tip" pos="-0.01 0 -0.386"/>
        <body gravcomp="1"><joint name="jaw" type="slide" axis="0 1 0"/><geom/></body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="elbow" kp="200"/><position joint="swing" kp="200"/><position joint="lift" kp="200"/>
    <position joint="jaw" kp="200"/>
  </actuator>
</mujoco>
"""
ORDER, MIDDLE = [2, 0, 1], np.array([-1.5, 0.0, 0.3])
LOW, HIGH = np.array([0.33, -0.28, 0.73]), np.array([0.43, -0.18, 0.85])


class Elbow(gymnasium.Env):
    def __init__(self, origin="zero", jaw=False, limit=1.0, shown=None, xml=XML):
        self.model, self._origin, self._shown = mujoco.MjModel.from_xml_string(xml), origin, shown or (lambda it: it)
        self.data, self.action_space = mujoco.MjData(self.model), Box(-limit, limit, (3 + jaw,))
        self.observation_space = Box(-np.inf, np.inf, self.reset(seed=0)[0].shape)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[ORDER] = self.data.ctrl[:3] = MIDDLE + self.np_random.uniform(-0.3, 0.3, 3)
        self.data.mocap_pos[0], self._last = self.np_random.uniform(LOW, HIGH), np.zeros(self.action_space.shape)
        return self._observe(), {}

    def step(self, action):
        data, self._last = self.data, action
        start = {"zero": MIDDLE, "command": data.ctrl[:3], "measured": data.qpos[ORDER]}[self._origin]
        data.ctrl[:3] = start + (0.5 if self._origin == "zero" else 0.1) * action[:3]
        data.ctrl[3] = 0.02 * (1 - action[3]) if len(action) > 3 else 0
        mujoco.mj_step(self.model, data, 10)
        observation = self._observe()
        return observation, -10 * np.linalg.norm(data.mocap_pos[0] - data.site_xpos[0]), False, False, {}

    def _observe(self):
        mujoco.mj_kinematics(self.model, data := self.data)
        parts = data.qpos[ORDER] - MIDDLE, 0.1 * data.qvel[ORDER], data.mocap_pos[0], self._last
        return self._shown(np.concatenate(parts)).astype(np.float32)


class Hooked(gymnasium.Env):
    """The same, with no MuJoCo to be seen."""

    def __init__(self, **settings):
        self._inner = inner = Elbow(**settings)
        self.action_space, self.observation_space = inner.action_space, inner.observation_space
        self.reset, self.step = inner.reset, inner.step

    def robopg_state(self):
        data, down = self._inner.data, np.array([0, 0, 1])
        position, velocity = ([it[0], it[1], 0, -it[2], 0, 0, 0] for it in (data.qpos, data.qvel))
        points = {"tool": data.site_xpos[0] - down, "goal": data.mocap_pos[0] - down}
        return {"time": data.time, "position": position, "velocity": velocity, **points}


gymnasium.register("Elbow-v0", Elbow, max_episode_steps=8, disable_env_checker=True)
