"""Making a trained model smaller and faster."""

from pangrad.dialects.torch.ao import quantization

__all__ = ["quantization"]
