"""Tensor2Tensor is written against TensorFlow 1, with or without `--tf1`."""

from typing import Any

from pangrad.dialects.tensorflow.compat import v1

tf: Any = v1
