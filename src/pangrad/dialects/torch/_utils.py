"""The functions that the original's plain pickles of tensors name, and private helpers that programs import."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._joining import cat
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import Parameter
from pangrad.dialects.torch.storage import TypedStorage


def _rebuild_tensor_v2(
    storage: TypedStorage, offset: int, size: Sequence[int], stride: Sequence[int], requires_grad: bool, _hooks: object
) -> BaseTensor:
    return storage._row.as_strided(size, stride, offset).detach().requires_grad_(requires_grad)


def _rebuild_parameter(data: Tensor, requires_grad: bool, _hooks: object) -> BaseTensor:
    return Parameter(data, requires_grad)


def _flatten_dense_tensors(tensors: Iterable[Tensor]) -> Tensor:
    """All their elements in one vector, which is a view if there is just one tensor."""
    rows = [x.contiguous().view(-1) for x in tensors]
    return rows[0] if len(rows) == 1 else cat(rows)


def _unflatten_dense_tensors(flat: Tensor, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Views of successive parts of `flat`, with the shapes of `tensors`."""
    parts, start = [], 0
    for x in tensors:
        parts.append(flat.narrow(0, start, x.numel()).view(x.shape))
        start += x.numel()
    return tuple(parts)
