"""torch.utils. Each submodule loads on first use."""

__all__ = ["checkpoint", "data", "model_zoo", "tensorboard"]
