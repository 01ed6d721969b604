"""PyTorch's API on pangrad's engine."""

import sys
from math import e, inf, nan, pi
from typing import TYPE_CHECKING, Any

from pangrad.core import errors as _errors
from pangrad.dialects import finder as _finder
from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.torch import (
    _creation,
    _indexing,
    _machine,
    _matrices,
    _pointwise,
    _products,
    _reductions,
    _registry,
    _sampling,
    _shapes,
    _signals,
    _types,
)
from pangrad.dialects.torch._placement import device
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import (
    Size,
    channels_last,
    channels_last_3d,
    contiguous_format,
    dtype,
    finfo,
    iinfo,
    layout,
    memory_format,
    preserve_format,
    sparse_coo,
    strided,
)
from pangrad.dialects.torch.autograd import enable_grad, inference_mode, no_grad, set_grad_enabled
from pangrad.dialects.torch.random import (
    Generator,
    default_generator,
    get_rng_state,
    initial_seed,
    manual_seed,
    seed,
    set_rng_state,
)
from pangrad.ops import is_grad_enabled

newaxis = None
globals().update(_types.DTYPE_NAMES | _registry.FUNCTIONS)
__version__ = _machine.TorchVersion(_machine.__version__)
paths(__name__, {"return_types": _registry.RETURN_TYPES, **_machine.NAMESPACES})
lazy(
    __name__,
    {
        "._machine": [
            "are_deterministic_algorithms_enabled",
            "get_float32_matmul_precision",
            "get_num_interop_threads",
            "set_float32_matmul_precision",
            "set_flush_denormal",
            "set_num_interop_threads",
            "use_deterministic_algorithms",
        ],
        "._printing": ["set_printoptions"],
        ".amp": ["GradScaler", "autocast", "get_autocast_dtype", "get_autocast_gpu_dtype", "is_autocast_enabled"],
        "pangrad.core.errors": ["OutOfMemoryError"],
        ".autograd.anomaly_mode": ["is_anomaly_enabled"],
        ".compiler": ["compile"],
        ".serialization": ["load", "save"],
        "pangrad.backends.cpu.threads": ["get_num_threads", "set_num_threads"],
        ".storage": ["TypedStorage", "UntypedStorage", "is_storage"],
        ".nn.functional": [
            "adaptive_avg_pool1d",
            "avg_pool1d",
            "bilinear",
            "channel_shuffle",
            "conv1d",
            "conv2d",
            "conv3d",
            "conv_transpose1d",
            "conv_transpose2d",
            "conv_transpose3d",
            "cosine_similarity",
            "dropout",
            "layer_norm",
            "pairwise_distance",
            "pdist",
            "pixel_shuffle",
            "pixel_unshuffle",
            "prelu",
            "selu",
        ],
        ".func": ["vmap"],
        ".sparse": ["sparse_coo_tensor"],
    },
)

if _finder.PublicFinder in sys.meta_path:  # the process runs a PyTorch program, not only a part of the dialect
    _errors.report_as(
        "RuntimeError", _errors.AutogradError, _errors.DeviceError, _errors.DTypeError, _errors.ShapeError
    )
    _errors.report_as("IndexError", _errors.AxisError)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
