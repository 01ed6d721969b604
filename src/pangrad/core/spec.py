"""All that is known of a tensor besides its values. Specs are interned, so they hash by identity."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pangrad.core.device import CPU, Device
from pangrad.core.dtypes import DType
from pangrad.core.locks import cached_attribute
from pangrad.core.shapes import PartialShape, Shape, count, dense_strides


class Spec:
    """Shape, dtype, device and layout. Make one with `spec_of`, or from another one.

    `strides` count elements and describe the memory as it really is. A *private* spec is a back
    end's own arrangement of a tensor that the user sees as contiguous. If `lanes` is not 0, that
    many samples of axis 0 lie side by side, and `strides[0]` is the step between such groups.

    In a graph that is being built, sizes may be None, and so may the whole shape.
    """

    def __init__(self, shape: Any, dtype: DType, strides: Any, private: bool, lanes: int, device: Device) -> None:
        self.shape: PartialShape = shape
        self.strides: Shape = strides
        self.dtype, self.private, self.lanes, self.device = dtype, private, lanes, device
        self.rank: int = None if shape is None else len(shape)  # type: ignore[assignment]
        self.size: int = None if shape is None else count(shape)  # type: ignore[assignment]
        self.nbytes: int = (self.size or 0) * dtype.itemsize

    def __repr__(self) -> str:
        return f"{self.dtype}{self.shape}"

    def _follows(self, strides: Shape) -> bool:
        return all(size == 1 or a == b for size, a, b in zip(self.shape, self.strides, strides, strict=True))

    @cached_attribute
    def order(self) -> Shape:
        """The axes from the outermost in memory to the innermost."""
        return tuple(sorted(range(self.rank), key=lambda axis: (-abs(self.strides[axis]), self.shape[axis] == 1)))

    @cached_attribute
    def contiguous(self) -> bool:
        """Whether the memory really is in row-major order."""
        if not self.size or self.lanes:
            return not self.size
        return self.strides == (usual := dense_strides(self.shape)) or self._follows(usual)

    @cached_attribute
    def row_major(self) -> bool:
        """As `contiguous`, but axes of size 1 must have the usual strides too."""
        return not self.lanes and self.strides == _row_major(self.shape)

    @cached_attribute
    def dense(self) -> bool:
        """Whether the elements fill a stretch of memory, in whatever order."""
        return self.private or self.contiguous or self._follows(dense_strides(self.shape, self.order))

    @cached_attribute
    def repeats(self) -> bool:
        """Whether broadcasting shows one element in several places."""
        return any(size > 1 and not stride for size, stride in zip(self.shape, self.strides, strict=True))

    @cached_attribute
    def public(self) -> Spec:
        """The spec that the user is told."""
        return self.like(self.shape) if self.private else self

    @cached_attribute
    def row(self) -> Spec:
        """The spec of `x[i]`."""
        return self.strided(self.shape[1:], self.strides[1:])

    def like(self, shape: PartialShape | None, dtype: DType | None = None) -> Spec:
        """A contiguous spec on the same device."""
        return spec_of(shape, self.dtype if dtype is None else dtype, device=self.device)

    def strided(self, shape: Shape, strides: Shape) -> Spec:
        return _intern(shape, self.dtype, strides, False, 0, self.device)

    def with_dtype(self, dtype: DType) -> Spec:
        """The spec of a new tensor that keeps this one's order in memory, if it has a plain one."""
        if self.contiguous or not self.dense:
            return self.like(self.shape, dtype)
        return _intern(self.shape, dtype, self.strides, self.private, self.lanes, self.device)

    def arranged(self, order: Iterable[int], *, private: bool = False, lanes: int = 0) -> Spec:
        """A dense spec of this shape with the axes in the given order, from the outermost."""
        groups = (self.shape[0] // lanes, *self.shape[1:]) if lanes else self.shape
        spec = _intern(self.shape, self.dtype, dense_strides(groups, order, lanes or 1), private, lanes, self.device)
        return self.like(self.shape) if private and spec.contiguous else spec

    def laid_out(self, strides: Shape, private: bool, lanes: int) -> Spec:
        return _intern(self.shape, self.dtype, strides, private, lanes, self.device)

    def on(self, device: Device) -> Spec:
        return _intern(self.shape, self.dtype, self.strides, self.private, self.lanes, device)

    def same_layout(self, other: Spec) -> bool:
        return self.shape == other.shape and self.lanes == other.lanes and self._follows(other.strides)


# Dropping an entry only costs a new plan: nothing but speed relies on two equal specs being one object.
_intern = lru_cache(maxsize=1 << 14)(Spec)


def spec_of(shape: PartialShape | None, dtype: DType, strides: Shape | None = None, device: Device = CPU) -> Spec:
    if strides is None and shape is not None and None not in shape:
        strides = _row_major(shape)
    return _intern(shape, dtype, strides, False, 0, device)


_row_major = lru_cache(maxsize=1 << 12)(dense_strides)
QUANTIZED_BLOCK = 32


class QuantizedSpec(Spec):
    """A private layout of a matrix: a byte for each element, then a float32 scale for each block of them."""

    def __init__(self, shape: Shape, dtype: DType) -> None:
        super().__init__(shape, dtype, dense_strides(shape), True, 0, CPU)
        self.nbytes = self.size + 4 * self.size // QUANTIZED_BLOCK

    def with_dtype(self, dtype: DType) -> Spec:
        return self.like(self.shape, dtype)


quantized_spec = lru_cache(maxsize=1 << 10)(QuantizedSpec)
