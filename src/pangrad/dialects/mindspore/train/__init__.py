"""`Model`, with its callbacks, metrics and checkpoints."""

from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.mindspore.train import callback, metrics, model, serialization, summary
from pangrad.dialects.mindspore.train.callback import *  # noqa: F403
from pangrad.dialects.mindspore.train.metrics import *  # noqa: F403
from pangrad.dialects.mindspore.train.model import DatasetHelper, Model
from pangrad.dialects.mindspore.train.serialization import *  # noqa: F403

__all__ = ["Model", "DatasetHelper", "callback", "metrics", "model", "serialization", "summary"]
__all__ += callback.__all__
__all__ += metrics.__all__
__all__ += serialization.__all__

lazy(__name__, {"..amp": ["FixedLossScaleManager", "DynamicLossScaleManager"], ".summary": ["SummaryRecord"]})
paths(__name__, {"loss_scale_manager": "..amp", "amp": "..amp", "dataset_helper": ".model"})
