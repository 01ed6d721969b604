"""TensorFlow's checkpoints: PREFIX.index lists the tensors, and PREFIX.data-00000-of-0000N and so on hold them."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from types import EllipsisType
from typing import IO, Any, NamedTuple

import google_crc32c
import numpy as np

from pangrad.core.errors import DataError, PangradError, ShapeError, UnsupportedError
from pangrad.formats.atomic import atomic_path, atomic_write, link_or_copy
from pangrad.formats.files import blaming, size_of
from pangrad.formats.messages import read_varints, varint
from pangrad.formats.records import masked
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.tables import decode_table, encode_table
from pangrad.formats.tensorflow.tensors import dtype_of, known_shape, shape_proto, stored_form, type_number

__all__ = ["OBJECT_GRAPH_KEY", "Bundle", "Partitioned", "delete_bundle", "not_among", "region_of", "write_bundle"]

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
_VERSION = 1
_WHOLE_AXIS = -1
Prefix = str | os.PathLike[str]


class Partitioned(NamedTuple):
    """To write: a tensor as the pieces that a partitioned variable holds, which follow each other along `axis`."""

    pieces: Sequence[np.ndarray]
    axis: int = 0


class Bundle(Mapping[str, np.ndarray]):
    """A checkpoint's tensors by name, in sorted order. Each look-up reads one afresh, and verifies its checksum."""

    def __init__(self, prefix: Prefix) -> None:
        self.prefix = os.fspath(prefix)
        name = f"{self.prefix}.index"
        content = Path(name).read_bytes()
        with blaming(name):
            table = decode_table(content, name)
            if b"" not in table:
                raise ValueError("it has no header")
            header = protos.BundleHeaderProto.FromString(table.pop(b""))
            self._entries = {key: protos.BundleEntryProto.FromString(value) for key, value in table.items()}
            self._names = [key.decode() for key in table if not key.startswith(b"\0")]  # the others are pieces
        if header.endianness != header.LITTLE or header.version.min_consumer > _VERSION:
            raise UnsupportedError(f"{name} was written on a big-endian machine, or in a newer format.")
        self.shards: int = header.num_shards

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.encode() in self._entries

    def shape(self, name: str) -> tuple[int, ...]:
        return known_shape(self._entry(name).shape, f"{self.prefix}: {name!r}")

    def type_number(self, name: str) -> int:
        """See `tensors.dtype_of`. Some types, such as that of an iterator's state, can be listed but not read."""
        return self._entry(name).dtype

    def stored_bytes(self) -> int:
        return sum(abs(entry.size) for entry in self._entries.values())

    def object_graph(self) -> Any:
        """The `TrackableObjectGraph` of an object checkpoint, whose root is node 0; None for a name-based one."""
        if OBJECT_GRAPH_KEY not in self:
            return None
        content = self[OBJECT_GRAPH_KEY]
        with blaming(self.prefix):
            graph = protos.TrackableObjectGraph.FromString(content.item())
            links = {child.node_id for node in graph.nodes for child in node.children}
            for slot in (slot for node in graph.nodes for slot in node.slot_variables):
                links |= {slot.original_variable_node_id, slot.slot_variable_node_id}
            if not all(0 <= link < len(graph.nodes) for link in links):
                raise ValueError("its object graph refers to a missing object")
        return graph

    def __getitem__(self, name: str) -> np.ndarray:
        entry = self._entry(name)
        return self._assemble(name, entry) if entry.slices else self._read(name, entry)

    def _entry(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self._entries[name.encode()]

    def _read(self, name: str, entry: Any) -> np.ndarray:
        where = f"{self.prefix}: {name!r}"
        dtype, shape = dtype_of(entry.dtype, where), known_shape(entry.shape, where)
        path = self._path_of(entry)
        with open(path, "rb") as file, blaming(path):
            if not 0 <= entry.offset <= entry.offset + entry.size <= size_of(file):
                raise EOFError
            file.seek(entry.offset)
            content = np.empty(entry.size, np.uint8)
            file.readinto(content.data)
            if dtype.hasobject:
                values, crc = _decode_strings(content.tobytes(), math.prod(shape))
            else:
                values, crc = content.view(dtype), google_crc32c.value(content)
            if masked(crc) != entry.crc32c:
                raise DataError(f"{path} is damaged, or not its index's: {name!r} doesn't match its checksum.")
            return values.reshape(shape)

    def _assemble(self, name: str, entry: Any) -> np.ndarray:
        index, shape = f"{self.prefix}.index", self.shape(name)
        dtype = dtype_of(entry.dtype, f"{self.prefix}: {name!r}")
        with blaming(index):
            parts = [(part, self._entries[_piece_key(name, part)]) for part in entry.slices]
            held = sum(os.path.getsize(path) for path in {self._path_of(piece) for _, piece in parts})
            if not math.prod(shape) <= sum(piece.size for _, piece in parts) <= held:
                raise ValueError(f"the pieces of {name!r} don't make the shape {shape}")
            whole, filled = np.empty(shape, dtype), np.zeros(shape, bool)
            for part, piece in parts:
                region = region_of(part)
                whole[region], filled[region] = self._read(name, piece), True
            if not filled.all():
                raise ValueError(f"a piece of {name!r} is missing")
            return whole

    def _path_of(self, entry: Any) -> str:
        return _data_path(self.prefix, entry.shard_id, self.shards)


def _data_path(prefix: str, shard: int, shards: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{shards:05}"


def _extents(part: Any) -> list[tuple[int, int]]:
    return [(extent.start, extent.length if extent.HasField("length") else _WHOLE_AXIS) for extent in part.extent]


def region_of(part: Any) -> tuple[slice | EllipsisType, ...]:
    """A `TensorSliceProto` as an index."""
    return (*(slice(start, None if n == _WHOLE_AXIS else start + n) for start, n in _extents(part)), ...)


def _piece_key(name: str, part: Any) -> bytes:
    """The number 0, the name, the rank and each start and length, in a code whose bytes sort as its values do."""
    rank = len(part.extent)
    numbers = b"".join(map(_ordered_number, itertools.chain(*_extents(part))))
    return b"\0" + name.encode().replace(b"\0", b"\0\xff") + b"\0\1" + bytes([1, rank] if rank else [0]) + numbers


def _ordered_number(number: int) -> bytes:
    """Two's complement, with as many leading bits flipped as there are bytes."""
    size = max(number, ~number).bit_length() // 7 + 1
    return (number % 256**size ^ (2**size - 1) << 7 * size).to_bytes(size, "big")


def _string_checksums(lengths: Sequence[int], text: bytes) -> tuple[bytes, int]:
    """The checksum that stands between the lengths and the text, and the CRC of all three."""
    crc = google_crc32c.value(np.array(lengths, "<u4").tobytes())
    between = masked(crc).to_bytes(4, "little")
    return between, google_crc32c.extend(google_crc32c.extend(crc, between), text)


def _decode_strings(content: bytes, count: int) -> tuple[np.ndarray, int]:
    lengths, end = read_varints(content, 0, count)
    text = content[end + 4 :]
    between, crc = _string_checksums(lengths, text)
    if content[end : end + 4] != between or sum(lengths) != len(text):
        raise ValueError("the lengths of its strings don't match their checksum")
    bounds = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    return np.array([text[start:stop] for start, stop in bounds], object), crc


def write_bundle(
    prefix: Prefix, values: Mapping[str, object], *, object_graph: Any = None, shard_bytes: int | None = None
) -> None:
    """Save arrays, strings and `Partitioned` tensors, and perhaps a `TrackableObjectGraph`. The folder is made.

    At every moment, `prefix` names either the old checkpoint or the whole new one. A data file is closed once it holds
    `shard_bytes`.
    """
    prefix = os.fspath(prefix)
    if object_graph is not None:
        values = {**values, OBJECT_GRAPH_KEY: object_graph.SerializeToString()}
    entries: dict[bytes, Any] = {}
    shards: list[list[tuple[bytes, np.ndarray]]] = [[]]
    size = 0
    for key, array in _stored_arrays(values, entries):
        if shard_bytes is not None and size >= shard_bytes:
            shards, size = [*shards, []], 0
        shards[-1].append((key, array))
        size += array.nbytes
    Path(f"{prefix}.index").parent.mkdir(parents=True, exist_ok=True)  # a prefix may end in a slash
    old_shards = _shard_count(prefix)
    with ExitStack() as stack:
        drafts = [stack.enter_context(atomic_path(path)) for path in _data_paths(prefix, len(shards))]
        for number, (draft, shard) in enumerate(zip(drafts, shards, strict=True)):
            with open(draft, "wb") as file:
                for key, array in shard:
                    entries[key].MergeFrom(protos.BundleEntryProto(shard_id=number, **_write_array(file, array)))
        if old_shards == len(shards):
            # The renames would leave the old index over new data, so first switch to the same data under other names.
            old_shards += 1
            _link_all(drafts, _data_paths(prefix, old_shards))
            _write_index(prefix, entries, old_shards)
    _write_index(prefix, entries, len(shards))
    for path in _data_paths(prefix, old_shards):
        Path(path).unlink(missing_ok=True)


def delete_bundle(prefix: Prefix) -> None:
    """Remove a checkpoint's files, with its .meta file, if they are there."""
    prefix = os.fspath(prefix)
    for path in (f"{prefix}.index", f"{prefix}.meta", *_data_paths(prefix, _shard_count(prefix))):
        Path(path).unlink(missing_ok=True)


def not_among(prefixes: Iterable[str], kept: Iterable[str]) -> list[str]:
    """Those that may be deleted. One checkpoint can have several names, such as a relative and an absolute one."""
    places = {os.path.realpath(f"{prefix}.index") for prefix in kept}
    return [prefix for prefix in prefixes if os.path.realpath(f"{prefix}.index") not in places]


def _data_paths(prefix: str, shards: int) -> list[str]:
    return [_data_path(prefix, shard, shards) for shard in range(shards)]


def _shard_count(prefix: str) -> int:
    with suppress(FileNotFoundError, PangradError):
        shards = Bundle(prefix).shards
        return shards if os.path.exists(_data_path(prefix, 0, shards)) else 0
    return 0


def _stored_arrays(values: Mapping[str, object], entries: dict[bytes, Any]) -> Iterator[tuple[bytes, np.ndarray]]:
    """Each array to store, with its key. `entries` gets the type and shape of each, and of each partitioned whole."""
    for name, value in sorted(values.items(), key=lambda item: item[0]):
        if not name or name.startswith("\0"):
            raise DataError(f"A TensorFlow checkpoint can't hold a tensor named {name!r}.")
        if isinstance(value, Partitioned):
            arrays = list(map(stored_form, value.pieces))
            whole = entries[name.encode()] = _partitioned_entry(name, arrays, value.axis)
            keys = [_piece_key(name, part) for part in whole.slices]
        else:
            keys, arrays = [name.encode()], [stored_form(value)]
        for key, array in zip(keys, arrays, strict=True):
            entries[key] = _entry_for(name, array.dtype, array.shape)
            yield key, array


def _entry_for(name: str, dtype: np.dtype, shape: Sequence[int]) -> Any:
    return protos.BundleEntryProto(dtype=type_number(dtype, repr(name)), shape=shape_proto(shape))


def _partitioned_entry(name: str, pieces: Sequence[np.ndarray], axis: int) -> Any:
    if len({(piece.dtype, *np.delete(piece.shape, axis)) for piece in pieces}) != 1:
        raise ShapeError(f"The pieces of {name!r} must agree in their type, and on all axes but {axis}.")
    shape, parts = list(pieces[0].shape), []
    shape[axis] = 0
    for piece in pieces:
        extents = [{"start": 0, "length": size} for size in piece.shape]
        extents[axis]["start"] = shape[axis]
        shape[axis] += piece.shape[axis]
        parts.append(protos.TensorSliceProto(extent=extents))
    entry = _entry_for(name, pieces[0].dtype, shape)
    entry.slices.extend(parts)
    return entry


def _write_array(file: IO[bytes], array: np.ndarray) -> dict[str, int]:
    offset = file.tell()
    if array.dtype.hasobject:
        lengths, text = list(map(len, array.flat)), b"".join(array.flat)
        between, crc = _string_checksums(lengths, text)
        file.writelines([*map(varint, lengths), between, text])
    else:
        content = array.reshape(-1).view(np.uint8)
        crc = google_crc32c.value(content)
        file.write(content.data)
    return {"offset": offset, "size": file.tell() - offset, "crc32c": masked(crc)}


def _link_all(drafts: Iterable[Path], paths: Sequence[str]) -> None:
    """Give the drafts second names. There is one name more, for a shard with nothing in it."""
    for draft, path in itertools.zip_longest(drafts, paths):
        with atomic_path(path) as second:
            if draft is not None:
                second.unlink()
                link_or_copy(draft, second)


def _write_index(prefix: str, entries: Mapping[bytes, Any], shards: int) -> None:
    header = protos.BundleHeaderProto(num_shards=shards, version={"producer": _VERSION})
    with atomic_write(f"{prefix}.index") as file:
        file.write(encode_table({key: entry.SerializeToString() for key, entry in {b"": header, **entries}.items()}))
