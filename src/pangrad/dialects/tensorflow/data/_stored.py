"""Elements in files: each tensor is a record with a TensorProto. Saved datasets have TensorFlow's layout."""

from __future__ import annotations

import gzip
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.data.pipeline import Pipeline
from pangrad.data.samplers import in_groups
from pangrad.dialects.tensorflow._framework.annotations import Message, Nested, PathLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._graphdef.structures import decoded, encoded
from pangrad.dialects.tensorflow.data import _composites
from pangrad.dialects.tensorflow.data._elements import Element, Failure, Item, template_of, tensors_of, until_failure
from pangrad.dialects.tensorflow.errors import NotFoundError
from pangrad.dialects.tensorflow.io._streams import open_binary
from pangrad.formats.atomic import atomic_write
from pangrad.formats.files import blaming
from pangrad.formats.records import frame, read_records
from pangrad.formats.tensorflow import protos, tensors

_SPEC, _METADATA = "dataset_spec.pb", "snapshot.metadata"
_VERSION = 2  # that in which a shard is a file of records


def _write(file: IO[bytes] | gzip.GzipFile, element: Sequence[Tensor]) -> None:
    for x in element:
        file.write(frame(tensors.tensor_proto(x._peek()).SerializeToString()))


def _read(path: Path, width: int, compression: str | None = None) -> Iterator[Element]:
    with open_binary(path, "rb", compression) as file, blaming(str(path)):
        for records in in_groups(read_records(file), width, False):
            if len(records) < width:
                raise DataError(f"{path} ends inside an element, which is to have {width} tensors.")
            yield tuple(from_array(tensors.array_of(protos.TensorProto.FromString(each))) for each in records)


def cached_in_file(source: Pipeline, prefix: str, width: int) -> Pipeline:
    """The file appears once a pass has run to its end. From then on it is read, in later programs too."""
    path = Path(f"{prefix}.records")

    def fill() -> Iterator[Item]:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            for element in source:
                if type(element) is not Failure:
                    _write(file, element)
                yield element

    return Pipeline(lambda: until_failure(lambda: _read(path, width) if path.exists() else fill()), source.length)


def _checked(compression: str | None) -> str | None:
    if compression not in (None, "", "NONE", "GZIP"):
        raise UnsupportedError(f"pangrad stores datasets with no compression or with GZIP, not {compression!r}.")
    return compression if compression == "GZIP" else None


def save(sharded: Iterable[tuple[Element, int]], spec: Nested, folder: Path, compression: str | None) -> None:
    """Each run has a folder of its own, which the metadata names once it is whole."""
    compression, run, count = _checked(compression), str(uuid.uuid4().int >> 64), 0
    with ExitStack() as stack:
        files: dict[int, IO[bytes]] = {}
        for count, (element, shard) in enumerate(sharded, 1):  # noqa: B007
            if shard not in files:
                path = folder / run / f"{shard:08}.shard" / "00000000.snapshot"
                path.parent.mkdir(parents=True)
                files[shard] = stack.enter_context(open_binary(path, "wb", compression))
            _write(files[shard], element)
    dtypes = [x.dtype.as_datatype_enum for x in tensors_of(template_of(spec))]
    metadata = {"run_id": run, "creation_timestamp": time.time_ns() // 1000, "version": _VERSION, "dtype": dtypes}
    messages = {
        _SPEC: protos.StructuredValue(**encoded(spec)),
        _METADATA: protos.SnapshotMetadataRecord(**metadata, num_elements=count, finalized=True),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, message in messages.items():
        with atomic_write(folder / name) as file:
            file.write(message.SerializeToString())


def _message(kind: Message, path: Path) -> Message:
    with open_binary(path, "rb") as file, blaming(str(path)):
        return kind.FromString(file.read())


def load(path: PathLike, spec: Nested, compression: str | None) -> tuple[list[Pipeline], Nested, int]:
    """The shards, the elements' spec and their number."""
    folder, compression = Path(os.fsdecode(path)), _checked(compression)
    metadata = _message(protos.SnapshotMetadataRecord, folder / _METADATA)
    spec = decoded(_message(protos.StructuredValue, folder / _SPEC)) if spec is None else spec
    dtypes = [x.dtype.as_datatype_enum for x in tensors_of(template_of(spec))]
    if metadata.version != _VERSION or (dtypes != list(metadata.dtype) and _composites.any_in(spec)):
        raise UnsupportedError(f"{folder} is of an old version, or has TensorFlow's ragged or sparse tensors.")
    if dtypes != list(metadata.dtype) or not metadata.finalized or Path(metadata.run_id).name != metadata.run_id:
        raise DataError(f"{folder} doesn't hold a whole dataset of {spec}.")

    def shard(inner: Path) -> Pipeline:
        files = sorted(inner.glob("*.snapshot"))
        return Pipeline(
            lambda: until_failure(lambda: (x for file in files for x in _read(file, len(dtypes), compression)))
        )

    shards = list(map(shard, sorted((folder / metadata.run_id).glob("*.shard"))))
    if metadata.num_elements and not shards:
        raise NotFoundError(f"{folder / metadata.run_id}; No such file or directory")
    return shards, spec, metadata.num_elements
