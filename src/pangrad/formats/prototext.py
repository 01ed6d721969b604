"""Protocol buffer text with no schema, for messages that have hundreds of types. Every field is a list of values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from google.protobuf import text_encoding, text_format

Message = dict[str, list[Any]]
MAX_DEPTH = 50
_WORDS = {"true": True, "True": True, "false": False, "False": False}


def parse(text: str) -> Message:
    """Values are messages, strings, booleans and numbers. Raises `text_format.ParseError`."""
    return _message(text_format.Tokenizer(text.splitlines()), 0)


def _message(tokens: Any, depth: int) -> Message:
    if depth > MAX_DEPTH:
        raise text_format.ParseError(f"Messages are nested more than {MAX_DEPTH} deep.")
    message: Message = {}
    while not (tokens.TryConsume("}") if depth else tokens.AtEnd()):
        values = message.setdefault(tokens.ConsumeIdentifier(), [])
        tokens.TryConsume(":")
        if tokens.TryConsume("["):
            while not tokens.TryConsume("]"):
                values.append(_value(tokens, depth))
        else:
            values.append(_value(tokens, depth))
    return message


def _value(tokens: Any, depth: int) -> Any:
    token = tokens.token
    value: Any
    if tokens.TryConsume("{"):
        value = _message(tokens, depth + 1)
    elif token[:1] in ("'", '"'):
        value = tokens.ConsumeString()
    elif token in _WORDS:
        value = _WORDS[tokens.ConsumeIdentifier()]
    else:
        value = tokens.ConsumeInteger() if token.lstrip("-").isdigit() else tokens.ConsumeFloat()
    tokens.TryConsume(",")
    return value


def write(message: Mapping[str, object]) -> str:
    """A field's value may be one value or a list."""
    return "".join(_lines(message, ""))


def _lines(message: Mapping[str, object], indent: str) -> Iterator[str]:
    for name, values in message.items():
        for value in values if isinstance(values, Sequence) and not isinstance(values, str) else [values]:
            if isinstance(value, Mapping):
                yield f"{indent}{name} {{\n"
                yield from _lines(value, indent + "  ")
                yield f"{indent}}}\n"
            elif isinstance(value, str):
                yield f'{indent}{name}: "{text_encoding.CEscape(value.encode(), False)}"\n'
            else:
                yield f"{indent}{name}: {str(value).lower()}\n"
