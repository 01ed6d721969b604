"""What older programs import from `keras.engine`."""

from pangrad.dialects.tensorflow.keras._inputs import Input, InputLayer
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._models import Model, Sequential
from pangrad.dialects.tensorflow.keras._specs import InputSpec

__all__ = ["Input", "InputLayer", "InputSpec", "Layer", "Model", "Sequential"]
