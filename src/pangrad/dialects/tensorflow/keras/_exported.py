"""A SavedModel as a Keras model."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow.keras._kinds import Options, Shape, Tensors, Training
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras._symbolic import shapes_of
from pangrad.dialects.tensorflow.saved_model import DEFAULT_SERVING_SIGNATURE_DEF_KEY as SERVING
from pangrad.dialects.tensorflow.saved_model import contains_saved_model
from pangrad.dialects.tensorflow.saved_model._functions import StoredFunction
from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import read_message, read_saved_model


def stored_metadata(folder: str) -> Options:
    """What Keras noted about the model itself, such as its config. Empty if the SavedModel is not Keras'."""
    path = Path(folder, "keras_metadata.pb")
    if path.is_file():
        nodes = read_message(path, protos.SavedMetadata, text=False).nodes
        notes = [node.metadata for node in nodes if node.node_path == "root"]
    else:  # before 2.5, the notes were part of the graph of objects
        path = Path(folder)
        roots = read_saved_model(folder).meta_graph.object_graph_def.nodes[:1] if contains_saved_model(folder) else ()
        notes = [node.user_object.metadata for node in roots if node.user_object.identifier.startswith("_tf_keras")]
    with blaming(str(path)):
        return dict(json.loads(notes[0])) if notes and notes[0] else {}


class ExportedModel(Model):
    """Traced functions and variables, but no layers."""

    built = True
    signatures: Any
    _loaded: Any

    def __init__(self, loaded: Any, name: str = "model") -> None:
        super().__init__(name=name)
        self._keep(_loaded=loaded, signatures=loaded.signatures)
        functions = {name: x for name, x in vars(loaded).items() if isinstance(x, StoredFunction)}
        self._keep(**{name: x for name, x in functions.items() if name[0] != "_" and not hasattr(Model, name)})
        self._own_weights += getattr(loaded, "variables", ())
        self._lasting_losses += getattr(loaded, "regularization_losses", ())
        if traces := getattr(vars(loaded).get("__call__"), "concrete_functions", ()):
            self._keep(_first_call=(traces[0].structured_input_signature[0][:1], {}))
        elif SERVING in self.signatures:
            specs = self.signatures[SERVING].structured_input_signature[1]
            self._keep(_first_call=((specs if len(specs) > 1 else next(iter(specs.values()), None),), {}))

    @property
    def input_shape(self) -> Shape:
        return super().input_shape if self._first_call is None else shapes_of(self._first_call[0][0])

    @hints("mask")
    def call(self, inputs: Tensors, training: Training = None, mask: Tensors = None) -> Tensors:
        if "__call__" in vars(self._loaded):
            stored = vars(self._loaded)["__call__"]
            told = training and (not isinstance(stored, StoredFunction) or stored.takes("training"))
            return stored(inputs, training=True) if told else stored(inputs)
        if training or SERVING not in self.signatures:
            raise UnsupportedError("This use of the SavedModel needs its classes: pass them in `custom_objects`.")
        serve = self.signatures[SERVING]
        specs = serve.structured_input_signature[1]
        given = [inputs[name] for name in specs] if isinstance(inputs, Mapping) else nest.flatten(inputs)
        results = serve(**{name: tf.cast(x, specs[name].dtype) for name, x in zip(specs, given, strict=True)})
        return next(iter(results.values())) if len(results) == 1 else results
