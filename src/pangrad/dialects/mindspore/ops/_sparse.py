"""Functions of sparse tensors. Those of single elements apply to the stored values alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import _math, _neural, _pointwise
from pangrad.dialects.mindspore.ops._sparse_tensors import COOTensor, CSRTensor, Sparse
from pangrad.ops.composites import segments

SparseT = TypeVar("SparseT", bound=Sparse)


class _OfValues(Protocol):
    def __call__(self, x: SparseT) -> SparseT: ...


def _of_values(name: str, function: Callable[[Tensor], Tensor]) -> _OfValues:
    def mapped(x: SparseT) -> SparseT:
        return x._mapped(function)

    return public(name=name, doc=f"`{function.__name__}` of the stored values.")(mapped)


coo_abs = _of_values("coo_abs", _pointwise.abs)
coo_acos = _of_values("coo_acos", _pointwise.acos)
coo_acosh = _of_values("coo_acosh", _pointwise.acosh)
coo_asin = _of_values("coo_asin", _pointwise.asin)
coo_asinh = _of_values("coo_asinh", _pointwise.asinh)
coo_atan = _of_values("coo_atan", _pointwise.atan)
coo_atanh = _of_values("coo_atanh", _pointwise.atanh)
coo_ceil = _of_values("coo_ceil", _pointwise.ceil)
coo_cos = _of_values("coo_cos", _pointwise.cos)
coo_cosh = _of_values("coo_cosh", _pointwise.cosh)
coo_exp = _of_values("coo_exp", _pointwise.exp)
coo_expm1 = _of_values("coo_expm1", _pointwise.expm1)
coo_floor = _of_values("coo_floor", _pointwise.floor)
coo_inv = _of_values("coo_inv", _pointwise.reciprocal)
coo_isfinite = _of_values("coo_isfinite", _pointwise.isfinite)
coo_isinf = _of_values("coo_isinf", _pointwise.isinf)
coo_isnan = _of_values("coo_isnan", _pointwise.isnan)
coo_log = _of_values("coo_log", _pointwise.log)
coo_log1p = _of_values("coo_log1p", _pointwise.log1p)
coo_neg = _of_values("coo_neg", _pointwise.neg)
coo_relu = _of_values("coo_relu", _neural.relu)
coo_relu6 = _of_values("coo_relu6", _neural.relu6)
coo_round = _of_values("coo_round", _math.round)
coo_sigmoid = _of_values("coo_sigmoid", _pointwise.sigmoid)
coo_sin = _of_values("coo_sin", _pointwise.sin)
coo_sinh = _of_values("coo_sinh", _pointwise.sinh)
coo_softsign = _of_values("coo_softsign", _neural.softsign)
coo_sqrt = _of_values("coo_sqrt", _pointwise.sqrt)
coo_square = _of_values("coo_square", _pointwise.square)
coo_tan = _of_values("coo_tan", _pointwise.tan)
coo_tanh = _of_values("coo_tanh", _pointwise.tanh)
csr_abs = public.alias("csr_abs", coo_abs)
csr_acos = public.alias("csr_acos", coo_acos)
csr_acosh = public.alias("csr_acosh", coo_acosh)
csr_asin = public.alias("csr_asin", coo_asin)
csr_asinh = public.alias("csr_asinh", coo_asinh)
csr_atan = public.alias("csr_atan", coo_atan)
csr_atanh = public.alias("csr_atanh", coo_atanh)
csr_ceil = public.alias("csr_ceil", coo_ceil)
csr_cos = public.alias("csr_cos", coo_cos)
csr_cosh = public.alias("csr_cosh", coo_cosh)
csr_exp = public.alias("csr_exp", coo_exp)
csr_expm1 = public.alias("csr_expm1", coo_expm1)
csr_floor = public.alias("csr_floor", coo_floor)
csr_inv = public.alias("csr_inv", coo_inv)
csr_isfinite = public.alias("csr_isfinite", coo_isfinite)
csr_isinf = public.alias("csr_isinf", coo_isinf)
csr_isnan = public.alias("csr_isnan", coo_isnan)
csr_log = public.alias("csr_log", coo_log)
csr_log1p = public.alias("csr_log1p", coo_log1p)
csr_neg = public.alias("csr_neg", coo_neg)
csr_relu = public.alias("csr_relu", coo_relu)
csr_relu6 = public.alias("csr_relu6", coo_relu6)
csr_round = public.alias("csr_round", coo_round)
csr_sigmoid = public.alias("csr_sigmoid", coo_sigmoid)
csr_sin = public.alias("csr_sin", coo_sin)
csr_sinh = public.alias("csr_sinh", coo_sinh)
csr_softsign = public.alias("csr_softsign", coo_softsign)
csr_sqrt = public.alias("csr_sqrt", coo_sqrt)
csr_square = public.alias("csr_square", coo_square)
csr_tan = public.alias("csr_tan", coo_tan)
csr_tanh = public.alias("csr_tanh", coo_tanh)


@public
def coo_add(x1: COOTensor, x2: COOTensor, thresh: Operand) -> COOTensor:
    """The sum, without the elements whose magnitude is below `thresh`."""
    return x1.add(x2, thresh)


@public
def csr_add(a: CSRTensor, b: CSRTensor, alpha: Operand, beta: Operand) -> CSRTensor:
    """`alpha * a + beta * b`."""
    return a.add(b, alpha, beta)


@public
def csr_softmax(logits: CSRTensor, dtype: DTypeLike) -> CSRTensor:
    """The softmax of the stored values of each row."""
    return logits.astype(dtype)._mapped(lambda x: segments.segment_softmax(x, logits._rows(), logits.shape[0]))


@public
def csr_to_coo(tensor: CSRTensor) -> COOTensor:
    """The same matrix, stored by coordinates."""
    return tensor.to_coo()


@public
def csr_to_dense(csr_tensor: CSRTensor) -> Tensor:
    """The same matrix, with its zeros."""
    return csr_tensor.to_dense()
