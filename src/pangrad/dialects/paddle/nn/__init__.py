"""Layers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pangrad.dialects.declare import paths, publish
from pangrad.dialects.paddle.nn import _stateless, functional, initializer
from pangrad.dialects.paddle.nn._layer import Layer, LayerDict, LayerList, ParameterList, Sequential
from pangrad.dialects.paddle.nn._recurrent import (
    GRU,
    LSTM,
    RNN,
    BiRNN,
    GRUCell,
    LSTMCell,
    RNNCellBase,
    SimpleRNN,
    SimpleRNNCell,
)
from pangrad.dialects.paddle.nn._transformer import (
    MultiHeadAttention,
    Transformer,
    TransformerDecoder,
    TransformerDecoderLayer,
    TransformerEncoder,
    TransformerEncoderLayer,
)
from pangrad.dialects.paddle.nn._weighted import (
    BatchNorm,
    BatchNorm1D,
    BatchNorm2D,
    BatchNorm3D,
    Bilinear,
    Conv1D,
    Conv1DTranspose,
    Conv2D,
    Conv2DTranspose,
    Conv3D,
    Conv3DTranspose,
    Embedding,
    GroupNorm,
    Identity,
    InstanceNorm1D,
    InstanceNorm2D,
    InstanceNorm3D,
    LayerNorm,
    Linear,
    PReLU,
    SyncBatchNorm,
)
from pangrad.dialects.paddle.nn.clip import ClipGradByGlobalNorm, ClipGradByNorm, ClipGradByValue

_PARTS = ("activation", "common", "container", "conv", "layers", "loss", "norm", "pooling", "rnn", "transformer")
globals().update(_stateless.LAYERS)
publish("paddle.nn", *_stateless.LAYERS.values())
paths(__name__, dict.fromkeys(["layer", "loss", *(f"layer.{part}" for part in _PARTS)], "."))

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
