"""How this build was made."""

from pangrad.dialects.torch import _machine


def show() -> str:
    """In the original's form, since libraries search it for their options."""
    return f"PyTorch {_machine.__version__} as a dialect of pangrad:\n  - Build settings: USE_MKL=OFF, USE_MKLDNN=OFF\n"
