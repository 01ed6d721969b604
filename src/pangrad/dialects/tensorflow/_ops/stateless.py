"""Random draws that a seed, a pair of integers, decides alone."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import (
    Alike,
    DTypeLike,
    Float,
    Input,
    Int,
    Ints,
    Seed,
    Sizes,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, stack
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.op import engine_dtype, op, public
from pangrad.dialects.tensorflow._framework.seeds import generator_for
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor, from_array
from pangrad.dialects.tensorflow._ops import random
from pangrad.dialects.tensorflow._ops.arrays import cast
from pangrad.dialects.tensorflow._ops.arrays import shape as shape_of
from pangrad.dialects.tensorflow._ops.indexing import where
from pangrad.ops import sampling, special

_FIRST_KEY_WORD = 498247692  # which TensorFlow puts before a seed to make a key of three


def _spread(x: EagerTensor, shape: Sizes, dtype: DTypeLike) -> EagerTensor:
    return ops.broadcast_to(ops.astype(x, engine_dtype(dtype)), tuple(shape))


@public(hints=("alg",))
def split(seed: Ints, num: Int = 2, alg: str = "auto_select") -> Tensor:
    """`num` new seeds, one a row."""
    return random.stateless_uniform([num, 2], seed, None, None, convert_to_tensor(seed).dtype)


@public(hints=("alg",))
def fold_in(seed: Ints, data: Int, alg: str = "auto_select") -> Tensor:
    """A new seed for each integer `data`."""
    data = convert_to_tensor(data)
    return stack([random.stateless_uniform([], seed, None, None, data.dtype), data])


@public(hints=("alg",))
def stateless_shuffle(tensor: TensorLike, seed: Ints, alg: str = "auto_select", name: str | None = None) -> Tensor:
    """With its rows in the order that the seed gives."""
    return random.shuffle(tensor, [seed[0], seed[1]], name)


def _simon(blocks: np.ndarray, key: Sequence[int], bits: int) -> np.ndarray:
    """Four rounds of the cipher Simon, which permute the numbers of twice that many bits."""
    mask = (1 << bits) - 1

    def turned(word: Any, by: int) -> Any:
        return (word << by | word >> bits - by) & mask

    keys = [word & mask for word in key]
    keys.append((0xFFFFFFFD & mask) ^ keys[0] ^ turned(keys[2], bits - 3) ^ turned(keys[2], bits - 4))
    left, right = blocks >> bits, blocks & mask
    for word in keys:
        left, right = right, left ^ (turned(right, 1) & turned(right, 8)) ^ turned(right, 2) ^ word
    return left << bits | right


@op("RandomIndexShuffle", result=lambda index, *_: index, gradient=False)
def index_shuffle(index: Input, seed: Ints, max_index: Int) -> Tensor:
    """Where each index goes in the seed's permutation of the numbers up to `max_index`, which is never stored."""
    places = np.array(index._peek(), np.uint64, ndmin=1)
    if (places > max_index).any():
        raise ValueError(f"The indices must lie from 0 to {max_index}.")
    bits, pending = max((max_index.bit_length() + 1) // 2, 8), np.ones(places.shape, bool)
    key = [_FIRST_KEY_WORD, *seed]
    table = _simon(np.arange(1 << 16, dtype=np.uint64), key, bits) if bits == 8 else None  # small ranges walk far
    while pending.any():
        places[pending] = _simon(places[pending], key, bits) if table is None else table[places[pending]]
        pending &= places > max_index
    return from_array(places.reshape(index.shape.sizes), index.dtype)


@public
def stateless_categorical(
    logits: TensorLike, num_samples: Int, seed: Ints, dtype: DTypeLike = dtypes.int64, name: str | None = None
) -> Tensor:
    """Like `categorical`, with the same values each time for one seed."""
    return random.categorical(logits, num_samples, dtype, [seed[0], seed[1]], name)


@op("StatelessRandomGamma", result=lambda shape, seed, alpha, beta, dtype: TensorSpec(shape, dtype))
def stateless_gamma(
    shape: Sizes,
    seed: Seed,
    alpha: Input,
    beta: Input = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Draws from gamma distributions, whose parameters are broadcast to `shape`."""
    draws = sampling.gamma(_spread(alpha, shape, dtype), generator=generator_for(seed))
    return draws if beta is None else draws / _spread(beta, shape, dtype)


@op("StatelessRandomPoisson", result=lambda shape, seed, lam, dtype: TensorSpec(shape, dtype), gradient=False)
def stateless_poisson(
    shape: Sizes, seed: Seed, lam: Input, dtype: DTypeLike = dtypes.int32, name: str | None = None
) -> Tensor:
    """Counts drawn at the rates `lam`, which are broadcast to `shape`."""
    draws = sampling.poisson(_spread(lam, shape, dtypes.float64), generator=generator_for(seed))
    return ops.astype(draws, engine_dtype(dtype))


@op(
    "StatelessRandomBinomial", result=lambda shape, seed, counts, probs, dtype: TensorSpec(shape, dtype), gradient=False
)
def stateless_binomial(
    shape: Sizes,
    seed: Seed,
    counts: Input,
    probs: Input,
    output_dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """The successes among `counts` trials, each with the chance `probs`."""
    trials, chances = (_spread(x, shape, dtypes.float64) for x in (counts, probs))
    return ops.astype(sampling.binomial(trials, chances, generator=generator_for(seed)), engine_dtype(output_dtype))


@op("StatelessParameterizedTruncatedNormal", result=lambda shape, seed, means, *_: TensorSpec(shape, means.dtype))
def stateless_parameterized_truncated_normal(
    shape: Sizes, seed: Seed, means: Alike = 0.0, stddevs: Alike = 1.0, minvals: Alike = -2.0, maxvals: Alike = 2.0,
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """Draws from normal distributions that are cut off at the bounds."""
    given = [operand(x) for x in (means, stddevs, minvals, maxvals)]
    mean, spread, low, high = (_spread(x, shape, dtypes.float64) for x in given)
    side = 1 - 2 * ops.astype(ops.greater(low + high, 2 * mean), np.float64)  # only the lower tail keeps its digits
    start, stop = (special.ndtr(side * (bound - mean) / spread) for bound in (low, high))
    units = ops.random.uniform(tuple(shape), dtype=np.float64, generator=generator_for(seed))
    draws = mean + spread * side * special.ndtri(start + (stop - start) * units)
    return ops.astype(ops.minimum(ops.maximum(draws, low), high), ops.dtype(given[0]))


@public(hints=("rng_alg",))
def stateless_dropout(
    x: TensorLike, rate: Float, seed: Ints, rng_alg: object = None, noise_shape: Sizes = None, name: str | None = None
) -> Tensor:
    """Like `dropout`, with the same result each time for one seed."""
    return general_dropout(x, rate, functools.partial(random.stateless_uniform, seed=seed), noise_shape, name)


@public
def general_dropout(
    x: TensorLike,
    rate: Float,
    uniform_sampler: Callable[..., Tensor],
    noise_shape: Sizes = None,
    name: str | None = None,
) -> Tensor:
    """Like `dropout`, with the draws of `uniform_sampler(shape=..., dtype=...)`."""
    x = convert_to_tensor(x)
    draws, rate = (
        uniform_sampler(shape=shape_of(x) if noise_shape is None else noise_shape, dtype=x.dtype),
        cast(rate, x.dtype),
    )
    return where(draws >= rate, x / (1 - rate), 0)
