"""The checkpoints of TensorFlow 0.11 and earlier, called V1: one sorted table that holds the values too."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.bundles import Bundle, region_of
from pangrad.formats.tensorflow.tables import MAGIC, decode_table
from pangrad.formats.tensorflow.tensors import array_of, dtype_of, known_shape, shape_proto

__all__ = ["SingleFile", "is_single_file", "open_checkpoint"]


def is_single_file(path: str) -> bool:
    if path.endswith(".index") or not os.path.isfile(path) or os.path.getsize(path) < len(MAGIC):
        return False
    with open(path, "rb") as file:
        file.seek(-len(MAGIC), os.SEEK_END)
        return file.read() == MAGIC


def open_checkpoint(prefix: str) -> Bundle | SingleFile:
    return SingleFile(prefix) if is_single_file(prefix) and not os.path.isfile(f"{prefix}.index") else Bundle(prefix)


class SingleFile(Mapping[str, np.ndarray]):
    """A checkpoint's tensors by name, as a `Bundle` has them."""

    def __init__(self, path: str) -> None:
        self.prefix, self._pieces = path, defaultdict[str, list[Any]](list)
        with blaming(path):
            table = decode_table(Path(path).read_bytes(), path)
            listed = protos.SavedTensorSlices.FromString(table.pop(b"")).meta.tensor
            self._entries = {entry.name: entry for entry in sorted(listed, key=lambda entry: entry.name)}
            while table:
                piece = protos.SavedTensorSlices.FromString(table.popitem()[1]).data
                self._pieces[piece.name].append(piece)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def shape(self, name: str) -> tuple[int, ...]:
        return known_shape(self._entries[name].shape, f"{self.prefix}: {name!r}")

    def type_number(self, name: str) -> int:
        return int(self._entries[name].type)

    def object_graph(self) -> None:
        """Its tensors have names only."""

    def __getitem__(self, name: str) -> np.ndarray:
        shape, where = self.shape(name), f"{self.prefix}: {name!r}"
        with blaming(self.prefix):
            if math.prod(shape) > sum(piece.data.ByteSize() for piece in self._pieces[name]):
                raise ValueError(f"the pieces of {name!r} don't make the shape {shape}")
            whole, filled = np.empty(shape, dtype_of(self.type_number(name), where)), np.zeros(shape, bool)
            for piece in self._pieces[name]:
                region = region_of(piece.slice)
                piece.data.dtype = self.type_number(name)
                piece.data.tensor_shape.CopyFrom(shape_proto(filled[region].shape))
                whole[region], filled[region] = array_of(piece.data, where), True
            if not filled.all():
                raise ValueError(f"a piece of {name!r} is missing")
            return whole
