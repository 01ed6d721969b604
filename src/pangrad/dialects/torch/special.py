"""`torch.special`."""

from pangrad.dialects.torch._registry import FUNCTIONS
from pangrad.ops import special

_FROM_TORCH = ["erf", "exp2", "expm1", "log1p", "log_softmax", "logit", "logsumexp", "round", "softmax"]
_FROM_ENGINE = [
    "digamma",
    "entr",
    "erfc",
    "erfcx",
    "erfinv",
    "gammainc",
    "gammaincc",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "log_ndtr",
    "ndtr",
    "ndtri",
    "polygamma",
    "sinc",
    "xlog1py",
    "xlogy",
]
_NAMES = {name: FUNCTIONS[name] for name in _FROM_TORCH} | {name: getattr(special, name) for name in _FROM_ENGINE}
_NAMES |= {"expit": FUNCTIONS["sigmoid"], "gammaln": special.lgamma, "psi": special.digamma}

globals().update(_NAMES)
__all__ = sorted(_NAMES)
