"""Models and weights to and from files. The containers themselves are in `pangrad.formats.keras`."""

from __future__ import annotations

import json
import os
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras import _configs, losses, metrics, optimizers
from pangrad.dialects.tensorflow.keras._configs import (
    custom_object_scope,
    get_custom_objects,
    register_keras_serializable,
)
from pangrad.dialects.tensorflow.keras._exported import ExportedModel, export, stored_metadata
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._models import Model, layer_from
from pangrad.dialects.tensorflow.keras._sessions import batch_get_value, batch_set_value, eagerly
from pangrad.dialects.tensorflow.keras._state import is_version_1, snake_case
from pangrad.formats import keras as files
from pangrad.formats.tensorflow import protos, state

__all__ = ["custom_object_scope", "get_custom_objects", "load_model", "register_keras_serializable", "save_model"]

_HDF5_ENDINGS = (".h5", ".hdf5", ".keras")
_UNREACHED = "unreached_weights/"  # a group of our own, for those to which none of Keras' paths leads
Pairs = list[tuple[Any, np.ndarray]]
Groups = dict[str, dict[str, np.ndarray]]  # arrays by their owner's path, and then by key


def _path(filepath: Any) -> Any:
    return os.fspath(filepath) if isinstance(filepath, os.PathLike) else filepath


def _check_overwrite(path: Any, overwrite: bool) -> None:
    if not overwrite and isinstance(path, str) and (os.path.exists(path) or os.path.exists(path + ".index")):
        raise FileExistsError(f"{path} exists already, and `overwrite` is False.")


def _stored_order(layer: Any) -> list[Any]:
    return layer.trainable_weights + layer.non_trainable_weights


def _own_variables(layer: Any) -> list[Any]:
    if isinstance(layer, optimizers.Optimizer):
        return list(layer.variables)
    return layer._own_variables()


def _by_name(variables: list[Any]) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for variable, value in zip(variables, batch_get_value(variables), strict=True):
        name = variable.name if variable.name not in arrays else f"{variable.name}_{len(arrays)}"
        arrays[name] = np.asarray(value)
    return arrays


def _layer_file(model: Any) -> files.LayerFile:
    layers = {layer.name: _by_name(_stored_order(layer)) for layer in model.layers}
    return files.LayerFile(layers, _by_name(_own_variables(model)))


def _walk(thing: Any, path: str = "", seen: set[int] | None = None) -> Iterator[tuple[str, Any]]:
    """Each layer, metric and optimizer under its path in a .keras file: by attributes, from z to a."""
    seen = {id(thing)} if seen is None else seen
    yield path, thing
    attributes = dict(getattr(thing, "_attributes", {}))
    if isinstance(thing, Model):
        attributes |= {"layers": thing.layers, "optimizer": thing.optimizer, "metrics": thing.metrics}
    for name, value in sorted(attributes.items(), reverse=True):
        listed, counts = isinstance(value, list | tuple | Mapping), Counter[str]()
        for child in (value.values() if isinstance(value, Mapping) else value) if listed else [value]:
            if isinstance(child, Layer | optimizers.Optimizer) and id(child) not in seen:
                seen.add(id(child))
                kind = snake_case(type(child).__name__)
                step = f"{name}/{kind}{f'_{counts[kind]}' * bool(counts[kind])}" if listed else name
                counts[kind] += 1
                yield from _walk(child, f"{path}{step}/", seen)


def _path_file(model: Any) -> files.PathFile:
    record = files.PathFile({})
    for path, thing in _walk(model):
        record.groups.append(f"{path}vars")
        store: dict[str, Any] = {}
        thing.save_own_variables(store) if isinstance(thing, Layer) else store.update(enumerate(thing.get_weights()))
        record.arrays |= {f"{path}vars/{key}": np.asarray(value) for key, value in store.items()}
    values = batch_get_value(_unreached(model))
    record.arrays |= {f"{_UNREACHED}vars/{place}": np.asarray(value) for place, value in enumerate(values)}
    return record


