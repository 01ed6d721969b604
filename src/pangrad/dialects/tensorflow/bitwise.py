"""`tf.bitwise`."""

from pangrad import ops
from pangrad.dialects.tensorflow.math import _binary, _unary

bitwise_and, bitwise_or = _binary("BitwiseAnd", ops.bitwise_and), _binary("BitwiseOr", ops.bitwise_or)
bitwise_xor, invert = _binary("BitwiseXor", ops.bitwise_xor), _unary("Invert", ops.bitwise_invert, floats=False)
left_shift, right_shift = _binary("LeftShift", ops.bitwise_left_shift), _binary("RightShift", ops.bitwise_right_shift)
