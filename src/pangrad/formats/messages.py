"""Protocol buffer classes from a table of fields, so that neither protoc nor generated code is needed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple


class Field(NamedTuple):
    number: int
    name: str
    type: str  # a scalar type such as "int64", or another message's name
    label: Literal["optional", "required", "repeated", "packed"] = "optional"


def message_class(root: str, messages: Mapping[str, Sequence[Field]]) -> Any:
    """The class of the message `root`, in a pool of its own so that it clashes with no other package's."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    kinds = descriptor_pb2.FieldDescriptorProto
    schema = descriptor_pb2.FileDescriptorProto(name=f"{root}.proto", syntax="proto2")
    for name, fields in messages.items():
        message = schema.message_type.add(name=name)
        for field in fields:
            label = "repeated" if field.label == "packed" else field.label
            entry = message.field.add(name=field.name, number=field.number, label=f"LABEL_{label.upper()}")
            if field.type in messages:
                entry.type, entry.type_name = kinds.TYPE_MESSAGE, f".{field.type}"
            else:
                entry.type = kinds.Type.Value(f"TYPE_{field.type.upper()}")
            if field.label == "packed":
                entry.options.packed = True
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(root))
