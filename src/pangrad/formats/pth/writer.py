"""Write a .pth file that PyTorch reads."""

from __future__ import annotations

import io
import os
import pickle
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from pangrad.core.errors import DTypeError
from pangrad.formats.files import File, writing
from pangrad.formats.pth.records import (
    ALIGNMENT,
    DTYPES,
    LEGACY_MAGIC,
    LEGACY_VERSION,
    STORAGE_CLASSES,
    Call,
    Global,
    Instance,
    Storage,
    StoredTensor,
)

Record = StoredTensor | Global | Call | Instance

_SYSTEM = {"protocol_version": LEGACY_VERSION, "little_endian": True, "type_sizes": {"short": 2, "int": 4, "long": 4}}
_PLAIN_TYPES = (type(None), bool, int, float, str, bytes, tuple, list, dict)
_ZIP_HEADER_BYTES = 30
_ZIP64_FIELD_BYTES = 20
_FIELD_HEADER = struct.Struct("<2sH")


def write_pth(
    target: File,
    value: object,
    describe: Callable[[object], Record | None] = lambda value: None,
    *,
    legacy: bool = False,
    protocol: int = 2,
) -> None:
    """Save `value`; a path is replaced atomically.

    `describe` is asked about each object, classes included, and returns the record to write for it, or None to pickle
    it as usual. Tensors whose `storage.values` are the same memory share a storage in the file.
    """
    content = io.BytesIO()
    pickler = _TorchPickler(content, protocol, describe, legacy)
    pickler.dump(value)
    storages = dict(pickler.storages.values())
    with writing(target) as file:
        if legacy:
            _write_legacy(file, content.getvalue(), storages, protocol)
        else:
            folder = Path(target).stem if isinstance(target, str | os.PathLike) else "archive"
            _write_zip(file, content.getvalue(), storages, folder if folder.isascii() else "archive")


def _write_legacy(file: IO[bytes], content: bytes, storages: dict[str, np.ndarray], protocol: int) -> None:
    for part in (LEGACY_MAGIC, LEGACY_VERSION, _SYSTEM):
        pickle.dump(part, file, protocol)
    file.write(content)
    pickle.dump(sorted(storages), file, protocol)
    for key in sorted(storages):
        file.write(struct.pack("<q", storages[key].size))
        file.write(storages[key].view(np.uint8).data)


def _write_zip(file: IO[bytes], content: bytes, storages: dict[str, np.ndarray], folder: str) -> None:
    members: dict[str, bytes | memoryview] = {
        "data.pkl": content,
        ".storage_alignment": str(ALIGNMENT).encode(),
        "byteorder": b"little",
        **{f"data/{key}": values.view(np.uint8).data for key, values in storages.items()},
        "version": b"3\n",
    }
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(f"{folder}/{name}")
            # An extra field pads the header, so that the data is aligned when PyTorch maps the file into memory.
            large = len(data) >= 1 << 30
            header = _ZIP_HEADER_BYTES + len(member.filename) + _FIELD_HEADER.size + _ZIP64_FIELD_BYTES * large
            padding = -(archive.start_dir + header) % ALIGNMENT
            member.extra = _FIELD_HEADER.pack(b"FB", padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=large) as stream:
                stream.write(data)


# The C pickler imports every module that it names, and `torch` may be absent, or be the original.
_Pickler: Any = pickle._Pickler


class _TorchPickler(_Pickler):
    def __init__(
        self, file: IO[bytes], protocol: int, describe: Callable[[object], Record | None], legacy: bool
    ) -> None:
        super().__init__(file, protocol)
        self.describe, self.legacy = describe, legacy
        self.storages: dict[tuple, tuple[str, np.ndarray]] = {}  # key and values, by place in memory

    def persistent_id(self, value: object) -> tuple | None:
        if type(value) is not Storage:
            return None
        values = np.ascontiguousarray(value.values)
        if class_name := STORAGE_CLASSES.get(values.dtype.name):
            cls = Global("torch", class_name)
        else:
            cls, values = Global("torch.storage", "UntypedStorage"), values.view(np.uint8)
        place = (values.ctypes.data, values.size, values.dtype)
        key, _ = self.storages.setdefault(place, (str(len(self.storages)), values))
        identity = ("storage", cls, key, value.location, values.size)
        return (*identity, None) if self.legacy else identity

    def save(self, value: object, save_persistent_id: bool = True) -> None:
        record = None
        if type(value) not in _PLAIN_TYPES and id(value) not in self.memo:
            record = value if isinstance(value, Record) else self.describe(value)
        if isinstance(record, StoredTensor):
            record = _rebuilding_call(record)
        if record is None:
            super().save(value, save_persistent_id)
        elif isinstance(record, Global):
            self.write(pickle.GLOBAL + f"{record.module}\n{record.name}\n".encode())
        elif isinstance(record, Call):
            self.save(record.function)
            self.save(record.arguments)
            self.write(pickle.REDUCE)
            self.memoize(value)
        else:
            self.save(record.cls)
            self.write(pickle.EMPTY_TUPLE + pickle.NEWOBJ)
            self.memoize(value)  # before the state, which may refer back to it
            self.save(record.state)
            self.write(pickle.BUILD)


def _rebuilding_call(tensor: StoredTensor) -> Call:
    dtype = tensor.storage.values.dtype
    if dtype not in DTYPES.values():
        raise DTypeError(f"A .pth file can't hold a tensor of {dtype}.")
    requires_grad = tensor.requires_grad and not tensor.is_parameter
    view: tuple = (
        tensor.storage,
        tensor.offset,
        tuple(tensor.shape),
        tuple(tensor.strides),
        requires_grad,
        OrderedDict(),
    )
    if dtype.name in STORAGE_CLASSES:
        call = _utility_call("_rebuild_tensor_v2", *view)
    else:
        call = _utility_call("_rebuild_tensor_v3", *view, Global("torch", dtype.name))
    if tensor.is_parameter and tensor.attributes:
        return _utility_call(
            "_rebuild_parameter_with_state", call, tensor.requires_grad, OrderedDict(), tensor.attributes
        )
    if tensor.is_parameter:
        return _utility_call("_rebuild_parameter", call, tensor.requires_grad, OrderedDict())
    if tensor.attributes:
        arguments = (call.function, Global("torch", "Tensor"), call.arguments, tensor.attributes)
        return Call(Global("torch._tensor", "_rebuild_from_type_v2"), arguments)
    return call


def _utility_call(name: str, *arguments: object) -> Call:
    return Call(Global("torch._utils", name), arguments)
