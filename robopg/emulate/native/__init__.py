"""A home-built controller that speaks robopg's own protocol."""

from robopg.emulate.native.device import NativeDevice

__all__ = ["NativeDevice"]
