"""torch.utils. Each submodule loads on first use."""

from typing import TYPE_CHECKING

from pangrad.dialects.kit import paths

if TYPE_CHECKING:  # a program gets them on first use
    from pangrad.dialects.torch.utils import checkpoint, data, hooks, model_zoo

__all__ = ["checkpoint", "collect_env", "data", "dlpack", "flop_counter", "hooks", "model_zoo", "tensorboard"]

paths(__name__, {"flop_counter": ".._flop_counter"})  # it needs torch.nn, which needs this package
paths(__name__, {"cpp_extension": {"CUDA_HOME": None, "ROCM_HOME": None}})  # nothing can be built against them
