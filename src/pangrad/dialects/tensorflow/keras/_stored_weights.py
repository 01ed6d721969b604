"""Where a model's weights lie in each kind of file. The containers themselves are in `pangrad.formats.keras`."""

from __future__ import annotations

import io
import os
import re
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras import optimizers
from pangrad.dialects.tensorflow.keras._kinds import Config, ModelFile
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._sessions import batch_get_value, batch_set_value, eagerly
from pangrad.dialects.tensorflow.keras._state import snake_case
from pangrad.dialects.tensorflow.keras._training import Trainable
from pangrad.dialects.tensorflow.keras._weights import Holder, keras_order
from pangrad.formats import keras as files

if TYPE_CHECKING:
    import h5py

    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow.keras._models import Model

HDF5_ENDINGS = (".h5", ".hdf5", ".keras")
_UNREACHED = "unreached_weights/"  # a group of our own, for those to which none of Keras' paths leads
Pairs = list[tuple[Any, np.ndarray]]
Places = list[tuple[str, Any]]  # layers, metrics and optimizers, each under its path
Groups = dict[str, dict[str, np.ndarray]]  # arrays by their owner's path, and then by key


@contextmanager
def blaming_content(source: str) -> Iterator[None]:
    """Whatever goes wrong in making a model of a file names that file. Errors in the program's own classes stay."""
    try:
        yield
    except Exception as error:
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
        libraries = {"pangrad", "numpy", *sys.stdlib_module_names}
        if source in str(error) or not all(name.partition(".")[0] in libraries for name in modules):
            raise
        if isinstance(error, UnsupportedError):
            raise UnsupportedError(f"{source}: {error}") from error
        if type(error) is ValueError:
            is_sound = str(error).startswith("Unknown ")  # it only needs `custom_objects`
            raise (ValueError if is_sound else DataError)(f"Can't load {source}: {error}") from error
        raise DataError(f"The model in {source} is damaged: {type(error).__name__}: {error}") from error


def path_of(filepath: ModelFile) -> Any:
    return os.fspath(filepath) if isinstance(filepath, os.PathLike) else filepath


def source_of(filepath: ModelFile) -> Any:
    """What is to be read. An open `h5py.File` gives its bytes."""
    return io.BytesIO(filepath.id.get_file_image()) if is_open_hdf5(filepath) else path_of(filepath)


def is_open_hdf5(file: object) -> TypeGuard[h5py.File]:
    return "h5py" in sys.modules and isinstance(file, sys.modules["h5py"].File)


def _stored_order(layer: Layer) -> list[Variable]:
    return layer.trainable_weights + layer.non_trainable_weights


def _own_variables(layer: Holder | optimizers.Optimizer) -> list[Variable]:
    if isinstance(layer, optimizers.Optimizer):
        return list(layer.variables)
    return layer._own_variables()


def arrays_by_name(variables: Sequence[Variable]) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for variable, value in zip(variables, batch_get_value(variables), strict=True):
        name = variable.name if variable.name not in arrays else f"{variable.name}_{len(arrays)}"
        arrays[name] = np.asarray(value)
    return arrays


def layer_file(model: Model) -> files.LayerFile:
    layers = {layer.name: arrays_by_name(_stored_order(layer)) for layer in model.layers}
    return files.LayerFile(layers, arrays_by_name(_own_variables(model)))


def _walk(thing: object, path: str = "", seen: set[int] | None = None) -> Iterator[tuple[str, Any]]:
    """Each layer, metric and optimizer under its path in a .keras file: by attributes, from z to a."""
    seen = {id(thing)} if seen is None else seen
    yield path, thing
    attributes = dict(getattr(thing, "_attributes", {}))
    if isinstance(thing, Trainable):
        attributes |= {name: getattr(thing, name) for name in ("layers", "optimizer", "metrics")}
    for name, value in sorted(attributes.items(), reverse=True):
        listed, counts = isinstance(value, list | tuple | Mapping), Counter[str]()
        for child in (value.values() if isinstance(value, Mapping) else value) if listed else [value]:
            if isinstance(child, Holder | optimizers.Optimizer) and id(child) not in seen:
                seen.add(id(child))
                kind = snake_case(type(child).__name__)
                step = f"{name}/{kind}{f'_{counts[kind]}' * bool(counts[kind])}" if listed else name
                counts[kind] += 1
                yield from _walk(child, f"{path}{step}/", seen)


