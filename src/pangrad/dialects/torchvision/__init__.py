"""torchvision's API on pangrad's engine. Each submodule loads on first use."""

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import ON_FIRST_USE, paths, public

if ON_FIRST_USE:
    from pangrad.dialects.torchvision import datasets, io, models, ops, transforms, tv_tensors, utils

__version__ = "0.29.1"
__all__ = [
    "datasets",
    "disable_beta_transforms_warning",
    "get_image_backend",
    "io",
    "models",
    "ops",
    "set_image_backend",
    "transforms",
    "tv_tensors",
    "utils",
]


@public
def get_image_backend() -> str:
    """The library that reads image files, which is always Pillow."""
    return "PIL"


@public
def set_image_backend(backend: str) -> None:
    """Only "PIL" can be chosen."""
    if backend != "PIL":
        raise UnsupportedError(f"pangrad reads images with Pillow, not with {backend!r}.")


@public
def disable_beta_transforms_warning() -> None:
    """No such warning is given."""


def _is_tracing() -> bool:
    """Detectors ask this, to take another path for export."""
    return False


paths(__name__, {"_internally_replaced_utils": "pangrad.dialects.torch.hub"})  # copied models fetch weights by it
