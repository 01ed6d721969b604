"""The types of arguments.

In an op, a parameter's annotation also says how its argument is converted, so the body sees another type than callers
pass. Such an alias is a union: a checker holds the body to its first member, while `Any` lets callers pass the rest.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.shapes import Dimension, TensorShape
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, StringTensor, Variant
from pangrad.dialects.tensorflow.nest import Composite

# For functions that are made of ops.
TensorLike: TypeAlias = Operators | Composite | np.ndarray | np.generic | Sequence[Any] | complex | str | bytes
DTypeLike: TypeAlias = DType | np.dtype[np.generic] | type | str
ShapeLike: TypeAlias = TensorShape | Dimension | Sequence[object] | Operators | np.ndarray | int | None  # a static one
ResultT = TypeVar("ResultT")  # a field of an op's named results: a tensor or, while a graph is built, its spec
PathLike: TypeAlias = str | bytes | os.PathLike[str]
Nested: TypeAlias = Any  # one value, or several in lists, tuples and dictionaries
Message: TypeAlias = Any  # a protocol buffer, whose class is made at run time
TensorFunction: TypeAlias = Callable[..., Any]  # an activation, a regularizer or a constraint
InitializerLike: TypeAlias = Callable[..., Any] | Any  # a function of a shape and a dtype, its name or class, or values

# An op's tensors.
Input: TypeAlias = EagerTensor | Any  # of its own dtype
Text: TypeAlias = StringTensor | Any  # an Input of strings
Held: TypeAlias = Variant | Any  # an Input that holds a Python value
Alike: TypeAlias = EagerTensor | Any  # of the dtype that all Alike and Operand parameters share
Operand: TypeAlias = EagerTensor | Any  # the same, but a Python number beside a tensor stays a number
AlikeList: TypeAlias = Sequence[Alike] | Any  # of one dtype
InputList: TypeAlias = Sequence[Input] | Any  # of any dtypes
TextList: TypeAlias = Sequence[Text] | Any  # an InputList of strings

Opaque: TypeAlias = Any  # left exactly as it is, even a variable

# With any other annotation it is an attribute: the body gets Python's values in place of tensors and arrays.
Int: TypeAlias = int | Any
Float: TypeAlias = float | Any
Ints: TypeAlias = Sequence[int] | Any
Axes: TypeAlias = int | list[int] | tuple[int, ...] | Any
Paddings: TypeAlias = Sequence[Ints] | Any  # a pair of widths for each axis
Sizes: TypeAlias = Sequence[int] | Any  # a shape, in which None is a size not known while a graph is built
Seed: TypeAlias = int | Any  # or a pair of them, for a stream that starts afresh
