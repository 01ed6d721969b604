"""Training: the Trainer, the loop under it, callbacks, metrics and registries. The other submodules are internal."""

from pangrad.train import metrics
from pangrad.train.callbacks import EarlyStopping, Evaluation, KeepBest
from pangrad.train.folder import RunInUse
from pangrad.train.loop import Callback, Loop
from pangrad.train.reporting import EpochReport, History, ProgressBar, TensorBoard
from pangrad.train.trainer import NonFiniteError, Trainer
from pangrad.train.weights import load_weights, save_weights, warm_start
