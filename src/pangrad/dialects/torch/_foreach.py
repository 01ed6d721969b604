"""`torch._foreach_*`: element-wise functions of lists of tensors, from which optimizers and averages are written.

Floats that need no history take one launch for the whole list. Anything else goes through the plain function, a tensor
at a time.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pangrad import ops
from pangrad.core.dispatch import as_operand
from pangrad.dialects.torch import _arithmetic, _clamping, _comparisons, _pointwise, _types, linalg
from pangrad.dialects.torch._arguments import Number, Operand
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import expr, lists
from pangrad.ops.composites import pointwise
from pangrad.ops.expr import Expr

Tensors = Sequence[Tensor]
Others = Operand | Sequence[Operand]  # one for all the tensors, or one for each


class _Op(NamedTuple):
    plain: Callable[..., Tensor]
    formula: Callable[..., Expr] | None = None

    def mapped(self, *operands: Others) -> tuple[Tensor, ...]:
        rows = _rows(*operands)
        if self.formula and lists.fit_one_launch(rows):
            return tuple(lists.map_each(self.formula, rows))
        return tuple(self.plain(*row) for row in rows)

    def update(self, tensors: Tensors, *others: Others) -> Tensors:
        rows = _rows(tensors, *others)
        if self.formula and lists.fit_one_launch(rows) and lists.are_independent(rows):
            lists.update_each(self.formula, rows)
        else:
            for row in rows:
                ops.inplace(self.plain, *row)
        return tensors


def _rows(*operands: object) -> list[tuple[Any, ...]]:
    counts = {len(x) for x in operands if isinstance(x, list | tuple)}
    if len(counts) != 1 or 0 in counts:
        raise RuntimeError(f"A _foreach function takes lists of one length, at least 1, not of {sorted(counts)}.")
    (count,) = counts
    columns = (map(as_operand, x) if isinstance(x, list | tuple) else [as_operand(x)] * count for x in operands)
    return list(zip(*columns, strict=True))


def _unary(
    names: tuple[str, str], plain: Callable[..., Tensor], formula: Callable[..., Expr] | None = None
) -> tuple[Callable[[Tensors], tuple[Tensor, ...]], Callable[[Tensors], Tensors]]:
    op = _Op(plain, formula)

    @public(name=names[0], doc=f"`{plain.__name__}` of each tensor.")
    def mapped(tensors: Tensors) -> tuple[Tensor, ...]:
        return op.mapped(tensors)

    @public(name=names[1], doc=f"`{plain.__name__}` of each tensor, in place.")
    def in_place(tensors: Tensors) -> Tensors:
        return op.update(tensors)

    return mapped, in_place


def _binary(
    names: tuple[str, str], plain: Callable[..., Tensor], formula: Callable[..., Expr] | None = None
) -> tuple[Callable[..., tuple[Tensor, ...]], Callable[..., Tensors]]:
    op = _Op(plain, formula)

    @public(name=names[0], doc=f"`{plain.__name__}` of each tensor and its other operand.")
    def mapped(tensors: Tensors, other: Others | None = None, **named: Others) -> tuple[Tensor, ...]:
        return op.mapped(tensors, _second(other, **named))

    @public(name=names[1], doc=f"`{plain.__name__}` of each tensor and its other operand, in place.")
    def in_place(tensors: Tensors, other: Others | None = None, **named: Others) -> Tensors:
        return op.update(tensors, _second(other, **named))

    return mapped, in_place


def _second(other: Others | None, *, scalar: Others | None = None, scalars: Others | None = None) -> Any:
    """The second operand, which has a name for each of its kinds."""
    return next((x for x in (scalar, scalars) if x is not None), other)


_foreach_abs, _foreach_abs_ = _unary(("_foreach_abs", "_foreach_abs_"), _pointwise.abs, operator.abs)
_foreach_acos, _foreach_acos_ = _unary(("_foreach_acos", "_foreach_acos_"), _pointwise.acos, expr.acos)
_foreach_asin, _foreach_asin_ = _unary(("_foreach_asin", "_foreach_asin_"), _pointwise.asin, expr.asin)
_foreach_atan, _foreach_atan_ = _unary(("_foreach_atan", "_foreach_atan_"), _pointwise.atan, expr.atan)
_foreach_ceil, _foreach_ceil_ = _unary(("_foreach_ceil", "_foreach_ceil_"), _pointwise.ceil, expr.ceil)
_foreach_cos, _foreach_cos_ = _unary(("_foreach_cos", "_foreach_cos_"), _pointwise.cos, expr.cos)
_foreach_cosh, _foreach_cosh_ = _unary(("_foreach_cosh", "_foreach_cosh_"), _pointwise.cosh, expr.cosh)
_foreach_erf, _foreach_erf_ = _unary(("_foreach_erf", "_foreach_erf_"), _pointwise.erf, expr.erf)
_foreach_erfc, _foreach_erfc_ = _unary(("_foreach_erfc", "_foreach_erfc_"), _pointwise.erfc)
_foreach_exp, _foreach_exp_ = _unary(("_foreach_exp", "_foreach_exp_"), _pointwise.exp, expr.exp)
_foreach_expm1, _foreach_expm1_ = _unary(("_foreach_expm1", "_foreach_expm1_"), _pointwise.expm1, expr.expm1)
_foreach_floor, _foreach_floor_ = _unary(("_foreach_floor", "_foreach_floor_"), _pointwise.floor, expr.floor)
_foreach_frac, _foreach_frac_ = _unary(("_foreach_frac", "_foreach_frac_"), _pointwise.frac)
_foreach_lgamma, _foreach_lgamma_ = _unary(("_foreach_lgamma", "_foreach_lgamma_"), _pointwise.lgamma)
_foreach_log, _foreach_log_ = _unary(("_foreach_log", "_foreach_log_"), _pointwise.log, expr.log)
_foreach_log10, _foreach_log10_ = _unary(("_foreach_log10", "_foreach_log10_"), _pointwise.log10, expr.log10)
_foreach_log1p, _foreach_log1p_ = _unary(("_foreach_log1p", "_foreach_log1p_"), _pointwise.log1p, expr.log1p)
_foreach_log2, _foreach_log2_ = _unary(("_foreach_log2", "_foreach_log2_"), _pointwise.log2, expr.log2)
_foreach_neg, _foreach_neg_ = _unary(("_foreach_neg", "_foreach_neg_"), _pointwise.neg, operator.neg)
_foreach_reciprocal, _foreach_reciprocal_ = _unary(
    ("_foreach_reciprocal", "_foreach_reciprocal_"), _pointwise.reciprocal, lambda x: 1 / x
)
_foreach_round, _foreach_round_ = _unary(("_foreach_round", "_foreach_round_"), _pointwise.round, expr.rint)
_foreach_rsqrt, _foreach_rsqrt_ = _unary(
    ("_foreach_rsqrt", "_foreach_rsqrt_"), _pointwise.rsqrt, lambda x: 1 / expr.sqrt(x)
)
_foreach_sigmoid, _foreach_sigmoid_ = _unary(
    ("_foreach_sigmoid", "_foreach_sigmoid_"), _pointwise.sigmoid, expr.sigmoid
)
_foreach_sign, _foreach_sign_ = _unary(("_foreach_sign", "_foreach_sign_"), _pointwise.sign, pointwise.signum)
_foreach_sin, _foreach_sin_ = _unary(("_foreach_sin", "_foreach_sin_"), _pointwise.sin, expr.sin)
_foreach_sinh, _foreach_sinh_ = _unary(("_foreach_sinh", "_foreach_sinh_"), _pointwise.sinh, expr.sinh)
_foreach_sqrt, _foreach_sqrt_ = _unary(("_foreach_sqrt", "_foreach_sqrt_"), _pointwise.sqrt, expr.sqrt)
_foreach_tan, _foreach_tan_ = _unary(("_foreach_tan", "_foreach_tan_"), _pointwise.tan, expr.tan)
_foreach_tanh, _foreach_tanh_ = _unary(("_foreach_tanh", "_foreach_tanh_"), _pointwise.tanh, expr.tanh)
_foreach_trunc, _foreach_trunc_ = _unary(("_foreach_trunc", "_foreach_trunc_"), _pointwise.trunc, expr.trunc)


def _larger(x: Tensor, other: Operand) -> Tensor:
    return _comparisons.maximum(x, other) if isinstance(other, Tensor) else _clamping.clamp_min(x, other)


def _smaller(x: Tensor, other: Operand) -> Tensor:
    return _comparisons.minimum(x, other) if isinstance(other, Tensor) else _clamping.clamp_max(x, other)


_foreach_mul, _foreach_mul_ = _binary(("_foreach_mul", "_foreach_mul_"), _arithmetic.mul, operator.mul)
_foreach_div, _foreach_div_ = _binary(("_foreach_div", "_foreach_div_"), _arithmetic.div, operator.truediv)
_foreach_maximum, _foreach_maximum_ = _binary(("_foreach_maximum", "_foreach_maximum_"), _larger, expr.maximum)
_foreach_minimum, _foreach_minimum_ = _binary(("_foreach_minimum", "_foreach_minimum_"), _smaller, expr.minimum)
_foreach_clamp_min = public.alias("_foreach_clamp_min", _foreach_maximum)
_foreach_clamp_min_ = public.alias("_foreach_clamp_min_", _foreach_maximum_)
_foreach_clamp_max = public.alias("_foreach_clamp_max", _foreach_minimum)
_foreach_clamp_max_ = public.alias("_foreach_clamp_max_", _foreach_minimum_)

_ADD = _Op(lambda x, y, alpha: _arithmetic.add(x, y, alpha=alpha), pointwise.plus_scaled)
_SUB = _Op(lambda x, y, alpha: _arithmetic.sub(x, y, alpha=alpha), lambda x, y, k: pointwise.plus_scaled(x, y, -k))
_ADDCMUL = _Op(lambda x, a, b, value: _arithmetic.addcmul(x, a, b, value=value), pointwise.plus_product)
_ADDCDIV = _Op(lambda x, a, b, value: _arithmetic.addcdiv(x, a, b, value=value), pointwise.plus_quotient)
_LERP = _Op(_arithmetic.lerp, pointwise.between)
_POW = _Op(_arithmetic.pow, operator.pow)


@public
def _foreach_add(tensors: Tensors, other: Others | None = None, *, alpha: Number = 1, **named: Others) -> Tensors:
    """`tensor + alpha * other` for each tensor."""
    return _ADD.mapped(tensors, _second(other, **named), alpha)


@public
def _foreach_add_(tensors: Tensors, other: Others | None = None, *, alpha: Number = 1, **named: Others) -> Tensors:
    """`_foreach_add`, in place."""
    return _ADD.update(tensors, _second(other, **named), alpha)


@public
def _foreach_sub(tensors: Tensors, other: Others | None = None, *, alpha: Number = 1, **named: Others) -> Tensors:
    """`tensor - alpha * other` for each tensor."""
    return _SUB.mapped(tensors, _second(other, **named), alpha)


@public
def _foreach_sub_(tensors: Tensors, other: Others | None = None, *, alpha: Number = 1, **named: Others) -> Tensors:
    """`_foreach_sub`, in place."""
    return _SUB.update(tensors, _second(other, **named), alpha)


def _factors(value: Others, scalars: Others | None) -> Others:
    """A tensor of factors has one for each row."""
    given = value if scalars is None else scalars
    return given.tolist() if isinstance(given, Tensor) and given.ndim else given


@public
def _foreach_addcmul(
    tensors: Tensors, tensor1: Tensors, tensor2: Tensors, value: Others = 1, *, scalars: Others | None = None
) -> Tensors:
    """`tensor + value * tensor1 * tensor2` for each tensor."""
    return _ADDCMUL.mapped(tensors, tensor1, tensor2, _factors(value, scalars))


@public
def _foreach_addcmul_(
    tensors: Tensors, tensor1: Tensors, tensor2: Tensors, value: Others = 1, *, scalars: Others | None = None
) -> Tensors:
    """`_foreach_addcmul`, in place."""
    return _ADDCMUL.update(tensors, tensor1, tensor2, _factors(value, scalars))


@public
def _foreach_addcdiv(
    tensors: Tensors, tensor1: Tensors, tensor2: Tensors, value: Others = 1, *, scalars: Others | None = None
) -> Tensors:
    """`tensor + value * tensor1 / tensor2` for each tensor."""
    return _ADDCDIV.mapped(tensors, tensor1, tensor2, _factors(value, scalars))


@public
def _foreach_addcdiv_(
    tensors: Tensors, tensor1: Tensors, tensor2: Tensors, value: Others = 1, *, scalars: Others | None = None
) -> Tensors:
    """`_foreach_addcdiv`, in place."""
    return _ADDCDIV.update(tensors, tensor1, tensor2, _factors(value, scalars))


@public
def _foreach_lerp(
    tensors: Tensors, tensors1: Tensors, weight: Others | None = None, *, weights: Tensors | None = None
) -> Tensors:
    """The points that lie `weight` of the way from `tensors` to `tensors1`."""
    return _LERP.mapped(tensors, tensors1, _second(weight, scalars=weights))


@public
def _foreach_lerp_(
    tensors: Tensors, tensors1: Tensors, weight: Others | None = None, *, weights: Tensors | None = None
) -> Tensors:
    """`_foreach_lerp`, in place."""
    return _LERP.update(tensors, tensors1, _second(weight, scalars=weights))


@public
def _foreach_pow(tensors: Tensors | Number, exponent: Others) -> Tensors:
    """Each tensor, or one number, to its power."""
    if isinstance(tensors, list | tuple):
        return _POW.mapped(tensors, exponent)
    return _Op(_arithmetic.pow).mapped(tensors, exponent)


@public
def _foreach_pow_(tensors: Tensors, exponent: Others) -> Tensors:
    """`_foreach_pow`, in place."""
    return _POW.update(tensors, exponent)


def _last(_old: Expr, new: Expr) -> Expr:
    return new


def _overwrite(tensors: Tensors, values: Others) -> Tensors:
    rows = _rows(tensors, values)
    if lists.fit_one_launch(rows) and lists.are_independent(rows):
        lists.update_each(_last, rows)
    else:
        for target, value in rows:
            ops.write(target, value)
    return tensors


@public(hints=("non_blocking",))
def _foreach_copy_(tensors: Tensors, src: Tensors, non_blocking: bool = False) -> Tensors:
    """Write each of `src` into its tensor."""
    return _overwrite(tensors, src)


@public
def _foreach_zero_(tensors: Tensors) -> Tensors:
    """Fill each tensor with zeros."""
    return _overwrite(tensors, 0)


@public
def _foreach_clone(tensors: Tensors) -> Tensors:
    """A copy of each tensor."""
    return _Op(ops.clone).mapped(tensors)


@public
def _foreach_max(tensors: Tensors) -> Tensors:
    """The largest element of each tensor."""
    return _Op(ops.max).mapped(tensors)


@public
def _foreach_norm(tensors: Tensors, ord: Number = 2, dtype: _types.dtype | None = None) -> Tensors:
    """The norm of each tensor, taken as a vector."""
    return tuple(linalg.vector_norm(x, ord, dtype=dtype) for x in tensors)
