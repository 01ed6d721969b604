"""`tf.compat`: both releases' APIs, and helpers for text."""

import numbers
import os
from typing import Any

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework import tensor as _tensor
from pangrad.dialects.tensorflow._framework.op import public

__all__ = [
    "as_bytes", "as_str", "as_str_any", "as_text", "bytes_or_text_types", "integral_types", "path_to_str", "real_types",
]  # fmt: skip

bytes_or_text_types = (bytes, str)
integral_types, real_types = (numbers.Integral,), (numbers.Real,)


@public
def as_bytes(bytes_or_text: bytes | str, encoding: str = "utf-8") -> bytes:
    """Bytes, given them or a string."""
    return _tensor.as_bytes(bytes_or_text, encoding)


@public
def as_text(bytes_or_text: bytes | str, encoding: str = "utf-8") -> str:
    """A string, given one or its bytes."""
    return as_bytes(bytes_or_text, encoding).decode(encoding)


@public
def as_str_any(value: object) -> str:
    """Any value as a string, with bytes decoded."""
    return as_text(value) if isinstance(value, bytes) else str(value)


@public
def path_to_str(path: Any) -> Any:
    """The string of a path object. Anything else stays as it is."""
    return os.fspath(path) if isinstance(path, os.PathLike) else path


as_str = as_text

# Each has files of its own, or none, and passes other names on to 2.x.
paths(__name__, {"v1": "pangrad.dialects.tensorflow", "v2": "pangrad.dialects.tensorflow"})
