"""The native initializers, also under their older names without the underscore."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.nn import init as _native

_OLD = "uniform normal constant eye dirac xavier_uniform xavier_normal kaiming_uniform kaiming_normal orthogonal sparse"
_NAMES = {name: getattr(_native, name) for name in ("calculate_gain", "zeros_", "ones_", "trunc_normal_")}
_NAMES |= {name + end: getattr(_native, f"{name}_") for name in _OLD.split() for end in ("_", "")}
globals().update(_NAMES)
__all__ = list(_NAMES)


def _calculate_fan_in_and_fan_out(tensor: BaseTensor) -> tuple[int, int]:
    return _native.fans(ops.shape(tensor))


def _calculate_correct_fan(tensor: BaseTensor, mode: str) -> int:
    return _calculate_fan_in_and_fan_out(tensor)[("fan_in", "fan_out").index(mode.lower())]


if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
