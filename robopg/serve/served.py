"""One policy's answers: a batch of requests in, their replies out."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robopg.arm import Arm
from robopg.control.spec import GOAL
from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.events import printable
from robopg.policy import Policy
from robopg.policy.confinement import confined
from robopg.policy.trained_range import TrainedRange
from robopg.serve.description import describe
from robopg.serve.folder import PLAIN
from robopg.wire.decision import decision_messages
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.state import StateRows

Outcome = messages.ActReply | InputError
_CANNOT_BRAKE = (
    "The command is not finite, or cannot brake within the limits on speed and acceleration. "
    "Send the last reply's target, or a position at rest."
)


class ServedPolicy:
    def __init__(self, policy: Policy, name: str = "policy", version: str = PLAIN, arm: Arm | None = None) -> None:
        """`arm` tightens the limits."""
        self._policy, self.contract, self.digest = policy, policy.contract, policy.digest
        self.name, self.version = printable(name), version
        self.streams, self.needed_at = 0, time.monotonic()
        """How many streams hold it, and when it was last current, held or asked for."""
        spec, self._arm = policy.contract.control, None
        tighter = confined(policy.contract.on_arm(arm), spec.arm) if spec and arm else None
        self.description = describe(policy, self.name, version, (tighter or spec.arm) if spec else None)
        if spec:
            self._arm, self._trained = (ControlStep(spec, tighter), StateRows(spec)), TrainedRange(policy.contract)
            self._position, self._goal = slice(len(spec.arm.joints)), spec.layout.values[GOAL]
            self.description.arm_json = arm.model_dump_json() if arm else ""
        self.described = self.description.SerializeToString()
        self._expiry = self.description.delay + self.description.period

    def out_of_range(self, state: list[float]) -> bool:
        return self._trained.excludes(state[self._position], state[self._goal])

    def row(self, request: messages.ActRequest) -> list[float]:
        """What a request gives, and then any noise, as a row of a batch. A malformed one is refused here, alone."""
        row, noise = self._given(request), self._policy.contract.noise
        if noise is None:
            return row
        seeded = request.HasField("seed")
        rng = np.random.default_rng([request.seed, request.sequence]) if seeded else self._policy.rng
        return row + noise.draw(rng, 1)[0].tolist()

    def _given(self, request: messages.ActRequest) -> list[float]:
        match request.WhichOneof("given"):
            case "state":
                return self._arm_section()[1].row(request.state)
            case "observation":
                values, size = request.observation.value[:], self._policy.contract.observation_size
                if len(values) != size:
                    raise InputError(f"The observation has {len(values)} values, and needs {size}.")
                if not all(map(math.isfinite, values)):
                    raise InputError("The observation has a value that is not finite.")
                return values
        raise InputError("A request needs a state or an observation.")

    def decide(self, sequences: Sequence[int], rows: Sequence[list[float]]) -> Iterator[Outcome]:
        """For each state, its reply or why it has none."""
        step, (states, noise) = self._arm_section()[0], self._apart(np.array(rows))
        # The envelope's guarantee, and the end of its braking loop, rest on a command that it could have given.
        admitted = step.admits(states).tolist()
        if not all(admitted):
            states, noise, sequences = states[admitted], noise[admitted], list(compress(sequences, admitted))
        replies: Iterator[messages.ActReply] = iter(())
        if sequences:
            decision = step.decide(states, lambda observation: self._policy(observation, noise))
            replies = decision_messages(decision, sequences, self._policy.digest, self._expiry)
        return (next(replies) if good else InputError(_CANNOT_BRAKE) for good in admitted)

    def infer(self, sequences: Sequence[int], rows: Sequence[list[float]]) -> Iterator[Outcome]:
        """For each observation, its reply or why it has none."""
        actions = self._policy(*self._apart(np.array(rows, np.float32)))
        for sequence, action in zip(sequences, actions.tolist(), strict=True):
            if all(map(math.isfinite, action)):
                yield messages.ActReply(sequence=sequence, digest=self._policy.digest, action=action)
            else:
                yield InputError("The policy has no finite action for this observation.")

    def _apart(self, rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        noise = self._policy.contract.noise
        given = rows.shape[1] - (noise.size if noise else 0)
        return np.ascontiguousarray(rows[:, :given]), rows[:, given:]

    def _arm_section(self) -> tuple[ControlStep, StateRows]:
        if self._arm is None:
            raise InputError(f"{self.description.name} was not trained on an arm: send an observation, not a state.")
        return self._arm
