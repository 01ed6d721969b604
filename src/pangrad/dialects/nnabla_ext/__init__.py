"""NNabla's extensions. Each names a device, and all compute on the CPU."""

__all__ = ["cpu", "cuda", "cudnn"]
