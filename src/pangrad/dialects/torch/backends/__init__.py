"""The libraries beneath the original. Their flags are accepted and change nothing, since pangrad picks its kernels."""

from pangrad.dialects.kit import ON_FIRST_USE, paths

if ON_FIRST_USE:
    from pangrad.dialects.torch.backends import cuda, cudnn

paths(__name__, {"mps": "._absent", "mkl": "._absent", "mkldnn": "._absent", "openmp": "._absent"})
