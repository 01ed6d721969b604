"""`tf.compat`: both releases' APIs, and helpers for text."""

import numbers
import os
from typing import Any

from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow._framework.tensor import as_bytes

bytes_or_text_types = (bytes, str)
integral_types, real_types = (numbers.Integral,), (numbers.Real,)


def as_text(bytes_or_text: Any, encoding: str = "utf-8") -> str:
    return as_bytes(bytes_or_text, encoding).decode(encoding)


def as_str_any(value: Any) -> str:
    return as_text(value) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    return os.fspath(path) if isinstance(path, os.PathLike) else path


as_str = as_text

# Each has files of its own, or none, and passes other names on to 2.x.
paths(__name__, {"v1": "pangrad.dialects.tensorflow", "v2": "pangrad.dialects.tensorflow"})
