"""Keras' containers as plain records: configurations are parsed JSON, and nothing in them is built or run.

`LayerFile` is the HDF5 layout of Keras 2's `save` and `save_weights`, which lists each layer's weights in order.
`PathFile` is the layout of .keras archives and .weights.h5 files, which names them by the attributes on the way.
"""

from __future__ import annotations

import itertools
import json
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats import hdf5
from pangrad.formats.files import File, add_member, blaming, check_expansion, name_of, reading, size_of, writing

if TYPE_CHECKING:
    from h5py import Group

__all__ = ["LayerFile", "PathFile", "read_keras", "summary", "write_archive", "write_layer_file", "write_path_file"]

KERAS_VERSION = "2.15.0"  # whose layouts these are
OWN_WEIGHTS = "top_level_model_weights"
ARCHIVE_WEIGHTS = "model.weights.h5"
_ATTRIBUTE_BYTES = 60_000  # HDF5 allows 64 KB; a longer list of names is split over NAME0, NAME1 and so on
_VERSION_MARK, _VERSION = "pangrad_version", 2  # of a file of paths; Keras pays it no heed
Arrays = dict[str, np.ndarray]


@dataclass
class LayerFile:
    """Weights by layer name and weight name, in the order in which Keras loads them. A whole model has a `config`."""

    layers: dict[str, Arrays]
    own_weights: Arrays = field(default_factory=dict)  # those of the model itself
    optimizer_weights: Arrays = field(default_factory=dict)
    config: Any = None
    training_config: Any = None
    keras_version: str = KERAS_VERSION


@dataclass
class PathFile:
    """Arrays by path, such as "layers/dense/vars/0". Only an archive has the rest."""

    arrays: Arrays
    groups: list[str] = field(default_factory=list)  # Keras writes a group "PATH/vars" even for a layer with no weights
    config: Any = None
    metadata: dict[str, Any] = field(default_factory=dict)
    assets: dict[str, bytes] = field(default_factory=dict)  # by path, such as "assets/layers/lookup/vocabulary.txt"
    in_keras_order: bool = True  # version 1 of pangrad's files numbers a subclass's parts in another order


def read_keras(source: File) -> LayerFile | PathFile:
    """Any of the containers, told apart by content."""
    name = name_of(source)
    with reading(source) as file, blaming(name):
        start = file.read(len(hdf5.MAGIC))
        file.seek(0)
        if start.startswith(b"PK"):
            return _read_archive(file, name)
        if start != hdf5.MAGIC:
            raise DataError(f"{name} is not a Keras file: it is neither HDF5 nor a zip archive.")
        with hdf5.opened(file, name) as tree:
            return _read_layers(tree) if lists_layers(tree) else _read_paths(tree)


def summary(record: LayerFile | PathFile) -> dict[str, Any]:
    """A stored model's class, inputs, layers and how it was compiled, as text and numbers."""

    def title(config: Any) -> str:
        if isinstance(config, Mapping) and "class_name" in config:
            return str(config["config"] if config["class_name"] == "function" else config["class_name"])
        parts = config.values() if isinstance(config, Mapping) else config
        return ", ".join(map(title, parts)) if isinstance(config, Mapping | list) else str(config)

    def layers_in(model: Any) -> Iterator[Any]:
        options = model.get("config") or {}
        for layer in options if isinstance(options, list) else options.get("layers") or ():
            yield layer
            yield from layers_in(layer)

    def described(options: Mapping[str, object]) -> dict[str, Any]:
        return {
            "dtype": title(options.get("dtype")),
            "shape": options.get("batch_input_shape", options.get("batch_shape")),
        }

    if isinstance(record, PathFile):
        version, compiled = record.metadata.get("keras_version"), record.config.get("compile_config") or {}
    else:
        version, compiled = record.keras_version, record.training_config or {}
    options = record.config.get("config")
    own = options if isinstance(options, list) else options.get("layers") or []
    entries = [each["config"] for place, each in enumerate(own) if not place or each["class_name"] == "InputLayer"]
    inputs = {str(each.get("name")): described(each) for each in entries}
    stored = {"optimizer": compiled.get("optimizer_config"), **compiled}
    return {
        "class": title(record.config),
        "keras_version": str(version),
        "inputs": {name: about for name, about in inputs.items() if isinstance(about["shape"], list)},
        "layers": dict(Counter(title(each) for each in layers_in(record.config)).most_common()),
        "compiled": {key: title(stored[key]) for key in ("optimizer", "loss", "metrics") if stored.get(key)},
    }


