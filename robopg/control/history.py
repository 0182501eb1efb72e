"""What was, some decisions ago. Whoever asks a policy keeps it, and sends it as inputs: a server remembers nothing."""

from collections import deque

import numpy as np

from robopg.arrays import Floats, Singles
from robopg.control.spec import ACTION, ControlSpec, recalled
from robopg.control.state import ArmState, Input


class History:
    """Of one episode. Before its start, all was as at its start, and every action was zero."""

    def __init__(self, spec: ControlSpec) -> None:
        self._wanted = {name: recalled(name) for name in spec.inputs if "@" in name}
        self._past: deque[dict[str, Input]] = deque(maxlen=1 + max((n for _, n in self._wanted.values()), default=0))
        self._period, self._actions = spec.period, spec.action_size

    def completed(self, state: ArmState) -> ArmState:
        """With the recalled inputs added. Call it once for each decision."""
        if not self._wanted:
            return state
        zeros = np.zeros((len(state.age), self._actions))
        own = {"joint_position": state.position, "joint_velocity": state.velocity, ACTION: zeros}
        now = {name: Input(value, state.age) for name, value in own.items()} | dict(state.inputs)
        if not self._past:
            self._past.extend([now] * (self._past.maxlen or 0))
        self._past.append(dict(now))
        inputs = dict(state.inputs)
        for name, (source, ago) in self._wanted.items():
            value, age = self._past[-1 - ago][source]
            inputs[name] = Input(value, age + ago * self._period)
        return state._replace(inputs=inputs)

    def acted(self, action: Singles | Floats) -> None:
        """What came of the last decision. Where the arm held instead, that is zero."""
        if self._past:
            self._past[-1][ACTION] = self._past[-1][ACTION]._replace(value=np.where(np.isfinite(action), action, 0.0))
