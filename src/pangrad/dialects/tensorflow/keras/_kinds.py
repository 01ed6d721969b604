"""The kinds of arguments that Keras takes.

Where a union ends in `Any`, a caller may pass whatever converts to its first member.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar

from pangrad.dialects.tensorflow._framework.annotations import DTypeLike
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor

if TYPE_CHECKING:
    import h5py
    from numpy.typing import ArrayLike

    from pangrad.dialects.tensorflow._framework.graph import Operation

T = TypeVar("T")
AnyTensor: TypeAlias = Tensor | Any  # also a variable, a Keras input, an array or numbers
Tensors: TypeAlias = Any  # a tensor, or lists, tuples and dictionaries of them to any depth
Shape: TypeAlias = TensorShape | Any  # also a sequence of sizes, or the shapes of several inputs
AnyDType: TypeAlias = DTypeLike | Any  # also a policy, or None for the default
Lengths: TypeAlias = tuple[int | None, ...]  # of a tensor's axes, with None for those that aren't known
Training: TypeAlias = bool | Tensor | None
Axes: TypeAlias = int | Sequence[int]
PerAxis: TypeAlias = int | Sequence[int]  # one size for all spatial axes, or one for each
PerOutput: TypeAlias = T | Sequence[T | None] | Mapping[str, T | None]  # one for all of a model's outputs, or for each
Identifier: TypeAlias = str | Mapping[str, Any] | Callable[..., Any] | None  # a name, a config, or the thing itself
Activation: TypeAlias = Callable[[Tensor], Tensor]
Penalty: TypeAlias = Callable[[Operators], Tensor]  # a regularizer; a constraint has the same form
Measure: TypeAlias = Callable[..., Tensor]  # a loss or a metric, of targets and predictions
Effect: TypeAlias = "Operators | Operation | None"  # what a 1.x graph must run for a change of state to happen
Config: TypeAlias = Mapping[str, Any]
Options: TypeAlias = dict[str, Any]  # a config that is the caller's to change
CustomObjects: TypeAlias = Mapping[str, Any] | None  # the user's classes and functions, by their names in a config
Data: TypeAlias = Any  # arrays nested as tensors are, a dataset, a generator, a Sequence or another dialect's loader
Results: TypeAlias = dict[str, Any]  # losses and metrics by name: tensors within a step, and numbers or arrays after it
Logs: TypeAlias = Results | Any  # None only where a program calls a hook itself
Term: TypeAlias = str | int  # of a vocabulary
PathLike: TypeAlias = str | os.PathLike[str]
ModelFile: TypeAlias = "PathLike | IO[bytes] | h5py.File"
Rate: TypeAlias = float | Tensor | Callable[..., Any]  # a number, a schedule, or a function without arguments


class LayerOptions(TypedDict, total=False):
    """The keywords that every layer takes."""

    name: str | None
    trainable: bool
    dtype: AnyDType
    dynamic: bool
    autocast: bool
    input_shape: Shape
    batch_input_shape: Shape
    batch_size: int | None
    weights: Sequence[ArrayLike] | None
