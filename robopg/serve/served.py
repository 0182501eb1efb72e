"""One policy's answers: a request message in, a reply message out."""

import numpy as np

from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.policy import Policy
from robopg.serve.description import describe
from robopg.wire.decision import decision_message
from robopg.wire.generated import control_pb2
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.state import state_arrays


class ServedPolicy:
    def __init__(self, policy: Policy) -> None:
        self.description = describe(policy)
        self._policy = policy
        self._step = ControlStep(policy.contract.control) if policy.contract.control else None
        self._expiry = self.description.delay + self.description.period

    def act(self, request: messages.ActRequest) -> messages.ActReply:
        match request.WhichOneof("given"):
            case "state":
                return self._decide(request.sequence, request.state)
            case "observation":
                return self._infer(request.sequence, request.observation)
        raise InputError("A request needs a state or an observation.")

    def _decide(self, sequence: int, message: control_pb2.ArmState) -> messages.ActReply:
        if self._step is None:
            raise InputError(f"{self.description.name} was not trained on an arm: send an observation, not a state.")
        state = state_arrays(message, self._step.spec)
        # The envelope's guarantee, and the end of its braking loop, rest on a command that it could have given.
        if not self._step.envelope.admits(state.command)[0]:
            raise InputError(
                "The command is not finite, or cannot brake within the limits on speed and acceleration. "
                "Send the last reply's target, or a position at rest."
            )
        return decision_message(self._step.decide(state, self._policy), sequence, self._policy.digest, self._expiry)

    def _infer(self, sequence: int, message: messages.Observation) -> messages.ActReply:
        size = self._policy.contract.observation_size
        if len(message.value) != size:
            raise InputError(f"The observation has {len(message.value)} values, and needs {size}.")
        observation = np.array([message.value[:]], np.float32)
        if not np.isfinite(observation).all():
            raise InputError("The observation has a value that is not finite.")
        action = self._policy(observation)[0]
        if not np.isfinite(action).all():
            raise InputError("The policy has no finite action for this observation.")
        return messages.ActReply(sequence=sequence, digest=self._policy.digest, action=action.tolist())