def lists_layers(tree: hdf5.Tree) -> bool:
    attributes = tree.groups.get("model_weights", tree.groups[""]).attrs
    return "layer_names" in attributes or "layer_names0" in attributes


def _read_archive(file: IO[bytes], name: str) -> PathFile:
    with zipfile.ZipFile(file) as archive, tempfile.TemporaryFile() as weights:
        members = archive.namelist()
        if ARCHIVE_WEIGHTS not in members:
            raise DataError(f"{name} is a zip archive, but not Keras': it has no {ARCHIVE_WEIGHTS}.")
        check_expansion(name, size_of(file), sum(member.file_size for member in archive.infolist()))
        with archive.open(ARCHIVE_WEIGHTS) as stream:  # HDF5 seeks, which in a member is slow and skips the checksum
            shutil.copyfileobj(stream, weights)
        with hdf5.opened(weights, name, size_of(file)) as tree:
            record = _read_paths(tree)
        record.config = json.loads(archive.read("config.json")) if "config.json" in members else None
        record.metadata = dict(json.loads(archive.read("metadata.json"))) if "metadata.json" in members else {}
        paths = {key.replace("\\", "/"): key for key in members}
        record.assets = {
            path: archive.read(key) for path, key in paths.items() if path.startswith("assets/") and path[-1] != "/"
        }
        return record


def _portable(path: str) -> str:
    """On Windows, Keras joins the steps of the path to an object's group "vars" with backslashes."""
    owner, group, key = f"{path}/".rpartition("/vars/")
    return (owner.replace("\\", "/") + group + key)[:-1]


def _read_paths(tree: hdf5.Tree) -> PathFile:
    def position(path: str) -> tuple[str, int, str]:
        group, _, key = path.rpartition("/")
        return group, len(key) * key.isdecimal(), key  # vars/2 comes before vars/10

    arrays = {_portable(path): hdf5.array_of(tree.datasets[path]) for path in sorted(tree.datasets, key=position)}
    groups = [_portable(group) for group in tree.groups if group]
    return PathFile(arrays, groups, in_keras_order=_version_of(tree) != 1)


def _version_of(tree: hdf5.Tree) -> int | None:
    """Of a file that pangrad wrote. Version 1 has no mark, but unlike Keras it made every group before any array."""
    if (version := tree.groups[""].attrs.get(_VERSION_MARK)) is not None:
        if int(version) > _VERSION:
            raise ValueError(f"it has version {version} of pangrad's layout, which needs a newer pangrad")
        return int(version)
    starts = [start for dataset in tree.datasets.values() if (start := dataset.id.get_offset())]
    return 1 if starts and max(map(hdf5.address_of, tree.groups.values())) < min(starts) else None


def _read_layers(tree: hdf5.Tree) -> LayerFile:
    def weights(group: str) -> Arrays:
        names = _read_names(tree.groups[group], "weight_names")
        return {name: hdf5.array_of(tree.datasets[f"{group}/{name}"]) for name in names}

    def optional_weights(group: str) -> Arrays:
        return weights(group) if group in tree.groups else {}

    def parsed(key: str) -> Any:
        attributes = tree.groups[""].attrs
        return json.loads(_text(attributes[key])) if key in attributes else None

    prefix = "model_weights/" if "model_weights" in tree.groups else ""
    top = tree.groups[prefix.rstrip("/")]
    layers = {layer: weights(prefix + layer) for layer in _read_names(top, "layer_names")}
    return LayerFile(
        layers,
        own_weights=optional_weights(prefix + OWN_WEIGHTS),
        optimizer_weights=optional_weights("optimizer_weights") if prefix else {},
        config=parsed("model_config"),
        training_config=parsed("training_config"),
        keras_version=_text(top.attrs.get("keras_version", "1")),
    )


