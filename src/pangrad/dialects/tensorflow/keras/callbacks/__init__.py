"""`keras.callbacks`."""

from pangrad.dialects.tensorflow.keras.callbacks._base import Callback, CallbackList, History, ProgbarLogger
from pangrad.dialects.tensorflow.keras.callbacks._logging import CSVLogger, LambdaCallback, TensorBoard
from pangrad.dialects.tensorflow.keras.callbacks._steering import (
    EarlyStopping,
    LearningRateScheduler,
    ModelCheckpoint,
    ReduceLROnPlateau,
    TerminateOnNaN,
)
