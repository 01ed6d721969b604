"""`tf.random`. Seeds make runs repeat, but the numbers are pangrad's own, not TensorFlow's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.tensorflow._framework import dtypes, seeds
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, is_tensor
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph, inside_function
from pangrad.dialects.tensorflow._framework.op import Alike, Input, Sizes, engine_dtype, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._ops.arrays import as_sizes, cast
from pangrad.graph.deferred import is_abstract
from pangrad.nn.init import trunc_normal_ as _truncated
from pangrad.ops import sampling as _sampling

__all__ = [
    "Generator", "categorical", "gamma", "normal", "poisson", "set_seed", "shuffle", "stateless_normal",
    "stateless_truncated_normal", "stateless_uniform", "truncated_normal", "uniform",
]  # fmt: skip


def set_seed(seed: int | None) -> None:
    seed = None if seed is None else int(seed)
    if not executing_eagerly():
        get_default_graph().seed = seed
    if not inside_function():
        seeds.restart(seed)


def generator_for(seed: Any, kind: str = "uniform") -> Any:
    """The stream that an op of this `kind` draws from. A pair of numbers starts one afresh."""
    if seed is None or is_abstract():
        return ops.random.default_generator()
    if isinstance(seed, list | tuple):
        return seeds.stream_of(seed)
    if isinstance(seed, Generator):
        return seed.stream
    return seed.stream() if isinstance(seed, seeds.OpSeed) else seeds.eager_stream(kind, seed)


def _spec(shape: Any, first: Any, second: Any, dtype: Any, seed: Any) -> TensorSpec:
    shapes = [TensorSpec(shape).shape.sizes, *(x.shape.sizes for x in (first, second) if is_tensor(x))]
    return TensorSpec(None if None in shapes else broadcast_shapes(*shapes), dtype)


def _spread(draws: Any, start: Any, scale: Any) -> Any:
    start, scale = (x if isinstance(x, int | float) else ops.astype(x, ops.dtype(draws)) for x in (start, scale))
    return ops.add(ops.multiply(draws, scale), start)


@op("random_uniform", result=_spec, stateful=True)
def _uniform(shape: Sizes, minval: Any, maxval: Any, dtype: Any, seed: Any, name: str | None = None) -> Any:
    whole = dtypes.as_dtype(dtype).is_integer
    options = {"dtype": engine_dtype(dtype), "generator": generator_for(seed, "integers" if whole else "uniform")}
    if whole:
        if maxval is None:
            raise ValueError("Must specify maxval for integer dtype.")
        return ops.random.integers(minval, maxval, as_sizes(shape), **options)
    low, high = np.asarray(minval), np.asarray(1 if maxval is None else maxval)
    if low.ndim or high.ndim:
        return _spread(ops.random.uniform(as_sizes(shape), **options), ops.asarray(low), ops.asarray(high - low))
    return ops.random.uniform(as_sizes(shape), float(low), float(high), **options)


def uniform(
    shape: Any, minval: Any = 0, maxval: Any = None, dtype: Any = dtypes.float32, seed: Any = None, name: Any = None
) -> Any:
    if dtypes.as_dtype(dtype).is_integer or not (is_tensor(minval) or is_tensor(maxval)):
        return _uniform(shape, minval, maxval, dtype, seed, name=name)
    low, high = (cast(convert_to_tensor(x, dtype_hint=dtype), dtype) for x in (minval, 1 if maxval is None else maxval))
    return _uniform(shape, 0, 1, dtype, seed, name=name) * (high - low) + low  # so that the bounds get gradients


@op("random_normal", result=_spec, stateful=True)
def _normal(shape: Sizes, mean: Input, stddev: Input, dtype: Any, seed: Any) -> Any:
    draws = ops.random.normal(as_sizes(shape), dtype=engine_dtype(dtype), generator=generator_for(seed, "normal"))
    return _spread(draws, mean, stddev)


@op("truncated_normal", result=_spec, stateful=True)
def _truncated_normal(shape: Sizes, mean: Input, stddev: Input, dtype: Any, seed: Any) -> Any:
    draws = _truncated(ops.empty(as_sizes(shape), dtype=engine_dtype(dtype)), generator=generator_for(seed, "cut"))
    return _spread(draws, mean, stddev)


def _bell(draw: Any) -> Any:
    def sample(
        shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, seed: Any = None, name: Any = None
    ) -> Any:
        mean, stddev = (
            np.float64(x) if isinstance(x, float) and dtype == dtypes.float64 else x for x in (mean, stddev)
        )
        return draw(shape, mean, stddev, dtype, seed, name=name)

    return sample


normal, truncated_normal = _bell(_normal), _bell(_truncated_normal)


def _stateless(function: Any) -> Callable[..., Any]:
    return lambda shape, seed, *args, **kwargs: function(shape, *args, seed=[seed[0], seed[1]], **kwargs)


stateless_uniform, stateless_normal = _stateless(uniform), _stateless(normal)
stateless_truncated_normal = _stateless(truncated_normal)


@op("RandomShuffle", result=lambda value, seed: value, stateful=True, moves=True, gradient=False)
def shuffle(value: Alike, seed: Any = None, name: str | None = None) -> Any:
    if not ops.shape(value):
        return value
    order = ops.random.permutation(ops.shape(value)[0], generator=generator_for(seed, "shuffle"))
    return ops.take(value, order, axis=0)


def _samples_spec(logits: Any, count: Any, dtype: Any, seed: Any) -> TensorSpec:
    return TensorSpec(logits.shape.with_rank(2)[:1].concatenate([count]), dtype or dtypes.int64)


@op("Multinomial", result=_samples_spec, stateful=True, gradient=False)
def categorical(logits: Input, num_samples: int, dtype: Any = None, seed: Any = None, name: str | None = None) -> Any:
    samples = ops.random.categorical(ops.softmax(logits), num_samples, generator=generator_for(seed, "classes"))
    return ops.astype(samples, engine_dtype(dtype or dtypes.int64), copy=False)


def _for_each(shape: Any, parameter: Any, dtype: Any) -> Any:
    return ops.broadcast_to(ops.astype(parameter, engine_dtype(dtype)), (*shape, *ops.shape(parameter)))


@op("RandomGamma", stateful=True)
def gamma(
    shape: Sizes,
    alpha: Input,
    beta: Input = None,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    if beta is not None:
        alpha, beta = ops.broadcast_arrays(alpha, ops.astype(beta, engine_dtype(dtype)))
    draws = _sampling.gamma(_for_each(shape, alpha, dtype), generator=generator_for(seed, "gamma"))
    return draws if beta is None else ops.divide(draws, beta)


@op("RandomPoisson", stateful=True, gradient=False)
def poisson(shape: Sizes, lam: Input, dtype: Any = dtypes.float32, seed: Any = None, name: str | None = None) -> Any:
    draws = _sampling.poisson(_for_each(shape, lam, dtypes.float64), generator=generator_for(seed, "poisson"))
    return ops.astype(draws, engine_dtype(dtype))


class Generator:
    """A stream of its own."""

    def __init__(self, seed: int | None = None) -> None:
        self.stream = ops.random.Generator(seed)

    @classmethod
    def from_seed(cls, seed: int, alg: Any = None) -> Generator:
        return cls(seed)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        return cls()

    def reset_from_seed(self, seed: int) -> None:
        self.stream.manual_seed(seed)

    def normal(self, *args: Any, **kwargs: Any) -> Any:
        return normal(*args, seed=self, **kwargs)

    def truncated_normal(self, *args: Any, **kwargs: Any) -> Any:
        return truncated_normal(*args, seed=self, **kwargs)

    def uniform(self, *args: Any, **kwargs: Any) -> Any:
        return uniform(*args, seed=self, **kwargs)
