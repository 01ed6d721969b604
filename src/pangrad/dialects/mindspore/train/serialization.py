"""Saving and loading .ckpt files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.core.host import peek
from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.mindspore import log
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor, as_tensor
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.ops._arrays import is_floating_point
from pangrad.formats.ckpt import read_ckpt, write_ckpt
from pangrad.formats.files import blaming
from pangrad.nn.tree import StateError

__all__ = ["save_checkpoint", "load_checkpoint", "load_param_into_net"]

if ON_FIRST_USE:
    from pangrad.dialects.mindspore.train._exporting import export, load  # noqa: F401


class _Checkpoint(dict[str, Any]):
    """Parameters by name, and the file that they came from, for errors."""

    source = "the given parameters"


@public(hints=("integrated_save", "async_save", "enc_mode"))
def save_checkpoint(
    save_obj: Cell | Mapping[str, object] | list[Parameter | Mapping[str, object]],
    ckpt_file_name: str | os.PathLike[str],
    integrated_save: bool = True,
    async_save: bool = False,
    append_dict: Mapping[str, object] | None = None,
    enc_key: bytes | None = None,
    enc_mode: str = "AES-GCM",
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
    format: str = "ckpt",
) -> None:
    """Write the parameters of a cell, a list or a dictionary to a .ckpt file, atomically.

    `append_dict` adds other values, and `choice_func` chooses among the parameters by name.

        save_checkpoint(net, "net.ckpt")
    """
    refuse("save_checkpoint", enc_key=enc_key)
    choice("save_checkpoint", "format", format, ("ckpt", "safetensors"))
    entries: list[tuple[str, object]]
    if isinstance(save_obj, Cell):
        entries = [(member.name, member) for member in save_obj.get_parameters()]
    elif isinstance(save_obj, Mapping):
        entries = list(save_obj.items())
    elif isinstance(save_obj, list):
        entries = [(x.name, x) if isinstance(x, Parameter) else (str(x["name"]), x["data"]) for x in save_obj]
    else:
        raise TypeError(f"save_checkpoint saves a Cell, a list or a dict, not {type(save_obj).__name__}.")
    path = os.fspath(ckpt_file_name).removesuffix(f".{format}") + f".{format}"
    values: dict[str, np.ndarray | str] = {}
    for name, value in entries:
        if name in values:
            raise ValueError(f"Two parameters are named {name!r}, so {path} would lose one. Rename one of them.")
        if choice_func is None or choice_func(name):
            values[name] = _stored(value)
    if clashes := sorted(values.keys() & (append_dict or {}).keys()):
        raise ValueError(f"append_dict has the names of parameters, {clashes}, so {path} would lose those.")
    values |= {name: _stored(value) for name, value in (append_dict or {}).items()}
    if not values and os.path.isfile(path) and os.path.getsize(path):
        raise ValueError(f"There is nothing to save, so {path} stays as it is.")
    if format == "ckpt":
        write_ckpt(path, values, checksum=crc_check)
    elif texts := [name for name, value in values.items() if isinstance(value, str)]:
        raise ValueError(f"{path} can't hold text, such as {texts[0]!r}. Save it in the format 'ckpt'.")
    else:
        from pangrad.formats.weights.neutral import write_safetensors

        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        write_safetensors(path, {name: np.asarray(value) for name, value in values.items()})


def _stored(value: object) -> np.ndarray | str:
    return value if isinstance(value, str) else peek(value) if isinstance(value, Tensor) else Tensor(value).asnumpy()


@public(hints=("dec_mode", "crc_check"))
def load_checkpoint(
    ckpt_file_name: str | os.PathLike[str],
    net: Cell | None = None,
    strict_load: bool = False,
    filter_prefix: str | Sequence[str] | None = None,
    dec_key: bytes | None = None,
    dec_mode: str = "AES-GCM",
    specify_prefix: str | Sequence[str] | None = None,
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
    remove_redundancy: bool = False,
    format: str = "ckpt",
) -> dict[str, Any]:
    """The parameters of a .ckpt file by name, also loaded into `net` if given. A checksum is always checked.

    load_param_into_net(net, load_checkpoint("net.ckpt"))
    """
    refuse("load_checkpoint", dec_key=dec_key, remove_redundancy=remove_redundancy)
    choice("load_checkpoint", "format", format, ("ckpt", "safetensors"))
    if not os.path.isfile(ckpt_file_name):
        raise ValueError(f"The checkpoint file {ckpt_file_name} does not exist.")
    loaded = _Checkpoint()
    loaded.source = os.fspath(ckpt_file_name)
    for name, value in _read(loaded.source, format).items():
        wanted = _starts(name, specify_prefix or "") and not _starts(name, filter_prefix or ())
        if wanted and (choice_func is None or choice_func(name)):
            loaded[name] = value if isinstance(value, str) else Parameter(value, name)
    if not loaded:
        raise DataError(f"The filters leave none of the parameters in {ckpt_file_name}.")
    if net is not None:
        load_param_into_net(net, loaded, strict_load)
    return loaded


def _read(path: str, format: str) -> Mapping[str, np.ndarray | str]:
    if format == "ckpt":
        return read_ckpt(path)
    from pangrad.formats.weights.neutral import read_safetensors

    with blaming(path):
        return read_safetensors(path).arrays


def _starts(name: str, prefixes: str | Sequence[str]) -> bool:
    return name.startswith(prefixes if isinstance(prefixes, str) else tuple(prefixes))


@public
def load_param_into_net(
    net: Cell, parameter_dict: Mapping[str, object], strict_load: bool = False, remove_redundancy: bool = False
) -> tuple[list[str], list[str]]:
    """Write values into a network's parameters by name: all of them or, if one doesn't fit, none.

    It returns the names that had no value, and the names of the values that were not used.
    """
    refuse("load_param_into_net", remove_redundancy=remove_redundancy)
    source = getattr(parameter_dict, "source", _Checkpoint.source)
    members = list(net.get_parameters())
    keys = {member.name: key for member in members if (key := _key_of(member.name, parameter_dict))}
    if not strict_load:
        keys |= _under_a_prefix(
            [member.name for member in members if member.name not in keys], parameter_dict.keys() - keys.values()
        )
    pairs = [(member, as_tensor(parameter_dict[keys[member.name]])) for member in members if member.name in keys]
    problems = [
        f"{member.name} has shape {member.shape} in the network, but {value.shape} there"
        for member, value in pairs
        if member.shape != value.shape and not (member.size == value.size == 1)
    ]
    problems += [
        f"{member.name} is {member.dtype} in the network, but {value.dtype} there"
        for member, value in pairs
        if member.dtype != value.dtype and (strict_load or is_floating_point(value) > is_floating_point(member))
    ]
    if problems:
        raise StateError(f"Can't load {source} into {net.cls_name}: {'; '.join(problems)}.")
    for member, value in pairs:
        member.set_data(value.reshape(member.shape))
    missing, used = [member.name for member in members if member.name not in keys], set(keys.values())
    if missing:
        log.warning("%s has no value for these parameters, which stay as they were: %s", source, ", ".join(missing))
    return missing, [name for name in parameter_dict if name not in used]


def _key_of(name: str, stored: Mapping[str, object]) -> str | None:
    """pangrad's first release stored BatchNorm3d's parameters without the name of its inner layer."""
    return next((key for key in (name, re.sub(r"\bbn2d\.(?=\w+$)", "", name)) if key in stored), None)


def _under_a_prefix(names: list[str], keys: set[str]) -> dict[str, str]:
    """For a network that was saved inside another: each name's key, under the shortest prefix that fits."""
    found: dict[str, str] = {}
    for name in names:
        matches = [] if name in found else [key for key in keys if key.endswith(f".{name}")]
        if matches:
            prefix = min(sorted(matches), key=len).removesuffix(name)
            found = {other: prefix + other for other in names if prefix + other in keys} | found
    return found
