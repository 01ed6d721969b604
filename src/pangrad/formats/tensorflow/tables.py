"""The sorted table of a checkpoint's index, in LevelDB's layout.

Blocks of keys and values come first, then a block that locates them, then a footer that locates that one. Within a
block, a key stores only what differs from the key before it. Each block ends with a compression type and a checksum.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterable, Iterator, Mapping

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.formats.files import check_expansion
from pangrad.formats.messages import read_varints, varint
from pangrad.formats.records import masked_crc

MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_BYTES = 48
_TRAILER_BYTES = 5
_UNCOMPRESSED = b"\0"
_BLOCK_BYTES = 256 << 10
_RESTART_INTERVAL = 16  # every so many keys, one is stored whole, and a search can start there


def decode_table(content: bytes, name: str) -> dict[bytes, bytes]:
    if len(content) < _FOOTER_BYTES or not content.endswith(MAGIC):
        raise DataError(f"{name} is truncated, or is not the index of a TensorFlow checkpoint.")
    (_, _, offset, size), _ = read_varints(content[-_FOOTER_BYTES:], 0, 4)
    table, end, key_bytes = {}, 0, 0
    for _, place in _pairs(_checked_block(content, offset, size, name)):
        (offset, size), _ = read_varints(place, 0, 2)
        if offset < end:
            raise ValueError("its blocks overlap")
        end = offset + size + _TRAILER_BYTES
        for key, value in _pairs(_checked_block(content, offset, size, name)):
            key_bytes += len(key)
            check_expansion(name, len(content), key_bytes)
            table[key] = value
    return table


def _checked_block(content: bytes, offset: int, size: int, name: str) -> bytes:
    end = offset + size
    if masked_crc(content[offset : end + 1]) != content[end + 1 : end + _TRAILER_BYTES]:
        raise DataError(f"{name} is damaged: the block at byte {offset} doesn't match its checksum.")
    if content[end : end + 1] != _UNCOMPRESSED:
        raise UnsupportedError(f"{name} has compressed blocks, which pangrad doesn't read.")
    return content[offset:end]


def _pairs(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    restarts = int.from_bytes(block[-4:], "little")
    key, position, end = b"", 0, len(block) - 4 * (restarts + 1)
    while position < end:
        (shared, own, size), position = read_varints(block, position, 3)
        key = key[:shared] + block[position : position + own]
        position += own + size
        yield key, block[position - size : position]
    if position != end:
        raise ValueError("an entry runs past its block")


def encode_table(table: Mapping[bytes, bytes]) -> bytes:
    content = bytearray()

    def add_block(pairs: Iterable[tuple[bytes, bytes]]) -> bytes:
        block = _block(pairs)
        place = varint(len(content)) + varint(len(block))
        content.extend(block + _UNCOMPRESSED + masked_crc(block + _UNCOMPRESSED))
        return place

    index, pending, size = [], [], 0
    for count, (key, value) in enumerate(sorted(table.items()), 1):
        pending.append((key, value))
        size += len(key) + len(value)
        if size >= _BLOCK_BYTES or count == len(table):
            index.append((key, add_block(pending)))
            pending, size = [], 0
    places = add_block([]) + add_block(index)  # the empty block is for filters, of which there are none
    return bytes(content) + places.ljust(_FOOTER_BYTES - len(MAGIC), b"\0") + MAGIC


def _block(pairs: Iterable[tuple[bytes, bytes]]) -> bytes:
    block, restarts, previous = bytearray(), [0], b""
    for count, (key, value) in enumerate(pairs):
        if count and count % _RESTART_INTERVAL == 0:
            restarts.append(len(block))
            previous = b""
        shared = len(os.path.commonprefix([previous, key]))  # noqa: RUF071  (these are no paths)
        block += varint(shared) + varint(len(key) - shared) + varint(len(value)) + key[shared:] + value
        previous = key
    return bytes(block) + struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts))
