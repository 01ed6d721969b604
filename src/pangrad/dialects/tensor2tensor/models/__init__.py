"""Importing this registers every model and set of hyperparameters."""

from pangrad.dialects.tensor2tensor.models import basic, resnet, transformer
from pangrad.dialects.tensor2tensor.utils.registry import model

__all__ = ["basic", "model", "resnet", "transformer"]
