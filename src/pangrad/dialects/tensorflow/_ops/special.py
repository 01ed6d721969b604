"""Special functions."""

from __future__ import annotations

import math

from pangrad import ops
from pangrad.dialects.tensorflow._framework.annotations import Alike, Input
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.unary import floats
from pangrad.ops import special


@op("BesselI0", elementwise=True)
def bessel_i0(x: Input, name: str | None = None) -> Tensor:
    """The modified Bessel function of the first kind and order 0."""
    return special.i0(floats(x))


@op("BesselI0e", elementwise=True)
def bessel_i0e(x: Input, name: str | None = None) -> Tensor:
    """`bessel_i0(x) * exp(-abs(x))`."""
    return special.i0e(floats(x))


@op("BesselI1", elementwise=True)
def bessel_i1(x: Input, name: str | None = None) -> Tensor:
    """The modified Bessel function of the first kind and order 1."""
    return special.i1(floats(x))


@op("BesselI1e", elementwise=True)
def bessel_i1e(x: Input, name: str | None = None) -> Tensor:
    """`bessel_i1(x) * exp(-abs(x))`."""
    return special.i1e(floats(x))


@op("BesselJ0", elementwise=True)
def bessel_j0(x: Input, name: str | None = None) -> Tensor:
    """The Bessel function of the first kind and order 0."""
    return special.j0(floats(x))


@op("BesselJ1", elementwise=True)
def bessel_j1(x: Input, name: str | None = None) -> Tensor:
    """The Bessel function of the first kind and order 1."""
    return special.j1(floats(x))


@op("BesselY0", elementwise=True)
def bessel_y0(x: Input, name: str | None = None) -> Tensor:
    """The Bessel function of the second kind and order 0."""
    return special.y0(floats(x))


@op("BesselY1", elementwise=True)
def bessel_y1(x: Input, name: str | None = None) -> Tensor:
    """The Bessel function of the second kind and order 1."""
    return special.y1(floats(x))


@op("BesselK0", elementwise=True)
def bessel_k0(x: Input, name: str | None = None) -> Tensor:
    """The modified Bessel function of the second kind and order 0."""
    return special.k0(floats(x))


@op("BesselK0e", elementwise=True)
def bessel_k0e(x: Input, name: str | None = None) -> Tensor:
    """`bessel_k0(x) * exp(x)`."""
    return special.k0e(floats(x))


@op("BesselK1", elementwise=True)
def bessel_k1(x: Input, name: str | None = None) -> Tensor:
    """The modified Bessel function of the second kind and order 1."""
    return special.k1(floats(x))


@op("BesselK1e", elementwise=True)
def bessel_k1e(x: Input, name: str | None = None) -> Tensor:
    """`bessel_k1(x) * exp(x)`."""
    return special.k1e(floats(x))


@op("Dawsn", elementwise=True)
def dawsn(x: Input, name: str | None = None) -> Tensor:
    """Dawson's integral."""
    return special.dawsn(floats(x))


@op("Expint", elementwise=True)
def expint(x: Input, name: str | None = None) -> Tensor:
    """The exponential integral, Ei."""
    return special.expi(floats(x))


@op("FresnelCos", elementwise=True)
def fresnel_cos(x: Input, name: str | None = None) -> Tensor:
    """The integral of `cos(pi * t**2 / 2)` from 0 to `x`."""
    return special.fresnel_cos(floats(x))


@op("FresnelSin", elementwise=True)
def fresnel_sin(x: Input, name: str | None = None) -> Tensor:
    """The integral of `sin(pi * t**2 / 2)` from 0 to `x`."""
    return special.fresnel_sin(floats(x))


@op("Spence", elementwise=True)
def spence(x: Input, name: str | None = None) -> Tensor:
    """The integral of `log(t) / (1 - t)` from 1 to `x`."""
    return special.spence(floats(x))


@op("Ndtri", elementwise=True)
def ndtri(x: Input, name: str | None = None) -> Tensor:
    """The quantile function of the standard normal distribution."""
    return special.ndtri(floats(x))


@op("Erfcinv", elementwise=True)
def erfcinv(x: Input, name: str | None = None) -> Tensor:
    """The inverse of `erfc`."""
    return special.ndtri(ops.divide(floats(x), 2)) * -math.sqrt(0.5)


@op("Igamma", elementwise=True)
def igamma(a: Alike, x: Alike, name: str | None = None) -> Tensor:
    """The regularized lower incomplete gamma function."""
    return special.gammainc(floats(a), x)


@op("Igammac", elementwise=True)
def igammac(a: Alike, x: Alike, name: str | None = None) -> Tensor:
    """`1 - igamma(a, x)`."""
    return special.gammaincc(floats(a), x)


@op("Polygamma", elementwise=True)
def polygamma(a: Alike, x: Alike, name: str | None = None) -> Tensor:
    """The derivative of order `a` of `digamma`."""
    return special.polygamma(floats(a), x)


@op("Zeta", elementwise=True)
def zeta(x: Alike, q: Alike, name: str | None = None) -> Tensor:
    """Hurwitz's zeta function."""
    return special.zeta(floats(x), q)


@op("Betainc", elementwise=True)
def betainc(a: Alike, b: Alike, x: Alike, name: str | None = None) -> Tensor:
    """The regularized incomplete beta function. Only `x` gets a gradient."""
    return special.betainc(floats(a), b, x)


@op("NextAfter", elementwise=True)
def nextafter(x1: Alike, x2: Alike, name: str | None = None) -> Tensor:
    """The float that follows `x1` on the way to `x2`."""
    return ops.nextafter(floats(x1), x2)


@op("lbeta")
def lbeta(x: Input, name: str | None = None) -> Tensor:
    """The logarithm of the beta function of the values along the last axis."""
    return ops.sum(special.lgamma(floats(x)), axis=-1) - special.lgamma(ops.sum(x, axis=-1))