def _unreached(model: Any) -> list[Any]:
    """The weights in a tf.Module, or in lists of lists of layers. Keras leaves them out in silence."""
    reached = {id(x) for _, thing in _walk(model) for x in _own_variables(thing)}
    return [x for x in model.weights if id(x) not in reached]


def _assets(model: Any) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as root:
        for path, thing in _walk(model):
            if hasattr(thing, "save_assets"):
                (folder := Path(root, "assets", path)).mkdir(parents=True, exist_ok=True)
                thing.save_assets(str(folder))
        return {x.relative_to(root).as_posix(): x.read_bytes() for x in Path(root).rglob("*") if x.is_file()}


def _load_assets(model: Any, assets: Mapping[str, bytes], source: str) -> None:
    with tempfile.TemporaryDirectory() as root:
        for path, content in assets.items():
            if not (target := Path(root, path).resolve()).is_relative_to(Path(root).resolve()):
                raise DataError(f"{source} has an asset whose path leads out of its folder: {path!r}.")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        for path, thing in _walk(model):
            if hasattr(thing, "load_assets") and (folder := Path(root, "assets", path)).is_dir():
                thing.load_assets(str(folder))


def _require_built(model: Any, action: str) -> None:
    if not model.built:
        raise ValueError(
            f"Can't {action}: the model {model.name!r} has no weights yet. Call it on data or `build` it first."
        )


def _compile_config(model: Any) -> dict[str, Any] | None:
    if not isinstance(model.optimizer, optimizers.Optimizer) or model._compile_arguments is None:
        return None
    optimizer = getattr(model.optimizer, "inner_optimizer", model.optimizer)  # scaling is for `compile` to add
    return {"optimizer": optimizers.serialize(optimizer), **_configs.plain(model._compile_arguments)}


def _metadata(model: Any) -> dict[str, Any]:
    """What brings a SavedModel back with its layers. Empty if a layer has no config."""
    try:
        stored, training = _configs.serialize_keras_object(model), _compile_config(model)
    except (NotImplementedError, TypeError):
        return {}
    training = training and {"optimizer_config": training.pop("optimizer"), **training}
    return stored | {"training_config": training, "build_input_shape": _configs.plain(model._build_input_shape)}


def save_model(
    model: Any,
    filepath: Any,
    overwrite: bool = True,
    save_format: str | None = None,
    *,
    include_optimizer: bool = True,
    signatures: Any = None,
    options: Any = None,
    save_traces: bool = True,
) -> None:
    path = _path(filepath)
    if save_format not in (None, "h5", "hdf5", "tf", "keras", "keras_v3"):
        raise ValueError(f"`save_format` is 'keras', 'h5' or 'tf', not {save_format!r}.")
    if save_format is None:
        in_hdf5 = not isinstance(path, str) or path.endswith(_HDF5_ENDINGS[:2]) or is_version_1()
        save_format = "h5" if in_hdf5 else "keras" if path.endswith(".keras") else "tf"
    _check_overwrite(path, overwrite)
    _require_built(model, "save")
    if save_format == "tf":
        if signatures is not None:
            raise NotImplementedError("pangrad exports a model with its default signature only.")
        return export(model, path, _metadata(model))
    config, training = _configs.serialize_keras_object(model), _compile_config(model) if include_optimizer else None
    if save_format.startswith("keras"):
        record = _path_file(model)
        record.assets = _assets(model)
        if _configs.is_ours(type(model)):
            config["module"] = "keras" if config["class_name"] == "Sequential" else "keras.src.engine.functional"
            config["registered_name"] = None if config["class_name"] == "Sequential" else "Functional"
        shapes = model._build_input_shape if model._network is None else model.input_shape
        record.config = config | {"build_config": {"input_shape": _configs.plain(shapes)}}
        record.config |= {"compile_config": training} if training else {}
        return files.write_archive(path, record)
    if model._network is None:
        raise NotImplementedError(
            "Saving the model to HDF5 format requires a functional or Sequential model. "
            "Save a subclassed one as .keras, or use `save_weights`."
        )
    whole = _layer_file(model)
    whole.config = {"class_name": config["class_name"], "config": config["config"]}
    if training:
        optimizer = training.pop("optimizer")
        if optimizer["class_name"] in ("AdamW", "Lion"):  # Keras finds those that have no legacy form only so
            optimizer["class_name"] = f"Custom>{optimizer['class_name']}"
        whole.training_config = {"optimizer_config": optimizer, **training}
        whole.optimizer_weights = _by_name(model.optimizer.variables)
    return files.write_layer_file(path, whole)


