"""Special functions. SciPy supplies their values, and is imported when one first runs; on a GPU, CuPy does."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.host import namespace
from pangrad.core.tensor import TensorT
from pangrad.ops import expr
from pangrad.ops.arrays import special_function
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import elementwise, formula


def _from_scipy(name: str, partials: Callable[..., Sequence[Expr | None]]) -> Callable[..., Expr]:
    def reference(*arrays: np.ndarray) -> np.ndarray:
        return special_function(name, namespace(arrays[0]))(*arrays)

    return expr.define(name, reference, partials)


def _gamma_density(a: Expr, x: Expr) -> Expr:
    return expr.exp((a - 1) * expr.log(x) - x - _lgamma(a))


def _gammainc_partials(g: Expr, y: Expr, a: Expr, x: Expr) -> tuple[Expr, Expr]:
    # The derivative by the shape has no closed form; a central difference in float64 is good to about 1e-9.
    shape, point = expr.cast(a, dtypes.float64), expr.cast(x, dtypes.float64)
    step = 1e-5 * expr.minimum(shape, expr.sqrt(shape))
    by_shape = (_gammainc(shape + step, point) - _gammainc(shape - step, point)) / (2 * step)
    return g * expr.cast(by_shape, a.dtype), g * _gamma_density(a, x)


_ROOT_PI = math.sqrt(math.pi)
_lgamma: Callable[..., Expr] = _from_scipy("gammaln", lambda g, y, x: (g * _digamma(x),))
_digamma: Callable[..., Expr] = _from_scipy("digamma", lambda g, y, x: (g * _polygamma(1, x),))
_polygamma: Callable[..., Expr] = _from_scipy("polygamma", lambda g, y, n, x: (None, g * _polygamma(n + 1, x)))
_gammainc: Callable[..., Expr] = _from_scipy("gammainc", _gammainc_partials)
_gammaincc = _from_scipy("gammaincc", lambda g, y, a, x: _gammainc_partials(-g, y, a, x))
_erfc = _from_scipy("erfc", lambda g, y, x: (g * expr.exp(-x * x) * (-2 / _ROOT_PI),))
_erfcx = _from_scipy("erfcx", lambda g, y, x: (g * 2 * (x * y - 1 / _ROOT_PI),))
_erfinv = _from_scipy("erfinv", lambda g, y, x: (g * expr.exp(y * y) * (_ROOT_PI / 2),))
_ndtri = _from_scipy("ndtri", lambda g, y, x: (g * expr.exp(y * y / 2) * math.sqrt(math.tau),))
_log_ndtr = _from_scipy("log_ndtr", lambda g, y, x: (g * expr.exp(-x * x / 2 - y) / math.sqrt(math.tau),))
_i0: Callable[..., Expr] = _from_scipy("i0", lambda g, y, x: (g * _i1(x),))
_i1: Callable[..., Expr] = _from_scipy("i1", lambda g, y, x: (g * expr.where(expr.equal(x, 0), 0.5, _i0(x) - y / x),))
_i0e: Callable[..., Expr] = _from_scipy("i0e", lambda g, y, x: (g * (_i1e(x) - expr.sign(x) * y),))
_i1e: Callable[..., Expr] = _from_scipy(
    "i1e", lambda g, y, x: (g * expr.where(expr.equal(x, 0), 0.5, _i0e(x) - y * (expr.sign(x) + 1 / x)),)
)

_j0: Callable[..., Expr] = _from_scipy("j0", lambda g, y, x: (-g * _j1(x),))
_j1: Callable[..., Expr] = _from_scipy("j1", lambda g, y, x: (g * expr.where(expr.equal(x, 0), 0.5, _j0(x) - y / x),))
_y0: Callable[..., Expr] = _from_scipy("y0", lambda g, y, x: (-g * _y1(x),))
_y1: Callable[..., Expr] = _from_scipy("y1", lambda g, y, x: (g * (_y0(x) - y / x),))
_k0: Callable[..., Expr] = _from_scipy("k0", lambda g, y, x: (-g * _k1(x),))
_k1: Callable[..., Expr] = _from_scipy("k1", lambda g, y, x: (-g * (_k0(x) + y / x),))
_k0e: Callable[..., Expr] = _from_scipy("k0e", lambda g, y, x: (g * (y - _k1e(x)),))
_k1e: Callable[..., Expr] = _from_scipy("k1e", lambda g, y, x: (g * (y - _k0e(x) - y / x),))
_zeta: Callable[..., Expr] = _from_scipy(
    "zeta", lambda g, y, x, q: (expr.cast(math.nan, x.dtype), -g * x * _zeta(x + 1, q))
)

j0, j1, y0, y1 = elementwise("j0", _j0), elementwise("j1", _j1), elementwise("y0", _y0), elementwise("y1", _y1)
k0, k0e = elementwise("k0", _k0), elementwise("k0e", _k0e)
k1, k1e = elementwise("k1", _k1), elementwise("k1e", _k1e)
zeta = elementwise("zeta", _zeta)  # Hurwitz's, with a gradient by its second operand only
lgamma = elementwise("lgamma", lambda x: _lgamma(expr.where(expr.equal(x, -math.inf), math.inf, x)))
digamma = elementwise("digamma", _digamma)
polygamma = elementwise("polygamma", _polygamma)
gammainc = elementwise("gammainc", _gammainc)
gammaincc = elementwise("gammaincc", _gammaincc)
erfc = elementwise("erfc", _erfc)
erfcx = elementwise("erfcx", _erfcx)
erfinv = elementwise("erfinv", _erfinv)
ndtr = elementwise("ndtr", lambda x: 0.5 * _erfc(x * -math.sqrt(0.5)))
ndtri = elementwise("ndtri", _ndtri)
log_ndtr = elementwise("log_ndtr", _log_ndtr)
i0, i0e = elementwise("i0", _i0), elementwise("i0e", _i0e)
i1, i1e = elementwise("i1", _i1), elementwise("i1e", _i1e)


_logit = expr.define(
    "logit",
    None,
    lambda g, y, p: (expr.where((p < 0) | (p > 1), math.nan, g / (p * (1 - p))),),
    body=lambda p: expr.log(p / (1 - p)),
)
logit = elementwise("logit", _logit)


@formula
def sinc(x: Expr) -> Expr:
    zero = expr.equal(x, 0)
    angle = expr.where(zero, 1, x * math.pi)
    return expr.where(zero, 1, expr.sin(angle) / angle)


@formula
def spherical_j0(x: Expr) -> Expr:
    """`sin(x) / x`, with its limits at zero and at infinity."""
    zero, far = expr.equal(x, 0), expr.equal(abs(x), math.inf)
    safe = expr.where(zero | far, 1, x)
    return expr.where(zero, 1, expr.where(far, 0, expr.sin(safe) / safe))


@formula
def xlogy(x: Expr, y: Expr) -> Expr:
    """`x * log(y)`, and 0 where `x` is 0."""
    return x * expr.log(expr.where(expr.equal(x, 0) & ((y <= 0) | expr.equal(y, math.inf)), 1, y))


@formula
def xlog1py(x: Expr, y: Expr) -> Expr:
    """`x * log1p(y)`, and 0 where `x` is 0."""
    return x * expr.log1p(expr.where(expr.equal(x, 0) & ((y <= -1) | expr.equal(y, math.inf)), 0, y))


_entr = expr.define(
    "entr",
    None,
    lambda g, y, x: (-g * (1 + expr.log(x)),),
    body=lambda x: expr.where(x < 0, -math.inf, expr.where(expr.equal(x, 0), 0, -x * expr.log(x))),
)


@formula
def entr(x: Expr) -> Expr:
    """`-x * log(x)`, the entropy of one outcome."""
    return _entr(x)


@formula
def gamma_draw(shape: Expr, draw: Expr) -> Expr:
    """`draw`, from a gamma distribution, with the gradient by `shape` that keeps its quantile fixed."""
    fixed = expr.constant(shape)
    slope = -_gammainc_partials(expr.cast(1, shape.dtype), draw, fixed, draw)[0] / _gamma_density(fixed, draw)
    return draw + (shape - fixed) * expr.constant(expr.where(abs(slope) < math.inf, slope, 0))


def multigammaln(x: TensorT, dimension: int) -> TensorT:
    """The logarithm of the multivariate gamma function."""
    if dimension < 1:
        raise ShapeError(f"The multivariate gamma function needs a dimension of at least 1, not {dimension}.")
    constant = dimension * (dimension - 1) / 4 * math.log(math.pi)
    return sum((lgamma(x - place / 2) for place in range(1, dimension)), lgamma(x)) + constant


def _beta_density(a: Expr, b: Expr, x: Expr) -> Expr:
    return expr.exp((a - 1) * expr.log(x) + (b - 1) * expr.log1p(-x) + _lgamma(a + b) - _lgamma(a) - _lgamma(b))


def _fresnel(place: int) -> Callable[[Any], Any]:
    return lambda x: special_function("fresnel", namespace(x))(x)[place]


betainc = elementwise("betainc", _from_scipy("betainc", lambda g, y, a, b, x: (None, None, g * _beta_density(a, b, x))))
dawsn = elementwise("dawsn", _from_scipy("dawsn", lambda g, y, x: (g * (1 - 2 * x * y),)))
expi = elementwise("expi", _from_scipy("expi", lambda g, y, x: (g * expr.exp(x) / x,)))
spence = elementwise(
    "spence", _from_scipy("spence", lambda g, y, x: (g * expr.where(expr.equal(x, 1), -1, expr.log(x) / (1 - x)),))
)
fresnel_sin = elementwise(
    "fresnel_sin", expr.define("fresnel_sin", _fresnel(0), lambda g, y, x: (g * expr.sin(x * x * (math.pi / 2)),))
)
fresnel_cos = elementwise(
    "fresnel_cos", expr.define("fresnel_cos", _fresnel(1), lambda g, y, x: (g * expr.cos(x * x * (math.pi / 2)),))
)
