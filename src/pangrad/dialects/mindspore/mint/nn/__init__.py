"""Cells with PyTorch's signatures and defaults."""

from pangrad.dialects.mindspore.mint.nn import functional
from pangrad.dialects.mindspore.mint.nn._cells import (
    ELU,
    GELU,
    Conv2d,
    Dropout,
    LayerNorm,
    Linear,
    LogSoftmax,
    ReLU6,
    SiLU,
    Softmax,
)
from pangrad.dialects.mindspore.nn import (
    AdaptiveAvgPool2d,
    BCELoss,
    CrossEntropyLoss,
    Flatten,
    Identity,
    L1Loss,
    Mish,
    MSELoss,
    NLLLoss,
    ReLU,
    Sigmoid,
    Tanh,
)
