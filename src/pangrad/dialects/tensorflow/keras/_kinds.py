"""The kinds of arguments that Keras takes.

Where a union ends in `Any`, a caller may pass whatever converts to its first member.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Tensor

AnyTensor: TypeAlias = Tensor | Any  # also a variable, a Keras input, an array or numbers
Tensors: TypeAlias = Any  # a tensor, or lists, tuples and dictionaries of them to any depth
Shape: TypeAlias = TensorShape | Any  # also a sequence of sizes, or the shapes of several inputs
AnyDType: TypeAlias = DType | str | Any  # also a NumPy type, or None for the default
Training: TypeAlias = bool | Tensor | None
Axes: TypeAlias = int | Sequence[int]
PerAxis: TypeAlias = int | Sequence[int]  # one size for all spatial axes, or one for each
Identifier: TypeAlias = str | Mapping[str, Any] | Callable[..., Any] | None  # a name, a config, or the thing itself
Config: TypeAlias = Mapping[str, Any]
CustomObjects: TypeAlias = Mapping[str, Any] | None  # the user's classes and functions, by their names in a config
Data: TypeAlias = Any  # arrays nested as tensors are, a dataset, a generator, a Sequence or another dialect's loader
Logs: TypeAlias = dict[str, Any] | Any  # None only where a program calls a hook itself
PathLike: TypeAlias = str | os.PathLike[str]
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
    weights: Sequence[AnyTensor] | None
