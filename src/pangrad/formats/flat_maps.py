"""The part of MessagePack that MindRecord files use: one map from names to numbers and text."""

from __future__ import annotations

import io
import struct
from collections.abc import Mapping

Scalar = int | float | str

_NUMBERS = {
    0xCA: ">f", 0xCB: ">d", 0xCC: ">B", 0xCD: ">H", 0xCE: ">I", 0xCF: ">Q", 0xD0: ">b", 0xD1: ">h", 0xD2: ">i",
    0xD3: ">q",
}  # fmt: skip
_TEXT_LENGTHS = {0xD9: ">B", 0xDA: ">H", 0xDB: ">I"}
_MAP_LENGTHS = {0xDE: ">H", 0xDF: ">I"}


def encode_map(values: Mapping[str, Scalar]) -> bytes:
    head = bytes([0x80 | len(values)]) if len(values) < 16 else struct.pack(">BH", 0xDE, len(values))
    return head + b"".join(_encoded(part) for pair in values.items() for part in pair)


def _encoded(value: Scalar) -> bytes:
    if isinstance(value, str):
        text = value.encode()
        return (bytes([0xA0 | len(text)]) if len(text) < 32 else struct.pack(">BI", 0xDB, len(text))) + text
    if isinstance(value, float):
        return struct.pack(">Bd", 0xCB, value)
    return struct.pack(">b", value) if -32 <= value < 128 else struct.pack(">Bq", 0xD3, value)


def decode_map(content: bytes) -> dict[Scalar, Scalar]:
    stream = io.BytesIO(content)
    (mark,) = _exactly(stream, 1)
    if mark >> 4 != 8 and mark not in _MAP_LENGTHS:
        raise ValueError("a row is not a map")
    count = mark & 15 if mark >> 4 == 8 else int(_number(stream, _MAP_LENGTHS[mark]))
    return {_decoded(stream): _decoded(stream) for _ in range(count)}


def _decoded(stream: io.BytesIO) -> Scalar:
    (mark,) = _exactly(stream, 1)
    if mark < 0x80 or mark >= 0xE0:
        return mark if mark < 0x80 else mark - 256
    if mark in _NUMBERS:
        return _number(stream, _NUMBERS[mark])
    if mark >> 5 != 5 and mark not in _TEXT_LENGTHS:
        raise ValueError("a value is neither a number nor text")
    return _exactly(stream, mark & 31 if mark >> 5 == 5 else int(_number(stream, _TEXT_LENGTHS[mark]))).decode()


def _number(stream: io.BytesIO, form: str) -> float:
    return struct.unpack(form, _exactly(stream, struct.calcsize(form)))[0]


def _exactly(stream: io.BytesIO, count: int) -> bytes:
    if len(content := stream.read(count)) < count:
        raise EOFError
    return content
