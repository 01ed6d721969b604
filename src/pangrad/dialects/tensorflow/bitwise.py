"""`tf.bitwise`."""

from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.dialects.tensorflow.math import _binary, _unary

bitwise_and, bitwise_or = _binary("BitwiseAnd", ops.bitwise_and), _binary("BitwiseOr", ops.bitwise_or)
bitwise_xor, invert = _binary("BitwiseXor", ops.bitwise_xor), _unary("Invert", ops.bitwise_invert, floats=False)


def _within_width(shift: Callable[..., Any]) -> Callable[..., Any]:
    def limited(x: Any, y: Any) -> Any:
        most = 8 * ops.dtype(y if isinstance(x, int) else x).itemsize - 1
        return shift(x, min(max(y, 0), most) if isinstance(y, int) else ops.clip(y, 0, most))

    limited.__name__ = shift.__name__
    return limited


left_shift = _binary("LeftShift", _within_width(ops.bitwise_left_shift))
right_shift = _binary("RightShift", _within_width(ops.bitwise_right_shift))
