"""The same values in another type, on another device or in another order in memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, gpu_count
from pangrad.core.dtypes import DType
from pangrad.core.errors import DeviceError
from pangrad.core.transfer import to_device
from pangrad.dialects.torch import _placement, _types
from pangrad.dialects.torch._layouts import FORMAT_ORDERS, format_order, image_order, order_of
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor, parse_to
from pangrad.dialects.torch._types import DTYPES, Format


@public.method()
def to(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """This tensor on a `device`, in a `dtype` or a `memory_format`, or like another tensor.

    It is returned as it is if nothing has to change, unless `copy` is set.

        >>> torch.ones(2).to("cpu", torch.int64)
        tensor([1, 1])
    """
    if not kwargs and len(args) == 1 and type(args[0]) is _types.dtype:
        return ops.astype(self, args[0].dtype, copy=False)
    if not kwargs and len(args) == 1 and type(args[0]) in (str, _placement.device):
        return to_device(self, device_for(args[0]))
    target, dtype, non_blocking, copy, memory_format = parse_to(*args, **kwargs)
    result = self if target is None else to_device(self, target, waits=not non_blocking)
    result = ops.astype(result, self._spec.dtype if dtype is None else dtype.dtype, copy=copy and result is self)
    if memory_format in (None, _types.preserve_format):
        return result
    order = format_order(memory_format, ops.shape(self))
    if result is self:  # the original takes any strides that aren't channels-last for the contiguous format
        return self if order == image_order(self) else ops.copy(self, order)
    return contiguous(result, memory_format)


@public.method()
def cpu(self: Tensor, memory_format: Format = None) -> Tensor:
    """This tensor, or a copy of it on the CPU."""
    return self if memory_format is None and self._spec.device is CPU else to(self, CPU, memory_format=memory_format)


@public.method()
def cuda(self: Tensor, device: DeviceLike = None, non_blocking: bool = False, memory_format: Format = None) -> Tensor:
    """This tensor, or a copy of it on the given or the current GPU."""
    target = device_for("cuda" if device is None else device)
    if target.type != "cuda":
        raise DeviceError(f"cuda() takes a cuda device, not {device}.")
    return to(self, target, non_blocking=non_blocking, memory_format=memory_format)


@public.method()
def type_as(self: Tensor, other: Tensor) -> Tensor:
    """In the type of `other`, and on its device."""
    beside = self if self._spec.device is other._spec.device else to_device(self, other._spec.device)
    return ops.astype(beside, other._spec.dtype, copy=False)


@public.method()
def is_contiguous(self: Tensor, memory_format: Format = None) -> bool:
    """Whether the elements lie row by row without gaps, or so in the given format."""
    return _lies_in(self, memory_format)


@public.method()
def contiguous(self: Tensor, memory_format: Format = None) -> Tensor:
    """This tensor if it `is_contiguous`, or else a copy that is."""
    return self if _lies_in(self, memory_format) else ops.copy(self, format_order(memory_format, self._spec.shape))


def _lies_in(x: Tensor, memory_format: Any) -> bool:
    order, spec = FORMAT_ORDERS.get(memory_format), x._spec.public
    return spec.contiguous if order is None else len(order) == spec.rank and spec.same_layout(spec.arranged(order))


@public(method=True)
def clone(input: Tensor, *, memory_format: Format = None) -> Tensor:
    """A copy, through which gradients pass."""
    kept = memory_format in (None, _types.preserve_format)
    return ops.copy(input, order_of(input) if kept else format_order(memory_format, input._spec.shape))


@public.method(hints=("device",))
def pin_memory(self: Tensor, device: DeviceLike = None) -> Tensor:
    """A copy in memory that a GPU reads faster. Without a GPU there is nothing to do."""
    return ops.pin_memory(self) if gpu_count() else self


@public.method(hints=("device",))
def is_pinned(self: Tensor, device: DeviceLike = None) -> bool:
    """Whether this came from `pin_memory`."""
    return ops.is_pinned(self)


@public.method(hints=("stream",))
def record_stream(self: Tensor, stream: object) -> None:
    """Nothing: all streams are one, so memory can't be reused too early."""


def _conversion(name: str, element: DType) -> Callable[..., Tensor]:
    @public.method(name=name, doc=f"This tensor if its type is {element}, or else a copy in that type.")
    def convert(self: Tensor, memory_format: Format = None) -> Tensor:
        if memory_format is not None:
            return to(self, DTYPES[element], memory_format=memory_format)
        return self if self._spec.dtype is element else ops.astype(self, element, copy=False)

    return convert


to_bool = _conversion("bool", dtypes.bool)
to_byte = _conversion("byte", dtypes.uint8)
to_char = _conversion("char", dtypes.int8)
to_short = _conversion("short", dtypes.int16)
to_int = _conversion("int", dtypes.int32)
to_long = _conversion("long", dtypes.int64)
to_bfloat16 = _conversion("bfloat16", dtypes.bfloat16)
to_half = _conversion("half", dtypes.float16)
to_float = _conversion("float", dtypes.float32)
to_double = _conversion("double", dtypes.float64)
to_cfloat = _conversion("cfloat", dtypes.complex64)
to_cdouble = _conversion("cdouble", dtypes.complex128)
