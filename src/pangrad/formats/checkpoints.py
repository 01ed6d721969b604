"""pangrad's own checkpoints: safetensors files that also hold plain values, a format version and a checksum.

The arrays are ordinary safetensors entries, named by their path in the saved tree, so any safetensors reader opens
them. The metadata has one entry, "pangrad", whose JSON holds the checksum, the version and the tree. (One entry,
because safetensors orders several at random, and equal trees should give equal files.) The checksum is the SHA-256
of the whole file with its own 64 digits set to "0".
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from pangrad.core import dtypes
from pangrad.core.errors import DataError, DTypeError
from pangrad.formats.files import File, blaming, name_of, reading, writing

__all__ = ["DamagedCheckpoint", "read_checkpoint", "write_checkpoint"]

VERSION = 1
_BLANK = "0" * 64
_CHECKSUM = re.compile(rb'\\"sha256\\":\\"([0-9a-f]{64})')
_LENGTH_BYTES = 8
_DTYPES = {
    "BOOL": dtypes.bool, "I8": dtypes.int8, "I16": dtypes.int16, "I32": dtypes.int32, "I64": dtypes.int64,
    "U8": dtypes.uint8, "U16": dtypes.uint16, "U32": dtypes.uint32, "U64": dtypes.uint64, "F16": dtypes.float16,
    "BF16": dtypes.bfloat16, "F32": dtypes.float32, "F64": dtypes.float64, "C64": dtypes.complex64,
}  # fmt: skip


class DamagedCheckpoint(DataError):
    """The bytes are not those that were written."""


def write_checkpoint(target: File, tree: object) -> None:
    """Save arrays, numbers, strings and None, nested in dicts, lists and tuples. A path is replaced atomically."""
    arrays: dict[str, np.ndarray] = {}
    description = {"sha256": _BLANK, "version": VERSION, "tree": _encode(tree, "", arrays)}
    content = safetensors.numpy.save(arrays, {"pangrad": json.dumps(description, separators=(",", ":"))})
    start = content.index(_BLANK.encode())
    view = memoryview(content)
    with writing(target) as file:
        file.write(view[:start])
        file.write(hashlib.sha256(content).hexdigest().encode())
        file.write(view[start + len(_BLANK) :])


def read_checkpoint(source: File, *, allow_plain: bool = False) -> Any:
    """The saved tree. With `allow_plain`, any other safetensors file gives its arrays, unchecked."""
    name = name_of(source)
    with reading(source) as file:
        content = file.read()
    with blaming(name, DamagedCheckpoint):
        entries = safetensors.deserialize(content)
        header = content[: _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")]
        metadata = json.loads(header[_LENGTH_BYTES:]).get("__metadata__") or {}
        arrays = {
            key: np.frombuffer(entry["data"], _DTYPES[entry["dtype"]]).reshape(entry["shape"]) for key, entry in entries
        }
        checksum = _CHECKSUM.search(header)
        if checksum is None and "pangrad" not in metadata:
            if allow_plain:
                return arrays
            raise DamagedCheckpoint(f"{name} has no checksum: it is damaged, or pangrad didn't write it.")
        if checksum is None or _digest(content, *checksum.span(1)) != checksum[1]:
            raise DamagedCheckpoint(f"{name} is damaged: its content doesn't match its checksum.")
        description = json.loads(metadata["pangrad"])
        if description["version"] != VERSION:
            raise DataError(
                f"{name} has format version {description['version']}, but only {VERSION} is known. Upgrade pangrad."
            )
        return _decode(description["tree"], arrays)


def _digest(content: bytes, start: int, end: int) -> bytes:
    digest = hashlib.sha256(content[:start] + _BLANK.encode())
    digest.update(memoryview(content)[end:])
    return digest.hexdigest().encode()


def _encode(value: object, path: str, arrays: dict[str, np.ndarray]) -> object:
    """JSON for the tree. Every object in it is a tag, so that tuples and keys of any type come back as they were."""
    if isinstance(value, np.ndarray):
        dtype = value.dtype.newbyteorder("=") if not value.dtype.isnative else value.dtype
        if dtype not in _DTYPES.values():
            raise DTypeError(f"A checkpoint can't hold {path!r}, because safetensors has no type for {value.dtype}.")
        while path in arrays or path in ("", "__metadata__"):
            path += "_"
        arrays[path] = np.asarray(value, dtype, order="C")
        return {"array": path}
    prefix = f"{path}/" if path else ""
    if isinstance(value, Mapping):
        pairs = [[_encode(key, path, arrays), _encode(item, f"{prefix}{key}", arrays)] for key, item in value.items()]
        return {"dict": pairs}
    if isinstance(value, list | tuple):
        items = [_encode(item, f"{prefix}{index}", arrays) for index, item in enumerate(value)]
        return items if isinstance(value, list) else {"tuple": items}
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, int | float | str):
        return value
    raise TypeError(
        f"A checkpoint holds arrays, numbers, strings, dicts, lists and tuples, but {path!r} is {type(value)}."
    )


def _decode(node: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match node:
        case {"array": name}:
            return arrays[name]
        case {"dict": pairs}:
            return {_decode(key, arrays): _decode(item, arrays) for key, item in pairs}
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case list():
            return [_decode(item, arrays) for item in node]
    return node
