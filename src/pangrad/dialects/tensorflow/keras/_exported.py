"""A SavedModel as a Keras model. It holds traced functions and variables, but no layers."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow.keras._models import Model


class ExportedModel(Model):
    built = True

    def __init__(self, loaded: Any) -> None:
        super().__init__(name="model")
        self._keep(_loaded=loaded, signatures=loaded.signatures)
        self._own_weights += getattr(loaded, "variables", ())

    _loaded: Any

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:  # type: ignore[override]
        return self._loaded(inputs, training=True) if training else self._loaded(inputs)
