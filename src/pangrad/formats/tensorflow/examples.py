"""The usual content of a TFRecord file's records: named lists of int64, float32 or strings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from pangrad.core.errors import DTypeError
from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.tensors import stored_form

__all__ = ["decode_example", "decode_sequence_example", "encode_example"]

_DTYPES = {"int64_list": "int64", "float_list": "float32", "bytes_list": "object"}
_LISTS = {"b": "int64_list", "i": "int64_list", "u": "int64_list", "f": "float_list", "O": "bytes_list"}
Features = dict[str, np.ndarray | None]


def decode_example(record: bytes, where: str = "An Example") -> Features:
    """A flat array for each feature, or None for one that has no type."""
    with blaming(where):
        return _arrays(protos.Example.FromString(record).features)


def decode_sequence_example(
    record: bytes, where: str = "A SequenceExample"
) -> tuple[Features, dict[str, list[np.ndarray | None]]]:
    """The context's features, and for each sequence an array for each step."""
    with blaming(where):
        example = protos.SequenceExample.FromString(record)
    sequences = example.feature_lists.feature_list
    return _arrays(example.context), {name: list(map(_array, steps.feature)) for name, steps in sequences.items()}


def encode_example(features: Mapping[str, object]) -> bytes:
    """Each value is flattened. Equal features give equal bytes."""
    lists = {}
    for name, value in features.items():
        array = stored_form(value)
        if array.dtype.kind not in _LISTS:
            raise DTypeError(f"An Example can't hold {name!r}, whose type is {array.dtype}.")
        kind = _LISTS[array.dtype.kind]
        lists[name] = protos.Feature(**{kind: {"value": array.astype(_DTYPES[kind]).ravel().tolist()}})
    return protos.Example(features={"feature": lists}).SerializeToString(deterministic=True)


def _arrays(features: Any) -> Features:
    return {name: _array(feature) for name, feature in features.feature.items()}


def _array(feature: Any) -> np.ndarray | None:
    kind = feature.WhichOneof("kind")
    return None if kind is None else np.array(list(getattr(feature, kind).value), _DTYPES[kind])