def _text(value: str | bytes) -> str:
    """h5py gives bytes or str, depending on how they were stored, and reads Keras' UTF-8 as ASCII."""
    return (value.encode(errors="surrogateescape") if isinstance(value, str) else value).decode()


def _read_names(group: Group, key: str) -> list[str]:
    numbered = itertools.takewhile(group.attrs.__contains__, (f"{key}{number}" for number in itertools.count()))
    return list(
        dict.fromkeys(_text(x) for part in ([key] if key in group.attrs else numbered) for x in group.attrs[part])
    )


def write_layer_file(target: File, record: LayerFile) -> None:
    """A path is replaced atomically. Text is stored as bytes, which is what TensorFlow 1 expects."""
    name = name_of(target)
    whole = record.config is not None or bool(record.optimizer_weights)
    groups = {**record.layers, OWN_WEIGHTS: record.own_weights}
    hdf5.check_paths([f"{layer}/{key}" for layer, weights in groups.items() for key in weights], name)
    hdf5.check_paths(list(record.optimizer_weights), name)
    with hdf5.created(target) as root:
        top = root.create_group("model_weights") if whole else root
        for group in (root, top):
            group.attrs.update(backend=b"tensorflow", keras_version=record.keras_version.encode())
        for key, config in (("model_config", record.config), ("training_config", record.training_config)):
            if config is not None:
                root.attrs[key] = json.dumps(config).encode()
        _write_names(top, "layer_names", record.layers)
        for layer, weights in groups.items():
            _write_weights(top.require_group(layer), weights)
        if record.optimizer_weights:
            _write_weights(root.create_group("optimizer_weights"), record.optimizer_weights)


def _write_weights(group: Group, weights: Mapping[str, np.ndarray]) -> None:
    _write_names(group, "weight_names", weights)
    for name, array in weights.items():
        hdf5.add_array(group, name, array)


def _write_names(group: Group, key: str, names: Iterable[str]) -> None:
    encoded = np.array([name.encode() for name in names], "S")
    step = max(_ATTRIBUTE_BYTES // encoded.itemsize, 1)
    if len(encoded) <= step:
        group.attrs[key] = encoded
        return
    for number, start in enumerate(range(0, len(encoded), step)):
        group.attrs[f"{key}{number}"] = encoded[start : start + step]


def write_path_file(target: File, record: PathFile) -> None:
    """A .weights.h5 file. A path is replaced atomically."""
    _check_paths(record, target)
    with hdf5.created(target) as root:
        root.attrs[_VERSION_MARK] = _VERSION if record.in_keras_order else 1
        for group in dict.fromkeys(["vars", *record.groups]):  # Keras looks for the model's own without fail
            root.require_group(group)
        for path, array in record.arrays.items():
            hdf5.add_array(root, path, array)


def write_archive(target: File, record: PathFile) -> None:
    """A .keras file. A path is replaced atomically. Without a `config`, Keras can load only the weights."""
    _check_paths(record, target)
    metadata = {"keras_version": KERAS_VERSION, "date_saved": f"{datetime.now():%Y-%m-%d@%H:%M:%S}", **record.metadata}
    with tempfile.TemporaryFile() as weights, writing(target) as file, zipfile.ZipFile(file, "w") as archive:
        write_path_file(weights, record)
        archive.writestr("metadata.json", json.dumps(metadata))
        if record.config is not None:
            archive.writestr("config.json", json.dumps(record.config))
        add_member(archive, ARCHIVE_WEIGHTS, weights)
        for path, content in record.assets.items():
            archive.writestr(path, content)


def _check_paths(record: PathFile, target: File) -> None:
    hdf5.check_paths([*record.arrays, "vars/0"], name_of(target))
