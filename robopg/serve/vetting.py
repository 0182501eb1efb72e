"""What a version goes through before any client meets it."""

import math
import time

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.policy import Contract, Device, Policy
from robopg.policy.contract import difference
from robopg.policy.trained_range import at_home
from robopg.serve.folder import PolicyFile
from robopg.serve.served import ServedPolicy
from robopg.wire.generated.policy_pb2 import ActRequest
from robopg.wire.state import state_fields

_TRIALS = 3


def vetted(
    file: PolicyFile, before: Contract | None, device: Device, seed: int | None, arm: Arm | None
) -> ServedPolicy:
    """Loaded, warm, and able to take the place of the version `before`."""
    policy = Policy(file.path, device, seed)
    try:
        if before and (unlike := _unlike(before, policy.contract)):
            raise InputError(f"It cannot take the place of the version before, where {unlike}. Give it another name.")
        served = ServedPolicy(policy, file.name, file.version, arm)
        _rehearse(served)
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from error
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{file.path}: It fails to run: {error!r:.300}") from error
    return served


def _unlike(before: Contract, after: Contract) -> str | None:
    if before.control and after.control:
        return difference(before.control.arm, after.control.arm)
    if before.control or after.control:
        return "there is an arm" if before.control else "there is no arm"
    sizes = before.observation_size, before.action_size
    return None if sizes == (after.observation_size, after.action_size) else "the sizes are {} and {}".format(*sizes)


def _rehearse(served: ServedPolicy) -> None:
    contract, answer = served.contract, served.decide if served.contract.control else served.infer
    if contract.control:
        request = ActRequest(state=state_fields(at_home(contract)), seed=0)
    else:
        request = ActRequest(observation={"value": [0.0] * contract.observation_size}, seed=0)
    row = served.row(request)
    quickest = math.inf
    for arms in range(1, 1 + _TRIALS):
        start = time.thread_time()
        if any(isinstance(reply, Exception) or not reply.action for reply in answer([0] * arms, [row] * arms)):
            raise InputError("Its action is not finite.")
        quickest = min(quickest, time.thread_time() - start)
    if contract.control and quickest > contract.control.period:
        raise InputError(f"A decision takes {quickest:.3f} s here, and its period is {contract.control.period:g} s.")
