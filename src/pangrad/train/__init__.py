"""Training: the Trainer, the loop under it, callbacks, metrics and registries.

Only the names here are public; the submodules are internal, apart from `metrics`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from pangrad.core.errors import NonFiniteError
from pangrad.train import metrics
from pangrad.train.callbacks import EarlyStopping, Evaluation, KeepBest
from pangrad.train.folder import RunInUse
from pangrad.train.hparams import Hparams
from pangrad.train.loop import Callback, Loop
from pangrad.train.registry import register_hparams, register_model, register_problem
from pangrad.train.reporting import EpochReport, History, ProgressBar, TensorBoard
from pangrad.train.trainer import Trainer
from pangrad.train.weights import load_checkpoint, load_weights, save_checkpoint, save_weights, warm_start

if TYPE_CHECKING:
    from pangrad.train.architectures import Architecture
    from pangrad.train.photo_lists import photos_under
    from pangrad.train.problems import Problem
    from pangrad.train.runs import Run

__all__ = [
    "Trainer", "Loop", "Callback", "EarlyStopping", "Evaluation", "KeepBest", "EpochReport", "History", "ProgressBar",
    "TensorBoard", "metrics", "save_weights", "load_weights", "warm_start", "NonFiniteError", "RunInUse",
    "register_problem", "register_model", "register_hparams", "Problem", "Hparams", "Architecture", "Run",
    "photos_under", "save_checkpoint", "load_checkpoint",
]  # fmt: skip

# These need `nn` or `vision`, which a dialect that only uses the loop shouldn't wait for.
_ON_FIRST_USE = {"Architecture": "architectures", "Problem": "problems", "Run": "runs", "photos_under": "photo_lists"}


def __getattr__(name: str) -> Any:
    if name in _ON_FIRST_USE:
        return getattr(importlib.import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
