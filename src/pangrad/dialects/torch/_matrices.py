"""The linear algebra that `torch` and tensors offer under older names."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.dialects.torch import linalg
from pangrad.dialects.torch._registry import declare, function, operation, returns
from pangrad.dialects.torch._tensor import Tensor

_SAME: dict[str, Callable[..., Any]] = {
    "inverse": linalg.inv,
    "det": linalg.det,
    "slogdet": linalg.slogdet,
    "matrix_power": linalg.matrix_power,
    "matrix_exp": linalg.matrix_exp,
    "pinverse": lambda input, rcond=1e-15: linalg.pinv(input, rcond),
    "cholesky": lambda input, upper=False: linalg.cholesky(input, upper=upper),
    "qr": lambda input, some=True: linalg.qr(input, "reduced" if some else "complete"),
}
for _name, _body in _SAME.items():
    declare(_name, _body)


declare("chain_matmul", lambda *matrices: linalg.multi_dot(matrices), method=False)


@function
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Any:
    powers = ops.arange(len(x) if N is None else N, device=x._spec.device)
    return ops.expand_dims(x, 1) ** (powers if increasing else ops.flip(powers, axis=0))


@operation()
def logdet(input: Tensor) -> Any:
    sign, size = linalg.slogdet(input)
    return size + ops.log(sign)


@operation()
def svd(input: Tensor, some: bool = True) -> Any:
    u, s, vh = linalg.svd(input, not some)
    return returns("svd", "U S V")((u, s, vh.mH))


@operation()
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Any:
    lower = input2.mH if upper else input2
    return linalg.solve_triangular(lower.mH, linalg.solve_triangular(lower, input, upper=False), upper=True)


@operation()
def cholesky_inverse(input: Tensor, upper: bool = False) -> Any:
    return cholesky_solve(ops.eye(input.size(-1), dtype=input.dtype, device=input._spec.device), input, upper)


@operation()
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Any:
    if dim is None:
        dim = input.shape.index(3) if 3 in input.shape else -1
    return linalg.cross(input, other, dim=dim)
