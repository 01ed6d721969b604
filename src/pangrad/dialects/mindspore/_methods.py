"""Methods of tensors whose arguments differ from those of the functions. Many take both `axis` and `dim`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad.core import dtypes
from pangrad.dialects.mindspore import _types
from pangrad.dialects.mindspore._arguments import Axes, Sizes, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore._types import DTypeLike, Type
from pangrad.dialects.mindspore.ops import _arrays, _math, _neural, _pointwise


@public.method()
def all(self: Tensor, axis: Axes = None, keep_dims: bool = False, *, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """Whether every element along the axes is true."""
    return _math.all(self, axis if dim is None else dim, keep_dims or keepdim)


@public.method()
def any(self: Tensor, axis: Axes = None, keep_dims: bool = False, *, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """Whether some element along the axes is true."""
    return _math.any(self, axis if dim is None else dim, keep_dims or keepdim)


@public.method()
def prod(
    self: Tensor,
    axis: Axes = None,
    keep_dims: bool = False,
    dtype: DTypeLike | None = None,
    *,
    dim: Axes = None,
    keepdim: bool = False,
) -> Tensor:
    """The product along the axes, or of everything."""
    return _math.prod(self, axis if dim is None else dim, keep_dims or keepdim, dtype)


@public.method()
def count_nonzero(
    self: Tensor, axis: Axes = (), keep_dims: bool = False, dtype: DTypeLike = dtypes.int32, *, dim: Axes = None
) -> Tensor:
    """How many elements along the axes are not zero."""
    return _math.count_nonzero(self, axis if dim is None else dim, keep_dims, dtype)


@public.method()
def var(
    self: Tensor,
    axis: Axes = None,
    ddof: int = 0,
    keepdims: bool = False,
    *,
    dim: Axes = None,
    correction: int | None = None,
    keepdim: bool | None = None,
) -> Tensor:
    """The variance. It divides by the count less `ddof`; or, given `keepdim`, less a `correction` of 1."""
    if correction is None:
        correction = ddof if keepdim is None else 1
    return _math.var(self, axis if dim is None else dim, correction, keepdims or bool(keepdim))


@public.method()
def std(
    self: Tensor,
    axis: Axes = None,
    ddof: int = 0,
    keepdims: bool = False,
    *,
    dim: Axes = None,
    correction: int | None = None,
    keepdim: bool | None = None,
) -> Tensor:
    """The standard deviation, with the arguments of `var`."""
    if correction is None:
        correction = ddof if keepdim is None else 1
    return _math.std(self, axis if dim is None else dim, correction, keepdims or bool(keepdim))


@public.method()
def trace(self: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None) -> Tensor:
    """The sums along a diagonal of the plane of two axes."""
    return diagonal(self, offset, axis1, axis2).sum(-1, dtype or self.dtype)


@public.method()
def diagonal(self: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A diagonal of the plane of two axes, as the last axis."""
    return _arrays.diagonal(self, offset, axis1, axis2)


@public.method()
def round(self: Tensor, decimals: int = 0) -> Tensor:
    """Each element, rounded to so many `decimals`. Halves go to the even side."""
    return _math.round(self, decimals=decimals)


@public.method()
def softmax(self: Tensor, axis: int = -1, dtype: DTypeLike | None = None) -> Tensor:
    """Scores as probabilities that add up to 1 along an axis."""
    return _neural.softmax(self, axis, dtype=dtype)


@public.method()
def sort(self: Tensor, axis: int = -1, descending: bool = False, *, dim: int | None = None) -> tuple[Tensor, Tensor]:
    """The values in order, and the places that they came from."""
    return _arrays.sort(self, axis if dim is None else dim, descending)


@public.method()
def argsort(self: Tensor, axis: int = -1, descending: bool = False, *, dim: int | None = None) -> Tensor:
    """The places of the elements, in the order of their values."""
    return _arrays.argsort(self, axis if dim is None else dim, descending)


@public.method()
def broadcast_to(self: Tensor, shape: Sizes, *more: int) -> Tensor:
    """The tensor stretched to a shape, which may be given size by size."""
    return _arrays.broadcast_to(self, (*sizes(shape), *more))


@public.method()
def split(
    self: Tensor, split_size_or_sections: int | Sequence[int], axis: int = 0, *, dim: int | None = None
) -> tuple[Tensor, ...]:
    """Pieces of one length, the last perhaps shorter, or of the listed lengths."""
    return _arrays.split(self, split_size_or_sections, axis if dim is None else dim)


@public.method()
def chunk(self: Tensor, chunks: int, axis: int = 0, *, dim: int | None = None) -> tuple[Tensor, ...]:
    """At most `chunks` pieces of one length, the last perhaps shorter."""
    return _arrays.chunk(self, chunks, axis if dim is None else dim)


@public.method()
def index_select(
    self: Tensor, axis: int | None = None, index: Tensor | None = None, *, dim: int | None = None
) -> Tensor:
    """The slices along an axis that a vector of indices names."""
    if (axis := axis if dim is None else dim) is None or index is None:
        raise TypeError("index_select needs an axis and an index.")
    return _arrays.index_select(self, axis, index)


@public.method()
def gather(self: Tensor, *args: Tensor | int, **named: Tensor | int) -> Tensor:
    """Either `(input_indices, axis, batch_dims=0)`, which takes slices, or `(dim, index)`, which takes elements."""
    by_element = "index" in named or (len(args) == 2 and isinstance(args[0], int))
    function: Callable[..., Tensor] = _arrays.gather_elements if by_element else _arrays.gather
    return function(self, *args, **named)


@public.method()
def scatter(
    self: Tensor,
    axis: int | None = None,
    index: Tensor | None = None,
    src: Tensor | None = None,
    *,
    dim: int | None = None,
) -> Tensor:
    """A copy with `src` written at the places that `index` names along an axis."""
    if (axis := axis if dim is None else dim) is None or index is None or src is None:
        raise TypeError("scatter needs an axis, an index and a src.")
    return _arrays.scatter(self, axis, index, src)


@public.method()
def median(
    self: Tensor, axis: int = -1, keepdims: bool = False, *, dim: int | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    """The middle values along an axis, the lower of two, and their places."""
    return _math.median(self, axis if dim is None else dim, keepdims or keepdim)


@public.method()
def remainder(self: Tensor, other: Operand | None = None, *, divisor: Operand | None = None) -> Tensor:
    """The remainders, with the sign of the divisor, which goes by either name."""
    if (other := other if divisor is None else divisor) is None:
        raise TypeError("remainder needs a divisor.")
    return _pointwise.remainder(self, other)


def _conversion(name: str, dtype: Type) -> Callable[[Tensor], Tensor]:
    def converted(self: Tensor) -> Tensor:
        return self.to(dtype)

    return public.method(name=name, doc=f"The values as {dtype!r}.")(converted)


to_half = _conversion("half", _types.float16)
to_float = _conversion("float", _types.float32)
to_double = _conversion("double", _types.float64)
to_int = _conversion("int", _types.int32)
to_long = _conversion("long", _types.int64)
to_bool = _conversion("bool", _types.bool_)
to_short = _conversion("short", _types.int16)
to_byte = _conversion("byte", _types.uint8)
to_bfloat16 = _conversion("bfloat16", _types.bfloat16)
