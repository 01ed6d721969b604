"""torch.utils. Each submodule loads on first use."""

__all__ = ["checkpoint", "data", "dlpack", "hooks", "model_zoo", "tensorboard"]
