"""Layers."""

from pangrad.dialects.kit import paths, publish
from pangrad.dialects.paddle.nn import functional, initializer
from pangrad.dialects.paddle.nn._activations import (
    CELU,
    ELU,
    GELU,
    GLU,
    SELU,
    Hardshrink,
    Hardsigmoid,
    Hardswish,
    Hardtanh,
    LeakyReLU,
    LogSigmoid,
    LogSoftmax,
    Maxout,
    Mish,
    PReLU,
    ReLU,
    ReLU6,
    RReLU,
    Sigmoid,
    SiLU,
    Silu,
    Softmax,
    Softmax2D,
    Softplus,
    Softshrink,
    Softsign,
    Swish,
    Tanh,
    Tanhshrink,
    ThresholdedReLU,
)
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._containers import LayerDict, LayerList, ParameterDict, ParameterList, Sequential
from pangrad.dialects.paddle.nn._convolution import (
    Conv1D,
    Conv1DTranspose,
    Conv2D,
    Conv2DTranspose,
    Conv3D,
    Conv3DTranspose,
)
from pangrad.dialects.paddle.nn._decoding import BeamSearchDecoder, dynamic_decode
from pangrad.dialects.paddle.nn._dropout import AlphaDropout, Dropout, Dropout2D, Dropout3D, FeatureAlphaDropout
from pangrad.dialects.paddle.nn._linear import Bilinear, Embedding, Identity, Linear
from pangrad.dialects.paddle.nn._losses import (
    AdaptiveLogSoftmaxWithLoss,
    BCELoss,
    BCEWithLogitsLoss,
    CosineEmbeddingLoss,
    CosineSimilarity,
    CrossEntropyLoss,
    CTCLoss,
    GaussianNLLLoss,
    HingeEmbeddingLoss,
    HSigmoidLoss,
    KLDivLoss,
    L1Loss,
    MarginRankingLoss,
    MSELoss,
    MultiLabelMarginLoss,
    MultiLabelSoftMarginLoss,
    MultiMarginLoss,
    NLLLoss,
    PairwiseDistance,
    PoissonNLLLoss,
    SmoothL1Loss,
    SoftMarginLoss,
    TripletMarginLoss,
    TripletMarginWithDistanceLoss,
)
from pangrad.dialects.paddle.nn._normalization import (
    BatchNorm,
    BatchNorm1D,
    BatchNorm2D,
    BatchNorm3D,
    GroupNorm,
    InstanceNorm1D,
    InstanceNorm2D,
    InstanceNorm3D,
    LayerNorm,
    LocalResponseNorm,
    SpectralNorm,
    SyncBatchNorm,
)
from pangrad.dialects.paddle.nn._pooling import (
    AdaptiveAvgPool1D,
    AdaptiveAvgPool2D,
    AdaptiveAvgPool3D,
    AdaptiveMaxPool1D,
    AdaptiveMaxPool2D,
    AdaptiveMaxPool3D,
    AvgPool1D,
    AvgPool2D,
    AvgPool3D,
    LPPool1D,
    LPPool2D,
    MaxPool1D,
    MaxPool2D,
    MaxPool3D,
    MaxUnPool1D,
    MaxUnPool2D,
    MaxUnPool3D,
)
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
from pangrad.dialects.paddle.nn._shaping import (
    ChannelShuffle,
    CircularPad1D,
    CircularPad2D,
    CircularPad3D,
    ConstantPad1D,
    ConstantPad2D,
    ConstantPad3D,
    Flatten,
    Fold,
    Pad1D,
    Pad2D,
    Pad3D,
    PixelShuffle,
    PixelUnshuffle,
    ReflectionPad1D,
    ReflectionPad2D,
    ReflectionPad3D,
    ReplicationPad1D,
    ReplicationPad2D,
    ReplicationPad3D,
    Unflatten,
    Unfold,
    Upsample,
    UpsamplingBilinear2D,
    UpsamplingNearest2D,
    ZeroPad1D,
    ZeroPad2D,
    ZeroPad3D,
)
from pangrad.dialects.paddle.nn._transformer import (
    MultiHeadAttention,
    Transformer,
    TransformerDecoder,
    TransformerDecoderLayer,
    TransformerEncoder,
    TransformerEncoderLayer,
    _convert_attention_mask,
)
from pangrad.dialects.paddle.nn.clip import ClipGradByGlobalNorm, ClipGradByNorm, ClipGradByValue

publish("paddle.nn", *(value for value in vars().copy().values() if isinstance(value, type)))

# Paddle 3 has PyTorch's names too.
Module, ModuleDict, ModuleList = Layer, LayerDict, LayerList
Conv1d, Conv2d, Conv3d = Conv1D, Conv2D, Conv3D

_PARTS = ("activation", "common", "container", "conv", "layers", "loss", "norm", "pooling", "rnn", "transformer")
paths(__name__, dict.fromkeys(["layer", "loss", *(f"layer.{part}" for part in _PARTS)], "."))
paths(__name__, {"layer.transformer": {"_convert_attention_mask": _convert_attention_mask}})
