"""Protocol buffer classes from a table of fields, so that neither protoc nor generated code is needed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any, Literal, NamedTuple

_VARINT_BYTES = 10
_LENGTH_DELIMITED = 2


class Field(NamedTuple):
    number: int
    name: str
    type: str  # a scalar type such as "int64", or the name of another message or of an enum
    label: Literal["optional", "required", "repeated", "packed"] = "optional"
    oneof: str = ""
    key: str = ""  # makes the field a map from this scalar type


def message_class(root: str, messages: Mapping[str, Sequence[Field]]) -> Any:
    """The class of the message `root`, in a pool of its own so that it clashes with no other package's."""
    return message_classes("pangrad", messages)[root]


def message_classes(
    package: str,
    messages: Mapping[str, Sequence[Field]],
    enums: Mapping[str, Mapping[str, int]] | None = None,
    syntax: Literal["proto2", "proto3"] = "proto2",
) -> dict[str, Any]:
    """Each message's class. A name such as "Outer.Inner" is nested, and must come after its parent."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    enums = enums or {}
    schema = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package, syntax=syntax)
    types = {name: {"type": "TYPE_MESSAGE", "type_name": f".{package}.{name}"} for name in messages}
    types |= {name: {"type": "TYPE_ENUM", "type_name": f".{package}.{name}"} for name in enums}
    declared: dict[str, Any] = {}
    for name, fields in messages.items():
        parent, _, short = name.rpartition(".")
        declared[name] = (declared[parent].nested_type if parent else schema.message_type).add(name=short)
        for field in fields:
            _declare(declared[name], field, types)
    for name, values in enums.items():
        parent, _, short = name.rpartition(".")
        members = [{"name": member, "number": number} for member, number in values.items()]
        (declared[parent] if parent else schema).enum_type.add(name=short, value=members)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    classes = {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{package}.{name}")) for name in messages
    }
    for name, cls in classes.items():
        parent, _, short = name.rpartition(".")
        if parent:
            setattr(classes[parent], short, cls)
    return classes


def split_fields(file: IO[bytes], end: int) -> Iterator[bytes]:
    """The fields of a message of messages, each as a message of its own, so that the whole is never in memory."""
    while (start := file.tell()) < end:
        (tag, size), used = read_varints(file.read(2 * _VARINT_BYTES), 0, 2)
        if tag & 7 != _LENGTH_DELIMITED:
            raise ValueError(f"the field at byte {start} is not a message")
        if start + used + size > end:
            raise EOFError
        file.seek(start)
        yield file.read(used + size)


def varint(number: int) -> bytes:
    """Seven bits a byte, from the lowest. The top bit says that more follow."""
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def read_varints(content: bytes, start: int, count: int) -> tuple[list[int], int]:
    """`count` numbers, and where they end."""
    numbers: list[int] = []
    number = shift = 0
    while len(numbers) < count:
        if start >= len(content) or shift > 63:
            raise ValueError("a number has no end")
        number, shift = number | (content[start] & 0x7F) << shift, shift + 7
        if content[start] < 0x80:
            numbers.append(number)
            number = shift = 0
        start += 1
    return numbers, start


def _declare(message: Any, field: Field, types: Mapping[str, dict[str, str]]) -> None:
    kind = types.get(field.type) or {"type": f"TYPE_{field.type.upper()}"}
    if field.key:  # a map is a list of pairs
        pair = message.nested_type.add(name=f"{field.name.title().replace('_', '')}Entry", options={"map_entry": True})
        _declare(pair, Field(1, "key", field.key), types)
        _declare(pair, Field(2, "value", field.type), types)
        kind = {"type": "TYPE_MESSAGE", "type_name": pair.name}
    label = "repeated" if field.key or field.label == "packed" else field.label
    entry = message.field.add(name=field.name, number=field.number, label=f"LABEL_{label.upper()}", **kind)
    if field.label == "packed":
        entry.options.packed = True
    if field.oneof:
        if field.oneof not in (group.name for group in message.oneof_decl):
            message.oneof_decl.add(name=field.oneof)
        entry.oneof_index = [group.name for group in message.oneof_decl].index(field.oneof)
