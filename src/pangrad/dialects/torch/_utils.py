"""The functions that the original's plain pickles of tensors name."""

from __future__ import annotations

from typing import Any

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch.nn import Parameter
from pangrad.dialects.torch.storage import TypedStorage


def _rebuild_tensor_v2(
    storage: TypedStorage, offset: int, size: Any, stride: Any, requires_grad: bool, _hooks: Any
) -> BaseTensor:
    return storage._row.as_strided(size, stride, offset).detach().requires_grad_(requires_grad)


def _rebuild_parameter(data: Any, requires_grad: bool, _hooks: Any) -> BaseTensor:
    return Parameter(data, requires_grad)
