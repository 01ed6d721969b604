"""`keras.callbacks`."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow.keras.callbacks._backup import BackupAndRestore
from pangrad.dialects.tensorflow.keras.callbacks._base import BaseLogger, Callback, CallbackList, History, ProgbarLogger
from pangrad.dialects.tensorflow.keras.callbacks._logging import CSVLogger, LambdaCallback, RemoteMonitor, TensorBoard
from pangrad.dialects.tensorflow.keras.callbacks._steering import (
    EarlyStopping,
    LearningRateScheduler,
    ModelCheckpoint,
    ReduceLROnPlateau,
    TerminateOnNaN,
)

paths(__name__, {"experimental": {"BackupAndRestore": BackupAndRestore}})
