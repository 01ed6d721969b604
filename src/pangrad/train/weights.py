"""A model's weights, and the state of a loop, to and from files."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import DataError
from pangrad.core.host import from_host
from pangrad.core.tensor import BaseTensor
from pangrad.formats.checkpoints import read_checkpoint, write_checkpoint
from pangrad.nn.hosting import Host
from pangrad.train.folder import RunFolder

if TYPE_CHECKING:
    from pangrad.nn.module import Module


def to_arrays(tree: object) -> Any:
    """The tree with a copy of each tensor as an array."""
    return trees.map_tensors(lambda x: ops.to_numpy(x, copy=True), tree)


def to_tensors(tree: object) -> Any:
    return trees.mapped(lambda leaf: from_host(leaf) if isinstance(leaf, np.ndarray) else leaf, tree)


def save_checkpoint(state: Mapping[str, object], path: str | os.PathLike[str]) -> None:
    """Write state dictionaries, tensors and plain values, nested at will, atomically and with a checksum."""
    write_checkpoint(path, to_arrays(state))


def load_checkpoint(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What `save_checkpoint` wrote, nested as it was, with tensors on the CPU. No code from the file is run."""
    return to_tensors(read_checkpoint(path))


def save_weights(model: Module, path: str | os.PathLike[str]) -> None:
    """Write the model's `state_dict()` atomically, with a checksum. Any safetensors reader opens the file."""
    write_checkpoint(path, to_arrays(model.state_dict()))


def load_weights(model: Module, path: str | os.PathLike[str]) -> None:
    """Set every weight from a run's folder, or a file that `pangrad.load` reads. If any doesn't fit, none is set."""
    saved = _read_weights(path, model)
    misfits = _misfits(model.state_dict(), saved)
    unknown = [name for name in saved if name not in model.state_dict()]
    misfits |= dict.fromkeys(unknown, "is not in the model")
    if misfits:
        shown = "; ".join(f"{name} {cause}" for name, cause in list(misfits.items())[:3])
        raise DataError(
            f"{len(misfits)} tensors of {path} don't fit the model: {shown}. warm_start takes those that do."
        )
    model.load_state_dict(to_tensors(saved))


class WarmStart(NamedTuple):
    loaded: list[str]
    skipped: dict[str, str]  # the model's other tensors, each with the reason


def warm_start(model: Module, path: str | os.PathLike[str], only: str = "") -> WarmStart:
    """Take the tensors whose name and shape fit, and whose name the regular expression `only` finds."""
    own, saved = model.state_dict(), _read_weights(path, model)
    skipped = _misfits(own, saved) | {name: "was not chosen" for name in own if not re.search(only, name)}
    loaded = [name for name in own if name not in skipped]
    if not loaded:
        raise DataError(f"No tensor of {path} fits the model: the file has {[*saved][:3]}, the model {[*own][:3]}.")
    model.load_state_dict({**own, **to_tensors({name: saved[name] for name in loaded})})
    return WarmStart(loaded, skipped)


def _read_weights(path: str | os.PathLike[str], model: Module) -> Mapping[str, np.ndarray]:
    path = RunFolder(path).weights if os.path.isdir(path) else path
    if _is_safetensors(path):
        tree = read_checkpoint(path, allow_plain=True)
    else:
        from pangrad.formats.weights import read_weights

        tree = dict(read_weights(path)[1].arrays)
    if isinstance(tree, dict) and isinstance(tree.get("model"), dict):
        tree = tree["model"]
    if not isinstance(tree, dict) or not all(isinstance(value, np.ndarray) for value in tree.values()):
        raise DataError(f"{path} holds something other than a model's weights.")
    return dict(zip(model.own_names(tree), tree.values(), strict=True)) if isinstance(model, Host) else tree


def _is_safetensors(path: str | os.PathLike[str]) -> bool:
    """`save_weights` writes that format under any name, and a damaged file has only its name to tell."""
    with open(path, "rb") as file:
        return os.fspath(path).endswith(".safetensors") or file.read(10)[8:] == b'{"'


def _misfits(own: Mapping[str, BaseTensor], saved: Mapping[str, np.ndarray]) -> dict[str, str]:
    misfits = {}
    for name, tensor in own.items():
        if name not in saved:
            misfits[name] = "is not in the file"
        elif saved[name].shape != ops.shape(tensor):
            misfits[name] = f"has shape {saved[name].shape} in the file but {ops.shape(tensor)} in the model"
    return misfits
