"""Static shapes, in which sizes and even the rank may be unknown, and the specs built on them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, SupportsInt, TypeVar

import numpy as np

from pangrad.core.shapes import PartialShape
from pangrad.core.trees import Tree
from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.context import Behavior

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, ShapeLike

R = TypeVar("R")


def _size(value: Dimension | SupportsInt | None) -> int | None:
    value = value.value if isinstance(value, Dimension) else value
    if value is None:
        return None
    size = int(value)
    if size != value:
        raise TypeError(f"A dimension must be an integer or None, not {value!r}.")
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0.")
    return size


def _on_dimensions(
    function: Callable[[int, int], int], wrap: Callable[[int | None], R], reflected: bool = False
) -> Callable[[Dimension, object], R]:
    def method(self: Dimension, other: Any) -> R:
        other = other.value if isinstance(other, Dimension) else other
        if self.value is None or other is None:
            return wrap(None)
        if not hasattr(other, "__index__") or hasattr(other, "get_shape"):
            return NotImplemented
        return wrap(function(other, self.value) if reflected else function(self.value, other))

    return method


def _arithmetic(
    function: Callable[[int, int], int], reflected: bool = False
) -> Callable[[Dimension, object], Dimension]:
    return _on_dimensions(function, lambda size: Dimension(size), reflected)


def _comparison(function: Callable[[int, int], bool]) -> Any:
    return _on_dimensions(function, lambda truth: truth)


class Dimension:
    """One size of a 1.x shape. Arithmetic on an unknown size gives an unknown size."""

    def __init__(self, value: Dimension | SupportsInt | None) -> None:
        self.value = _size(value)

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError("An unknown dimension is not an integer; use tf.shape for sizes known only at run time.")
        return self.value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def is_compatible_with(self, other: Dimension | int | None) -> bool:
        return self.value is None or _size(other) in (None, self.value)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, reflected=True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, reflected=True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, reflected=True)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv), _arithmetic(operator.floordiv, reflected=True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, reflected=True)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


class TensorShape:
    """A shape as it is known before a run: any size, and even the rank, may be None.

    `sizes` is the engine's form of the shape: a tuple of integers and Nones, or None.
    """

    __slots__ = ("sizes",)
    sizes: Any

    def __init__(self, dims: Any) -> None:
        if dims is None or isinstance(dims, TensorShape):
            self.sizes = None if dims is None else dims.sizes
        elif isinstance(dims, int | Dimension) or getattr(dims, "ndim", None) == 0:
            self.sizes = (_size(dims),)
        else:
            self.sizes = tuple(map(_size, dims.numpy() if hasattr(dims, "numpy") else dims))

    @property
    def rank(self) -> Any:
        return None if self.sizes is None else len(self.sizes)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self.sizes is None else [Dimension(size) for size in self.sizes]

    def as_list(self) -> list[Any]:
        if self.sizes is None:
            raise ValueError("A shape of unknown rank has no list of sizes.")
        return list(self.sizes)

    def __len__(self) -> int:
        return len(self.as_list())

    def __bool__(self) -> bool:
        return self.sizes is not None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.as_list()) if Behavior.v2_shapes else map(Dimension, self.as_list())

    def __getitem__(self, key: int | slice) -> Any:
        picked = None if self.sizes is None else self.sizes[key]
        if isinstance(key, slice):
            return shape_of(picked)
        return picked if Behavior.v2_shapes else Dimension(picked)

    def is_fully_defined(self) -> bool:
        return self.sizes is not None and None not in self.sizes

    def num_elements(self) -> int | None:
        return math.prod(self.sizes) if self.is_fully_defined() else None

    def concatenate(self, other: ShapeLike) -> TensorShape:
        sizes = TensorShape(other).sizes
        return shape_of(None if self.sizes is None or sizes is None else self.sizes + sizes)

    __add__ = concatenate

    def __radd__(self, other: ShapeLike) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def is_compatible_with(self, other: ShapeLike) -> bool:
        sizes = TensorShape(other).sizes
        if self.sizes is None or sizes is None:
            return True
        pairs = zip(self.sizes, sizes, strict=False)
        return len(sizes) == len(self.sizes) and all(a is None or b is None or a == b for a, b in pairs)

    def is_subtype_of(self, other: TensorShape) -> bool:
        """Whether every tensor that fits this shape fits the other too."""
        return self.most_specific_compatible_shape(other) == other

    def assert_is_compatible_with(self, other: ShapeLike) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible")

    def merge_with(self, other: ShapeLike) -> TensorShape:
        self.assert_is_compatible_with(other)
        sizes = TensorShape(other).sizes
        if self.sizes is None or sizes is None:
            return shape_of(sizes if self.sizes is None else self.sizes)
        return shape_of(tuple(b if a is None else a for a, b in zip(self.sizes, sizes, strict=True)))

    def most_specific_compatible_shape(self, other: ShapeLike) -> TensorShape:
        sizes = TensorShape(other).sizes
        if self.sizes is None or sizes is None or len(sizes) != len(self.sizes):
            return shape_of(None)
        return shape_of(tuple(a if a == b else None for a, b in zip(self.sizes, sizes, strict=True)))

    def with_rank(self, rank: int) -> TensorShape:
        return self.merge_with((None,) * rank)

    def assert_has_rank(self, rank: int) -> None:
        self.with_rank(rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        if self.sizes is not None and len(self.sizes) < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self.sizes is not None and len(self.sizes) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def assert_same_rank(self, other: ShapeLike) -> None:
        if (rank := TensorShape(other).rank) is not None:
            self.with_rank(rank)

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def __eq__(self, other: object) -> bool:
        try:
            return bool(self.sizes == TensorShape(other).sizes)
        except (TypeError, ValueError):
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self.sizes)

    def __reduce__(self) -> tuple[object, ...]:
        return TensorShape, (self.sizes,)

    def __repr__(self) -> str:
        return f"TensorShape({None if self.sizes is None else list(self)})"

    def __str__(self) -> str:
        if self.sizes is None:
            return "<unknown>"
        return str(self.sizes) if Behavior.v2_shapes else str(self.sizes).replace("None", "?")


def shape_of(sizes: PartialShape | None) -> TensorShape:
    """A TensorShape around sizes that need no checking."""
    shape = object.__new__(TensorShape)
    shape.sizes = sizes
    return shape


class Shaped(Protocol):
    """A tensor of any kind, a variable or a spec."""

    @property
    def shape(self) -> TensorShape: ...
    @property
    def dtype(self) -> dtypes.DType: ...


class TypeSpec:
    """The base of the descriptions of tensors, and of values made of them."""

    shape: TensorShape
    dtype: dtypes.DType

    def _with_shape(self, shape: TensorShape) -> TypeSpec:
        raise TypeError(f"{self} has no shape of its own, so it can't be batched or sliced.")

    def _template(self) -> Tree:
        """A value of the kind that it describes, with specs in place of its tensors."""
        return self

    def most_specific_compatible_type(self, other: TypeSpec) -> TypeSpec:
        """This spec without the sizes in which the other differs."""
        if type(other) is not type(self) or other.dtype != self.dtype:
            raise ValueError(f"No TypeSpec is compatible with both {self} and {other}.")
        return self._with_shape(self.shape.most_specific_compatible_shape(other.shape))


class TensorSpec(TypeSpec):
    """A tensor's shape and dtype, without values, as in a function's `input_signature`."""

    def __init__(self, shape: ShapeLike, dtype: DTypeLike = dtypes.float32, name: str | None = None) -> None:
        self.shape, self.dtype, self.name = TensorShape(shape), dtypes.as_dtype(dtype), name

    @classmethod
    def from_tensor(cls, tensor: Shaped, name: str | None = None) -> TensorSpec:
        return cls(tensor.shape, tensor.dtype, name)

    from_spec = from_tensor

    def _with_shape(self, shape: TensorShape) -> TensorSpec:
        return TensorSpec(shape, self.dtype)

    def is_compatible_with(self, spec_or_tensor: Shaped) -> bool:
        return self.dtype == spec_or_tensor.dtype and self.shape.is_compatible_with(spec_or_tensor.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"


class CompositeSpec(TypeSpec):
    """The spec of a value made of several tensors: that value, with specs in place of its tensors."""

    def __init__(self, value: nest.Composite) -> None:
        self.template = nest.map_structure(TensorSpec.from_tensor, value, expand_composites=True)

    def _template(self) -> Tree:
        return self.template

    @classmethod
    def from_value(cls, value: object) -> TypeSpec:
        return type_spec_from_value(value)

    def _as_row(self, value: Any) -> list[Any]:
        """Tensors that stand for a value as one row of a batch. Those of several rows join along their first axes."""
        raise TypeError(f"Values of {self} can't be stacked.")

    def _from_rows(self, parts: list[Any]) -> Any:
        """The batch, from the joined tensors of `_as_row`."""
        raise TypeError(f"Values of {self} can't be stacked.")

    def _parts(self) -> list[TensorSpec]:
        return nest.flatten(self.template, expand_composites=True)

    def is_compatible_with(self, spec_or_value: object) -> bool:
        other = spec_or_value if isinstance(spec_or_value, TypeSpec) else type_spec_from_value(spec_or_value)
        mine, theirs = self._parts(), nest.flatten(other._template(), expand_composites=True)
        same_kind = type(self.template) is type(other._template()) and len(mine) == len(theirs)
        shapes = [getattr(x, "shape", TensorShape(None)) for x in (self, other)]
        return (
            same_kind
            and shapes[0].is_compatible_with(shapes[1])
            and all(map(TensorSpec.is_compatible_with, mine, theirs))
        )

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return f"{type(self.template).__name__}Spec({self.template._components()})"


@public
def type_spec_from_value(value: Any) -> TensorSpec | CompositeSpec:
    """The spec that describes a tensor, or a sparse or ragged one."""
    if isinstance(value, nest.Composite):
        return value._type_spec() or CompositeSpec(value)
    if not isinstance(getattr(value, "shape", None), TensorShape):
        array = np.asarray(value)
        plain = {"i": dtypes.int32, "f": dtypes.float32} if not isinstance(value, np.ndarray | np.generic) else {}
        return TensorSpec(array.shape, plain.get(array.dtype.kind, array.dtype))
    return TensorSpec.from_tensor(value)


VARIANT = TensorSpec((), dtypes.variant)
