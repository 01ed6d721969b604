"""`Model`, with its callbacks, metrics and checkpoints."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.mindspore._metrics import (
    F1,
    MAE,
    MSE,
    Accuracy,
    ConfusionMatrix,
    Fbeta,
    Loss,
    Metric,
    Precision,
    Recall,
    Top1CategoricalAccuracy,
    Top5CategoricalAccuracy,
    TopKCategoricalAccuracy,
    get_metric_fn,
)
from pangrad.dialects.mindspore.amp import DynamicLossScaleManager, FixedLossScaleManager
from pangrad.dialects.mindspore.train._sinking import data_sink
from pangrad.dialects.mindspore.train.callback import (
    Callback,
    CheckpointConfig,
    EarlyStopping,
    History,
    LambdaCallback,
    LearningRateScheduler,
    LossMonitor,
    ModelCheckpoint,
    ReduceLROnPlateau,
    RunContext,
    SummaryCollector,
    TimeMonitor,
)
from pangrad.dialects.mindspore.train.model import DatasetHelper, Model
from pangrad.dialects.mindspore.train.serialization import load_checkpoint, load_param_into_net, save_checkpoint
from pangrad.dialects.mindspore.train.summary import SummaryRecord

if ON_FIRST_USE:
    from pangrad.dialects.mindspore.train._exporting import export, load

paths(__name__, {"loss_scale_manager": "..amp", "amp": "..amp", "dataset_helper": ".model", "metrics": ".._metrics"})
