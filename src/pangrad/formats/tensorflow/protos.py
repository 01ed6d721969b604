"""TensorFlow's protocol buffer classes, as attributes of this module. They are built on first use."""

from __future__ import annotations

from functools import cache
from typing import Any

from pangrad.formats.messages import message_classes
from pangrad.formats.tensorflow import data_schema, graph_schema

_MESSAGES: dict[str, Any] = {
    **data_schema.TENSORS,
    **data_schema.EXAMPLES,
    **data_schema.CHECKPOINTS,
    **graph_schema.GRAPHS,
    **graph_schema.META_GRAPHS,
    **graph_schema.SAVED_OBJECTS,
}


@cache
def _classes() -> dict[str, Any]:
    return message_classes("tensorflow", _MESSAGES, data_schema.ENUMS | graph_schema.ENUMS, "proto3")


def __getattr__(name: str) -> Any:
    if name not in _MESSAGES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _classes()[name]
