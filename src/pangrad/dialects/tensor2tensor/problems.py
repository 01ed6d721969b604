"""Problems by name."""

from pangrad.dialects.tensor2tensor.utils.registry import list_problems as available
from pangrad.dialects.tensor2tensor.utils.registry import problem

__all__ = ["available", "problem"]
