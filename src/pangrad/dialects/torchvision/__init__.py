"""torchvision's API on pangrad's engine. Each submodule loads on first use."""

from pangrad.dialects.kit import ON_FIRST_USE, public

if ON_FIRST_USE:
    from pangrad.dialects.torchvision import datasets, io, models, ops, transforms, tv_tensors, utils

__version__ = "0.29.1"
__all__ = ["datasets", "get_image_backend", "io", "models", "ops", "transforms", "tv_tensors", "utils"]


@public
def get_image_backend() -> str:
    """The library that reads image files, which is always Pillow."""
    return "PIL"


def _is_tracing() -> bool:
    """Detectors ask this, to take another path for export."""
    return False
