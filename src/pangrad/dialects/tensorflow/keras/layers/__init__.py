"""`keras.layers`."""

from typing import Any

from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.tensorflow.keras._configs import serialize_keras_object as serialize
from pangrad.dialects.tensorflow.keras._inputs import Input, InputLayer
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._cells import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._convolution import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._core import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._lambdas import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._merging import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._normalization import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._pooling import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._recurrent import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._shaping import *  # noqa: F403

_IMAGES = "CenterCrop RandomBrightness RandomContrast RandomCrop RandomFlip RandomRotation RandomTranslation RandomZoom"
_OLD_MODULES = "advanced_activations convolutional core embeddings merge noise normalization pooling recurrent wrappers"

lazy(
    __name__,
    {
        "pangrad.dialects.tensorflow.feature_column._layer": ["DenseFeatures"],
        "._attention": ["AdditiveAttention", "Attention", "EinsumDense", "MultiHeadAttention"],
        "._images": [*_IMAGES.split(), "Rescaling", "Resizing"],
        "._adapting": ["Normalization", "TextVectorization"],
        "._categories": ["CategoryEncoding", "IntegerLookup", "StringLookup"],
    },
)
paths(__name__, dict.fromkeys([*_OLD_MODULES.split(), "experimental.preprocessing"], "."))


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    from pangrad.dialects.tensorflow.keras._models import layer_from

    return layer_from(config, custom_objects)
