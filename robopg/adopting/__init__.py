"""From a policy that was trained elsewhere to an ordinary policy file, checked against its own environment."""

from robopg.adopting.adoption import Adoption, MismatchError, adopt

__all__ = ["Adoption", "MismatchError", "adopt"]
