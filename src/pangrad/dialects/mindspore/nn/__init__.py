"""Cells: layers, losses, optimizers and the wrappers that join them."""

from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.mindspore._arguments import defined_in
from pangrad.dialects.mindspore.nn import (
    _attention,
    _cell,
    _containers,
    _layers,
    _losses,
    _normalization,
    _optimizer,
    _optimizers,
    _recurrent,
    _schedules,
    _stateless,
    _windows,
    _wrappers,
)

_names = defined_in(_cell, _containers, _layers, _stateless, _windows, _normalization, _recurrent, _attention)
_names |= defined_in(_losses, _optimizer, _optimizers, _schedules, _wrappers)
__all__ = list(_names)
globals().update(_names)

_METRICS = """Metric Accuracy TopKCategoricalAccuracy Top1CategoricalAccuracy Top5CategoricalAccuracy Loss MAE MSE
Precision Recall F1 Fbeta ConfusionMatrix get_metric_fn"""
_PATHS = """cell dynamic_lr learning_rate_schedule layer layer.activation layer.basic layer.container layer.conv
layer.normalization loss loss.loss optim optim.optimizer optim.momentum optim.adam optim.sgd optim.rmsprop optim.lamb
wrap wrap.cell_wrapper wrap.grad_reducer wrap.loss_scale"""
lazy(__name__, {"..train.metrics": _METRICS.split()})
paths(__name__, dict.fromkeys(_PATHS.split(), ".") | dict.fromkeys(("metrics", "metrics.metric"), "..train.metrics"))
paths(__name__, {"loss.loss": {"_Loss": _losses.LossBase}})
