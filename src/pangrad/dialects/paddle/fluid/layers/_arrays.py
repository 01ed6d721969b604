"""Arrays of tensors, which loops write to. One is a tuple in a program, and a list in dynamic mode."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.static._building import start_building
from pangrad.dialects.paddle.static._control import loose
from pangrad.dialects.paddle.static._loading import lengths_of
from pangrad.dialects.paddle.static._programs import ANY_VALUE, Variable, append, outline_for
from pangrad.dialects.paddle.static._scopes import Lengths
from pangrad.dialects.paddle.static.nn._sequences import resequenced
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, eq=False)
class Sequences:
    """What an array holds for a tensor that has sequences."""

    rows: Tensor
    lengths: Lengths


Array: TypeAlias = Variable | list[Tensor]  # the latter in dynamic mode


@public
def create_array(dtype: DTypeLike) -> Any:
    """An array that holds no tensor yet."""
    if mode.static is False:
        return []
    start_building()
    array = append(tuple, like=ANY_VALUE, prefix="array")
    array._element = outline_for(None, dtype)
    return array


def _written(
    array: Sequence[Tensor | Sequences], x: Tensor | Sequences, place: Tensor, dtype: DTypeLike
) -> tuple[Tensor | Sequences, ...]:
    """Places before it that were never written hold empty tensors."""
    at = int(place)
    return (*array[:at], *[to_tensor([], dtype)] * (at - len(array)), x, *array[at + 1 :])


@public
def array_write(x: Any, i: Any, array: Any = None) -> Any:
    """Put `x` at the place `i` of an array, or of a new one. Returns the array."""
    array = create_array(x.dtype) if array is None else array
    if not isinstance(array, Variable):
        array[:] = _written(array, x, i, x.dtype)
        return array
    known = array._element
    levels = x.lod_level if known is None or known.shape is None else array.lod_level  # the first tensor decides
    held = append(Sequences, (x, lengths_of(x, "This array")), like=ANY_VALUE) if levels else x
    longer = append(_written, (array, held, i, x.dtype), like=ANY_VALUE)
    longer.lod_level = levels
    longer._element = loose(x) if known is None or known.shape is None else known.either(loose(x))
    return array._become(longer)


@public
def array_read(array: Array, i: Any) -> Any:
    """The tensor at the place `i`."""
    if not isinstance(array, Variable):
        return array[int(i)]
    if array.lod_level:
        like = outline_for([None, *array._element.shape[1:]], array.dtype)  # type: ignore[union-attr,index]
        return resequenced(
            lambda held, at: (held[int(at)].rows, held[int(at)].lengths), (array, i), like, array.lod_level
        )
    return append(lambda held, place: held[int(place)], (array, i), like=array._element)


@public
def array_length(array: Array) -> Any:
    """How many places an array has."""
    if not isinstance(array, Variable):
        return len(array)
    return append(lambda held: to_tensor([len(held)]), (array,), like=outline_for([1], "int64"))


@public
def tensor_array_to_tensor(input: Array, axis: int = 1, name: str | None = None, use_stack: bool = False) -> Tree:
    """An array's tensors joined or stacked along `axis`, and the size that each has there."""

    def join(entries: Sequence[Tensor | Sequences]) -> tuple[Tensor, Tensor]:
        held = [x.rows if isinstance(x, Sequences) else x for x in entries]
        joined = (ops.stack if use_stack else ops.concat)(held, axis=axis)
        return joined, to_tensor([x.shape[axis] if axis < x.ndim else 1 for x in held], "int32")

    if not isinstance(input, Variable):
        return join(input)
    assert input._element is not None
    shape = list(input._element.shape or ())
    place = axis % (len(shape) + use_stack)
    shape[place : place + (not use_stack)] = [None]
    return append(join, (input,), like=(outline_for(shape, input.dtype), outline_for([None], "int32")))
