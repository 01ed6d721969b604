"""MindSpore's API on pangrad's engine. See docs/mindspore.md."""

from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.mindspore import _compiling, _methods, _types, context, ops
from pangrad.dialects.mindspore._compiling import *  # noqa: F403
from pangrad.dialects.mindspore._gradients import get_grad, grad, value_and_grad, vjp
from pangrad.dialects.mindspore._parameter import Parameter, ParameterTuple
from pangrad.dialects.mindspore._seeding import get_seed, set_seed
from pangrad.dialects.mindspore._tensor import Tensor, tensor
from pangrad.dialects.mindspore._types import *  # noqa: F403
from pangrad.dialects.mindspore.context import *  # noqa: F403
from pangrad.ops import no_grad as _no_grad

__version__ = "2.10.0"
__all__ = [
    *("Tensor", "tensor", "from_numpy", "Parameter", "ParameterTuple", "grad", "value_and_grad", "vjp"),
    *("get_grad", "set_seed", "get_seed", "manual_seed", "amp", "common", "communication", "context", "dataset", "log"),
    *("mint", "nn", "numpy", "ops", "train"),
]
__all__ += _types.__all__
__all__ += _compiling.__all__
__all__ += context.__all__

from_numpy, manual_seed = Tensor.from_numpy, set_seed
lazy(
    __name__,
    {
        ".train": [
            *("Model", "Callback", "LossMonitor", "TimeMonitor", "ModelCheckpoint", "CheckpointConfig", "RunContext"),
            *(
                "SummaryCollector",
                "save_checkpoint",
                "load_checkpoint",
                "load_param_into_net",
                "DatasetHelper",
                "SummaryRecord",
                "History",
                "EarlyStopping",
            ),
        ],
        ".amp": ["FixedLossScaleManager", "DynamicLossScaleManager", "build_train_network"],
    },
)
paths(__name__, {"dtype": "._types"})
