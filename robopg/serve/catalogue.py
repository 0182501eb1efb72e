"""The policies that a server offers, by name and by digest."""

from pathlib import Path

from robopg.errors import InputError
from robopg.policy import Device, Policy
from robopg.serve.served import ServedPolicy
from robopg.wire.rpc.status import Code, Status


class Catalogue:
    def __init__(self, source: Path, device: Device, seed: int | None = None) -> None:
        """`source` is a policy file, or a folder of them."""
        paths = sorted(path for path in source.glob("*.onnx") if not path.is_dir()) if source.is_dir() else [source]
        if not paths:
            raise InputError(f"{source} holds no .onnx file. Write one with: robopg train --out {source}")
        policies = [ServedPolicy(Policy(path, device, seed)) for path in paths]
        self._names = ", ".join(policy.description.name for policy in policies)
        self._policies = {policy.description.name: policy for policy in policies}
        self._policies |= {policy.description.digest: policy for policy in policies}
        if len(policies) == 1:
            self._policies[""] = policies[0]

    def find(self, key: str) -> ServedPolicy:
        try:
            return self._policies[key]
        except KeyError:
            cause = f"No policy has the name or digest {key!r:.80}" if key else "Name one of the policies"
            raise Status(Code.NOT_FOUND, f"{cause}; there are: {self._names:.400}.") from None
