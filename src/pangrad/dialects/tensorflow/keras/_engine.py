"""What older programs import from `keras.engine`."""

from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._models import Model, Sequential
from pangrad.dialects.tensorflow.keras._network import get_source_inputs
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._inputs import Input, InputLayer

__all__ = ["Input", "InputLayer", "InputSpec", "Layer", "Model", "Network", "Sequential", "get_source_inputs"]

Network = Model
