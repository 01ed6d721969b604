"""Batches of tensors whose sizes differ. An op runs on each of them in turn: right, but no faster than a loop."""

# Methods take fewer forms of arguments than a dense tensor's.
# mypy: disable-error-code="override"

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import resolve_axis
from pangrad.dialects.kit import public
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._assembled import Assembled
from pangrad.dialects.torch._dispatching import Function
from pangrad.dialects.torch._from_data import as_tensor
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike, Layout

__all__ = [
    "as_nested_tensor", "masked_select", "narrow", "nested_tensor", "nested_tensor_from_jagged", "to_padded_tensor",
]  # fmt: skip

# These name no axis, or only the last ones, so that they mean the same for each member as for the batch.
_MEMBERWISE = frozenset({
    "to", "cpu", "cuda", "float", "double", "half", "bfloat16", "detach", "clone", "contiguous", "abs", "neg", "exp",
    "log", "sqrt", "sin", "cos", "tanh", "sigmoid", "relu", "gelu", "silu", "dropout", "pow", "add", "sub", "mul",
    "div", "masked_fill", "linear", "embedding", "layer_norm", "rms_norm", "matmul", "scaled_dot_product_attention",
    "zeros_like", "ones_like", "randn_like", "__rsub__", "__rdiv__", "__rmatmul__",
})  # fmt: skip
_WITH_OWN_WEIGHTS = frozenset({"linear", "embedding", "layer_norm", "rms_norm", "to"})


class NestedTensor(Assembled):
    """Its first axis counts the members, which have equally many axes."""

    _kind, is_nested = "nested", True

    def __init__(self, members: Sequence[Tensor], layout: Layout = None) -> None:
        if len({x.ndim for x in members}) != 1:
            raise ShapeError("A nested tensor needs at least one member, and all must have equally many axes.")
        self._members, self.layout = tuple(members), layout or _types.strided

    def __reduce__(self) -> tuple[object, ...]:
        return NestedTensor, (self._members, self.layout)

    def _sample(self) -> Tensor:
        return self._members[0]

    def _each(self, compute: Function) -> NestedTensor:
        return NestedTensor([compute(x) for x in self._members], self.layout)

    @classmethod
    def _compute(cls, name: str, func: Function, args: Sequence[Any], kwargs: Mapping[str, object]) -> object:
        if name not in _MEMBERWISE:
            return NotImplemented
        batch = next(x for x in (*args, *kwargs.values()) if isinstance(x, NestedTensor))

        def member(x: object, place: int) -> object:
            if not isinstance(x, Tensor):
                return x
            if not x.is_nested and (x.ndim < batch.ndim or name in _WITH_OWN_WEIGHTS):  # all members share it
                return x
            if len(x) != len(batch) and (x.is_nested or len(x) != 1):
                raise ShapeError(f"{name} got batches of {len(x)} and of {len(batch)}.")
            return x[place % len(x)]

        results = [
            func(*(member(x, place) for x in args), **{key: member(x, place) for key, x in kwargs.items()})
            for place in range(len(batch))
        ]
        return NestedTensor(results, batch.layout)

    ndim = property(lambda self: self._sample().ndim + 1)
    grad = property(lambda self: None if self._sample().grad is None else self._each(lambda x: x.grad))

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for x in self._members:
            x.requires_grad_(requires_grad)
        return self

    def _inner(self, dim: int, added: int = 0) -> int:
        if not (axis := resolve_axis(dim, self.ndim + added)):
            raise ShapeError("The first axis of a nested tensor counts its members, and can't be used here.")
        return axis - 1

    def size(self, dim: int) -> int:
        if not resolve_axis(dim, self.ndim):
            return len(self._members)
        if len(sizes := {x.size(self._inner(dim)) for x in self._members}) > 1:
            raise ShapeError(f"The members of this nested tensor differ on axis {dim}.")
        return sizes.pop()

    def numel(self) -> int:
        return sum(x.numel() for x in self._members)

    def unbind(self, dim: int = 0) -> tuple[Tensor, ...]:
        if dim:
            raise ShapeError("A nested tensor can only be unbound along its first axis.")
        return self._members

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self._members)

    def __getitem__(self, index: object) -> Tensor:
        first, *rest = index if isinstance(index, tuple) else (index,)
        if isinstance(first, slice):
            return NestedTensor([x[tuple(rest)] for x in self._members[first]], self.layout)
        return self._members[first][tuple(rest)]

    def values(self) -> Tensor:
        """The members, end to end."""
        return ops.concat(self._members, axis=0 if self.layout is _types.jagged else None)

    def offsets(self) -> Tensor:
        """Where each member starts in `values`, and then the end."""
        return as_tensor([0, *map(len, self._members)], device=self.device).cumsum(0)

    def transpose(self, dim0: int, dim1: int) -> NestedTensor:
        return self._each(lambda x: x.transpose(self._inner(dim0), self._inner(dim1)))

    def unsqueeze(self, dim: int) -> NestedTensor:
        return self._each(lambda x: x.unsqueeze(self._inner(dim, 1)))

    def unflatten(self, dim: int, sizes: Sequence[int]) -> NestedTensor:
        return self._each(lambda x: x.unflatten(self._inner(dim), sizes))

    def flatten(self, start_dim: int = 0, end_dim: int = -1) -> NestedTensor:
        return self._each(lambda x: x.flatten(self._inner(start_dim), self._inner(end_dim)))

    def chunk(self, chunks: int, dim: int = 0) -> tuple[NestedTensor, ...]:
        parts = zip(*(x.chunk(chunks, self._inner(dim)) for x in self._members), strict=True)
        return tuple(NestedTensor(members, self.layout) for members in parts)

    def softmax(self, dim: int, dtype: DTypeLike = None, **_stacklevel: int) -> NestedTensor:
        return self._each(lambda x: x.softmax(self._inner(dim), dtype=dtype))

    def to_padded_tensor(self, padding: float, output_size: Sequence[int] | None = None) -> Tensor:
        """The members stacked, with `padding` after the end of each on every axis."""
        largest = (len(self), *map(max, zip(*(x.shape for x in self._members), strict=True)))
        if output_size is not None and (len(output_size) != self.ndim or any(map(int.__lt__, output_size, largest))):
            raise ShapeError(f"output_size {tuple(output_size)} can't hold members of up to {largest}.")
        padded = self._sample().new_full(output_size or largest, padding)
        for place, x in enumerate(self._members):
            padded[(place, *map(slice, x.shape))] = x
        return padded

    def __repr__(self) -> str:
        return "nested_tensor([\n  " + ",\n".join(map(repr, self._members)).replace("\n", "\n  ") + "\n])"

    __str__ = __repr__


