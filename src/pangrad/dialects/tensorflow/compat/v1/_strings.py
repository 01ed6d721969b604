"""Strings and records, as 1.x spells them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor, as_bytes
from pangrad.dialects.tensorflow.compat.v1._spellings import either
from pangrad.dialects.tensorflow.strings._pieces import split_at_any

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.io._examples import Feature
    from pangrad.dialects.tensorflow.sparse import SparseTensor


@public
def string_split(
    source: TensorLike, sep: str | None = None, skip_empty: bool = True, delimiter: str | None = None,
    result_type: str = "SparseTensor", name: str | None = None,
) -> tf.SparseTensor:  # fmt: skip
    """The words of each string. Each character of the delimiter splits; an empty one splits into bytes."""
    separators = as_bytes(either(" ", sep=sep, delimiter=delimiter))
    return _as_kind(tf.SparseTensor(*split_at_any(source, separators, skip_empty, name=name)), result_type)


def _as_kind(pieces: tf.SparseTensor, result_type: str) -> SparseTensor | Any:
    if result_type not in ("SparseTensor", "RaggedTensor"):
        raise ValueError("result_type must be 'RaggedTensor' or 'SparseTensor'.")
    return pieces if result_type == "SparseTensor" else tf.RaggedTensor.from_sparse(pieces)


@public
def split(
    input: TensorLike | None = None, sep: TensorLike | None = None, maxsplit: int = -1,
    result_type: str = "SparseTensor", source: TensorLike | None = None, name: str | None = None,
) -> Any:  # fmt: skip
    """The pieces of each string between `sep`, or between white space."""
    texts = tf.convert_to_tensor(either(input=input, source=source))
    if result_type == "RaggedTensor":
        return tf.strings.split(texts, sep, maxsplit, name)
    pieces = tf.strings.split(texts[None] if texts.shape.rank == 0 else texts, sep, maxsplit, name)
    return _as_kind(pieces.to_sparse(), result_type)


@public
def string_to_number(
    string_tensor: TensorLike | None = None, out_type: DTypeLike = tf.float32, name: str | None = None,
    input: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """The number that each string spells."""
    return tf.strings.to_number(either(string_tensor=string_tensor, input=input), out_type, name=name)


@public
def substr(input: TensorLike, pos: TensorLike, len: TensorLike, name: str | None = None, unit: str = "BYTE") -> Tensor:
    """The `len` bytes or characters of each string from `pos` on."""
    return tf.strings.substr(input, pos, len, unit, name=name)


@public
def reduce_join(
    inputs: TensorLike, axis: Ints | None = None, keep_dims: bool | None = None, separator: str = "",
    name: str | None = None, reduction_indices: Ints | None = None, keepdims: bool | None = None,
) -> Tensor:  # fmt: skip
    """Join the strings along the axes."""
    axis = either(axis=axis, reduction_indices=reduction_indices)
    joined = tf.strings.reduce_join(inputs, axis, separator=separator, name=name)
    if either(keepdims=keepdims, keep_dims=keep_dims):
        places = np.arange(tf.convert_to_tensor(inputs).shape.rank)
        for place in places if axis is None else np.unique(places[axis]):
            joined = tf.expand_dims(joined, int(place))
    return joined


@public
def decode_raw(
    input_bytes: TensorLike | None = None, out_type: DTypeLike | Any = None, little_endian: bool = True,
    name: str | None = None, bytes: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """The bytes of each string as a vector of numbers."""
    return tf.io.decode_raw(either(input_bytes=input_bytes, bytes=bytes), out_type, little_endian, name=name)


@public
def decode_csv(
    records: TensorLike, record_defaults: Sequence[TensorLike], field_delim: str = ",", use_quote_delim: bool = True,
    name: str | None = None, na_value: str = "", select_cols: Sequence[int] | None = None,
) -> list[Tensor]:  # fmt: skip
    """A tensor for each column of these lines, with the type of that column's default."""
    return tf.io.decode_csv(records, record_defaults, field_delim, use_quote_delim, na_value, select_cols, name=name)


@public
def parse_example(
    serialized: TensorLike, features: Mapping[str, Feature], name: str | None = None,
    example_names: TensorLike | None = None,
) -> dict[str, Any]:  # fmt: skip
    """The wanted features of a batch of `tf.train.Example` records."""
    return tf.io.parse_example(serialized, features, example_names, name)


@public
def parse_single_example(
    serialized: TensorLike, features: Mapping[str, Feature], name: str | None = None,
    example_names: TensorLike | None = None,
) -> dict[str, Any]:  # fmt: skip
    """The wanted features of one `tf.train.Example` record."""
    return tf.io.parse_single_example(serialized, features, example_names, name)
