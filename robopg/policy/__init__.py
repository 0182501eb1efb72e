"""The policy file: one ONNX graph, with the contract in its metadata."""

from robopg.policy.contract import Contract, Origin
from robopg.policy.runtime import Device, Policy

__all__ = ["Contract", "Device", "Origin", "Policy"]
