"""Random tensors, and the state of their generator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects import kit
from pangrad.dialects.paddle._arguments import Ints, Operand, integers
from pangrad.dialects.paddle._creation import sizes_one_by_one
from pangrad.dialects.paddle._declaring import CREATES, public
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle._types import engine_dtype, finfo
from pangrad.ops import complexes, sampling
from pangrad.ops.autograd import with_grad_mode
from pangrad.ops.composites import draws
from pangrad.ops.signatures import DTypeLike


@kit.public
def seed(seed: int) -> ops.random.Generator:
    """Make the random numbers that follow the same in every run."""
    ops.random.manual_seed(int(seed))
    return ops.random.default_generator()


manual_seed = kit.public.alias("manual_seed", seed)


@kit.public(hints=("device",))
def get_rng_state(device: PlaceLike = None) -> list[Any]:
    """The state of the generator, which serves all devices."""
    return [ops.random.default_generator().get_state()]


@kit.public(hints=("device",))
def set_rng_state(state_list: Sequence[Any], device: PlaceLike = None) -> None:
    """Go back to a state from `get_rng_state`."""
    ops.random.default_generator().set_state(state_list[0])


@public(CREATES)
def uniform(shape: Ints, dtype: DTypeLike = None, min: float = 0.0, max: float = 1.0, seed: int = 0) -> Tensor:
    """Values drawn evenly from `min` up to `max`. A `seed` other than 0 gives the same ones each time."""
    generator = ops.random.Generator(seed) if seed else None
    return own(ops.random.uniform(integers(shape), min, max, dtype=engine_dtype(dtype), generator=generator))


@public(CREATES)
@sizes_one_by_one
def rand(shape: Ints, dtype: DTypeLike = None) -> Tensor:
    """Values drawn evenly from 0 up to 1."""
    return uniform(shape, dtype, 0.0, 1.0)


@public(CREATES)
@sizes_one_by_one
def randn(shape: Ints, dtype: DTypeLike = None) -> Tensor:
    """Values drawn from the standard normal distribution. Complex ones have half that variance in each part."""
    kind = engine_dtype(dtype)
    if kind is not None and kind.kind == "c":
        parts = ops.random.normal((*integers(shape), 2), 0.0, 0.5**0.5, dtype=np.finfo(kind).dtype)
        return own(complexes.from_pairs(parts))
    return own(ops.random.normal(integers(shape), dtype=kind))


standard_normal = public.alias("standard_normal", randn)


@public(CREATES)
def rand_like(input: Tensor, dtype: DTypeLike = None) -> Tensor:
    """`rand` in the shape of `input`, and by default of its type."""
    return rand(input.shape, dtype or input.dtype).to(input.place)


@public(CREATES)
def randn_like(x: Tensor, dtype: DTypeLike = None) -> Tensor:
    """`randn` in the shape of `x`, and by default of its type."""
    return randn(x.shape, dtype or x.dtype).to(x.place)


@public
def normal(mean: Operand = 0.0, std: Operand = 1.0, shape: Ints | None = None) -> Tensor:
    """Values drawn from normal distributions. They have the shape of a tensor `mean` or `std`, or else `shape`."""
    like = next((x for x in (mean, std) if isinstance(x, Tensor)), None)
    return mean + std * (randn(() if shape is None else shape) if like is None else randn(like.shape, like.dtype))


@public
def randint(low: int = 0, high: int | None = None, shape: Ints = (1,), dtype: DTypeLike = None) -> Tensor:
    """Integers drawn evenly from `low` up to, but not including, `high`. One argument is the end."""
    low, high = (0, low) if high is None else (low, high)
    return own(ops.random.integers(int(low), int(high), integers(shape), dtype=engine_dtype(dtype)))


@public(CREATES)
def randperm(n: int, dtype: DTypeLike = "int64") -> Tensor:
    """The numbers from 0 to n - 1 in a random order."""
    return own(ops.astype(ops.random.permutation(int(n)), dtype))


@public(method=True)
def multinomial(x: Tensor, num_samples: int = 1, replacement: bool = False) -> Tensor:
    """Places drawn from each row, in proportion to its values."""
    return own(ops.random.categorical(x, num_samples, replace=replacement))


@public
def randint_like(x: Tensor, low: int = 0, high: int | None = None, dtype: DTypeLike = None) -> Tensor:
    """`randint` in the shape of `x`, and by default of its type."""
    return randint(low, high, x.shape).to(x.place, dtype or x.dtype)


@public(method=True)
def bernoulli(x: Tensor, p: float | None = None) -> Tensor:
    """1 with the probabilities `x`, or `p` if that is given, and otherwise 0."""
    return own(ops.random.bernoulli(x if p is None else ops.full_like(x, p)))


@public
def poisson(x: Tensor) -> Tensor:
    """Counts drawn from Poisson distributions with the means `x`."""
    return own(sampling.poisson(x))


@public
def binomial(count: Tensor, prob: Tensor) -> Tensor:
    """The successes among `count` trials, each with the chance `prob`."""
    trials, chance = ops.broadcast_arrays(ops.astype(count, ops.dtype(prob)), prob)
    return own(ops.astype(sampling.binomial(trials, chance), "int64"))


@public
def standard_gamma(x: Tensor) -> Tensor:
    """Values drawn from gamma distributions with the shapes `x` and the scale 1."""
    return own(sampling.gamma(x))


@public
def log_normal(mean: Operand = 1.0, std: Operand = 2.0, shape: Ints | None = None) -> Tensor:
    """The exponentials of `normal`'s values."""
    return ops.exp(normal(mean, std, shape))


