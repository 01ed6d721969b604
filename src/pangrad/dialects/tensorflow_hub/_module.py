"""The modules of 1.x, in a graph."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow.saved_model._loading import StoredGraph
from pangrad.dialects.tensorflow_hub._loading import resolve

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import Message


class Module:
    """A stored graph whose variables join the default graph, to be set by its initializer. Each call adds its ops."""

    def __init__(
        self, spec: PathLike, trainable: bool = False, name: str = "module", tags: Collection[str] | None = None
    ) -> None:
        with tf.name_scope(name):
            self._graph = StoredGraph(resolve(spec), list(tags or ()), trainable=trainable)
        self._signatures = self._graph.signatures()

    @property
    def variable_map(self) -> dict[str, tf.Variable]:
        return dict(self._graph.variables)

    @property
    def variables(self) -> list[tf.Variable]:
        return [self._graph.variables[name] for name in sorted(self._graph.variables)]

    def get_signature_names(self) -> list[str]:
        """The names that a call takes as its `signature`."""
        return list(self._signatures)

    def get_input_info_dict(self, signature: str | None = None) -> dict[str, tf.TensorSpec]:
        """The type and shape of each input."""
        return dict(self._signature(signature).structured_input_signature[1])

    def get_output_info_dict(self, signature: str | None = None) -> dict[str, tf.TensorSpec]:
        """The type and shape of each output."""
        return dict(self._signature(signature).structured_outputs)

    def _signature(self, key: str | None) -> Message:
        if (key or "default") not in self._signatures:
            raise ValueError(f"The module has no signature {key or 'default'!r}, but {list(self._signatures)}.")
        return self._signatures[key or "default"]

    def __call__(self, inputs: Nested = None, *, signature: str | None = None, as_dict: bool | None = None) -> Nested:
        function = self._signature(signature)
        results = function(**inputs or {}) if inputs is None or isinstance(inputs, Mapping) else function(inputs)
        if not as_dict and "default" not in results:
            raise TypeError(f"There is no output named 'default'. Use as_dict=True to get {list(results)}.")
        return results if as_dict else results["default"]
