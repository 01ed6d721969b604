"""The libraries beneath the original. pangrad picks its own kernels, so only the flags for precision have effect."""

from typing import TYPE_CHECKING

from pangrad.dialects.kit import ON_FIRST_USE, paths, properties
from pangrad.dialects.torch import _fp32_precision

if TYPE_CHECKING:  # a program gets them on first use
    from pangrad.dialects.torch.backends import _absent as mps

if ON_FIRST_USE:
    from pangrad.dialects.torch.backends import cuda, cudnn

paths(__name__, {"mps": "._absent", "mkl": "._absent", "mkldnn": "._absent", "openmp": "._absent"})
properties(__name__, fp32_precision=_fp32_precision.fp32_precision("all"))
