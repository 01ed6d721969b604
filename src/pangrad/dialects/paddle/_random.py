"""Random tensors, and the state of their generator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects import kit
from pangrad.dialects.paddle._arguments import Ints, Operand, integers
from pangrad.dialects.paddle._creation import sizes_one_by_one
from pangrad.dialects.paddle._declaring import CREATES, public
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle._types import engine_dtype
from pangrad.ops import sampling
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
    """Values drawn from the standard normal distribution."""
    return own(ops.random.normal(integers(shape), dtype=engine_dtype(dtype)))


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
