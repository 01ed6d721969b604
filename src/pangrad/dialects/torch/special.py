"""Special functions."""

from functools import partial

from pangrad.dialects.torch import _arithmetic, _pointwise, _reductions
from pangrad.dialects.torch._arithmetic import binary
from pangrad.dialects.torch._pointwise import unary
from pangrad.dialects.torch._public import public
from pangrad.ops import special

__all__ = [
    "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "digamma", "entr", "erf", "erfc", "erfcx", "erfinv", "exp2",
    "expit", "expm1", "gammainc", "gammaincc", "gammaln", "i0", "i0e", "i1", "i1e", "log1p", "log_ndtr", "log_softmax",
    "logit", "logsumexp", "modified_bessel_i0", "modified_bessel_i1", "modified_bessel_k0", "modified_bessel_k1",
    "multigammaln", "ndtr", "ndtri", "polygamma", "psi", "round", "scaled_modified_bessel_k0",
    "scaled_modified_bessel_k1", "sinc", "softmax", "spherical_bessel_j0", "xlog1py", "xlogy", "zeta",
]  # fmt: skip

_unary = partial(unary, method=False, module="torch.special")
_alias = partial(public.reporting("torch.special").alias, method=False, in_place=False)

entr = _unary("entr", special.entr, "`-input * log(input)`, the entropy of one outcome.")
erfcx = _unary("erfcx", special.erfcx, "`exp(input**2) * erfc(input)`, without overflow.")
i0e = _unary("i0e", special.i0e, "`exp(-abs(input)) * i0(input)`, without overflow.")
i1 = _unary("i1", special.i1, "The modified Bessel function of the first kind and order 1.")
i1e = _unary("i1e", special.i1e, "`exp(-abs(input)) * i1(input)`, without overflow.")
ndtr = _unary("ndtr", special.ndtr, "The share of a standard normal distribution that lies below each element.")
ndtri = _unary("ndtri", special.ndtri, "The inverse of `ndtr`.")
log_ndtr = _unary("log_ndtr", special.log_ndtr, "`log(ndtr(input))`, accurate far below zero.")
bessel_j0 = _unary("bessel_j0", special.j0, "The Bessel function of the first kind and order 0.")
bessel_j1 = _unary("bessel_j1", special.j1, "The Bessel function of the first kind and order 1.")
bessel_y0 = _unary("bessel_y0", special.y0, "The Bessel function of the second kind and order 0.")
bessel_y1 = _unary("bessel_y1", special.y1, "The Bessel function of the second kind and order 1.")
modified_bessel_k0 = _unary("modified_bessel_k0", special.k0, "The Bessel function K of order 0.")
modified_bessel_k1 = _unary("modified_bessel_k1", special.k1, "The Bessel function K of order 1.")
scaled_modified_bessel_k0 = _unary("scaled_modified_bessel_k0", special.k0e, "`exp(input) * modified_bessel_k0`.")
scaled_modified_bessel_k1 = _unary("scaled_modified_bessel_k1", special.k1e, "`exp(input) * modified_bessel_k1`.")
spherical_bessel_j0 = _unary("spherical_bessel_j0", special.spherical_j0, "`sin(input) / input`, and 1 at zero.")
zeta = binary(
    "zeta", special.zeta, "The sum of `(other + k) ** -input` over all k from 0.", method=False, module="torch.special"
)
xlog1py = binary(
    "xlog1py", special.xlog1py, "`input * log1p(other)`, and 0 where `input` is.", method=False, module="torch.special"
)

digamma = _alias("digamma", _pointwise.digamma)
psi = _alias("psi", _pointwise.digamma)
polygamma = _alias("polygamma", _pointwise.polygamma)
gammaln = _alias("gammaln", _pointwise.lgamma)
erf = _alias("erf", _pointwise.erf)
erfc = _alias("erfc", _pointwise.erfc)
erfinv = _alias("erfinv", _pointwise.erfinv)
exp2 = _alias("exp2", _pointwise.exp2)
expit = _alias("expit", _pointwise.sigmoid)
expm1 = _alias("expm1", _pointwise.expm1)
i0 = _alias("i0", _pointwise.i0)
modified_bessel_i0 = _alias("modified_bessel_i0", _pointwise.i0)
modified_bessel_i1 = _alias("modified_bessel_i1", i1)
multigammaln = _alias("multigammaln", _pointwise.mvlgamma)
log1p = _alias("log1p", _pointwise.log1p)
logit = _alias("logit", _pointwise.logit)
round = _alias("round", _pointwise.round)
sinc = _alias("sinc", _pointwise.sinc)
gammainc = _alias("gammainc", _arithmetic.igamma)
gammaincc = _alias("gammaincc", _arithmetic.igammac)
xlogy = _alias("xlogy", _arithmetic.xlogy)
softmax = _alias("softmax", _reductions.softmax)
log_softmax = _alias("log_softmax", _reductions.log_softmax)
logsumexp = _alias("logsumexp", _reductions.logsumexp)
