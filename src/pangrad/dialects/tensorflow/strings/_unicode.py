"""Strings as sequences of Unicode code points."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Input, TensorLike, Text
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, elementwise_objects, from_array
from pangrad.dialects.tensorflow._ops import arrays, regexes
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.ragged import RaggedTensor
from pangrad.dialects.tensorflow.ragged._tensor import as_rows, with_partitions
from pangrad.dialects.tensorflow.strings._each import mapped, shaped
from pangrad.dialects.tensorflow.strings._pieces import by_vectors

_REPLACEMENT = 0xFFFD
_UNASSIGNED = 103
_SCRIPTS = (  # by their numbers in ICU
    "Common", "Inherited", "Arabic", "Armenian", "Bengali", "Bopomofo", "Cherokee", "Coptic", "Cyrillic", "Deseret",
    "Devanagari", "Ethiopic", "Georgian", "Gothic", "Greek", "Gujarati", "Gurmukhi", "Han", "Hangul", "Hebrew",
    "Hiragana", "Kannada", "Katakana", "Khmer", "Lao", "Latin", "Malayalam", "Mongolian", "Myanmar", "Ogham",
    "Old_Italic", "Oriya", "Runic", "Sinhala", "Syriac", "Tamil", "Telugu", "Thaana", "Thai", "Tibetan",
    "Canadian_Aboriginal", "Yi", "Tagalog", "Hanunoo", "Buhid", "Tagbanwa", "Braille", "Cypriot", "Limbu", "Linear_B",
    "Osmanya", "Shavian", "Tai_Le", "Ugaritic",
)  # fmt: skip


def _faulty(errors: str, replacement: int, what: object) -> list[int]:
    """What takes the place of something that is no character."""
    if errors not in ("replace", "ignore"):
        raise InvalidArgumentError(f"Invalid formatting on input string: {what!r:.100}")
    return [replacement] * (errors == "replace")


def _characters(text: bytes, encoding: str, errors: str, replacement: int, controls: bool) -> Iterator[tuple[int, int]]:
    """Each code point, with the place of its first byte."""
    place = 0
    while place < len(text):
        try:
            good, fault = text[place:].decode(encoding), 0
        except UnicodeDecodeError as error:
            good, fault = text[place : place + error.start].decode(encoding), error.end - error.start
        except LookupError:
            raise InvalidArgumentError(f"Could not create converter for input encoding: {encoding}") from None
        mark = len("".encode(encoding))
        for character in good:
            yield replacement if controls and character < " " else ord(character), place
            place += len(character.encode(encoding)) - mark
        if not fault:
            return
        yield from ((code, place) for code in _faulty(errors, replacement, text))
        place += fault


def _encoded(codes: Iterable[int], encoding: str, errors: str, replacement: int) -> bytes:
    valid = (
        each
        for code in codes
        for each in ([code] if 0 <= code < 0xD800 or 0xE000 <= code < 0x110000 else _faulty(errors, replacement, code))
    )
    return "".join(map(chr, valid)).encode(encoding)


def _decoded_specs(input: Tensor, *_: object) -> list[TensorSpec]:
    count = input.shape.num_elements()
    splits = TensorSpec([None if count is None else count + 1], dtypes.int64)
    return [splits, TensorSpec([None], dtypes.int32), TensorSpec([None], dtypes.int64)]


@op("UnicodeDecodeWithOffsets", result=_decoded_specs)
def _decode(
    input: Text, input_encoding: str, errors: str, replacement_char: int, replace_control_characters: bool
) -> list[Tensor]:
    rows = [
        list(_characters(x, input_encoding, errors, replacement_char, replace_control_characters)) for x in input.array
    ]
    codes, offsets = np.array(list(itertools.chain(*rows)), np.int64).reshape(-1, 2).T
    splits = [0, *itertools.accumulate(map(len, rows))]
    return [from_array(splits, dtypes.int64), from_array(codes, dtypes.int32), from_array(offsets, dtypes.int64)]


@public
def unicode_decode_with_offsets(
    input: TensorLike, input_encoding: str, errors: str = "replace", replacement_char: int = _REPLACEMENT,
    replace_control_characters: bool = False, name: str | None = None,
) -> tuple[Any, Any]:  # fmt: skip
    """What `unicode_decode` gives, and the place of each character's first byte."""

    def decode(texts: Tensor) -> tuple[RaggedTensor, RaggedTensor]:
        splits, codes, offsets = _decode(texts, input_encoding, errors, replacement_char, replace_control_characters)
        return RaggedTensor(codes, splits), RaggedTensor(offsets, splits)

    return by_vectors(decode, input)


