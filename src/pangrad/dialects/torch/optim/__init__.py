"""`torch.optim`: optimizers, and the schedulers of their rates."""

from typing import TYPE_CHECKING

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

if TYPE_CHECKING:  # a program gets them on first use
    from pangrad.dialects.torch.optim import lr_scheduler, swa_utils

__all__ = [
    "Optimizer", "SGD", "Adam", "AdamW", "Adamax", "NAdam", "RAdam", "Adagrad", "Adadelta", "RMSprop", "LBFGS",
    "SparseAdam", "ASGD", "Rprop", "lr_scheduler", "optimizer", "swa_utils", "Adafactor", "Muon",
]  # fmt: skip
