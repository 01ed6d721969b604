"""What the operations in Keras 3's configs mean in TensorFlow's functions. Keras' are NumPy's, for the most part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import activations
from pangrad.dialects.tensorflow.keras._configs import storable
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Axes,
    Config,
    Tensors,
)
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.layers import _unlisted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _reduction(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reduce(
        x: Tensor, axis: Axes | None = None, keepdims: bool = False, initial: None = None, dtype: None = None
    ) -> Tensor:
        if initial is not None or dtype is not None:
            raise UnsupportedError("pangrad doesn't load a reduction with an `initial` value or a `dtype`.")
        return function(tf.cast(x, "bool") if function in (tf.reduce_any, tf.reduce_all) else x, axis, keepdims)

    return reduce


def _place_of(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def find(x: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
        places = function(tf.reshape(x, [-1]) if axis is None else x, axis or 0, output_type="int32")
        return tf.expand_dims(places, axis) if keepdims else places

    return find


def _promoting(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Unlike TensorFlow, Keras 3 brings two operands to the wider type."""

    def apply(x1: AnyTensor, x2: AnyTensor) -> Tensor:
        types = [tf.as_dtype(type(x) if isinstance(x, int | float) else x.dtype) for x in (x1, x2)]
        kinds = [
            (each.is_floating, each.is_integer, tf.is_tensor(x), each.size)
            for each, x in zip(types, (x1, x2), strict=True)
        ]
        wider = max(kinds)
        dtype = types[kinds.index(wider)] if wider[2] else tf.as_dtype(Settings.floatx if wider[0] else "int32")
        return function(*(x if isinstance(x, int | float) or x.dtype == dtype else tf.cast(x, dtype) for x in (x1, x2)))

    return apply


def _split(x: Tensor, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    cuts = indices_or_sections
    return tf.split(x, cuts if isinstance(cuts, int) else [*np.diff([0, *cuts]).tolist(), -1], axis)


def _swapped(x: Tensor, axis1: int, axis2: int) -> Tensor:
    order = list(range(x.shape.rank))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return tf.transpose(x, order)


def _padded(x: Tensor, constant_values: float | None = None, *, pad_width: ArrayLike, mode: str = "constant") -> Tensor:
    return tf.pad(x, np.broadcast_to(pad_width, (x.shape.rank, 2)).tolist(), mode.upper(), constant_values or 0)


_BINARY: dict[str, Callable[..., Tensor]] = {
    "Add": tf.add, "Subtract": tf.subtract, "Multiply": tf.multiply, "Divide": tf.divide, "TrueDivide": tf.divide,
    "FloorDivide": tf.math.floordiv, "Mod": tf.math.floormod, "Power": tf.pow, "Maximum": tf.maximum,
    "Minimum": tf.minimum, "Equal": tf.equal, "NotEqual": tf.not_equal, "Greater": tf.greater, "Less": tf.less,
    "GreaterEqual": tf.greater_equal, "LessEqual": tf.less_equal, "LogicalAnd": tf.logical_and, "Matmul": tf.matmul,
    "LogicalOr": tf.logical_or, "DivideNoNan": tf.math.divide_no_nan,
}  # fmt: skip
_REDUCTIONS = {
    "Sum": tf.reduce_sum, "Mean": tf.reduce_mean, "Max": tf.reduce_max, "Amax": tf.reduce_max, "Min": tf.reduce_min,
    "Amin": tf.reduce_min, "Prod": tf.reduce_prod, "Any": tf.reduce_any, "All": tf.reduce_all,
    "Std": tf.math.reduce_std, "Var": tf.math.reduce_variance, "Logsumexp": tf.reduce_logsumexp,
}  # fmt: skip
_OTHERS: dict[str, Callable[..., Any]] = {
    "Negative": tf.negative, "Absolute": tf.abs, "Abs": tf.abs, "Square": tf.square, "Sqrt": tf.sqrt, "Exp": tf.exp,
    "Rsqrt": tf.math.rsqrt, "Log": tf.math.log, "Log1p": tf.math.log1p, "Expm1": tf.math.expm1, "Sin": tf.sin,
    "Cos": tf.cos, "Tan": tf.tan, "Tanh": tf.tanh, "Sign": tf.sign, "Floor": tf.floor, "Ceil": tf.math.ceil,
    "Erf": tf.math.erf, "Reciprocal": tf.math.reciprocal, "LogicalNot": tf.logical_not, "Copy": tf.identity,
    "Relu": tf.nn.relu, "Relu6": tf.nn.relu6, "Sigmoid": tf.sigmoid, "Softplus": tf.nn.softplus, "Silu": tf.nn.silu,
    "Softsign": tf.nn.softsign, "Selu": tf.nn.selu, "Elu": activations.elu, "Gelu": tf.nn.gelu, "Cast": tf.cast,
    "Softmax": tf.nn.softmax, "LogSoftmax": tf.nn.log_softmax, "Stack": tf.stack,
    "StopGradient": tf.stop_gradient, "Squeeze": tf.squeeze,
    "ExpandDims": tf.expand_dims, "ZerosLike": tf.zeros_like, "OnesLike": tf.ones_like, "Repeat": tf.repeat,
    "BroadcastTo": tf.broadcast_to, "Concatenate": tf.concat, "Where": tf.where, "Split": _split, "Swapaxes": _swapped,
    "Pad": _padded, "Argmax": _place_of(tf.argmax), "Argmin": _place_of(tf.argmin),
    "LeakyRelu": lambda x, negative_slope: tf.nn.leaky_relu(x, negative_slope),
    "Clip": lambda x, x_min, x_max: tf.clip_by_value(x, x_min, x_max),
    "Reshape": lambda x, newshape: tf.reshape(x, newshape),
    "Transpose": lambda x, axes: tf.transpose(x, axes),
    "Tile": lambda x, repeats: tf.tile(x, repeats),
    "Flip": lambda x, axis: tf.reverse(x, nest.flatten(axis)),
    "HardSilu": _unlisted.hard_silu,  # type: ignore[has-type]
    "HardSigmoid": _unlisted.hard_sigmoid_by_sixths,  # type: ignore[has-type]
    "GetItem": lambda x, key: x[key],
    "Einsum": lambda *operands, subscripts: tf.einsum(subscripts, *operands),
}  # fmt: skip
MEANINGS = (
    {name: _promoting(function) for name, function in _BINARY.items()}
    | {name: _reduction(function) for name, function in _REDUCTIONS.items()}
    | _OTHERS
)


@storable()
class Keras3Operation:
    """Stands for a layer while a config is wired, and leaves those that TensorFlow's functions become."""

    _inbound_nodes = ()

    def __init__(self, kind: str, options: Config) -> None:
        if kind not in MEANINGS:
            raise UnsupportedError(f"The model uses Keras 3's operation {kind}, which pangrad doesn't load.")
        self.kind, self.options = kind, options

    def __call__(self, *args: object, **kwargs: object) -> Tensors:
        return MEANINGS[self.kind](*args, **kwargs, **self.options)
