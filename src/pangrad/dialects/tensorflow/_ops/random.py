"""Random draws. A pair of integers as a seed gives TensorFlow's own numbers; other seeds only make runs repeat."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.capturing import anew
from pangrad.core.shapes import broadcast_shapes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.tensorflow._framework import dtypes, seeds
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Float, Int, Ints, Seed, ShapeLike, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, is_tensor
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph, inside_function
from pangrad.dialects.tensorflow._framework.op import Alike, Input, Sizes, engine_dtype, op, public
from pangrad.dialects.tensorflow._framework.seeds import generator_for
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, Tensor, from_array
from pangrad.dialects.tensorflow._ops.arrays import as_sizes, cast
from pangrad.dialects.tensorflow._ops.philox import stream_for
from pangrad.nn.init import trunc_normal_
from pangrad.ops import sampling


@public
def set_seed(seed: int | None) -> None:
    """Make the draws that follow repeat from run to run."""
    seed = None if seed is None else int(seed)
    if not executing_eagerly():
        get_default_graph().seed = seed
    if not inside_function():
        seeds.restart(seed)


def _spec(shape: ShapeLike, first: object, second: object, dtype: DTypeLike, _seed: object) -> TensorSpec:
    shapes = [TensorSpec(shape).shape.sizes, *(x.shape.sizes for x in (first, second) if isinstance(x, Operators))]
    return TensorSpec(None if None in shapes else broadcast_shapes(*shapes), dtype)


def _spread(draws: BaseTensor, start: BaseTensor | float, scale: BaseTensor | float) -> Any:
    start, scale = (x if isinstance(x, int | float) else ops.astype(x, ops.dtype(draws)) for x in (start, scale))
    return ops.add(ops.multiply(draws, scale), start)


@op("random_uniform", result=_spec, stateful=True, repeatable=True)
def _uniform(
    shape: Sizes, minval: Float, maxval: Float, dtype: DTypeLike, seed: Seed, name: str | None = None
) -> Tensor:
    return anew(lambda: _uniform_draws(shape, minval, maxval, dtype, seed))


def _uniform_draws(shape: Sizes, minval: Any, maxval: Any, dtype: DTypeLike, seed: Seed) -> Any:
    whole = dtypes.as_dtype(dtype).is_integer
    if (stream := stream_for(seed)) is not None and whole and minval is None and maxval is None:
        return from_array(stream.bits(as_sizes(shape), engine_dtype(dtype)))
    if whole and maxval is None:
        raise ValueError("Must specify maxval for integer dtype.")
    if stream is not None:
        if whole:
            return from_array(stream.integers(minval, maxval, as_sizes(shape), engine_dtype(dtype)))
        low, high = (np.asarray(x, engine_dtype(dtype)) for x in (minval, 1 if maxval is None else maxval))
        return from_array(stream.uniform(as_sizes(shape), engine_dtype(dtype)) * (high - low) + low)
    kind, generator = engine_dtype(dtype), generator_for(seed, "integers" if whole else "uniform")
    if whole:
        return ops.random.integers(minval, maxval, as_sizes(shape), dtype=kind, generator=generator)
    low, high = np.asarray(minval), np.asarray(1 if maxval is None else maxval)
    if low.ndim or high.ndim:
        fractions = ops.random.uniform(as_sizes(shape), dtype=kind, generator=generator)
        return _spread(fractions, ops.asarray(low), ops.asarray(high - low))
    return ops.random.uniform(as_sizes(shape), float(low), float(high), dtype=kind, generator=generator)


@public
def uniform(
    shape: Ints,
    minval: Float = 0,
    maxval: Float = None,
    dtype: DTypeLike = dtypes.float32,
    seed: Seed = None,
    name: str | None = None,
) -> Tensor:
    """Draws from `minval` up to, but without, `maxval`, which for floats is 1 by default."""
    if dtypes.as_dtype(dtype).is_integer or not (is_tensor(minval) or is_tensor(maxval)):
        return _uniform(shape, minval, maxval, dtype, seed, name=name)
    low, high = (cast(convert_to_tensor(x, dtype_hint=dtype), dtype) for x in (minval, 1 if maxval is None else maxval))
    return _uniform(shape, 0, 1, dtype, seed, name=name) * (high - low) + low  # so that the bounds get gradients


@op("random_normal", result=_spec, stateful=True, repeatable=True)
def _normal(shape: Sizes, mean: Input, stddev: Input, dtype: DTypeLike, seed: Seed, name: str | None = None) -> Tensor:
    def draws() -> BaseTensor:
        if (stream := stream_for(seed)) is not None:
            return from_array(stream.normal(as_sizes(shape), engine_dtype(dtype)))
        return ops.random.normal(as_sizes(shape), dtype=engine_dtype(dtype), generator=generator_for(seed, "normal"))

    return _spread(anew(draws), mean, stddev)


@op("truncated_normal", result=_spec, stateful=True, repeatable=True)
def _truncated_normal(
    shape: Sizes, mean: Input, stddev: Input, dtype: DTypeLike, seed: Seed, name: str | None = None
) -> Tensor:
    def draws() -> BaseTensor:
        if (stream := stream_for(seed)) is not None:
            return from_array(stream.truncated_normal(as_sizes(shape), engine_dtype(dtype)))
        blank = ops.empty(as_sizes(shape), dtype=engine_dtype(dtype))
        return trunc_normal_(blank, generator=generator_for(seed, "cut"))

    return _spread(anew(draws), mean, stddev)


def _exact(x: TensorLike, dtype: DTypeLike) -> TensorLike:
    return np.float64(x) if isinstance(x, float) and dtype == dtypes.float64 else x


@public
def normal(
    shape: Ints,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: Seed = None,
    name: str | None = None,
) -> Tensor:
    """Draws from a normal distribution."""
    return _normal(shape, _exact(mean, dtype), _exact(stddev, dtype), dtype, seed, name=name)


@public
def truncated_normal(
    shape: Ints,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: Seed = None,
    name: str | None = None,
) -> Tensor:
    """Normal draws, of which those beyond two deviations are drawn again."""
    return _truncated_normal(shape, _exact(mean, dtype), _exact(stddev, dtype), dtype, seed, name=name)


@public(hints=("alg",))
def stateless_uniform(
    shape: Ints,
    seed: Ints,
    minval: Float = 0,
    maxval: Float = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: str = "auto_select",
) -> Tensor:
    """Like `uniform`, with the same values each time for one `seed`, a pair of integers."""
    return uniform(shape, minval, maxval, dtype, [seed[0], seed[1]], name)


@public(hints=("alg",))
def stateless_normal(
    shape: Ints,
    seed: Ints,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: str = "auto_select",
) -> Tensor:
    """Like `normal`, with the same values each time for one `seed`, a pair of integers."""
    return normal(shape, mean, stddev, dtype, [seed[0], seed[1]], name)


@public(hints=("alg",))
def stateless_truncated_normal(
    shape: Ints,
    seed: Ints,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: str = "auto_select",
) -> Tensor:
    """Like `truncated_normal`, with the same values each time for one `seed`, a pair of integers."""
    return truncated_normal(shape, mean, stddev, dtype, [seed[0], seed[1]], name)


@op("RandomShuffle", result=lambda value, seed: value, stateful=True, moves=True, gradient=False)
def shuffle(value: Alike, seed: Seed = None, name: str | None = None) -> Tensor:
    """With its rows in a random order."""
    if not ops.shape(value):
        return value
    if (stream := stream_for(seed)) is not None:
        return ops.take(value, from_array(stream.permutation(ops.shape(value)[0])), axis=0)
    order = ops.random.permutation(ops.shape(value)[0], generator=generator_for(seed, "shuffle"))
    return ops.take(value, order, axis=0)


def _samples_spec(logits: Tensor, count: int | None, dtype: DTypeLike | None, _seed: object) -> TensorSpec:
    return TensorSpec(logits.shape.with_rank(2)[:1].concatenate([count]), dtype or dtypes.int64)


@op("Multinomial", result=_samples_spec, stateful=True, gradient=False)
def categorical(
    logits: Input, num_samples: Int, dtype: DTypeLike | None = None, seed: Seed = None, name: str | None = None
) -> Tensor:
    """For each row of logits, `num_samples` classes drawn by its softmax."""
    samples = ops.random.categorical(ops.softmax(logits), num_samples, generator=generator_for(seed, "classes"))
    return ops.astype(samples, engine_dtype(dtype or dtypes.int64), copy=False)


def _for_each(shape: Sequence[int], parameter: EagerTensor, dtype: DTypeLike) -> EagerTensor:
    return ops.broadcast_to(ops.astype(parameter, engine_dtype(dtype)), (*shape, *ops.shape(parameter)))


@op("RandomGamma", stateful=True)
def gamma(
    shape: Sizes,
    alpha: Input,
    beta: Input = None,
    dtype: DTypeLike = dtypes.float32,
    seed: Seed = None,
    name: str | None = None,
) -> Tensor:
    """Draws from gamma distributions of concentration `alpha` and rate `beta`, whose axes come after `shape`."""
    if beta is not None:
        alpha, beta = ops.broadcast_arrays(alpha, ops.astype(beta, engine_dtype(dtype)))
    draws = sampling.gamma(_for_each(shape, alpha, dtype), generator=generator_for(seed, "gamma"))
    return draws if beta is None else ops.divide(draws, beta)


@op("RandomPoisson", stateful=True, gradient=False)
def poisson(
    shape: Sizes, lam: Input, dtype: DTypeLike = dtypes.float32, seed: Seed = None, name: str | None = None
) -> Tensor:
    """Counts drawn at the rates `lam`, whose axes come after `shape`."""
    draws = sampling.poisson(_for_each(shape, lam, dtypes.float64), generator=generator_for(seed, "poisson"))
    return ops.astype(draws, engine_dtype(dtype))
