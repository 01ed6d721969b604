"""Random tensors. A `seed` other than 0 names a stream of its own, which goes on from call to call."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.data.seeding import derive_seed
from pangrad.dialects.mindspore._arguments import sizes
from pangrad.dialects.mindspore._seeding import stream_of
from pangrad.dialects.mindspore._tensor import as_tensor, own
from pangrad.dialects.mindspore._types import native


def rand(*size: Any, dtype: Any = None, seed: int | None = None) -> Any:
    return own(ops.random.uniform(sizes(size), dtype=native(dtype), generator=stream_of("uniform", seed)))


def randn(*size: Any, dtype: Any = None, seed: int | None = None) -> Any:
    return own(ops.random.normal(sizes(size), dtype=native(dtype), generator=stream_of("normal", seed)))


def rand_like(input: Any, seed: int | None = None, *, dtype: Any = None) -> Any:
    return rand(input.shape, dtype=dtype or input.dtype, seed=seed)


def randn_like(input: Any, seed: int | None = None, *, dtype: Any = None) -> Any:
    return randn(input.shape, dtype=dtype or input.dtype, seed=seed)


def randint(low: int, high: int, size: Any, seed: int | None = None, *, dtype: Any = None) -> Any:
    generator = stream_of("integers", seed)
    return own(ops.random.integers(int(low), int(high), sizes(size), dtype=native(dtype), generator=generator))


def randperm(n: int, seed: int = 0, offset: int = 0, dtype: Any = dtypes.int64) -> Any:
    """The same order at every call with one `seed` above 0."""
    generator = ops.random.Generator(derive_seed(seed, offset)) if seed > 0 else None
    return own(ops.random.permutation(int(n), generator=generator)).to(dtype)


def standard_normal(shape: Any, seed: int | None = None) -> Any:
    return randn(shape, seed=seed)


def normal(shape: Any, mean: Any, stddev: Any, seed: int | None = None) -> Any:
    return randn(shape, seed=seed) * stddev + mean


def uniform(shape: Any, minval: Any, maxval: Any, seed: int | None = None, dtype: Any = dtypes.float32) -> Any:
    if dtypes.is_integer(native(dtype)):
        return randint(minval, maxval, shape, seed, dtype=dtype)
    return rand(shape, dtype=dtype, seed=seed) * (maxval - minval) + minval


def bernoulli(input: Any, p: Any = 0.5, seed: int | None = None) -> Any:
    return (rand(input.shape, seed=seed) < p).to(input.dtype)


def multinomial(input: Any, num_samples: int, replacement: bool = True, seed: int | None = None) -> Any:
    generator = stream_of("multinomial", seed)
    return own(ops.random.categorical(as_tensor(input), num_samples, replace=replacement, generator=generator)).int()


def shuffle(x: Any, seed: int | None = None) -> Any:
    return x[ops.random.permutation(len(x), generator=stream_of("shuffle", seed))]
