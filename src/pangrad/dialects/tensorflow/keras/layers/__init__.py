"""`keras.layers`."""

from pangrad.dialects.tensorflow.keras._inputs import Input, InputLayer
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._convolution import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._core import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._normalization import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._pooling import *  # noqa: F403
from pangrad.dialects.tensorflow.keras.layers._shaping import *  # noqa: F403
