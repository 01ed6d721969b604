"""The record framing of TFRecord and TensorBoard files: a length, its CRC, the content, its CRC."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from typing import IO

import google_crc32c

from pangrad.core.errors import DataError
from pangrad.formats.files import File, name_of, reading, writing

__all__ = ["frame", "read_records", "write_records"]

_LENGTH = struct.Struct("<Q")
_CRC_BYTES = 4
_CHUNK_BYTES = 16 << 20


def frame(record: bytes) -> bytes:
    """The record as it lies in a file. Files are these, one after another."""
    length = _LENGTH.pack(len(record))
    return b"".join((length, masked_crc(length), record, masked_crc(record)))


def write_records(target: File, records: Iterable[bytes]) -> None:
    """A path is replaced atomically. To compress, pass an open `gzip` file."""
    with writing(target) as file:
        for record in records:
            file.write(frame(record))


def read_records(source: File) -> Iterator[bytes]:
    """Each record in turn, checked. The file is never sought in, so it may be an open `gzip` file or a pipe."""
    name = name_of(source)
    offset = 0
    with reading(source) as file:
        while first := file.read(1):
            length = _read_checked(file, _LENGTH.size, name, offset, first)
            record = _read_checked(file, _LENGTH.unpack(length)[0], name, offset)
            offset += _LENGTH.size + len(record) + 2 * _CRC_BYTES
            yield record


def _read_checked(file: IO[bytes], size: int, name: str, offset: int, start: bytes = b"") -> bytes:
    # In chunks, so that memory follows the bytes that are there and not the length that is claimed.
    chunks, missing = [start], size + _CRC_BYTES - len(start)
    while missing:
        chunk = file.read(min(missing, _CHUNK_BYTES))
        if not chunk:
            raise DataError(f"{name} is truncated: it ends inside the record at byte {offset}.")
        chunks.append(chunk)
        missing -= len(chunk)
    framed = b"".join(chunks)
    content = framed[:size]
    if framed[size:] != masked_crc(content):
        raise DataError(
            f"{name} is damaged, compressed or in another format: the record at byte {offset} fails its CRC."
        )
    return content


def masked(crc: int) -> int:
    """A CRC, rotated and shifted so that content which itself holds CRCs is still checked well."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def masked_crc(content: bytes) -> bytes:
    return masked(google_crc32c.value(content)).to_bytes(_CRC_BYTES, "little")
