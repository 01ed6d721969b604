"""Random tensors. A `seed` other than 0 names a stream of its own, which goes on from call to call."""

from __future__ import annotations

from pangrad import ops
from pangrad.core import dtypes
from pangrad.data.seeding import derive_seed
from pangrad.dialects.mindspore._arguments import Sizes, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._seeding import stream_of
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor, own
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.ops import sampling
from pangrad.ops.composites import selecting


@public
def rand(*size: Sizes, dtype: DTypeLike | None = None, seed: int | None = None) -> Tensor:
    """Uniform draws from [0, 1)."""
    return own(ops.random.uniform(sizes(size), dtype=native(dtype), generator=stream_of("uniform", seed)))


@public
def randn(*size: Sizes, dtype: DTypeLike | None = None, seed: int | None = None) -> Tensor:
    """Draws from the standard normal distribution."""
    return own(ops.random.normal(sizes(size), dtype=native(dtype), generator=stream_of("normal", seed)))


@public
def rand_like(input: Tensor, seed: int | None = None, *, dtype: DTypeLike | None = None) -> Tensor:
    """Uniform draws from [0, 1), in the shape and type of `input`."""
    return rand(input.shape, dtype=dtype or input.dtype, seed=seed)


@public
def randn_like(input: Tensor, seed: int | None = None, *, dtype: DTypeLike | None = None) -> Tensor:
    """Standard normal draws, in the shape and type of `input`."""
    return randn(input.shape, dtype=dtype or input.dtype, seed=seed)


@public
def randint(low: int, high: int, size: Sizes, seed: int | None = None, *, dtype: DTypeLike | None = None) -> Tensor:
    """Integers from `low` up to, but without, `high`."""
    generator = stream_of("integers", seed)
    return own(ops.random.integers(int(low), int(high), sizes(size), dtype=native(dtype), generator=generator))


@public
def randperm(n: int, seed: int = 0, offset: int = 0, dtype: DTypeLike = dtypes.int64) -> Tensor:
    """The integers below `n` in a random order: the same at every call with one `seed` above 0."""
    generator = ops.random.Generator(derive_seed(seed, offset)) if seed > 0 else None
    return own(ops.random.permutation(int(n), generator=generator)).to(dtype)


@public
def standard_normal(shape: Sizes, seed: int | None = None) -> Tensor:
    """Draws from the standard normal distribution, as float32."""
    return randn(shape, seed=seed)


@public
def normal(shape: Sizes, mean: Operand, stddev: Operand, seed: int | None = None) -> Tensor:
    """Draws from a normal distribution."""
    return randn(shape, seed=seed) * stddev + mean


@public
def uniform(
    shape: Sizes, minval: Operand, maxval: Operand, seed: int | None = None, dtype: DTypeLike = dtypes.float32
) -> Tensor:
    """Uniform draws from `minval` up to `maxval`."""
    if dtypes.is_integer(native(dtype)):
        return randint(int(minval), int(maxval), shape, seed, dtype=dtype)
    return rand(shape, dtype=dtype, seed=seed) * (maxval - minval) + minval


@public(method=True)
def bernoulli(input: Tensor, p: Operand = 0.5, seed: int | None = None) -> Tensor:
    """Ones with probability `p`, and else zeros, in the shape and type of `input`."""
    return (rand(input.shape, seed=seed) < p).to(input.dtype)


@public(method=True)
def multinomial(input: Tensor, num_samples: int, replacement: bool = True, seed: int | None = None) -> Tensor:
    """Places along the last axis, drawn in proportion to the weights there."""
    generator = stream_of("multinomial", seed)
    return own(ops.random.categorical(as_tensor(input), num_samples, replace=replacement, generator=generator)).int()


@public
def shuffle(x: Tensor, seed: int | None = None) -> Tensor:
    """The rows in a random order."""
    return x[ops.random.permutation(len(x), generator=stream_of("shuffle", seed))]


@public
def randint_like(
    input: Tensor, low: int, high: int, seed: int | None = None, *, dtype: DTypeLike | None = None
) -> Tensor:
    """Integers from `low` up to `high`, in the shape and type of `input`."""
    return randint(low, high, input.shape, seed).to(dtype or input.dtype)


@public
def standard_laplace(shape: Sizes, seed: int | None = None) -> Tensor:
    """Draws from the Laplace distribution of scale 1."""
    return ops.log1p(-rand(shape, seed=seed)) - ops.log1p(-rand(shape, seed=seed))


@public
def laplace(shape: Sizes, mean: Operand, lambda_param: Operand, seed: int | None = None) -> Tensor:
    """Draws from a Laplace distribution."""
    return standard_laplace(shape, seed) * lambda_param + mean


def _repeated(settings: Tensor, shape: Sizes) -> Tensor:
    return ops.broadcast_to(settings, (*sizes(shape), *settings.shape))


@public
def random_gamma(shape: Sizes, alpha: Tensor, seed: int | None = None) -> Tensor:
    """For each place of `shape`, a draw from the gamma distribution of each of `alpha`."""
    return sampling.gamma(_repeated(alpha, shape), generator=stream_of("gamma", seed))


@public
def random_poisson(shape: Sizes, rate: Tensor, seed: int | None = None, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """For each place of `shape`, a draw from the Poisson distribution of each `rate`."""
    return sampling.poisson(_repeated(rate.float(), shape), generator=stream_of("poisson", seed)).to(dtype)


@public(method=True)
def random_categorical(logits: Tensor, num_sample: int, seed: int = 0, dtype: DTypeLike = dtypes.int64) -> Tensor:
    """So many draws of a class from each row of raw scores."""
    return multinomial(ops.softmax(logits), int(num_sample), seed=seed).to(dtype)


@public
def choice_with_mask(input_x: Tensor, count: int = 256, seed: int | None = None) -> tuple[Tensor, Tensor]:
    """The coordinates of `count` true elements at random, padded with zeros, and which of the rows are not padding."""
    places = shuffle(selecting.argwhere(input_x), seed)[:count]
    return ops.pad(places, [(0, count - len(places)), (0, 0)]).int(), own(ops.arange(count) < len(places))