def save_weights(model: Any, filepath: Any, overwrite: bool, save_format: str | None) -> None:
    path = _path(filepath)
    _check_overwrite(path, overwrite)
    if save_format not in (None, "h5", "hdf5", "keras", "tf", "tensorflow"):
        raise ValueError(f"`save_format` is 'h5' or 'tf', not {save_format!r}.")
    if not model.weights:  # such a file could replace one that has them
        _require_built(model, "save weights")
    if path.endswith(".weights.h5"):
        files.write_path_file(path, _path_file(model))
    elif save_format in ("h5", "hdf5", "keras") or path.endswith(_HDF5_ENDINGS):
        files.write_layer_file(path, _layer_file(model))
    else:
        with eagerly():
            tf.train.Checkpoint(model).write(path)
        state.write_state(
            os.path.dirname(path) or ".",
            protos.CheckpointState(model_checkpoint_path=path, all_model_checkpoint_paths=[path]),
        )


def _matched(owner: str, variables: list[Any], arrays: list[np.ndarray], source: str, skip_mismatch: bool) -> Pairs:
    shapes, stored = [x.shape.sizes for x in variables], [array.shape for array in arrays]
    if shapes == stored:
        return list(zip(variables, arrays, strict=True))
    message = f"{source} doesn't fit the model: {owner!r} has weights of shapes {shapes}, but the file has {stored}."
    if not skip_mismatch:
        raise ValueError(message)
    warnings.warn(message + " Skipping what differs.", stacklevel=4)
    pairs = zip(variables, arrays, strict=True) if len(shapes) == len(stored) else ()
    return [(variable, array) for variable, array in pairs if variable.shape.sizes == array.shape]


def _from_layer_file(model: Any, record: files.LayerFile, source: str, skip_mismatch: bool, by_name: bool) -> Pairs:
    stored = {name: list(arrays.values()) for name, arrays in record.layers.items() if arrays}
    layers = [layer for layer in model.layers if (layer.name in stored if by_name else layer.weights)]
    if not by_name and len(layers) != len(stored):
        raise ValueError(
            f"{source} doesn't fit the model: it has {len(stored)} layers with weights, and the model {len(layers)}."
        )
    names = [layer.name for layer in layers] if by_name else stored
    pairs = []
    for layer, name in zip(layers, names, strict=True):
        pairs += _matched(layer.name, _stored_order(layer), stored[name], source, skip_mismatch)
    if record.own_weights or not by_name:
        pairs += _matched(model.name, _own_variables(model), list(record.own_weights.values()), source, skip_mismatch)
    return pairs


def _reads_itself(thing: Any) -> bool:
    return isinstance(thing, Layer) and type(thing).load_own_variables is not Layer.load_own_variables


def _from_path_file(model: Any, groups: Groups, source: str, skip_mismatch: bool, in_older_order: bool) -> Pairs:
    pairs = []
    for path, thing in _walk(model):
        arrays = list(groups.get(path, {}).values())
        if isinstance(thing, optimizers.Optimizer):
            pairs += _optimizer_state(model, arrays, source, in_older_order) if thing is model.optimizer else []
        elif not thing._is_metric and not _reads_itself(thing):
            pairs += _matched(thing.name, _own_variables(thing), arrays, source, skip_mismatch)
    if _UNREACHED in groups:
        pairs += _matched(model.name, _unreached(model), list(groups[_UNREACHED].values()), source, skip_mismatch)
    return pairs


