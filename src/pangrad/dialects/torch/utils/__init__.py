"""torch.utils. Each submodule loads on first use."""

__all__ = ["checkpoint", "data", "dlpack", "model_zoo", "tensorboard"]
