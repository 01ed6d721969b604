"""`compat.v1.keras`: Keras with 1.x's recurrent layers and batch normalization, even under 2.x behaviour."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.context import Behavior

__version__ = "2.2.4-tf" if Behavior.release_1 else "2.15.0"

paths(__name__, {"layers": "._keras_layers"})
paths(__name__.rpartition(".")[0], {"_keras_layers": "pangrad.dialects.tensorflow.keras.layers"})  # for other names
