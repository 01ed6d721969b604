"""NNabla's cached data sets: a folder of parts, each with an array of samples for every variable.

`cache_index.csv` lists the parts and their lengths. With `cache_info.csv`, which names the variables, a part is NumPy
files laid end to end; without, it is HDF5.
"""

from __future__ import annotations

import csv
import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats import hdf5
from pangrad.formats.atomic import atomic_write
from pangrad.formats.files import blaming, check_expansion, size_of

__all__ = ["Cache", "Part", "read_array", "read_cache", "read_part", "write_cache"]

INDEX, INFO = "cache_index.csv", "cache_info.csv"
_BYTES_PER_PLACE = 16  # that a reader spends on each sample, to keep an order


class Part(NamedTuple):
    path: Path
    length: int


class Cache(NamedTuple):
    variables: list[str]
    parts: list[Part]


def read_cache(folder: str | os.PathLike[str]) -> Cache:
    folder = Path(folder)
    if (folder / INDEX).exists():
        parts = _listed_parts(folder)
    else:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".h5")
        parts = [Part(path, min(map(len, _hdf5_arrays(path).values()))) for path in paths]
    if not parts:
        raise DataError(
            f"{folder} holds no cached data set: it needs {INDEX} and the files listed there, or .h5 files."
        )
    for part in parts:
        check_expansion(f"{part.path}, by {INDEX},", part.path.stat().st_size, part.length * _BYTES_PER_PLACE)
    if parts[0].path.suffix.lower() == ".h5":
        return Cache(list(_hdf5_arrays(parts[0].path)), parts)
    variables = [row[0] for row in _read_rows(folder / INFO)]
    if not variables:
        raise DataError(f"{folder / INFO} names no variable.")
    return Cache(variables, parts)


def read_part(part: Part, variables: Sequence[str]) -> list[np.ndarray]:
    with blaming(str(part.path)):
        if part.path.suffix.lower() == ".h5":
            stored = _hdf5_arrays(part.path)
            arrays = [stored[name] for name in variables]
        else:
            with part.path.open("rb") as file:
                arrays = [read_array(file) for _ in variables]
                if file.read(1):
                    raise DataError(f"{part.path} holds more than the {len(variables)} variables that {INFO} names.")
        if any(len(array) != part.length for array in arrays):
            raise DataError(f"{part.path} doesn't hold {part.length} samples of each variable, as {INDEX} says.")
    return arrays


def read_array(file: IO[bytes]) -> np.ndarray:
    """The next array of a NumPy file. It can't be a pickle, or claim more than the file holds."""
    start, npy = file.tell(), np.lib.format
    shape, _, dtype = (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)
    if math.prod(shape) * dtype.itemsize > size_of(file) - file.tell():
        raise EOFError
    file.seek(start)
    return npy.read_array(file, allow_pickle=False)


def write_cache(
    folder: str | os.PathLike[str], variables: Sequence[str], parts: Iterable[Sequence[np.ndarray]], prefix: str
) -> Cache:
    """An older cache in the folder stays whole until the new index takes its index's place."""
    folder, old, count = Path(folder), [], 0
    cache = Cache(list(variables), [])
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(OSError, DataError):
        old = [part.path for part in _listed_parts(folder)]
    try:
        for arrays in parts:
            length = len(arrays[0])
            path = folder / f"{prefix}_{count:08d}_{count + length - 1:08d}.npy"
            if path.exists():
                path = path.with_stem(f"{path.stem}_{os.urandom(4).hex()}")
            with atomic_write(path) as file:
                for array in arrays:
                    np.save(file, array, allow_pickle=False)
            cache.parts.append(Part(path, length))
            count += length
        with atomic_write(folder / INDEX, "w") as index, atomic_write(folder / INFO, "w") as info:
            csv.writer(info, lineterminator="\n").writerows([name] for name in variables)
            csv.writer(index, lineterminator="\n").writerows((part.path.name, part.length) for part in cache.parts)
    except BaseException:
        _remove(part.path for part in cache.parts)
        raise
    kept = {part.path for part in cache.parts}
    _remove(path for path in old if path not in kept and path.name.startswith(f"{prefix}_"))
    return cache


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def _read_rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file, blaming(str(path)):
        return [row for row in csv.reader(file) if row]


def _listed_parts(folder: Path) -> list[Part]:
    rows = _read_rows(folder / INDEX)
    with blaming(str(folder / INDEX)):
        parts = [Part(folder / Path(name).name, int(length)) for name, length in rows]
        for part in parts:
            if part.length < 0 or not part.path.is_file():
                raise DataError(f"{folder / INDEX} lists {part.length} samples in {part.path.name}, which isn't there.")
    return parts


def _hdf5_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, blaming(str(path)), hdf5.opened(file, str(path)) as tree:
        arrays = {name: hdf5.array_of(dataset) for name, dataset in tree.datasets.items()}
    if not arrays or not all(array.ndim for array in arrays.values()):
        raise DataError(f"{path} is no part of a cached data set, which has an array of samples for each variable.")
    return arrays
