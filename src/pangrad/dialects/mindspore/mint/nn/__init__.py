"""Cells with PyTorch's signatures and defaults."""

from pangrad.dialects.mindspore.mint.nn import functional
from pangrad.dialects.mindspore.mint.nn._cells import (
    ELU,
    GELU,
    AvgPool2d,
    BatchNorm1d,
    BatchNorm2d,
    BatchNorm3d,
    BCEWithLogitsLoss,
    Conv1d,
    Conv2d,
    Conv3d,
    ConvTranspose2d,
    Dropout,
    Embedding,
    GroupNorm,
    LayerNorm,
    Linear,
    LogSoftmax,
    ReLU6,
    SiLU,
    SmoothL1Loss,
    Softmax,
)
from pangrad.dialects.mindspore.nn import (
    AdaptiveAvgPool1d,
    AdaptiveAvgPool2d,
    AdaptiveAvgPool3d,
    AdaptiveMaxPool2d,
    BCELoss,
    ConstantPad1d,
    ConstantPad2d,
    ConstantPad3d,
    CosineEmbeddingLoss,
    CrossEntropyLoss,
    Flatten,
    Identity,
    L1Loss,
    LogSigmoid,
    Mish,
    MSELoss,
    NLLLoss,
    PixelShuffle,
    ReflectionPad1d,
    ReflectionPad2d,
    ReflectionPad3d,
    ReLU,
    ReplicationPad1d,
    ReplicationPad2d,
    ReplicationPad3d,
    Sigmoid,
    Tanh,
    Upsample,
    ZeroPad2d,
)
from pangrad.dialects.mindspore.nn import HShrink as Hardshrink
from pangrad.dialects.mindspore.nn import HSigmoid as Hardsigmoid
from pangrad.dialects.mindspore.nn import HSwish as Hardswish
from pangrad.dialects.mindspore.nn import SeLU as SELU
from pangrad.dialects.mindspore.nn import SoftShrink as Softshrink
