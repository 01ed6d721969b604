"""torch.utils. Each submodule loads on first use."""

from pangrad.dialects.kit import paths

__all__ = ["checkpoint", "collect_env", "data", "dlpack", "flop_counter", "hooks", "model_zoo", "tensorboard"]

paths(__name__, {"flop_counter": ".._flop_counter"})  # it needs torch.nn, which needs this package
paths(__name__, {"cpp_extension": {"CUDA_HOME": None, "ROCM_HOME": None}})  # nothing can be built against them
