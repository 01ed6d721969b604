"""`keras.export`: SavedModels for serving, with the functions that you choose."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._runtime.function import Function
from pangrad.dialects.tensorflow.keras._weights import distinct
from pangrad.dialects.tensorflow.saved_model._loading import LoadedObject
from pangrad.dialects.tensorflow.saved_model._saving import DEFAULT_SERVING_SIGNATURE_DEF_KEY, Export

__all__ = ["ExportArchive"]


class ExportArchive:
    """Collects variables and named functions. Each function is an attribute of the loaded model, and a signature.

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", model.call, [tf.TensorSpec([None, 3])])
    archive.write_out("folder")
    """

    def __init__(self) -> None:
        self._root: Any = LoadedObject()
        vars(self._root).update(variables=[], trainable_variables=[], non_trainable_variables=[])
        self._endpoints: dict[str, Any] = {}

    def track(self, resource: tf.Module) -> None:
        """Keep the variables of a layer or a model, which must be built."""
        if not isinstance(resource, tf.Module) or not getattr(resource, "built", True):
            raise ValueError(f"Only a tf.Module, or a layer that is built, can be tracked, not {resource!r}.")
        root = self._root
        root.variables = distinct([*root.variables, *resource.variables])
        root.trainable_variables = distinct([*root.trainable_variables, *resource.trainable_variables])
        root.non_trainable_variables = distinct([*root.non_trainable_variables, *resource.non_trainable_variables])

    def add_endpoint(
        self, name: str, fn: Callable[..., Nested], input_signature: Sequence[Nested] | None = None
    ) -> None:
        """Without an `input_signature`, `fn` must be a tf.function that has been called."""
        if name in self._endpoints:
            raise ValueError(f"The endpoint name {name!r} is already taken.")
        function = Function(fn, input_signature) if input_signature else fn
        if not isinstance(function, Function) or not (function.input_signature or function._traces):
            raise ValueError(
                f"The endpoint {name!r} needs an `input_signature`, or a tf.function that has been called."
            )
        setattr(self._root, name, function)
        self._endpoints[name] = function if function.input_signature else next(iter(function._traces.values()))

    def add_variable_collection(self, name: str, variables: Sequence[tf.Variable]) -> None:
        """Make a list of variables an attribute of the loaded model."""
        setattr(self._root, name, list(variables))

    @hints("options")
    def write_out(self, filepath: PathLike, options: tf.saved_model.SaveOptions | None = None) -> None:
        """The first endpoint is also the default signature."""
        if not self._endpoints:
            raise ValueError("No endpoints have been set yet. Call add_endpoint().")
        signatures = {DEFAULT_SERVING_SIGNATURE_DEF_KEY: next(iter(self._endpoints.values()))} | self._endpoints
        Export(self._root, signatures, adopts_strays=True).write(os.fsdecode(filepath))
