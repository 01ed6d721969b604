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
from pangrad.dialects.tensorflow.keras._exporting import SERVING
from pangrad.dialects.tensorflow.keras._kinds import Tensors, Training
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import read_message


def stored_metadata(folder: str) -> dict[str, Any]:
    """What Keras noted about the model itself, such as its config. Empty if the SavedModel is not Keras'."""
    path = Path(folder, "keras_metadata.pb")
    nodes = read_message(path, protos.SavedMetadata, text=False).nodes if path.is_file() else ()
    with blaming(str(path)):
        return next((json.loads(node.metadata) for node in nodes if node.node_path == "root"), {})


class ExportedModel(Model):
    """Traced functions and variables, but no layers."""

    built = True
    signatures: Any

    def __init__(self, loaded: Any) -> None:
        super().__init__(name="model")
        self._keep(_loaded=loaded, signatures=loaded.signatures)
        self._own_weights += getattr(loaded, "variables", ())

    @hints("mask")
    def call(self, inputs: Tensors, training: Training = None, mask: Tensors = None) -> Any:
        if "__call__" in vars(self._loaded):
            return self._loaded(inputs, training=True) if training else self._loaded(inputs)
        if training or SERVING not in self.signatures:
            raise UnsupportedError("This use of the SavedModel needs its classes: pass them in `custom_objects`.")
        serve = self.signatures[SERVING]
        specs = serve.structured_input_signature[1]
        given = [inputs[name] for name in specs] if isinstance(inputs, Mapping) else nest.flatten(inputs)
        results = serve(**{name: tf.cast(x, specs[name].dtype) for name, x in zip(specs, given, strict=True)})
        return next(iter(results.values())) if len(results) == 1 else results
