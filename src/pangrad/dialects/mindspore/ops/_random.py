"""Random tensors. A `seed` other than 0 names a stream of its own, which goes on from call to call."""

from __future__ import annotations

import functools
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.mindspore._arguments import sizes
from pangrad.dialects.mindspore._tensor import as_tensor, own
from pangrad.dialects.mindspore._types import native


@functools.cache
def _stream(seed: int | None) -> Any:
    return ops.random.Generator(seed) if seed else None


def rand(*size: Any, dtype: Any = None, seed: int | None = None) -> Any:
    return own(ops.random.uniform(sizes(size), dtype=native(dtype), generator=_stream(seed)))


def randn(*size: Any, dtype: Any = None, seed: int | None = None) -> Any:
    return own(ops.random.normal(sizes(size), dtype=native(dtype), generator=_stream(seed)))


def rand_like(input: Any, seed: int | None = None, *, dtype: Any = None) -> Any:
    return rand(input.shape, dtype=dtype or input.dtype, seed=seed)


def randn_like(input: Any, seed: int | None = None, *, dtype: Any = None) -> Any:
    return randn(input.shape, dtype=dtype or input.dtype, seed=seed)


def randint(low: int, high: int, size: Any, seed: int | None = None, *, dtype: Any = None) -> Any:
    return own(ops.random.integers(int(low), int(high), sizes(size), dtype=native(dtype), generator=_stream(seed)))


def randperm(n: int, seed: int = 0, offset: int = 0, dtype: Any = dtypes.int64) -> Any:
    return own(ops.random.permutation(int(n), generator=_stream(max(seed, 0) + offset))).to(dtype)


def standard_normal(shape: Any, seed: int | None = None, seed2: int = 0) -> Any:
    return randn(shape, seed=seed or seed2)


def normal(shape: Any, mean: Any, stddev: Any, seed: int | None = None) -> Any:
    return randn(shape, seed=seed) * stddev + mean


def uniform(shape: Any, minval: Any, maxval: Any, seed: int | None = None, dtype: Any = dtypes.float32) -> Any:
    if dtypes.is_integer(native(dtype)):
        return randint(minval, maxval, shape, seed, dtype=dtype)
    return rand(shape, dtype=dtype, seed=seed) * (maxval - minval) + minval


def bernoulli(input: Any, p: Any = 0.5, seed: int | None = None) -> Any:
    return (rand(input.shape, seed=seed) < p).to(input.dtype)


def multinomial(input: Any, num_samples: int, replacement: bool = True, seed: int | None = None) -> Any:
    return own(ops.random.categorical(as_tensor(input), num_samples, replace=replacement, generator=_stream(seed)))


def shuffle(x: Any, seed: int | None = None) -> Any:
    return x[randperm(len(x), seed or 0)]