def _optimizer_state(model: Any, arrays: list[np.ndarray], source: str, in_older_order: bool) -> Pairs:
    """pangrad 0.1 wrote the slots of moving averages, and of the legacy Ftrl, in another order than Keras."""
    optimizer = model.optimizer
    if len(arrays) < 2:
        return [(optimizer.iterations, count) for count in arrays]
    optimizer.build(model.trainable_variables)
    arrays, orders = optimizer._completed(arrays), [optimizer.variables, optimizer._variables]
    for variables in reversed(orders) if in_older_order else orders:
        if [x.shape.sizes for x in variables] == [array.shape for array in arrays]:
            return list(zip(variables, arrays, strict=True))
    warnings.warn(
        f"The optimizer's state in {source} doesn't fit the model, so the optimizer starts afresh.", stacklevel=4
    )
    return []


def _has_older_order(record: Any) -> bool:
    """Keras and later releases have `ema_overwrite_frequency` in a config, and Ftrl's two slots side by side."""
    if isinstance(record, files.LayerFile):
        stored = record.training_config["optimizer_config"]
        if stored["class_name"] == "Ftrl" and "is_legacy_optimizer" not in stored["config"]:
            return "accumulator" in [*record.optimizer_weights, "", "", ""][2].rpartition("/")[2]
    else:
        stored = (record.config or {}).get("compile_config", {}).get("optimizer")
    return (
        isinstance(stored, Mapping)
        and "use_ema" in stored["config"]
        and "ema_overwrite_frequency" not in stored["config"]
    )


def _restore(model: Any, record: Any, source: str, skip_mismatch: bool = False, by_name: bool = False) -> None:
    """Nothing is assigned until everything is known to fit."""
    if isinstance(record, files.LayerFile):
        batch_set_value(_from_layer_file(model, record, source, skip_mismatch, by_name))
        return
    groups: Groups = {}
    for path, array in record.arrays.items():
        owner, _, key = path.replace("_layer_checkpoint_dependencies", "layers").rpartition("vars/")  # so before 2.14
        groups.setdefault(owner, {})[key] = array
    batch_set_value(_from_path_file(model, groups, source, skip_mismatch, _has_older_order(record)))
    for path, thing in _walk(model):
        if _reads_itself(thing):
            thing.load_own_variables(groups.get(path, {}))
    _load_assets(model, record.assets, source)


def load_weights(model: Any, filepath: Any, skip_mismatch: bool, by_name: bool) -> Any:
    path = _path(filepath)
    if path is None:
        raise ValueError(
            "`load_weights` got None for a path. `tf.train.latest_checkpoint` gives that if it finds none."
        )
    if isinstance(path, str) and os.path.isdir(path):
        path = os.path.join(path, "variables", "variables")
    if isinstance(path, str) and not path.endswith(_HDF5_ENDINGS) and not os.path.isfile(path):
        if by_name:
            raise ValueError(
                f"`by_name` needs a .h5 file, but {path} is a checkpoint, which follows the model's structure."
            )
        with eagerly():
            return tf.train.Checkpoint(model).read(path).assert_nontrivial_match()
    record = files.read_keras(path)
    if by_name and not isinstance(record, files.LayerFile):
        raise ValueError(f"`by_name` needs a .h5 file that lists its layers by name, which {path} is not.")
    _require_built(model, "load weights")
    return _restore(model, record, str(path), skip_mismatch, by_name)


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
    if kind in ("__numpy__", "__tensor__"):
        return np.array(value["config"]["value"], value["config"]["dtype"])
    return {key: _decoded(item) for key, item in value.items()}


