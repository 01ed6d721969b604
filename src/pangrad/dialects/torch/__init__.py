"""PyTorch's API on pangrad's engine."""

from math import e, inf, nan, pi
from typing import TYPE_CHECKING, Any

from pangrad import ops as _ops
from pangrad.dialects.torch import _creation, _registry, _types
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import (
    Size,
    channels_last,
    channels_last_3d,
    contiguous_format,
    device,
    dtype,
    finfo,
    iinfo,
    layout,
    memory_format,
    preserve_format,
    sparse_coo,
    strided,
)
from pangrad.dialects.torch.random import (
    Generator,
    default_generator,
    get_rng_state,
    initial_seed,
    manual_seed,
    seed,
    set_rng_state,
)

no_grad, enable_grad, is_grad_enabled = _ops.no_grad, _ops.enable_grad, _ops.is_grad_enabled
newaxis = None
_creation.factory("rand", _ops.random.uniform)
_creation.factory("randn", _ops.random.normal)
globals().update(_types.DTYPE_NAMES | _registry.FUNCTIONS)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
