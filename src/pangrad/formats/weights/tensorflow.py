"""TensorFlow's checkpoints and Keras' containers as named arrays."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.formats import keras
from pangrad.formats.files import blaming, check_expansion
from pangrad.formats.tensorflow import graphs
from pangrad.formats.tensorflow.bundles import Bundle, write_bundle
from pangrad.formats.tensorflow.single_files import is_single_file, open_checkpoint
from pangrad.formats.tensorflow.state import read_state
from pangrad.formats.tensorflow.tensors import array_of, type_name
from pangrad.formats.weights.contents import Arrays, Contents

_PART = re.compile(r"\.(index|meta|data-\d{5}-of-\d{5})$")
_GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt")
_FLOATS = ("DT_FLOAT", "DT_DOUBLE", "DT_HALF", "DT_BFLOAT16")
_OPTIMIZER = "optimizer_weights"


def is_saved_model(path: str) -> bool:
    paths = [os.path.join(path, name) for name in _GRAPH_FILES] + [path] * (os.path.basename(path) in _GRAPH_FILES)
    return any(map(os.path.isfile, paths))


def find_prefix(path: str) -> str | None:
    """The checkpoint that `path` stands for: its prefix, one of its files, or its folder."""
    folder, name = os.path.split(path)
    if os.path.isdir(path):
        return _prefix_in(path)
    if name == "checkpoint" and os.path.isfile(path):
        with suppress(DataError):  # "checkpoint" may as well be another framework's file
            return _prefix_in(folder or ".")
    if is_single_file(path):
        return path
    prefix = _PART.sub("", path) if os.path.exists(path) else path
    return prefix if (prefix != path or not os.path.exists(path)) and os.path.isfile(f"{prefix}.index") else None


def _prefix_in(folder: str) -> str:
    candidates = [os.path.join(folder, "variables", "variables")]
    if state := read_state(folder):  # a folder that was moved still names its old place
        latest = state.model_checkpoint_path
        candidates += [os.path.join(folder, PureWindowsPath(latest).name), latest]
    elif len(indexes := list(Path(folder).glob("*.index"))) == 1:
        candidates.append(str(indexes[0].with_suffix("")))
    for prefix in candidates:
        if os.path.isfile(f"{prefix}.index") or is_single_file(prefix):
            return prefix
    if state:
        raise DataError(f"{folder} lacks {latest}.index, which its file `checkpoint` names.")
    raise DataError(f"{folder} is a folder, but holds no SavedModel and no single TensorFlow checkpoint. Name a file.")


def read_tensorflow(prefix: str) -> Contents:
    bundle, contents = open_checkpoint(prefix), Contents()
    folder, name = os.path.split(prefix)
    held = sum(file.stat().st_size for file in os.scandir(folder or ".") if file.name.startswith(f"{name}.data-"))
    if held and isinstance(bundle, Bundle):  # otherwise the first look-up names the missing file
        check_expansion(prefix, held, bundle.stored_bytes())
    for name in bundle:
        try:
            contents.add(name, bundle[name], prefix)
        except UnsupportedError:
            contents.others.append(name)
    return contents


def graph_in(path: str) -> Any:
    """The meta graph of a SavedModel's folder or file, of a .meta file with no checkpoint, or of a GraphDef."""
    if is_saved_model(path):
        return graphs.read_served_model(path if os.path.isdir(path) else os.path.dirname(path) or ".").meta_graph
    return graphs.read_any_graph(path)


def read_graph(path: str) -> Contents:
    """A SavedModel's variables. Of a graph that has none, the constants of floats stand for its weights."""
    meta_graph, contents = graph_in(path), Contents()
    prefix = os.path.join(path if os.path.isdir(path) else os.path.dirname(path), "variables", "variables")
    if is_saved_model(path) and os.path.isfile(f"{prefix}.index"):
        contents = read_tensorflow(prefix)
    for node in () if contents.arrays else meta_graph.graph_def.node:
        if node.op == "Const" and type_name(node.attr["value"].tensor.dtype) in _FLOATS:
            contents.add(node.name, array_of(node.attr["value"].tensor, f"{path}: {node.name!r}"), path)
    contents.graph = graphs.summary(meta_graph)
    return contents


def write_graph(path: str, arrays: Arrays) -> None:
    raise UnsupportedError(f"{path} would be a graph, and tensors alone make none.")


def write_tensorflow(path: str, arrays: Arrays) -> None:
    write_bundle(path.removesuffix(".index"), arrays)


def read_keras(path: str) -> Contents:
    """Each array is named by its path in the file, below "model_weights"."""
    record, contents = keras.read_keras(path), Contents()
    if isinstance(record, keras.PathFile):
        named = list(record.arrays.items())
        contents.others += record.assets
    else:
        groups = {**record.layers, keras.OWN_WEIGHTS: record.own_weights, _OPTIMIZER: record.optimizer_weights}
        named = [(_joined(group, key), array) for group, weights in groups.items() for key, array in weights.items()]
    for name, array in named:
        contents.add(name, array, path)
    if record.config is not None:
        contents.others.append("model_config")
        with blaming(path):
            contents.model = keras.summary(record)
    return contents


def _joined(group: str, key: str) -> str:
    return key if group == keras.OWN_WEIGHTS and "/" not in key else f"{group}/{key}"


def write_keras_layers(path: str, arrays: Arrays) -> None:
    """What comes before the first slash is the layer. A name with none is a weight of the model itself."""
    groups: dict[str, Arrays] = {}
    for name, array in arrays.items():
        group, key = name.split("/", 1) if "/" in name else (keras.OWN_WEIGHTS, name)
        if _joined(group, key) != name:
            raise DataError(f"{path} can't hold a tensor named {name!r}, which would be read as {key!r}. Rename it.")
        groups.setdefault(group, {})[key] = array
    own, optimizer = groups.pop(keras.OWN_WEIGHTS, {}), groups.pop(_OPTIMIZER, {})
    keras.write_layer_file(path, keras.LayerFile(groups, own, optimizer))


def _by_path(path: str, arrays: Arrays) -> keras.PathFile:
    if unfit := [name for name in arrays if "\\" in name]:
        raise DataError(f"{path} can't hold a tensor named {unfit[0]!r}: a backslash is read as a slash. Rename it.")
    return keras.PathFile(arrays)


def write_keras_paths(path: str, arrays: Arrays) -> None:
    keras.write_path_file(path, _by_path(path, arrays))


def write_keras_archive(path: str, arrays: Arrays) -> None:
    keras.write_archive(path, _by_path(path, arrays))
