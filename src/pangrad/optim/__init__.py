"""Optimizers, learning-rate schedulers and gradient clipping."""

from pangrad.optim import lr_scheduler, rules, schedules
from pangrad.optim.clipping import clip_grad_norm_, clip_grad_value_
from pangrad.optim.lbfgs import LBFGS
from pangrad.optim.optimizer import Optimizer
from pangrad.optim.optimizers import (
    ASGD,
    SGD,
    Adadelta,
    Adagrad,
    Adam,
    Adamax,
    AdamW,
    NAdam,
    RAdam,
    RMSprop,
    Rprop,
    SparseAdam,
)

__all__ = [
    "Optimizer", "SGD", "Adam", "AdamW", "Adamax", "NAdam", "RAdam", "Adagrad", "Adadelta", "RMSprop", "LBFGS",
    "SparseAdam", "ASGD", "Rprop", "lr_scheduler", "rules", "schedules", "clip_grad_norm_", "clip_grad_value_",
]  # fmt: skip
