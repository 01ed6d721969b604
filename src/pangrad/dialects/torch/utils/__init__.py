"""torch.utils. Each submodule loads on first use."""

__all__ = ["checkpoint", "data", "dlpack", "flop_counter", "hooks", "model_zoo", "tensorboard"]
