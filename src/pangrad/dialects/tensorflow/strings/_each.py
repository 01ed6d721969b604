"""Functions of each string by itself."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, Int, Ints, Text
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, elementwise_objects, from_array
from pangrad.dialects.tensorflow._ops import hashing, regexes
from pangrad.dialects.tensorflow.errors import InvalidArgumentError


def shaped(dtype: dtypes.DType, count: int = 1) -> Callable[..., TensorSpec]:
    """The rule for a result of that dtype, in the shape that the first `count` arguments broadcast to."""

    def spec(*arguments: Shaped) -> TensorSpec:
        shapes = [x.shape.sizes for x in arguments[:count]]
        return TensorSpec(None if None in shapes else broadcast_shapes(*shapes), dtype)

    return spec


def mapped(function: Callable[..., object], dtype: dtypes.DType, text: Tensor, *others: Tensor) -> Tensor:
    if text.dtype is not dtypes.string:
        raise InvalidArgumentError(f"Expected a tensor of strings, not of {text.dtype.name}.")
    return from_array(elementwise_objects(function, *(x._peek() for x in (text, *others))).astype(dtype.numpy), dtype)


@op("StringLower", result=shaped(dtypes.string), elementwise=True)
def lower(input: Text, encoding: str = "", name: str | None = None) -> Tensor:
    """In lower case: only ASCII letters, unless the `encoding` is "utf-8"."""
    return mapped(lambda text: text.decode(encoding).lower() if encoding else text.lower(), dtypes.string, input)


@op("StringUpper", result=shaped(dtypes.string), elementwise=True)
def upper(input: Text, encoding: str = "", name: str | None = None) -> Tensor:
    """In upper case: only ASCII letters, unless the `encoding` is "utf-8"."""
    return mapped(lambda text: text.decode(encoding).upper() if encoding else text.upper(), dtypes.string, input)


@op("StringStrip", result=shaped(dtypes.string), elementwise=True)
def strip(input: Text, name: str | None = None) -> Tensor:
    """Without white space at either end."""
    return mapped(bytes.strip, dtypes.string, input)


def _units(unit: str) -> Callable[[bytes], bytes | str]:
    """A function that gives a string's bytes, or its characters. What isn't UTF-8 counts byte by byte."""
    if unit not in ("BYTE", "UTF8_CHAR"):
        raise InvalidArgumentError(f"The unit must be BYTE or UTF8_CHAR, not {unit!r}.")
    return bytes if unit == "BYTE" else lambda text: text.decode(errors="surrogateescape")


@op("StringLength", result=shaped(dtypes.int32), elementwise=True)
def length(input: Text, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The length of each string, in bytes or in characters."""
    units = _units(unit)
    return mapped(lambda text: len(units(text)), dtypes.int32, input)


def _part(text: bytes | str, start: int, count: int) -> bytes:
    if abs(start) > len(text):
        raise InvalidArgumentError(f"pos {start} is out of range for the string {text!r}.")
    part = text[start:][: None if count < 0 else count]
    return part if isinstance(part, bytes) else part.encode(errors="surrogateescape")


@op("Substr", result=shaped(dtypes.string, 3), elementwise=True)
def substr(input: Text, pos: Input, len: Input, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The part of each string that starts at `pos` and has the length `len`, or less."""
    units = _units(unit)
    return mapped(lambda text, start, count: _part(units(text), start, count), dtypes.string, input, pos, len)


@op("RegexReplace", result=shaped(dtypes.string), elementwise=True)
def regex_replace(
    input: Text, pattern: Text, rewrite: Text, replace_global: bool = True, name: str | None = None
) -> Tensor:
    """With each match of an RE2 `pattern`, or only the first, replaced by `rewrite`."""
    return mapped(
        lambda text, old, new: regexes.replaced(text, old, new, replace_global), dtypes.string, input, pattern, rewrite
    )


@op("RegexFullMatch", result=shaped(dtypes.bool), elementwise=True)
def regex_full_match(input: Text, pattern: Text, name: str | None = None) -> Tensor:
    """Whether an RE2 `pattern` matches the whole of each string."""
    return mapped(regexes.matches, dtypes.bool, input, pattern)


def number_in(text: str, dtype: dtypes.DType) -> float:
    """Raises ValueError for an integer that doesn't fit, and for digits grouped as only Python allows."""
    number = int(text) if dtype.is_integer else float(text)
    if "_" in text or (dtype.is_integer and not dtype.min <= number <= dtype.max):
        raise ValueError(text)
    return number


@op("StringToNumber", result=lambda input, dtype: TensorSpec(input.shape, dtype), elementwise=True)
def to_number(input: Text, out_type: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    """The number that each string spells."""
    dtype = dtypes.as_dtype(out_type)

    def number(text: bytes) -> float:
        try:
            return number_in(text.decode("latin-1"), dtype)
        except ValueError:
            raise InvalidArgumentError(f"Could not convert the string {text!r} to {dtype.name}.") from None

    return mapped(number, dtype, input)


@op("AsString", result=shaped(dtypes.string), elementwise=True, gradient=False)
def as_string(
    input: Input, precision: int = -1, scientific: bool = False, shortest: bool = False, width: int = -1,
    fill: str = "", name: str | None = None,
) -> Tensor:  # fmt: skip
    """Each element as text. Floats get `precision` digits, and numbers are padded to `width` with `fill` or spaces."""
    if (scientific and shortest) or fill not in ("", " ", "+", "-", "0", "#"):
        raise InvalidArgumentError(f"Can't write numbers with {scientific=}, {shortest=} and {fill=}.")
    start = f"%{fill}{width if width >= 0 else ''}"
    of_floats = f"{start}.{6 if precision < 0 else precision}{'e' if scientific else 'g' if shortest else 'f'}"

    def text(value: bytes | complex) -> bytes | str:
        if isinstance(value, bool | complex):
            return str(value).lower()
        return value if isinstance(value, bytes) else (of_floats if isinstance(value, float) else f"{start}d") % value

    return from_array(elementwise_objects(text, input._peek()), dtypes.string)


def _buckets(hash_of: Callable[[bytes], int], input: Text, num_buckets: int) -> Tensor:
    if num_buckets < 1:
        raise InvalidArgumentError(f"num_buckets must be at least 1, not {num_buckets}.")
    return mapped(lambda text: hash_of(text) % num_buckets, dtypes.int64, input)


@op("StringToHashBucket", result=shaped(dtypes.int64), elementwise=True)
def to_hash_bucket(input: Text, num_buckets: Int, name: str | None = None) -> Tensor:
    """For each string, its MurmurHash modulo `num_buckets`."""
    return _buckets(hashing.murmur, input, num_buckets)


@op("StringToHashBucketFast", result=shaped(dtypes.int64), elementwise=True)
def to_hash_bucket_fast(input: Text, num_buckets: Int, name: str | None = None) -> Tensor:
    """For each string, its FarmHash modulo `num_buckets`."""
    return _buckets(hashing.fingerprint, input, num_buckets)


@op("StringToHashBucketStrong", result=shaped(dtypes.int64), elementwise=True)
def to_hash_bucket_strong(input: Text, num_buckets: Int, key: Ints, name: str | None = None) -> Tensor:
    """For each string, its SipHash under a `key` of two integers, modulo `num_buckets`."""
    return _buckets(lambda text: hashing.siphash(text, key), input, num_buckets)
