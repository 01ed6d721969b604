"""The strides that the original gives to results, which decide where `view` works and what a draw fills first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.host import from_host
from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._dispatching import Function
from pangrad.ops import storages
from pangrad.ops.layouts import channels_last, following, is_channels_last

FORMAT_ORDERS = {_types.channels_last: channels_last(4), _types.channels_last_3d: channels_last(5)}


def order_of(x: BaseTensor) -> Shape | None:
    """The axes from the outermost in memory, gaps aside; None for row-major."""
    return _order(x._spec.public)


def _order(spec: Spec) -> Shape | None:
    kept = spec if spec.dense else following(spec.like(spec.shape), [spec])
    return None if kept.contiguous else kept.order


def format_order(memory_format: Any, shape: Shape) -> Shape | None:
    order = FORMAT_ORDERS.get(memory_format)
    if order is not None and len(order) != len(shape):
        raise ShapeError(f"{memory_format} is for tensors with {len(order)} axes, not shape {shape}.")
    return order


def tensor_from(
    data: object, dtype: DType | None, *, copy: bool | None = True, cls: type[BaseTensor] | None = None
) -> Any:
    """`from_host`, whose copy of an array keeps that array's order in memory."""
    result = from_host(data, dtype, copy=copy, cls=cls)
    if not isinstance(data, np.ndarray) or data.flags.c_contiguous or storages.is_aliased(result):
        return result
    strided = result._spec.strided(data.shape, data.strides)
    return in_order(result, _order(strided))


def in_order(x: TensorT, order: Shape | None) -> TensorT:
    """`x`, or a copy if its axes lie in another order. A private layout passes for row-major."""
    spec = x._spec.public
    if spec.contiguous if order is None else not spec.size or spec.same_layout(spec.arranged(order)):
        return x
    copied = ops.copy(x, order)
    if copied._node is not None and "label" in vars(x._node):
        copied._node.label = x._node.label  # type: ignore[union-attr,attr-defined]
    return copied


def row_major(x: TensorT) -> TensorT:
    spec = x._spec
    if spec.private:
        return x
    if not spec.contiguous:
        return ops.copy(x)
    # Kernels would take one channel with a stride of 1 for channels-last.
    return ops.reshape(x, spec.shape) if spec.rank > 2 and spec.shape[1] == spec.strides[1] == 1 else x


def usual(x: TensorT) -> TensorT:
    """In one of the two layouts that the original's image kernels take: row-major, or channels-last."""
    return in_order(x, channels_last(x._spec.rank)) if is_channels_last(x._spec) else row_major(x)


def gives(choose: Callable[[BaseTensor], Shape | None]) -> Callable[[Function], Function]:
    """A rule for `public`: the result lies in the order that `choose` finds for the input."""

    def rule(function: Function) -> Function:
        def arranged(*args: object, **kwargs: object) -> BaseTensor | tuple[BaseTensor, ...]:
            result, x = function(*args, **kwargs), args[0] if args else kwargs.get("input")
            if not isinstance(x, BaseTensor) or result is x:
                return result
            order = choose(x)
            if isinstance(result, tuple):
                return result if order is None else type(result)(in_order(part, order) for part in result)
            return in_order(result, order if x._spec.rank == result._spec.rank else None)

        return arranged

    return rule


def image_order(x: BaseTensor) -> Shape | None:
    return channels_last(x._spec.rank) if is_channels_last(x._spec) else None


def no_order(_x: BaseTensor) -> None:
    """For results that are row-major whatever the input is."""


AS_INPUT_LIES, ROW_MAJOR = gives(order_of), gives(no_order)
