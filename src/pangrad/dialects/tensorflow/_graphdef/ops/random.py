"""Random draws. Inside a branch or a loop they are stateless, so that a gradient can draw the same again."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.data.seeding import derive_seed
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Wire, is_known
from pangrad.dialects.tensorflow._graphdef.ops.arrays import as_vector
from pangrad.dialects.tensorflow._graphdef.ops.indexing import top_k
from pangrad.dialects.tensorflow._graphdef.table import Rule, read_only, reads, writes
from pangrad.nn import init

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow._graphdef.writing import Writer

_STATELESS = {
    "RandomUniform": "StatelessRandomUniform",
    "RandomStandardNormal": "StatelessRandomNormal",
    "TruncatedNormal": "StatelessTruncatedNormal",
    "RandomUniformInt": "StatelessRandomUniformInt",
    "Multinomial": "StatelessMultinomial",
    "FullInt": "StatelessRandomUniformFullInt",
}
_PHILOX = 1


def _seed(seed: int, seed2: int) -> int | None:
    return derive_seed(seed, seed2) % 2**31 if seed or seed2 else None


def _distribution(kind: str, function: Rule) -> None:
    reads(kind)(lambda sizes, *, dtype, seed=0, seed2=0: function(sizes, dtype=dtype, seed=_seed(seed, seed2)))
    reads(_STATELESS[kind])(lambda sizes, seed, *, dtype=tf.float32: function(sizes, dtype=dtype, seed=_pair(seed)))
    reads(f"{_STATELESS[kind]}V2")(
        lambda sizes, key, counter, _, *, dtype=tf.float32: function(sizes, dtype=dtype, seed=_state(key, counter))
    )


def _state(key: Tensor, counter: Tensor) -> Tensor:
    """A Generator's, which the dialect's ops take as a seed."""
    return tf.concat([tf.bitcast(counter, tf.int64)[:2], tf.bitcast(key, tf.int64)], 0)


def _pair(seed: Tensor) -> list[Tensor]:
    return [seed[0], seed[1]]


_distribution("RandomUniform", tf.random.uniform)
_distribution("RandomStandardNormal", tf.random.normal)
_distribution("TruncatedNormal", tf.random.truncated_normal)
read_only(
    {
        "RandomUniformInt": lambda sizes, low, high, *, seed=0, seed2=0: tf.random.uniform(
            sizes, low, high, low.dtype, _seed(seed, seed2)
        ),
        "StatelessRandomUniformInt": lambda sizes, seed, low, high: tf.random.uniform(
            sizes, low, high, low.dtype, _pair(seed)
        ),
        "Multinomial": lambda logits, count, *, output_dtype=tf.int64, seed=0, seed2=0: tf.random.categorical(
            logits, count, output_dtype, _seed(seed, seed2)
        ),
        "StatelessMultinomial": lambda logits, count, seed, *, output_dtype=tf.int64: tf.random.categorical(
            logits, count, output_dtype, _pair(seed)
        ),
        "StatelessRandomUniformIntV2": lambda sizes, key, counter, _, low, high: tf.random.uniform(
            sizes, low, high, low.dtype, _state(key, counter)
        ),
        "StatelessRandomUniformFullInt": lambda sizes, seed, *, dtype=tf.uint64: tf.random.uniform(
            sizes, None, None, dtype, _pair(seed)
        ),
        "StatelessRandomUniformFullIntV2": lambda sizes, key, counter, _, *, dtype=tf.uint64: tf.random.uniform(
            sizes, None, None, dtype, _state(key, counter)
        ),
        "RandomShuffle": lambda x, *, seed=0, seed2=0: tf.random.shuffle(x, _seed(seed, seed2)),
    }
)


def _drawn(
    out: Writer, kind: str, seed: Given | None, before: list[Given], after: list[Given], **settings: object
) -> Wire:
    """A stateless op takes its seed between the inputs `before` and `after`."""
    if kind != "Multinomial" and (isinstance(seed, Wire) or (isinstance(seed, list) and len(seed) == 3)):
        state = out.op("Bitcast", out.tensor(seed, tf.int64), type=tf.uint64)  # a Generator's counter, and its key
        key, counter = (out.op("Slice", state, [start], [count]) for start, count in ((2, 1), (0, 2)))
        return out.op(f"{_STATELESS[kind]}V2", *before, key, counter, _PHILOX, *after, **settings)
    if not isinstance(seed, list | tuple):
        graph = out.operation.graph
        own = seed if isinstance(seed, int) else None if graph.seed is None else out.operation.order
        seeds = {} if own is None else {"seed": (graph.seed or 0) % 2**31 + 1, "seed2": own % 2**31}
        if out.block.outer is None:
            return out.op(kind, *before, *after, **seeds, **settings)
        seed = out.seed(**seeds)
    return out.op(_STATELESS[kind], *before, out.tensor(seed, tf.int64), *after, **settings)


def _values(out: Writer, kind: str, sizes: Given, dtype: DTypeLike, seed: Given | None) -> Wire:
    return _drawn(out, kind, seed, [as_vector(out, sizes)], [], dtype=tf.as_dtype(dtype))


@writes("random_uniform")
def _uniform(
    out: Writer, sizes: Given, low: Given | None, high: Given | None, dtype: DTypeLike, seed: Given | None
) -> Wire:
    if low is None and high is None:
        return _values(out, "FullInt", sizes, dtype, seed)
    low, high = (out.tensor(x, tf.as_dtype(dtype)) for x in (low, 1 if high is None else high))
    if low.dtype.is_integer:
        return _drawn(out, "RandomUniformInt", seed, [as_vector(out, sizes)], [low, high])
    return _values(out, "RandomUniform", sizes, dtype, seed) * (high - low) + low


def _spread(kind: str) -> Rule:
    return lambda out, sizes, mean, stddev, dtype, seed: _values(out, kind, sizes, dtype, seed) * stddev + mean


writes("random_normal")(_spread("RandomStandardNormal"))
writes("truncated_normal")(_spread("TruncatedNormal"))


@writes("Multinomial")
def _categorical(out: Writer, logits: Wire, count: Given, dtype: DTypeLike | None, seed: Given | None) -> Wire:
    return _drawn(out, "Multinomial", seed, [logits, count], [], output_dtype=tf.as_dtype(dtype or tf.int64))


@writes("RandomShuffle")
def _shuffle(out: Writer, x: Wire, seed: Given | None) -> Wire:
    count = out.size(x, 0)
    return out.op("GatherV2", x, top_k(out, _values(out, "RandomUniform", [count], tf.float64, seed), count)[1], 0)


@writes("dropout")
def _dropout(out: Writer, x: Wire, rate: Given, sizes: Given | None, seed: Given | None) -> Wire:
    if is_known(rate) and not rate:
        return x
    if isinstance(sizes, list | tuple):
        sizes = [out.size(x, axis) if size is None else size for axis, size in enumerate(sizes, -len(sizes))]
    rate = out.tensor(rate, x.dtype)
    keep = _values(out, "RandomUniform", out.shape(x) if sizes is None else sizes, x.dtype, seed) >= rate
    return out.where(keep, x / (1 - rate), out.tensor(0, x.dtype))


@writes("random_flip")
def _random_flip(out: Writer, images: Wire, axis: int, seed: Given) -> Wire:
    sizes = [out.size(images, 0), 1, 1, 1] if images.rank == 4 else []
    flips = _values(out, "RandomUniform", sizes, tf.float32, seed) < 0.5
    return out.where(flips, out.op("ReverseV2", images, [axis]), images)


@writes("random_crop")
def _random_crop(out: Writer, x: Wire, sizes: Given, seed: Given) -> Wire:
    sizes = out.cast(as_vector(out, sizes), tf.int32)
    draws = _uniform(out, out.shape(sizes), 0, tf.int32.max, tf.int32, seed)
    return out.op("Slice", x, draws % (out.shape(x) - sizes + 1), sizes)


@writes("Initializer")
def _initializer(
    out: Writer, sizes: Given, dtype: DType, matrix: Any, fill: Given, options: Any, seed: Given | None
) -> Wire:
    if fill is init.orthogonal_:
        q, r = out.op("Qr", _values(out, "RandomStandardNormal", sorted(matrix, reverse=True), dtype, seed))
        q = q * out.op("Sign", out.op("MatrixDiagPart", r)) * options["gain"]
        return out.op("Reshape", out.op("Transpose", q, [1, 0]) if matrix[0] < matrix[1] else q, sizes)
    if fill is not init.variance_scaling_:
        return NotImplemented
    settings = {name: options[name] for name in ("scale", "mode", "in_axis", "out_axis")}
    std = init.scaled_deviation(matrix, **settings)
    if options["distribution"] == "uniform":
        return _uniform(out, sizes, -math.sqrt(3) * std, math.sqrt(3) * std, dtype, seed)
    if options["distribution"] == "normal":
        return _values(out, "RandomStandardNormal", sizes, dtype, seed) * std
    return _values(out, "TruncatedNormal", sizes, dtype, seed) * (std / init.TRUNCATED_SPREAD)
