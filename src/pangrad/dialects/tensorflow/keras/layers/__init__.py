"""`keras.layers`."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._configs import layer_from, serialized
from pangrad.dialects.tensorflow.keras._kinds import Config, CustomObjects, Options
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._cells import (
    AbstractRNNCell,
    GRUCell,
    LSTMCell,
    SimpleRNNCell,
    StackedRNNCells,
)
from pangrad.dialects.tensorflow.keras.layers._convolution import (
    Conv1D,
    Conv1DTranspose,
    Conv2D,
    Conv2DTranspose,
    Conv3D,
    Conv3DTranspose,
    Convolution1D,
    Convolution1DTranspose,
    Convolution2D,
    Convolution2DTranspose,
    Convolution3D,
    Convolution3DTranspose,
    DepthwiseConv1D,
    DepthwiseConv2D,
    SeparableConv1D,
    SeparableConv2D,
    SeparableConvolution1D,
    SeparableConvolution2D,
)
from pangrad.dialects.tensorflow.keras.layers._core import (
    ELU,
    Activation,
    ActivityRegularization,
    AlphaDropout,
    Dense,
    Dropout,
    Embedding,
    GaussianDropout,
    GaussianNoise,
    Identity,
    LeakyReLU,
    Masking,
    PReLU,
    ReLU,
    Softmax,
    SpatialDropout1D,
    SpatialDropout2D,
    SpatialDropout3D,
    ThresholdedReLU,
)
from pangrad.dialects.tensorflow.keras.layers._inputs import Input, InputLayer
from pangrad.dialects.tensorflow.keras.layers._lambdas import (
    AddLoss,
    AddMetric,
    Lambda,
)
from pangrad.dialects.tensorflow.keras.layers._merging import (
    Add,
    Average,
    Concatenate,
    Dot,
    Maximum,
    Minimum,
    Multiply,
    Subtract,
    _Merge,
    add,
    average,
    concatenate,
    dot,
    maximum,
    minimum,
    multiply,
    subtract,
)
from pangrad.dialects.tensorflow.keras.layers._normalization import (
    BatchNormalization,
    GroupNormalization,
    LayerNormalization,
    SyncBatchNormalization,
    UnitNormalization,
)
from pangrad.dialects.tensorflow.keras.layers._operations import SlicingOpLambda, TFOpLambda
from pangrad.dialects.tensorflow.keras.layers._pooling import (
    AveragePooling1D,
    AveragePooling2D,
    AveragePooling3D,
    AvgPool1D,
    AvgPool2D,
    AvgPool3D,
    GlobalAveragePooling1D,
    GlobalAveragePooling2D,
    GlobalAveragePooling3D,
    GlobalAvgPool1D,
    GlobalAvgPool2D,
    GlobalAvgPool3D,
    GlobalMaxPool1D,
    GlobalMaxPool2D,
    GlobalMaxPool3D,
    GlobalMaxPooling1D,
    GlobalMaxPooling2D,
    GlobalMaxPooling3D,
    MaxPool1D,
    MaxPool2D,
    MaxPool3D,
    MaxPooling1D,
    MaxPooling2D,
    MaxPooling3D,
)
from pangrad.dialects.tensorflow.keras.layers._recurrent import (
    GRU,
    LSTM,
    RNN,
    Bidirectional,
    SimpleRNN,
    TimeDistributed,
    Wrapper,
)
from pangrad.dialects.tensorflow.keras.layers._shaping import (
    Cropping1D,
    Cropping2D,
    Cropping3D,
    Flatten,
    Permute,
    RepeatVector,
    Reshape,
    UpSampling1D,
    UpSampling2D,
    UpSampling3D,
    ZeroPadding1D,
    ZeroPadding2D,
    ZeroPadding3D,
)

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.keras.layers._attention import (
        AdditiveAttention,
        Attention,
        EinsumDense,
        MultiHeadAttention,
    )
    from pangrad.dialects.tensorflow.keras.layers._binning import Discretization, HashedCrossing, Hashing
    from pangrad.dialects.tensorflow.keras.layers._categories import CategoryEncoding, IntegerLookup, StringLookup
    from pangrad.dialects.tensorflow.keras.layers._convolutional_lstm import ConvLSTM1D, ConvLSTM2D, ConvLSTM3D
    from pangrad.dialects.tensorflow.keras.layers._features import DenseFeatures
    from pangrad.dialects.tensorflow.keras.layers._images import (
        CenterCrop,
        RandomBrightness,
        RandomContrast,
        RandomCrop,
        RandomFlip,
        RandomRotation,
        RandomTranslation,
        RandomZoom,
        Rescaling,
        Resizing,
    )
    from pangrad.dialects.tensorflow.keras.layers._learning import Normalization, PreprocessingLayer
    from pangrad.dialects.tensorflow.keras.layers._local import LocallyConnected1D, LocallyConnected2D
    from pangrad.dialects.tensorflow.keras.layers._rare import (
        RandomFourierFeatures,
        RandomHeight,
        RandomWidth,
        SpectralNormalization,
    )
    from pangrad.dialects.tensorflow.keras.layers._texts import TextVectorization

__all__ = [
    "AbstractRNNCell", "Activation", "ActivityRegularization", "Add", "AddLoss", "AddMetric", "AlphaDropout", "Average",
    "AveragePooling1D", "AveragePooling2D", "AveragePooling3D", "AvgPool1D", "AvgPool2D", "AvgPool3D",
    "BatchNormalization", "Bidirectional", "Concatenate", "Conv1D", "Conv1DTranspose", "Conv2D", "Conv2DTranspose",
    "Conv3D", "Conv3DTranspose", "Convolution1D", "Convolution2D", "Convolution2DTranspose", "Convolution3D",
    "Cropping1D", "Cropping2D", "Cropping3D", "Dense", "DepthwiseConv1D", "DepthwiseConv2D", "Dot", "Dropout", "ELU",
    "Embedding", "Flatten", "GRU", "GRUCell", "GaussianDropout", "GaussianNoise", "GlobalAveragePooling1D",
    "GlobalAveragePooling2D", "GlobalAveragePooling3D", "GlobalAvgPool1D", "GlobalAvgPool2D", "GlobalAvgPool3D",
    "GlobalMaxPool1D", "GlobalMaxPool2D", "GlobalMaxPool3D", "GlobalMaxPooling1D", "GlobalMaxPooling2D",
    "GlobalMaxPooling3D", "GroupNormalization", "Identity", "Input", "InputLayer", "LSTM", "LSTMCell", "Lambda",
    "LayerNormalization", "LeakyReLU", "Masking", "MaxPool1D", "MaxPool2D", "MaxPool3D", "MaxPooling1D", "MaxPooling2D",
    "MaxPooling3D", "Maximum", "Minimum", "Multiply", "PReLU", "Permute", "RNN", "ReLU", "RepeatVector", "Reshape",
    "SeparableConv1D", "SeparableConv2D", "SeparableConvolution2D", "SimpleRNN", "SimpleRNNCell", "SlicingOpLambda",
    "Softmax", "SpatialDropout1D", "SpatialDropout2D", "SpatialDropout3D", "StackedRNNCells", "Subtract", "TFOpLambda",
    "ThresholdedReLU", "TimeDistributed", "UnitNormalization", "UpSampling1D", "UpSampling2D", "UpSampling3D",
    "Wrapper", "ZeroPadding1D", "ZeroPadding2D", "ZeroPadding3D", "add", "average", "concatenate", "dot", "maximum",
    "minimum", "multiply", "subtract", "InputSpec", "Layer", "deserialize", "serialize", "Convolution1DTranspose",
    "Convolution3DTranspose", "SeparableConvolution1D", "SyncBatchNormalization",
]  # fmt: skip

# The modules of Keras before it joined TensorFlow, and of its preprocessing layers before 2.6.
_OLD_PATHS = [
    "advanced_activations", "convolutional", "core", "embeddings", "merge", "noise", "normalization", "pooling",
    "recurrent", "wrappers", "experimental", "experimental.preprocessing", "convolutional_recurrent", "local",
]  # fmt: skip
paths(__name__, dict.fromkeys([*_OLD_PATHS, "_adapting"], "."))  # older pickles name the last
paths(__name__, {"merge": {"_Merge": _Merge}})


@public
def serialize(layer: Layer, use_legacy_format: bool = False) -> str | Options | None:
    """The config of a layer or model, with its class."""
    return serialized(layer, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(config: Config, custom_objects: CustomObjects = None, use_legacy_format: bool = False) -> Layer:
    """A new layer or model, from a config of either format."""
    return layer_from(config, custom_objects)
