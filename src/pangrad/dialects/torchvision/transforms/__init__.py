"""torchvision.transforms."""

from pangrad.dialects.declare import paths
from pangrad.dialects.torchvision.transforms import functional, transforms
from pangrad.dialects.torchvision.transforms.transforms import *  # noqa: F403

__all__ = ["functional", "v2"]  # noqa: F405
__all__ += transforms.__all__

paths(__name__, {"autoaugment": ".transforms"})
