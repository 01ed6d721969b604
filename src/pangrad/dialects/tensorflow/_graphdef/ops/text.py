"""Strings, and the decoding of records and images."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef import summaries
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Unwritable, Wire
from pangrad.dialects.tensorflow._graphdef.ops.arrays import static
from pangrad.dialects.tensorflow._graphdef.table import both, read_only, reads, writes
from pangrad.dialects.tensorflow.io._examples import FixedLenFeature, FixedLenSequenceFeature, VarLenFeature
from pangrad.dialects.tensorflow.strings import _each, _pieces, _unicode

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


both("StringLower", _each.lower, 1, encoding="encoding")
both("StringUpper", _each.upper, 1, encoding="encoding")
both("StringStrip", _each.strip, 1)
both("StringLength", _each.length, 1, unit="unit")
both("Substr", _each.substr, 3, unit="unit")
both("RegexReplace", _each.regex_replace, 3, replace_global="replace_global")
both("RegexFullMatch", _each.regex_full_match, 2)
both("StringToNumber", _each.to_number, 1, out_type="out_type")
both("AsString", _each.as_string, 1, **_same("precision", "scientific", "shortest", "width", "fill"))
both("StringToHashBucket", _each.to_hash_bucket, 1, num_buckets="num_buckets")
both("StringToHashBucketFast", _each.to_hash_bucket_fast, 1, num_buckets="num_buckets")
both("StringToHashBucketStrong", _each.to_hash_bucket_strong, 1, num_buckets="num_buckets", key="key")
both("UnsortedSegmentJoin", _pieces.unsorted_segment_join, 3, separator="separator")
both("UnicodeScript", _unicode.unicode_script, 1)
both("EncodeBase64", tf.io.encode_base64, 1, pad="pad")
both("DecodeBase64", tf.io.decode_base64, 1)
both("ReadFile", tf.io.read_file, 1)
both("DecodeRaw", tf.io.decode_raw, 1, out_type="out_type", little_endian="little_endian")
both("ParseTensor", tf.io.parse_tensor, 1, out_type="out_type")
both("SerializeTensor", tf.io.serialize_tensor, 1)
_CODING = ("errors", "replacement_char")
both(
    "UnicodeTranscode", _unicode.unicode_transcode, 1,
    **_same("input_encoding", "output_encoding", *_CODING, "replace_control_characters"),
)  # fmt: skip
both(
    "StringNGrams", _pieces._ngrams, 2,
    **_same("separator", "ngram_widths", "left_pad", "right_pad", "pad_width", "preserve_short_sequences"),
)  # fmt: skip

read_only(
    {
        "StaticRegexReplace": lambda x, *, pattern, rewrite, replace_global=True: _each.regex_replace(
            x, _bytes(pattern), _bytes(rewrite), replace_global
        ),
        "StaticRegexFullMatch": lambda x, *, pattern: _each.regex_full_match(x, _bytes(pattern)),
        "StringJoin": lambda *inputs, separator="": _pieces.join(list(inputs), separator),
        "ReduceJoin": lambda x, axes, *, keep_dims=False, separator="": _pieces.reduce_join(
            x, axes, keep_dims, _bytes(separator)
        ),
        "StringSplit": lambda x, separators, *, skip_empty=True: _pieces.split_at_any(
            x, static(separators), skip_empty
        ),
        "StringSplitV2": lambda x, separator, *, maxsplit=-1: _pieces._split(x, separator, maxsplit),
        "StringFormat": lambda *inputs, template="%s", placeholder="%s", summarize=3: _pieces.format(
            template, inputs, placeholder, summarize
        ),
        "PrintV2": lambda text, *, end="\n": tf.print(text, end=end),
        "UnicodeEncode": lambda codes, splits, *, output_encoding, errors="replace", replacement_char=0xFFFD: (
            _unicode._encode(codes, splits, output_encoding, errors, replacement_char)
        ),
    }
)
writes("StringJoin")(lambda out, inputs, separator: out.op("StringJoin", inputs, separator=separator))
writes("StringSplitV1")(
    lambda out, x, separators, skip_empty: out.op("StringSplit", x, separators, skip_empty=skip_empty)
)
writes("StringSplitV2")(lambda out, x, separator, most: out.op("StringSplitV2", x, separator, maxsplit=most))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


@writes("ReduceJoin")
def _reduce_join(out: Builder, x: Wire, axis: Given, separator: Given) -> Wire:
    if axis is None:
        x, axis = out.op("Reshape", x, [-1]), 0
    return out.op("ReduceJoin", x, axis, separator=separator)


@writes("StringFormat")
def _format(out: Builder, inputs: list[Wire], template: str, placeholder: str, summarize: int) -> Wire:
    return out.op("StringFormat", inputs, template=template, placeholder=placeholder, summarize=summarize)


@writes("PrintV2")
def _print(out: Builder, tensors: list[Wire], write: Any) -> None:
    mark = "<tensor>"
    out.step("PrintV2", _format(out, tensors, write.line([mark] * len(tensors)), mark, write.summarize), end=write.end)


@reads("UnicodeDecode", "UnicodeDecodeWithOffsets")
def _decode_unicode(
    x: Tensor, *, input_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
) -> list[Tensor]:  # fmt: skip
    return _unicode._decode(x, input_encoding, errors, replacement_char, replace_control_characters)


@writes("UnicodeDecodeWithOffsets")
def _write_decode_unicode(out: Builder, x: Wire, *options: Any) -> list[Wire]:
    names = ("input_encoding", *_CODING, "replace_control_characters")
    return out.op("UnicodeDecodeWithOffsets", x, Tsplits=tf.int64, **dict(zip(names, options, strict=True)))


@writes("UnicodeEncode")
def _write_encode_unicode(out: Builder, codes: Wire, splits: Wire, *options: Any) -> Wire:
    return out.op("UnicodeEncode", codes, splits, **dict(zip(("output_encoding", *_CODING), options, strict=True)))


@reads("DecodeJpeg", "DecodePng", "DecodeBmp")
def _decode_picture(contents: Tensor, *, channels: int = 0, dtype: DType = tf.uint8, ratio: int = 1) -> Tensor:
    if ratio != 1:
        return tf.io.decode_jpeg(contents, channels, ratio)
    return tf.io.decode_image(contents, channels, dtype, expand_animations=False)


@reads("DecodeImage")
def _decode_image(
    contents: Tensor, *, channels: int = 0, dtype: DType = tf.uint8, expand_animations: bool = True
) -> Tensor:
    return tf.io.decode_image(contents, channels, dtype, expand_animations=expand_animations)


@writes("DecodeImage")
def _write_decode_image(
    out: Builder, contents: Wire, channels: Given, dtype: DTypeLike, animated: bool, ratio: int
) -> Wire:
    """Despite its name, DecodeJpeg takes any still image."""
    if animated or tf.as_dtype(dtype) is not tf.uint8:
        return out.op("DecodeImage", contents, channels=channels or 0, dtype=dtype, expand_animations=animated)
    return out.op("DecodeJpeg", contents, channels=channels or 0, ratio=ratio, dct_method="INTEGER_ACCURATE")


@writes("ParseExample")
def _write_parse(out: Builder, serialized: Wire, wanted: Sequence[Any]) -> list[Wire | list[Wire]]:
    if any(each.kind not in (FixedLenFeature, FixedLenSequenceFeature, VarLenFeature) for each in wanted):
        raise Unwritable("it has a kind of feature other than the three usual ones.")
    sparse, dense = ([each for each in wanted if (each.kind is VarLenFeature) == side] for side in (True, False))

    def default(each: Any) -> Wire:
        if each.kind is FixedLenFeature:
            return out.tensor([] if each.default is None else each.default.reshape(each.sizes), each.dtype)
        blank = b"" if each.dtype is tf.string else 0
        return out.tensor(blank if each.default is None else each.default, each.dtype)

    names, is_one = ([each.name for each in side] for side in (sparse, dense)), serialized.shape == ()
    results = out.op(
        "ParseExample", out.op("Reshape", serialized, [-1]), np.empty(0, object), *names, [*map(default, dense)],
        sparse_types=[each.dtype for each in sparse],
        dense_shapes=[(None,) * (each.kind is FixedLenSequenceFeature) + tuple(each.sizes) for each in dense],
    )  # fmt: skip
    found: dict[str, Any] = {}
    for place, each in enumerate(sparse):
        indices, values, sizes = results[place : 3 * len(sparse) : len(sparse)]
        rest = slice(1, None)
        found[each.name] = (
            [out.subscript(indices, ..., rest), values, out.subscript(sizes, rest)]
            if is_one
            else [indices, values, sizes]
        )
    for each, values in zip(dense, results[3 * len(sparse) :], strict=True):
        found[each.name] = out.subscript(values, 0) if is_one else values
    return [found[each.name] for each in wanted]


def _parsed(
    serialized: Tensor,
    sparse_keys: Sequence[Any],
    dense_keys: Sequence[Any],
    defaults: Sequence[Tensor],
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[TensorShape],
) -> list[Tensor]:
    def feature(default: Tensor, shape: tf.TensorShape) -> FixedLenFeature | FixedLenSequenceFeature:
        if None in shape.sizes[:1]:
            return FixedLenSequenceFeature(shape[1:], default.dtype, True, static(default))
        values = np.array(static(default), default.dtype.numpy)
        return FixedLenFeature(shape, default.dtype, values if values.size else None)

    sparse_keys, dense_keys = ([key.decode() for key in keys] for keys in (sparse_keys, dense_keys))
    features = dict(zip(sparse_keys, map(VarLenFeature, sparse_types), strict=True))
    found = tf.io.parse_example(
        serialized, features | dict(zip(dense_keys, map(feature, defaults, dense_shapes), strict=True))
    )
    parts = zip(*(found[key]._components() for key in sparse_keys), strict=True)
    return [*itertools.chain(*parts), *(found[key] for key in dense_keys)]


@reads("ParseExample")
def _parse(
    serialized: Tensor, _: object, *inputs: Tensor, sparse_types: Sequence[DType] = (),
    dense_shapes: Sequence[TensorShape] = (),
) -> list[Tensor]:  # fmt: skip
    count, keys = len(sparse_types), [static(x) for x in inputs[: len(inputs) - len(dense_shapes)]]
    return _parsed(serialized, keys[:count], keys[count:], inputs[len(keys) :], sparse_types, dense_shapes)


@reads("ParseExampleV2")
def _parse_v2(
    serialized: Tensor, _: object, sparse_keys: Tensor, dense_keys: Tensor, ragged_keys: Tensor, *defaults: Tensor,
    sparse_types: Sequence[DType] = (), dense_shapes: Sequence[TensorShape] = (),
) -> list[Tensor]:  # fmt: skip
    if static(ragged_keys):
        raise Unwritable("pangrad doesn't read a graph that parses ragged features.")
    return _parsed(serialized, static(sparse_keys), static(dense_keys), defaults, sparse_types, dense_shapes)


def _tag(x: Tensor) -> str:
    tag = tf.get_static_value(x)
    if tag is None or np.ndim(tag):
        raise UnsupportedError("A summary must have one tag, which is a constant.")
    return tf.compat.as_str(tag)


reads("ScalarSummary")(lambda tag, x: summaries.summary(x, "scalar", _tag(tag), 0))
reads("HistogramSummary")(lambda tag, x: summaries.summary(x, "histogram", _tag(tag), 0))
reads("ImageSummary")(lambda tag, x, *, max_images=3: summaries.summary(x, "image", _tag(tag), max_images))
reads("MergeSummary")(lambda *inputs: summaries.merged(list(inputs)))
writes("MergeSummary")(lambda out, inputs: out.op("MergeSummary", inputs))


@writes("Summary")
def _write_summary(out: Builder, values: Wire, kind: str, tag: str, limit: int) -> Wire:
    if kind == "text":
        raise Unwritable("a summary of text isn't stored.")
    result: Wire = out.op(f"{kind.title()}Summary", tag, values, max_images=limit if kind == "image" else None)
    return result