@public
def unicode_decode(
    input: TensorLike, input_encoding: str, errors: str = "replace", replacement_char: int = _REPLACEMENT,
    replace_control_characters: bool = False, name: str | None = None,
) -> Any:  # fmt: skip
    """The code points of each string. Bytes that are none are replaced, ignored or refused, as `errors` says."""
    return unicode_decode_with_offsets(input, input_encoding, errors, replacement_char, replace_control_characters)[0]


def _encoded_spec(_values: Tensor, splits: Tensor, *_: object) -> TensorSpec:
    count = splits.shape.num_elements()
    return TensorSpec([count and count - 1], dtypes.string)


@op("UnicodeEncode", result=_encoded_spec)
def _encode(
    input_values: Input, input_splits: Input, output_encoding: str, errors: str, replacement_char: int
) -> Tensor:
    codes, bounds = input_values._peek().tolist(), itertools.pairwise(input_splits._peek())
    texts = [_encoded(codes[start:stop], output_encoding, errors, replacement_char) for start, stop in bounds]
    return from_array(np.array(texts, object), dtypes.string)


@public
def unicode_encode(
    input: TensorLike, output_encoding: str, errors: str = "replace", replacement_char: int = _REPLACEMENT,
    name: str | None = None,
) -> Any:  # fmt: skip
    """A string for each row of code points."""
    x = as_rows(input, dtypes.int32)
    if not x.shape.rank:
        raise ValueError("The code points must have a known rank of 1 or more.")
    *outer, rows = with_partitions(x[None] if x.shape.rank == 1 else x, max(x.shape.rank - 1, 1))._levels
    texts = _encode(rows.values, rows.row_splits, output_encoding, errors, replacement_char)
    if not isinstance(x, RaggedTensor):
        return arrays.reshape(texts, arrays.shape(x)[:-1])
    return functools.reduce(lambda inner, level: level.with_values(inner), reversed(outer), texts)


@op("UnicodeTranscode", result=shaped(dtypes.string), elementwise=True)
def unicode_transcode(
    input: Text, input_encoding: str, output_encoding: str, errors: str = "replace",
    replacement_char: int = _REPLACEMENT, replace_control_characters: bool = False, name: str | None = None,
) -> Tensor:  # fmt: skip
    """Each string in another encoding."""

    def transcoded(text: bytes) -> bytes:
        found = _characters(text, input_encoding, errors, replacement_char, replace_control_characters)
        return _encoded((code for code, _ in found), output_encoding, errors, replacement_char)

    return mapped(transcoded, dtypes.string, input)


@public
def unicode_split_with_offsets(
    input: TensorLike, input_encoding: str, errors: str = "replace", replacement_char: int = _REPLACEMENT,
    name: str | None = None,
) -> tuple[Any, Any]:  # fmt: skip
    """What `unicode_split` gives, and the place of each character's first byte."""
    codes, offsets = unicode_decode_with_offsets(input, input_encoding, errors, replacement_char)
    ragged = isinstance(codes, RaggedTensor)
    flat = codes.flat_values if ragged else codes
    texts = _encode(flat, arrays.range(arrays.size(flat, dtypes.int64) + 1), input_encoding, errors, replacement_char)
    return codes.with_flat_values(texts) if ragged else texts, offsets


@public
def unicode_split(
    input: TensorLike, input_encoding: str, errors: str = "replace", replacement_char: int = _REPLACEMENT,
    name: str | None = None,
) -> Any:  # fmt: skip
    """The characters of each string. Bytes that are none are replaced, ignored or refused, as `errors` says."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char)[0]


@functools.lru_cache(maxsize=1 << 16)
def _script(code: int) -> int:
    if not 0 <= code < 0x110000:
        return -1
    text = chr(code).encode(errors="ignore")
    for number, script in enumerate(_SCRIPTS):
        if regexes.matches(text, rb"\p{%s}" % script.encode()):
            return number
    if regexes.matches(text, rb"[\pL\pM\pN\pP\pS]"):
        raise UnsupportedError(f"pangrad doesn't know the number of the script of U+{code:04X}.")
    return _UNASSIGNED


@op("UnicodeScript", result=shaped(dtypes.int32), elementwise=True)
def unicode_script(input: Input, name: str | None = None) -> Tensor:
    """For each code point, ICU's number for its script, or -1 if it is no code point."""
    return from_array(elementwise_objects(_script, input._peek()).astype(np.int32))
