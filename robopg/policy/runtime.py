"""Running a policy file on ONNX Runtime."""

import json
import os
import threading
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from robopg.arrays import Floats, Singles
from robopg.errors import InputError
from robopg.files import read_file
from robopg.policy.checksum import verified_digest
from robopg.policy.contract import Contract, checked_seed
from robopg.policy.screening import Model, Unfit

Device = Literal["cpu", "cuda"]

CONTRACT_KEY = "robopg.contract"
OBSERVED_KEY = "robopg.observed"
INPUT, NOISE, OUTPUT = "observation", "noise", "action"
FILE_NAME = "policy.onnx"
_CUDA = "CUDAExecutionProvider"
_LARGEST_KEPT = 64
"""Buffers are kept for each size of batch up to this, which is all that a server meets."""


def graph_inputs(contract: Contract) -> dict[str, int]:
    """Each one's name and size."""
    return {INPUT: contract.observation_size} | ({NOISE: contract.noise.size} if contract.noise else {})


class Policy:
    """A loaded policy file. Calling it maps observations (batch, size) to actions (batch, size)."""

    def __init__(self, path: str | Path, device: Device = "cpu", seed: int | None = None) -> None:
        """`path` is the file, or the folder of a training run. `seed` repeats a stochastic policy's draws."""
        folder = os.path.isdir(path)  # noqa: PTH112 (pathlib's raises where it may not look)
        self.path = Path(path) / FILE_NAME if folder else Path(path)
        self.device = device
        data = read_file(self.path, most_bytes=2**29)
        digest = verified_digest(data)
        if digest is None:
            cause = (
                "is damaged: its checksum is wrong"
                if CONTRACT_KEY.encode() in data
                else "is damaged, or is no robopg policy"
            )
            raise InputError(f"{self.path} {cause}. Copy it again, or write it anew with: robopg export RUN --out FILE")
        self.digest = digest
        """SHA-256, in hex: the policy's identity in replies and logs."""
        self.contract = _screened(data, self.path)
        self._session = _open_session(data, device, self.path)
        ends = graph_inputs(self.contract) | {OUTPUT: self.contract.action_size}
        found = [(end.name, end.shape[1:]) for end in (*self._session.get_inputs(), *self._session.get_outputs())]
        if found != [(name, [size]) for name, size in ends.items()]:
            raise InputError(f"{self.path}: the graph's input and output, {found}, are not those of its contract.")
        self._binding = partial(_Binding, self._session, self.contract, device)
        self._kept = cache(self._binding)
        self._lock = threading.Lock()
        self.rng = np.random.default_rng(checked_seed(seed))
        try:  # the first run is slow: have it over with
            self(*(np.zeros((1, size), np.float32) for size in graph_inputs(self.contract).values()))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{self.path}: It fails to run: {error!r:.300}") from error

    def __call__(self, observation: Singles, noise: Singles | None = None) -> Singles:
        """A stochastic policy draws its `noise` from `rng` unless it is given. Any other takes no notice of it."""
        if observation.shape[1:] != (self.contract.observation_size,):
            raise InputError(f"Observations are (batch, {self.contract.observation_size}), not {observation.shape}.")
        with self._lock:
            binding = (self._kept if len(observation) <= _LARGEST_KEPT else self._binding)(len(observation))
            binding.inputs[INPUT].update_inplace(np.ascontiguousarray(observation, np.float32))
            if wanted := self.contract.noise:
                noise = wanted.draw(self.rng, len(observation)) if noise is None else noise
                if noise.shape != (len(observation), wanted.size):
                    raise InputError(f"The noise is ({len(observation)}, {wanted.size}), not {noise.shape}.")
                binding.inputs[NOISE].update_inplace(np.ascontiguousarray(noise, np.float32))
            self._session.run_with_iobinding(binding.io)
            return binding.action.copy()

    @property
    def observed(self) -> Floats | None:
        """Each observation value's mean and standard deviation in training, (2, size), if the file has them."""
        text = self._session.get_modelmeta().custom_metadata_map.get(OBSERVED_KEY)
        try:
            return (
                None if text is None else np.array(json.loads(text), float).reshape(2, self.contract.observation_size)
            )
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(
                f"{self.path}: its {OBSERVED_KEY} is not a mean and a deviation for each value."
            ) from error


class _Binding:
    """Buffers for one size of batch, bound once: the inputs on the device, and the actions on the host."""

    def __init__(self, session: Any, contract: Contract, device: Device, batch: int) -> None:
        from onnxruntime import OrtValue

        self.inputs = {
            name: OrtValue.ortvalue_from_shape_and_type([batch, size], np.float32, device)
            for name, size in graph_inputs(contract).items()
        }
        self.action: Singles = np.empty((batch, contract.action_size), np.float32)
        self.io = session.io_binding()
        for name, value in self.inputs.items():
            self.io.bind_ortvalue_input(name, value)
        self.io.bind_ortvalue_output(OUTPUT, OrtValue.ortvalue_from_numpy(self.action))


def _screened(data: bytes, path: Path) -> Contract:
    try:
        model = Model(data)
        contract = Contract.parse_json(model.metadata(CONTRACT_KEY), path)
        model.screen(graph_inputs(contract), contract.action_size)
    except Unfit as error:
        raise InputError(f"{path} has {error}, which no policy may have.") from error
    return contract


def _open_session(model: bytes, device: Device, path: Path) -> Any:
    import onnxruntime  # not at the top: the computer beside the arm reads contracts without it

    if device not in get_args(Device):
        raise InputError(f"Unknown device {device!r}: use cpu or cuda.")
    options = onnxruntime.SessionOptions()
    # These networks take microseconds: more threads only add hand-offs, and spinning takes the driver's core.
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")  # as it was screened, whatever it looks like
    options.log_severity_level = 4
    providers: list[Any] = ["CPUExecutionProvider"]
    if device == "cuda":
        if _CUDA not in onnxruntime.get_available_providers():
            raise InputError("cuda needs onnxruntime-gpu: pip uninstall onnxruntime, then install robopg's gpu extra.")
        onnxruntime.set_default_logger_severity(4)
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        providers = [(_CUDA, {"use_tf32": "0"})]  # TF32 would break the 1e-5 match with training
    try:
        session = onnxruntime.InferenceSession(
            model, options, providers=providers, enable_fallback=False, read_config_from_model=False
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        advice = " Check that an NVIDIA GPU, its driver, CUDA and cuDNN are present." if device == "cuda" else ""
        raise InputError(f"{path}: ONNX Runtime cannot run it on {device}.{advice} It said: {error}") from error
    if device == "cuda" and session.get_providers()[0] != _CUDA:
        raise InputError("ONNX Runtime could not start CUDA. Check that an NVIDIA GPU and its driver are present.")
    return session
