"""NNabla's extensions. Each names a device."""

__all__ = ["cpu", "cuda", "cudnn"]
