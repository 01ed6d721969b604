"""`keras.models`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from pangrad.dialects.kit import ON_FIRST_USE, placeholders
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._kinds import Tensors
from pangrad.dialects.tensorflow.keras._models import Functional, Model, Sequential
from pangrad.dialects.tensorflow.keras.layers._inputs import Input

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._layer import Layer

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.keras._loading import load_model, model_from_config, model_from_json
    from pangrad.dialects.tensorflow.keras._saving import save_model

__all__ = [
    "Functional", "Input", "Model", "Sequential", "clone_model", "load_model", "model_from_config", "model_from_json",
    "save_model",
]  # fmt: skip

placeholders("tensorflow", {"keras.models": ["model_from_yaml"]})


@public
def clone_model(
    model: Model, input_tensors: Tensors = None, clone_function: Callable[[Layer], Layer] | None = None
) -> Model:
    """The same architecture with new weights."""
    clone = functools.cache(clone_function or (lambda layer: type(layer).from_config(layer.get_config())))
    network = model._network
    if input_tensors is None and network is not None:
        input_tensors = [Input(type_spec=x.type_spec, name=x._name) for x in network.inputs]
    inputs = [] if input_tensors is None else nest.flatten(input_tensors)
    if isinstance(model, Sequential):
        return Sequential([*inputs, *map(clone, model.layers)], model.name)
    if network is None:
        return type(model).from_config(model.get_config())
    return Model(nest.pack_sequence_as(network.nested_inputs, inputs), network.run(inputs, clone), model.name)