def _walk_as_keras_3(thing: object, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """Its attributes run from a to z, private ones last, and what is met again still takes a number."""
    if isinstance(thing, list | tuple | Mapping):
        counts = Counter[str]()
        for child in thing.values() if isinstance(thing, Mapping) else thing:
            kind = "container" if isinstance(child, list | tuple | Mapping) else snake_case(type(child).__name__)
            yield from _walk_as_keras_3(child, f"{path}{kind}{f'_{counts[kind]}' * bool(counts[kind])}/", seen)
            counts[kind] += 1
    elif isinstance(thing, Holder | optimizers.Optimizer) and id(thing) not in seen:
        seen.add(id(thing))
        yield path, thing
        attributes = dict(getattr(thing, "_attributes", {}))
        if hasattr(thing, "_query_dense"):
            attributes = {name.removeprefix("_"): x for name, x in attributes.items()}
        if isinstance(thing, Trainable):
            model: Any = thing
            attributes |= {"layers": getattr(model, "_layers_as_stored", model.layers), "optimizer": thing.optimizer}
        for name in sorted(attributes, key=lambda name: (name.startswith("_"), name)):
            yield from _walk_as_keras_3(attributes[name], f"{path}{name}/", seen)


def _is_of_keras_3(model: Model, groups: Groups, metadata: Config) -> bool:
    """A file of weights alone doesn't say so."""
    if "keras_version" in metadata:
        return not str(metadata["keras_version"]).startswith("2.")
    older, newer = (sum(path in groups for path, _ in x) for x in (_walk(model), _walk_as_keras_3(model, "", set())))
    return newer > older


def _places_of_keras_3(model: Model, groups: Groups) -> Places:
    """3.0 still had the private names of the layers in attention."""
    places = _walk_as_keras_3(model, "", set())
    return [(path if path in groups else re.sub(r"(\w+_dense/)$", r"_\1", path), x) for path, x in places]


def _as_listed(model: Layer, optimizer: optimizers.Optimizer, slots: Sequence[Variable]) -> list[Variable]:
    """An optimizer's variables as they would stand, had it met the model's weights in the order now in force."""
    known = set(map(id, optimizer._known))
    listed = [id(x) for x in model.trainable_variables if id(x) in known]
    with keras_order(False):
        own = [id(x) for x in model.trainable_variables if id(x) in known]
    if own != list(map(id, optimizer._known)):  # the program chose an order of its own
        return list(slots)

    def of(weight: int) -> list[Variable]:
        average = optimizer._averages.get(weight)
        return [*optimizer._slots[weight].values(), *([] if average is None else [average])]

    swaps = {id(old): new for a, b in zip(own, listed, strict=True) for old, new in zip(of(a), of(b), strict=True)}
    return [swaps.get(id(slot), slot) for slot in slots]


@keras_order()
def path_file(model: Layer) -> files.PathFile:
    record = files.PathFile({})
    for path, thing in _walk(model):
        record.groups.append(f"{path}vars")
        store: dict[str, np.ndarray] = {}
        if isinstance(thing, Holder):
            thing.save_own_variables(store)
        else:
            values = batch_get_value(_as_listed(model, thing, thing.variables))
            store |= {str(place): value for place, value in enumerate(values)}
        for inner in ("", *getattr(thing, "_stored_again_in", ())):
            record.arrays |= {f"{path}{inner}vars/{key}": np.asarray(value) for key, value in store.items()}
    values = batch_get_value(_unreached(model))
    record.arrays |= {f"{_UNREACHED}vars/{place}": np.asarray(value) for place, value in enumerate(values)}
    return record


def _unreached(model: Layer) -> list[Variable]:
    """The weights in a tf.Module, or in lists of lists of layers. Keras leaves them out in silence."""
    reached = {id(x) for _, thing in _walk(model) for x in _own_variables(thing)}
    return [x for x in model.weights if id(x) not in reached]


@keras_order()
def assets_of(model: Layer) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as root:
        for path, thing in _walk(model):
            if hasattr(thing, "save_assets"):
                (folder := Path(root, "assets", path)).mkdir(parents=True, exist_ok=True)
                thing.save_assets(str(folder))
        return {x.relative_to(root).as_posix(): x.read_bytes() for x in Path(root).rglob("*") if x.is_file()}


def _load_assets(places: Places, assets: Mapping[str, bytes], source: str) -> None:
    with tempfile.TemporaryDirectory() as root:
        for path, content in assets.items():
            if not (target := Path(root, path).resolve()).is_relative_to(Path(root).resolve()):
                raise DataError(f"{source} has an asset whose path leads out of its folder: {path!r}.")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        for path, thing in places:
            if hasattr(thing, "load_assets") and (folder := Path(root, "assets", path)).is_dir():
                thing.load_assets(str(folder))


def require_built(model: Layer, action: str) -> None:
    if not model.built:
        raise ValueError(
            f"Can't {action}: the model {model.name!r} has no weights yet. Call it on data or `build` it first."
        )


def _matched(
    owner: str, variables: Sequence[Variable], arrays: list[np.ndarray], source: str, skip_mismatch: bool
) -> Pairs:
    shapes, stored = [x.shape.sizes for x in variables], [array.shape for array in arrays]
    if len(shapes) == len(stored) and all(
        x.shape.is_compatible_with(each) for x, each in zip(variables, stored, strict=True)
    ):
        if wrong := [array.dtype for array in arrays if array.dtype.kind in "OSUV" and "float" not in array.dtype.name]:
            raise DataError(f"{source} is damaged: the weights of {owner!r} are no numbers, but {wrong[0]}.")
        return list(zip(variables, arrays, strict=True))
    message = f"{source} doesn't fit the model: {owner!r} has weights of shapes {shapes}, but the file has {stored}."
    if not skip_mismatch:
        raise ValueError(message)
    warnings.warn(message + " Skipping what differs.", stacklevel=4)
    pairs = zip(variables, arrays, strict=True) if len(shapes) == len(stored) else ()
    return [(variable, array) for variable, array in pairs if variable.shape.sizes == array.shape]


def _is_subclassed(layer: Layer) -> bool:
    """Only then may Keras order its parts otherwise: those in a dictionary by key, and a tf.Variable as it was set."""
    return not getattr(layer, "_is_graph_network", False)


def _in_own_order(layer: Layer, stored: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    names = [x.name for x in _stored_order(layer)]
    is_named = sorted(names) == sorted(stored) and _is_subclassed(layer)
    return [stored[name] for name in names] if is_named else list(stored.values())


def _from_layer_file(model: Model, record: files.LayerFile, source: str, skip_mismatch: bool, by_name: bool) -> Pairs:
    stored = {name: arrays for name, arrays in record.layers.items() if arrays}
    ordered = getattr(model, "_layers_as_stored", model.layers) if record.keras_version[0] > "2" else model.layers
    layers = [layer for layer in ordered if (layer.name in stored if by_name else layer.weights)]
    if not by_name and len(layers) != len(stored):
        raise ValueError(
            f"{source} doesn't fit the model: it has {len(stored)} layers with weights, and the model {len(layers)}."
        )
    own_names = [layer.name for layer in layers]
    names = own_names if by_name or (_is_subclassed(model) and set(own_names) == set(stored)) else stored
    pairs = []
    for layer, name in zip(layers, names, strict=True):
        pairs += _matched(layer.name, _stored_order(layer), _in_own_order(layer, stored[name]), source, skip_mismatch)
    if record.own_weights or not by_name:
        pairs += _matched(model.name, _own_variables(model), list(record.own_weights.values()), source, skip_mismatch)
    return pairs


def _reads_itself(thing: object) -> bool:
    return isinstance(thing, Holder) and type(thing).load_own_variables is not Holder.load_own_variables


def _from_path_file(
    model: Trainable, places: Places, groups: Groups, source: str, skip_mismatch: bool, in_older_order: bool
) -> Pairs:
    pairs = []
    for path, thing in places:
        arrays = list(groups.get(path, {}).values())
        if isinstance(thing, optimizers.Optimizer):
            if thing is model.optimizer:
                pairs += optimizer_state(model, arrays, source, in_older_order)
                continue
            slots = _as_listed(model, thing, thing.variables)  # only its program knows what to build it for
            if [x.shape.sizes for x in slots] == [array.shape for array in arrays]:
                pairs += zip(slots, arrays, strict=True)
        elif not thing._is_metric and not _reads_itself(thing):
            pairs += _matched(thing.name, _own_variables(thing), arrays, source, skip_mismatch)
    if _UNREACHED in groups:
        pairs += _matched(model.name, _unreached(model), list(groups[_UNREACHED].values()), source, skip_mismatch)
    return pairs


def optimizer_state(model: Trainable, arrays: list[np.ndarray], source: str, in_older_order: bool) -> Pairs:
    """pangrad 0.1 wrote the slots of moving averages, and of the legacy Ftrl, in another order than Keras."""
    optimizer = model.optimizer
    if len(arrays) < 2:
        return [(optimizer.iterations, count) for count in arrays]
    with keras_order(False):
        optimizer.build(model.trainable_variables)
    arrays = optimizer._completed(arrays)
    orders = [_as_listed(model, optimizer, slots) for slots in (optimizer.variables, optimizer._variables)]
    for variables in reversed(orders) if in_older_order else orders:
        if [x.shape.sizes for x in variables] == [array.shape for array in arrays]:
            return list(zip(variables, arrays, strict=True))
    # Keras 3 has further numbers, such as the rate, and no slots for a momentum of 0.
    for slots in (arrays[2:], [array for array in arrays[1:] if array.ndim]):
        if not slots or [x.shape.sizes for x in optimizer.variables[1:]] == [array.shape for array in slots]:
            return list(zip(optimizer.variables, [arrays[0], *slots], strict=False))
    warnings.warn(
        f"The optimizer's state in {source} doesn't fit the model, so the optimizer starts afresh.", stacklevel=4
    )
    return []


def has_older_order(record: files.LayerFile | files.PathFile) -> bool:
    """Keras and later releases have `ema_overwrite_frequency` in a config, and Ftrl's two slots side by side."""
    if isinstance(record, files.LayerFile):
        stored = record.training_config["optimizer_config"]
        if stored["class_name"] == "Ftrl" and "is_legacy_optimizer" not in stored["config"]:
            return "accumulator" in [*record.optimizer_weights, "", "", ""][2].rpartition("/")[2]
    else:
        stored = ((record.config or {}).get("compile_config") or {}).get("optimizer")
    return (
        isinstance(stored, Mapping)
        and "use_ema" in stored["config"]
        and "ema_overwrite_frequency" not in stored["config"]
    )


def restore(
    model: Model,
    record: files.LayerFile | files.PathFile,
    source: str,
    skip_mismatch: bool = False,
    by_name: bool = False,
) -> None:
    """Nothing is assigned until everything is known to fit."""
    if isinstance(record, files.LayerFile):
        batch_set_value(_from_layer_file(model, record, source, skip_mismatch, by_name))
    else:
        _restore_paths(model, record, source, skip_mismatch)
    for layer in model._flatten_layers():
        if not layer._is_metric:
            layer.finalize_state()


def _restore_paths(model: Model, record: files.PathFile, source: str, skip_mismatch: bool) -> None:
    groups: Groups = {}
    for path, array in record.arrays.items():
        owner, _, key = path.replace("_layer_checkpoint_dependencies", "layers").rpartition("vars/")  # so before 2.14
        groups.setdefault(owner, {})[key] = array
    is_newer = _is_of_keras_3(model, groups, record.metadata)
    with keras_order(record.in_keras_order and not is_newer):
        places = _places_of_keras_3(model, groups) if is_newer else list(_walk(model))
        batch_set_value(_from_path_file(model, places, groups, source, skip_mismatch, has_older_order(record)))
        for path, thing in places:
            if _reads_itself(thing):
                thing.load_own_variables(groups.get(path, {}))
    _load_assets(places, record.assets, source)


def load_weights(model: Model, filepath: ModelFile, skip_mismatch: bool, by_name: bool) -> Any:
    path = source_of(filepath)
    if path is None:
        raise ValueError(
            "`load_weights` got None for a path. `tf.train.latest_checkpoint` gives that if it finds none."
        )
    if isinstance(path, str) and os.path.isdir(path) and not os.path.isfile(f"{path}.index"):
        path = os.path.join(path, "variables", "variables")
    if isinstance(path, str) and not path.endswith(HDF5_ENDINGS) and not os.path.isfile(path):
        if by_name:
            raise ValueError(
                f"`by_name` needs a .h5 file, but {path} is a checkpoint, which follows the model's structure."
            )
        with eagerly():
            return tf.train.Checkpoint(model).read(path).assert_nontrivial_match()
    record = files.read_keras(path)
    if by_name and not isinstance(record, files.LayerFile):
        raise ValueError(f"`by_name` needs a .h5 file that lists its layers by name, which {path} is not.")
    require_built(model, "load weights")
    with blaming_content(str(path)):
        return restore(model, record, str(path), skip_mismatch, by_name)
