"""A stored model as a Keras layer."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.saved_model._functions import StoredFunction
from pangrad.dialects.tensorflow_hub._loading import is_module, load, resolve


class KerasLayer(Layer):
    """Calls a SavedModel, or one of its signatures, and has its variables as weights. They are frozen by default.

        keras.Sequential([hub.KerasLayer("models/features", input_shape=(224, 224, 3)), layers.Dense(5)])

    `arguments` go to each call. `output_key` picks one of a dictionary of results.
    """

    @hints("output_shape", "load_options")
    def __init__(
        self, handle: PathLike | Callable[..., Nested], trainable: bool = False,
        arguments: Mapping[str, object] | None = None, _sentinel: None = None, tags: Collection[str] | None = None,
        signature: str | None = None, signature_outputs_as_dict: bool | None = None, output_key: str | None = None,
        output_shape: Sequence[int] | None = None, load_options: object = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        if _sentinel is not None:
            raise TypeError("KerasLayer takes `tags` and the arguments after it by keyword.")
        super().__init__(trainable=trainable, **kwargs)
        model: Any = handle if callable(handle) else load(handle, tags)
        if not callable(handle) and is_module(resolve(handle)):
            signature = signature or "default"
            output_key = output_key or (None if signature_outputs_as_dict else "default")
        if signature and (output_key is None) != bool(signature_outputs_as_dict):
            raise ValueError("With a signature, give either `output_key` or `signature_outputs_as_dict=True`.")
        if signature and signature not in model.signatures:
            raise ValueError(f"The model has no signature {signature!r}, but {list(model.signatures)}.")
        options: dict[str, Any] = {
            "arguments": arguments,
            "tags": tags,
            "signature": signature,
            "output_key": output_key,
        }
        options["signature_outputs_as_dict"] = signature_outputs_as_dict
        self._keep(resolved_object=model, _handle=handle, _options=options)
        learning = {id(x) for x in getattr(model, "trainable_variables", ())}
        for variable in getattr(model, "variables", ()):
            variable._trainable = id(variable) in learning
        self._variables = list(getattr(model, "variables", ()))
        for loss in getattr(model, "regularization_losses", ()):
            self.add_loss(lambda loss=loss: loss() if self.trainable else tf.constant(0.0))

    resolved_object: Any
    _handle: Any
    _options: dict[str, Any]

    def call(self, inputs: Nested, training: bool | None = None) -> Nested:
        model, options = self.resolved_object, dict(self._options["arguments"] or {})
        if (key := self._options["signature"]) is not None:
            function = model.signatures[key]
            results = function(**inputs, **options) if isinstance(inputs, Mapping) else function(inputs, **options)
        elif isinstance(stored := getattr(model, "__call__", None), StoredFunction) and stored.takes("training"):  # noqa: B004
            results = model(inputs, **options, training=bool(training) and self.trainable)
        else:
            results = model(inputs, **options)
        if (key := self._options["output_key"]) is not None and (
            not isinstance(results, Mapping) or key not in results
        ):
            raise ValueError(f"The model's results have no `output_key` {key!r}.")
        return results if key is None else results[key]

    def get_config(self) -> dict[str, Any]:
        if callable(self._handle):
            raise NotImplementedError("A KerasLayer has a config only if it was made from a path.")
        config = {
            "name": self.name,
            "trainable": self.trainable,
            "dtype": self.dtype,
            "handle": os.fsdecode(self._handle),
        }
        given = self._options | {"batch_input_shape": self._batch_input_shape}
        return config | {name: value for name, value in given.items() if value is not None}