@public
def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor:
    """Fill `x` from a normal distribution."""
    return x.normal_(mean, std)


@public(method=True)
def log_normal_(x: Tensor, mean: float = 1.0, std: float = 2.0) -> Tensor:
    """Fill `x` with values whose logarithms are normal."""
    return with_grad_mode(False, draws.fill_log_normal, x, mean, std, ops.random.default_generator())


@public(method=True)
def bernoulli_(x: Tensor, p: Operand = 0.5) -> Tensor:
    """Fill `x` with ones, each with the chance `p`, and zeros."""
    return x.copy_(ops.random.bernoulli(ops.zeros_like(x, dtype="float32") + p))


@public(method=True)
def cauchy_(x: Tensor, loc: float = 0, scale: float = 1) -> Tensor:
    """Fill `x` from a Cauchy distribution."""
    return with_grad_mode(False, draws.fill_cauchy, x, loc, scale, ops.random.default_generator())


@public(method=True)
def geometric_(x: Tensor, probs: Operand) -> Tensor:
    """Fill `x` with waiting times for a success of the chance `probs`. As in Paddle, they are not rounded."""
    return x.copy_(-exponential_(ops.empty_like(x)) / ops.log1p(-(ops.zeros_like(x) + probs)))


@public.method()
def exponential_(x: Tensor, lam: float = 1.0) -> Tensor:
    """Fill `x` with waiting times whose mean is `1 / lam`."""
    return with_grad_mode(False, draws.fill_exponential, x, lam, ops.random.default_generator())


@public.method()
def random_(x: Tensor, from_: int = 0, to: int | None = None) -> Tensor:
    """Fill `x` with whole numbers from `from_` up to `to`. One argument is the end, and none the type's limit."""
    kind = ops.dtype(x)
    if to is None:
        limit = 2 ** (finfo(kind).nmant + 1) if dtypes.is_floating(kind) else int(np.iinfo(kind).max)
        from_, to = 0, from_ or limit
    return x.copy_(ops.random.integers(from_, to, ops.shape(x)))


@kit.public
def initial_seed() -> int:
    """The number that the generator was last seeded with."""
    return ops.random.default_generator().initial_seed()


get_cuda_rng_state = kit.public.alias("get_cuda_rng_state", get_rng_state)
set_cuda_rng_state = kit.public.alias("set_cuda_rng_state", set_rng_state)
