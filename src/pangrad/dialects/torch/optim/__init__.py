"""`torch.optim`: optimizers, and the schedulers of their rates."""

from pangrad.dialects.torch import _stored_names
from pangrad.dialects.torch.optim._for_matrices import Adafactor, Muon
from pangrad.dialects.torch.optim._optimizers import (
    ASGD,
    LBFGS,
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
from pangrad.dialects.torch.optim.optimizer import Optimizer

__all__ = [
    "Optimizer", "SGD", "Adam", "AdamW", "Adamax", "NAdam", "RAdam", "Adagrad", "Adadelta", "RMSprop", "LBFGS",
    "SparseAdam", "ASGD", "Rprop", "lr_scheduler", "optimizer", "swa_utils", "Adafactor", "Muon",
]  # fmt: skip