@public
def as_nested_tensor(
    ts: Tensor | Sequence[Tensor], dtype: DTypeLike = None, device: DeviceLike = None, layout: Layout = None
) -> NestedTensor:
    """A batch of these tensors, through which gradients reach them."""
    first = as_tensor(ts[0], dtype, device)
    return NestedTensor([as_tensor(x, first.dtype, first.device).clone() for x in ts], layout)


@public(hints=("pin_memory",))
def nested_tensor(
    tensor_list: Sequence[Any], *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A batch of copies of these tensors or lists, with no history."""
    return as_nested_tensor(tensor_list, dtype, device, layout).detach().requires_grad_(requires_grad)


@public
def nested_tensor_from_jagged(values: Tensor, offsets: Tensor | None = None, lengths: Tensor | None = None) -> Tensor:
    """A batch of views of the rows of `values`, which start at `offsets` or have `lengths`."""
    if offsets is None:
        if lengths is None:
            raise ShapeError("nested_tensor_from_jagged needs offsets or lengths.")
        offsets = ops.cumulative_sum(lengths, include_initial=True)
    spans = zip(offsets.tolist(), (offsets.diff() if lengths is None else lengths).tolist(), strict=False)
    return NestedTensor([values.narrow(0, start, length) for start, length in spans], _types.jagged)


@public
def narrow(tensor: Tensor, dim: int, start: int | Tensor, length: int | Tensor, layout: Layout = None) -> Tensor:
    """A view of each slice of `tensor`, with its own `start` and `length` along `dim`."""
    starts, lengths = (as_tensor(x).expand(len(tensor)).tolist() for x in (start, length))
    axis = resolve_axis(dim, tensor.ndim) - 1
    return NestedTensor([x.narrow(axis, *span) for x, *span in zip(tensor, starts, lengths, strict=True)], layout)


@public
def masked_select(tensor: Tensor, mask: Tensor) -> Tensor:
    """For each row, the elements where `mask` is true."""
    rows = zip(tensor.flatten(0, -2), mask.expand(tensor.shape).flatten(0, -2), strict=True)
    return NestedTensor([row[chosen] for row, chosen in rows], _types.jagged)


@public
def to_padded_tensor(input: NestedTensor, padding: float, output_size: Sequence[int] | None = None) -> Tensor:
    """The members stacked, with `padding` after the end of each on every axis."""
    return input.to_padded_tensor(padding, output_size)