@contextmanager
def _reading(source: str, custom_objects: Any, safe_mode: bool) -> Iterator[None]:
    token = _configs.may_run_stored_code.set(not safe_mode or _configs.may_run_stored_code.get())
    try:
        with custom_object_scope(custom_objects or {}):
            yield
    except (KeyError, IndexError, RecursionError) as error:
        raise DataError(f"The model's config in {source} is damaged: {type(error).__name__}: {error}") from error
    finally:
        _configs.may_run_stored_code.reset(token)


def model_from_config(config: Any, custom_objects: Any = None, safe_mode: bool = True) -> Any:
    with _reading("the given text", custom_objects, safe_mode):
        return layer_from(_decoded(config))


def model_from_json(json_string: str, custom_objects: Any = None, safe_mode: bool = True) -> Any:
    return model_from_config(json.loads(json_string), custom_objects, safe_mode)


def _objects(value: Any, module: Any) -> Any:
    if isinstance(value, Mapping) and "class_name" in value:
        owner = losses if value.get("module") == "keras.losses" else module
        return owner.deserialize(value)
    if isinstance(value, str):
        return _configs.get_registered_object(value) or value
    return (
        tf.nest.like(value, [_objects(x, module) for x in tf.nest.children(value)])
        if tf.nest.is_nested(value)
        else value
    )


def _compile(model: Any, config: Mapping[str, Any]) -> None:
    optimizer = optimizers.get(config.get("optimizer_config") or config["optimizer"])
    measures = {name: _objects(config.get(name), metrics) for name in ("metrics", "weighted_metrics")}
    model.compile(
        optimizer=optimizer, loss=_objects(config["loss"], losses), loss_weights=config.get("loss_weights"), **measures
    )


def _from_saved_model(folder: str, custom_objects: Any, compile: bool, safe_mode: bool) -> Any:
    """With its layers if their classes are at hand, and otherwise as the functions that were traced."""
    metadata = _decoded(stored_metadata(folder))
    if "config" not in metadata:
        return ExportedModel(tf.saved_model.load(folder))
    try:
        with _reading(folder, custom_objects, safe_mode):
            model = layer_from(metadata)
            if not model.built:
                model.build(metadata.get("build_input_shape"))
    except (ValueError, TypeError, UnsupportedError):
        return ExportedModel(tf.saved_model.load(folder))
    if compile and metadata.get("training_config"):
        with _reading(folder, custom_objects, safe_mode):
            _compile(model, metadata["training_config"])
    status = load_weights(model, folder, False, False)
    lacks_words = not all(getattr(layer, "_has_vocabulary", True) for layer in model._flatten_layers())
    if lacks_words or not all(map(status.has_restored, model.weights)):
        return ExportedModel(tf.saved_model.load(folder))
    return model


def load_model(
    filepath: Any, custom_objects: Any = None, compile: bool = True, safe_mode: bool = True, options: Any = None
) -> Any:
    path = _path(filepath)
    if isinstance(path, str) and os.path.isdir(path):
        return _from_saved_model(path, custom_objects, compile, safe_mode)
    if isinstance(path, str) and not os.path.exists(path):
        raise OSError(f"No file or directory found at {path}")
    record, source = files.read_keras(path), str(path)
    if record.config is None:
        raise ValueError(f"{source} holds weights, but no model. Build the model, and call its `load_weights`.")
    with _reading(source, custom_objects, safe_mode):
        config = _decoded(record.config)
        model = layer_from(config)
        if not model.built and (shape := config.get("build_config", {}).get("input_shape")):
            model.build(shape)
        training = (
            _decoded(record.training_config) if isinstance(record, files.LayerFile) else config.get("compile_config")
        )
        if compile and training:
            _compile(model, training)
    _restore(model, record, source)
    if compile and training and isinstance(record, files.LayerFile):
        batch_set_value(
            _optimizer_state(model, list(record.optimizer_weights.values()), source, _has_older_order(record))
        )
    return model
