"""The methods of tensors that write in place, and other rarer ones that are no functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, Sizes, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._seeding import Generator, drawing_from
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import (
    _arrays,
    _math,
    _neural,
    _pointwise,
    _random,
    _scattering,
)
from pangrad.ops.composites import (
    matrices,
    selecting,
)


def _in_place(name: str, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def write_back(self: Tensor, *args: Tree, **kwargs: Tree) -> Tensor:
        return ops.inplace(function, self, *args, **kwargs)

    return public.method(name=name, doc=f"`{function.__name__}`, with the result written into the tensor.")(write_back)


@public.method()
def allclose(self: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(ops.all(_math.isclose(self, other, rtol, atol, equal_nan)))


@public.method()
def argmax_with_value(self: Tensor, axis: int | None = 0, keep_dims: bool = False) -> tuple[Tensor, Tensor]:
    """The largest values along an axis, and their places."""
    return _math.max(self, axis, keep_dims and axis is not None)


@public.method()
def argmin_with_value(self: Tensor, axis: int | None = 0, keep_dims: bool = False) -> tuple[Tensor, Tensor]:
    """The smallest values along an axis, and their places."""
    return _math.min(self, axis, keep_dims and axis is not None)


@public.method()
def ptp(self: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The largest values less the smallest."""
    return _math.amax(self, axis, keepdims) - _math.amin(self, axis, keepdims)


@public.method()
def choose(self: Tensor, choices: Sequence[Tensor], mode: str = "clip") -> Tensor:
    """For each place, the element of the choice that this tensor names. `mode` is as for `take`."""
    places, *options = ops.broadcast_arrays(self, *map(as_tensor, choices))
    places = _arrays.arange(len(options)).take(places, mode=mode)
    return ops.take_along_axis(ops.stack(options), places[None], axis=0)[0]


@public.method()
def expand(self: Tensor, *size: Sizes) -> Tensor:
    """The tensor stretched to a shape, in which -1 keeps a size."""
    return _arrays.broadcast_to(self, sizes(size))


@public.method()
def select(self: Tensor, condition: Tensor | int, y: Operand) -> Tensor:
    """This tensor where a condition holds, and `y` elsewhere; or, given `(dim, index)`, one slice."""
    return ops.select(self, condition, int(y)) if isinstance(condition, int) else _arrays.where(condition, self, y)


@public.method()
def where(self: Tensor, condition: Tensor, y: Operand) -> Tensor:
    """This tensor where a condition holds, and `y` elsewhere."""
    return _arrays.where(condition, self, y)


@public.method()
def index_add(self: Tensor, *args: Any, axis: int | None = None, alpha: float = 1) -> Tensor:
    """Given `(dim, index, source)`, a copy with slices added. Given `(indices, y, axis)`, `ops.index_add`, in place."""
    if isinstance(args[0], int):
        return ops.scatter(self, [args[1]], args[2] * alpha, axis=args[0], mode="add")
    return _scattering.index_add(self, args[0], args[1], args[2] if axis is None else axis)


@public.method()
def index_put(self: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with `values` written, or added, where a vector of indices for each axis points."""
    return ops.scatter(self, list(indices), values, mode="add" if accumulate else "set")


@public.method()
def masked_scatter(self: Tensor, mask: Tensor, x: Tensor) -> Tensor:
    """A copy with the elements of `x`, one after another, where the mask is true."""
    return selecting.masked_scatter(self, mask, x)


@public.method()
def fill_diagonal(self: Tensor, fill_value: float, wrap: bool = False) -> Tensor:
    """A copy with one value on its diagonal. With `wrap`, a tall matrix starts the diagonal again."""
    matrices.fill_diagonal(filled := ops.copy(self), fill_value, wrap=wrap)
    return filled


@public.method()
def sum_to_size(self: Tensor, *size: Sizes) -> Tensor:
    """Summed to a shape that broadcasts to this one."""
    return ops.sum_to(self, sizes(size))


@public.method()
def new_full(self: Tensor, size: Sizes, fill_value: float, *, dtype: DTypeLike | None = None) -> Tensor:
    """One value, of this tensor's type and on its device."""
    return self.new_zeros(size, dtype).fill_(fill_value)


@public.method()
def new_empty(self: Tensor, size: Sizes, *, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor of this one's type and on its device, whose values are for the caller to set."""
    return self.new_zeros(size, dtype)


@public.method()
def unfold(self: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1) -> Tensor:
    """Each window of the images as a column."""
    return _neural.unfold(self, kernel_size, dilation, padding, stride)


@public.method()
def stride(self: Tensor, dim: int | None = None) -> Tree:
    """How many elements lie between neighbours along each axis, or along one."""
    return list(ops.strides(self)) if dim is None else ops.strides(self)[dim]


@public.method()
def is_signed(self: Tensor) -> bool:
    """Whether the type has negative numbers."""
    return ops.dtype(self).kind not in "ub"


@public.method(name="type")
def type_or_cast(self: Tensor, dtype: DTypeLike | None = None) -> Tree:
    """The name of the elements' type; or, given a type, the values as that."""
    return str(self.dtype) if dtype is None else self.to(dtype)


@public.method()
def uniform_(self: Tensor, from_: float = 0, to: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fill with uniform draws."""
    with drawing_from(generator):
        return self.copy_(_random.uniform(self.shape, from_, to, dtype=self.dtype))


@public.method()
def normal_(self: Tensor, mean: float = 0, std: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fill with normal draws."""
    with drawing_from(generator):
        return self.copy_(_random.normal(self.shape, mean, std))


add_, sub_, mul_ = _in_place("add_", _math.add), _in_place("sub_", _math.sub), _in_place("mul_", _pointwise.mul)
div_, clamp_ = _in_place("div_", _math.div), _in_place("clamp_", _math.clamp)
exp_, log_ = _in_place("exp_", _pointwise.exp), _in_place("log_", _pointwise.log)
masked_fill_ = _in_place("masked_fill_", _arrays.masked_fill)
index_put_, index_add_ = _in_place("index_put_", index_put), _in_place("index_add_", index_add)
scatter_, fill_diagonal_ = _in_place("scatter_", _arrays.scatter), _in_place("fill_diagonal_", fill_diagonal)
scatter_add = public.method(name="scatter_add")(_scattering.tensor_scatter_add)
scatter_sub = public.method(name="scatter_sub")(_scattering.tensor_scatter_sub)
scatter_mul = public.method(name="scatter_mul")(_scattering.tensor_scatter_mul)
scatter_div = public.method(name="scatter_div")(_scattering.tensor_scatter_div)
scatter_max = public.method(name="scatter_max")(_scattering.tensor_scatter_max)
scatter_min = public.method(name="scatter_min")(_scattering.tensor_scatter_min)
nelement = public.method(name="nelement")(_arrays.numel)
top_k = public.method(name="top_k")(_arrays.top_k)
hardshrink = public.method(name="hardshrink")(_neural.hardshrink)
