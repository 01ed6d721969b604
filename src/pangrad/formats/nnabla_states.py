"""The states of NNabla's solvers, as HDF5: a group for each parameter, with its arrays and its count of steps `t`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats import hdf5
from pangrad.formats.files import File, blaming, name_of, reading

__all__ = ["StoredState", "read_states", "write_states"]


class StoredState(NamedTuple):
    arrays: Mapping[str, np.ndarray]
    steps: int


def _checked_name(file: File) -> str:
    name = name_of(file)
    if PurePath(name).suffix.lower() != ".h5":
        raise DataError(f"{name}: solver states are kept in files that end in .h5.")
    return name


def write_states(target: File, states: Mapping[str, StoredState]) -> None:
    _checked_name(target)
    with hdf5.created(target) as root:
        for index, (key, (arrays, steps)) in enumerate(states.items()):
            group = root.create_group(key)
            group.attrs["index"], group["t"] = index, steps
            for place, (slot, array) in enumerate(arrays.items()):
                group.create_dataset(slot, data=array).attrs["index"] = place


def read_states(source: File) -> dict[str, StoredState]:
    name = _checked_name(source)
    groups: dict[str, dict[str, np.ndarray]] = {}
    with reading(source) as file, blaming(name), hdf5.opened(file, name) as tree:
        for path, dataset in tree.datasets.items():
            key, _, slot = path.rpartition("/")
            groups.setdefault(key, {})[slot] = hdf5.array_of(dataset)
        for key, arrays in groups.items():
            if "t" not in arrays:
                raise DataError(f"{name} holds no solver states: {key!r} has no count of steps.")
        return {key: StoredState(arrays, int(arrays.pop("t"))) for key, arrays in groups.items()}
