"""Whole models from files and from configs."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras import _configs, _keras3
from pangrad.dialects.tensorflow.keras._configs import (
    custom_object_scope,
    layer_from,
)
from pangrad.dialects.tensorflow.keras._exported import ExportedModel, stored_metadata
from pangrad.dialects.tensorflow.keras._kinds import Config, CustomObjects, ModelFile
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._sessions import batch_set_value
from pangrad.dialects.tensorflow.keras._stored_weights import (
    blaming_content,
    has_older_order,
    load_weights,
    optimizer_state,
    restore,
    source_of,
)
from pangrad.dialects.tensorflow.keras.layers import Discretization
from pangrad.formats import keras as files

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._models import Model


def _decoded(value: Any) -> Any:
    """A parsed config, without the wrappers by which Keras marks tuples, shapes and arrays."""
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    kind = value.get("class_name")
    if kind in ("__tuple__", "TensorShape"):
        items = _decoded(value["items"] if "items" in value else value["config"])
        return items and tuple(items)
    if kind == "__bytes__":
        return value["config"]["value"].encode()
    if kind in ("__numpy__", "__tensor__"):
        return np.array(value["config"]["value"], value["config"]["dtype"])
    return {key: _decoded(item) for key, item in value.items()}


def _in_our_terms(config: Any, version: object = "2") -> Any:
    is_newer = str(version)[:1] > "2" or _keras3.is_of_keras_3(config)
    return _keras3.translated(_decoded(config)) if is_newer else _decoded(config)


@contextmanager
def _reading(source: str, custom_objects: CustomObjects, safe_mode: bool, largest: int | None = None) -> Iterator[None]:
    """`largest` is the size of the file's largest array."""
    tokens = _configs.reads_file.set(True), _configs.largest_stored.set(largest)
    try:
        with (
            blaming_content(source),
            _configs.trusting_stored_code(not safe_mode),
            custom_object_scope(custom_objects or {}),
        ):
            yield
    finally:
        _configs.reads_file.reset(tokens[0])
        _configs.largest_stored.reset(tokens[1])


def _model_from(config: Config) -> Any:
    """A .keras file may also hold a lone layer."""
    if not isinstance(model := layer_from(config), Layer):
        raise ValueError(f"Its config describes no model, but {model!r:.100}.")
    return model


@public
def model_from_config(config: Config, custom_objects: CustomObjects = None, safe_mode: bool = True) -> Model:
    """A new, uncompiled model from a config with its class."""
    with _reading("the given text", custom_objects, safe_mode):
        return _model_from(_in_our_terms(config))


@public
def model_from_json(json_string: str, custom_objects: CustomObjects = None, safe_mode: bool = True) -> Model:
    """A new, uncompiled model from the text that `to_json` gave."""
    return model_from_config(json.loads(json_string), custom_objects, safe_mode)


def _build(model: Model, config: Config) -> None:
    if type(model).build_from_config is not Layer.build_from_config:
        model.build_from_config(config)
    elif shape := config.get("input_shape"):
        model.build(shape)


def _as_exported(folder: str, metadata: Config, custom_objects: CustomObjects, compile: bool) -> ExportedModel:
    model = ExportedModel(tf.saved_model.load(folder), metadata.get("name", "model"))
    if isinstance(ends := (metadata.get("config") or {}).get("output_layers"), list):
        model._keep(output_names=[name for name in nest.flatten(ends) if isinstance(name, str)])
    if compile and metadata.get("training_config"):
        try:
            with _reading(folder, custom_objects, safe_mode=True):
                model._compile_as(metadata["training_config"])
        except ValueError as error:
            warnings.warn(f"The model is not compiled. {error}", stacklevel=4)
    return model


def _from_saved_model(folder: str, custom_objects: CustomObjects, compile: bool, safe_mode: bool) -> Model:
    """With its layers if their classes are at hand, and otherwise as the functions that were traced."""
    metadata = _decoded(stored_metadata(folder))
    if "config" not in metadata:
        return _as_exported(folder, metadata, custom_objects, compile)
    try:
        with _reading(folder, custom_objects, safe_mode):
            model = _model_from(metadata)
            if not model.built:
                model.build(metadata.get("build_input_shape"))
    except (ValueError, TypeError, UnsupportedError):
        return _as_exported(folder, metadata, custom_objects, compile)
    if compile and metadata.get("training_config"):
        with _reading(folder, custom_objects, safe_mode):
            model._compile_as(metadata["training_config"])
    status = load_weights(model, folder, False, False)
    lacks_words = not all(getattr(layer, "_has_vocabulary", True) for layer in model._flatten_layers())
    binned = [layer for layer in model._flatten_layers() if isinstance(layer, Discretization) and layer.num_bins]
    if lacks_words or not all(map(status.has_restored, [*model.weights, *(layer.summary for layer in binned)])):
        return _as_exported(folder, metadata, custom_objects, compile)
    for layer in binned:
        layer.finalize_state()
    return model


@public(hints=("options",))
def load_model(
    filepath: ModelFile, custom_objects: CustomObjects = None, compile: bool = True, safe_mode: bool = True,
    options: object = None,
) -> Model:  # fmt: skip
    """The model that `save` wrote: a .keras or .h5 file, or a SavedModel's folder.

    `custom_objects` gives your own classes and functions by name. With `compile`, the loss, the metrics and the
    optimizer's state come back too. Stored Python code, as in a Lambda layer, is refused unless `safe_mode` is
    False.
    """
    path = source_of(filepath)
    if isinstance(path, str) and os.path.isdir(path):
        return _from_saved_model(path, custom_objects, compile, safe_mode)
    if isinstance(path, str) and not os.path.exists(path):
        raise OSError(f"No file or directory found at {path}")
    record, source = files.read_keras(path), str(path)
    if record.config is None:
        raise ValueError(f"{source} holds weights, but no model. Build the model, and call its `load_weights`.")
    if isinstance(record, files.LayerFile):
        arrays, version = (
            [x for layer in (record.own_weights, *record.layers.values()) for x in layer.values()],
            record.keras_version,
        )
    else:
        arrays, version = list(record.arrays.values()), record.metadata.get("keras_version", "2")
    with _reading(source, custom_objects, safe_mode, max((x.size for x in arrays), default=0)):
        config = _in_our_terms(record.config, version)
        model = _model_from(config)
        if not model.built and (shapes := config.get("build_config")):
            _build(model, shapes)
        training = config.get("compile_config")
        if isinstance(record, files.LayerFile):
            training = _in_our_terms(record.training_config, version)
        if compile and training:
            (model._compile_as if isinstance(record, files.LayerFile) else model.compile_from_config)(training)
        restore(model, record, source)
        if compile and training and isinstance(record, files.LayerFile):
            stored = list(record.optimizer_weights.values())
            batch_set_value(optimizer_state(model, stored, source, has_older_order(record)))
    return model
