"""One policy's answers: a batch of requests in, their replies out."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.policy import Policy
from robopg.serve.description import describe
from robopg.wire.decision import decision_messages
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.state import StateRows

Outcome = messages.ActReply | InputError
_CANNOT_BRAKE = (
    "The command is not finite, or cannot brake within the limits on speed and acceleration. "
    "Send the last reply's target, or a position at rest."
)


class ServedPolicy:
    def __init__(self, policy: Policy) -> None:
        self.description = describe(policy)
        self._policy = policy
        spec = policy.contract.control
        self._arm = (ControlStep(spec), StateRows(spec)) if spec else None
        self._expiry = self.description.delay + self.description.period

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
