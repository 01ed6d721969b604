"""Models and weights to files."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Mapping
from typing import IO, TYPE_CHECKING, Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras._exporting import export
from pangrad.dialects.tensorflow.keras._kinds import ModelFile, Options, PathLike, Tensors
from pangrad.dialects.tensorflow.keras._sessions import eagerly
from pangrad.dialects.tensorflow.keras._state import is_version_1
from pangrad.dialects.tensorflow.keras._stored_weights import (
    HDF5_ENDINGS,
    arrays_by_name,
    assets_of,
    is_open_hdf5,
    layer_file,
    path_file,
    path_of,
    require_built,
)
from pangrad.dialects.tensorflow.keras._training import Trainable
from pangrad.formats import keras as files
from pangrad.formats.tensorflow import protos, state

if TYPE_CHECKING:
    import h5py

    from pangrad.dialects.tensorflow.keras._layer import Layer
    from pangrad.dialects.tensorflow.keras._models import Model


def _check_overwrite(path: object, overwrite: bool) -> None:
    if not overwrite and isinstance(path, str) and (os.path.exists(path) or os.path.exists(path + ".index")):
        raise FileExistsError(f"{path} exists already, and `overwrite` is False.")


def _training_config(model: Trainable) -> Options | None:
    training = Trainable.get_compile_config(model)
    return training and {"optimizer_config": training.pop("optimizer"), "sample_weight_mode": None, **training}


def _save_layer(layer: Layer, path: str | IO[bytes], save_format: str) -> None:
    if not save_format.startswith("keras"):
        raise ValueError(f"A layer that is no model can be saved only as .keras, not in the format {save_format!r}.")
    record = path_file(layer)
    record.assets = assets_of(layer)
    record.config = _configs.serialize_keras_object(layer) | {"build_config": layer.get_build_config()}
    files.write_archive(path, record)


@public(hints=("options",))
def save_model(
    model: Any, filepath: ModelFile, overwrite: bool = True, save_format: str | None = None, *,
    include_optimizer: bool = True,
    signatures: Callable[..., Tensors] | Mapping[str, Callable[..., Tensors]] | None = None, options: object = None,
    save_traces: bool = True,
) -> None:  # fmt: skip
    """Write the layers, the weights and the optimizer's state: as a .keras or .h5 file, or else as a SavedModel."""
    path = path_of(filepath)
    if save_format not in (None, "h5", "hdf5", "tf", "keras", "keras_v3"):
        raise ValueError(f"`save_format` is 'keras', 'h5' or 'tf', not {save_format!r}.")
    if save_format is None:
        in_hdf5 = not isinstance(path, str) or path.endswith(HDF5_ENDINGS[:2]) or is_version_1()
        save_format = "h5" if in_hdf5 else "keras" if path.endswith(".keras") else "tf"
    _check_overwrite(path, overwrite)
    require_built(model, "save")
    if not hasattr(model, "compile"):
        return _save_layer(model, path, save_format)
    if save_format == "tf":
        return export(model, path, _training_config(model) if include_optimizer else None, signatures, save_traces)
    config, training = _configs.serialize_keras_object(model), model.get_compile_config() if include_optimizer else None
    if save_format.startswith("keras"):
        record = path_file(model)
        record.assets = assets_of(model)
        if config["class_name"] in ("Functional", "Sequential") and _configs.is_ours(type(model)):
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
    whole = layer_file(model)
    whole.config = {"class_name": config["class_name"], "config": config["config"]}
    if training:
        optimizer = training.pop("optimizer")
        if optimizer["class_name"] in (
            "Adafactor",
            "AdamW",
            "Lion",
        ):  # Keras finds those that have no legacy form only so
            optimizer["class_name"] = f"Custom>{optimizer['class_name']}"
        whole.training_config = {"optimizer_config": optimizer, **training}
        whole.optimizer_weights = arrays_by_name(model.optimizer.variables)
    if is_open_hdf5(path):
        return _write_into(path, whole)
    if isinstance(path, str):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    return files.write_layer_file(path, whole)


def _write_into(target: h5py.File, record: files.LayerFile) -> None:
    import h5py

    files.write_layer_file(content := io.BytesIO(), record)
    with h5py.File(content) as written:
        for name in written:
            written.copy(name, target)
        target.attrs.update(written.attrs)


def save_weights(model: Model, filepath: PathLike, overwrite: bool, save_format: str | None) -> None:
    path = path_of(filepath)
    _check_overwrite(path, overwrite)
    if save_format not in (None, "h5", "hdf5", "keras", "tf", "tensorflow"):
        raise ValueError(f"`save_format` is 'h5' or 'tf', not {save_format!r}.")
    if not model.weights:  # such a file could replace one that has them
        require_built(model, "save weights")
    if path.endswith(".weights.h5"):
        files.write_path_file(path, path_file(model))
    elif save_format in ("h5", "hdf5", "keras") or path.endswith(HDF5_ENDINGS):
        files.write_layer_file(path, layer_file(model))
    else:
        with eagerly():
            tf.train.Checkpoint(model).write(path)
        state.write_state(
            os.path.dirname(path) or ".",
            protos.CheckpointState(model_checkpoint_path=path, all_model_checkpoint_paths=[path]),
        )
