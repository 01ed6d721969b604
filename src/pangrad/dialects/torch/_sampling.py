"""Random tensors. Each takes from the stream what the original takes, in the same order."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import as_shape, broadcast_shapes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._arguments import Dims, Ints, Number, number, unpacked
from pangrad.dialects.torch._creation import Maker, finished, made, made_like
from pangrad.dialects.torch._layouts import order_of
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.dialects.torch._types import DTypeLike, Format, Layout, element_type, finfo
from pangrad.dialects.torch.random import Generator, generator_for
from pangrad.ops import random, sampling
from pangrad.ops.complexes import from_pairs
from pangrad.ops.composites import draws


def _drawing(draw: Maker, first: Number, second: Number, generator: Generator | None) -> Maker:
    """`random.uniform` or `random.normal` with its two parameters, from the right stream for the device."""

    def make(shape: Ints, *, dtype: DType | None, device: Device) -> BaseTensor:
        if dtype is not None and dtype.kind == "c":  # a normal draw's variance is shared between its two parts
            spread = second * (0.5**0.5 if draw is random.normal else 1)
            parts = _drawing(draw, first, spread, generator)
            return from_pairs(parts((*as_shape(shape), 2), dtype=np.finfo(dtype).dtype, device=device))
        return draw(shape, first, second, dtype=dtype, device=device, generator=generator_for(device, generator))

    return make


def _integers(low: int, high: int, generator: Generator | None) -> Maker:
    if low >= high:
        raise RuntimeError(f"Random integers need low to be less than high, but got {low} and {high}.")

    def make(shape: Ints, *, dtype: DType | None, device: Device) -> BaseTensor:
        stream = generator_for(device, generator)
        return random.integers(int(low), int(high), shape, dtype=dtype, device=device, generator=stream)

    return make


def _stream_for(x: Tensor, generator: Generator | None) -> random.Generator:
    return generator_for(ops.device(x), generator) or random.default_generator()


def _lie_between(values: Any, low: float, high: float) -> bool:
    if not isinstance(values, BaseTensor):
        return bool(np.all((low <= values) & (values <= high)))
    return ops.lacks_values(values) or ops.item(ops.all((values >= low) & (values <= high)))


def _require_spread(std: Number | Tensor) -> None:
    if (not ops.lacks_values(std) and ops.any(std < 0)) if isinstance(std, Tensor) else std < 0:
        raise RuntimeError("A normal distribution's std can't be negative.")


@public
def rand(
    *sizes: Ints, size: Dims = None, generator: Generator | None = None, dtype: DTypeLike = None,
    layout: Layout = None, device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Floats drawn evenly from 0 up to 1."""
    fresh = made(
        _drawing(random.uniform, 0.0, 1.0, generator), unpacked(sizes) if size is None else size, dtype, device
    )
    return finished(fresh, layout, requires_grad, pin_memory)


@public
def randn(
    *sizes: Ints, size: Dims = None, generator: Generator | None = None, dtype: DTypeLike = None,
    layout: Layout = None, device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Normal draws with mean 0 and variance 1.

    >>> torch.randn(2, 3).shape
    torch.Size([2, 3])
    """
    fresh = made(_drawing(random.normal, 0.0, 1.0, generator), unpacked(sizes) if size is None else size, dtype, device)
    return finished(fresh, layout, requires_grad, pin_memory)


@public
def rand_like(
    input: Tensor, *, generator: Generator | None = None, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False, memory_format: Format = None,
) -> Tensor:  # fmt: skip
    """`rand` in the shape of `input`."""
    fresh = made_like(input, _drawing(random.uniform, 0.0, 1.0, generator), dtype, device, memory_format)
    return finished(fresh, layout, requires_grad, pin_memory)


@public
def randn_like(
    input: Tensor, *, generator: Generator | None = None, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False, memory_format: Format = None,
) -> Tensor:  # fmt: skip
    """`randn` in the shape of `input`."""
    fresh = normal_(own(made_like(input, ops.empty, dtype, device, memory_format)), generator=generator)
    return finished(fresh, layout, requires_grad, pin_memory)


@public
def randint(
    *args: Any, low: int = 0, high: int | None = None, size: Sequence[int] | None = None,
    generator: Generator | None = None, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Integers drawn evenly from `low` up to `high`: `randint(high, size)` or `randint(low, high, size)`."""
    bounds = list(args)
    shape = bounds.pop() if size is None else size
    return finished(
        made(_integers(*_bounds(bounds, low, high), generator), shape, dtype, device), layout, requires_grad, pin_memory
    )


@public
def randint_like(
    input: Tensor, *bounds: int, low: int = 0, high: int | None = None, generator: Generator | None = None,
    dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None, requires_grad: bool = False,
    pin_memory: bool = False, memory_format: Format = None,
) -> Tensor:  # fmt: skip
    """`randint` in the shape and type of `input`."""
    fresh = made_like(input, _integers(*_bounds(list(bounds), low, high), generator), dtype, device, memory_format)
    return finished(fresh, layout, requires_grad, pin_memory)


def _bounds(given: list[int], low: int, high: int | None) -> tuple[int, int]:
    """The upper bound comes last, and the lower one may be left out."""
    bounds = [*given, *([] if high is None else [high])]
    if len(bounds) not in (1, 2):
        raise TypeError(f"Random integers take high, or low and high, but got {bounds}.")
    return (low, *bounds)[-2], bounds[-1]


@public
def randperm(
    n: int, *, generator: Generator | None = None, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """The integers below `n`, shuffled."""
    target = device_for(device)
    order = random.permutation(int(n), generator=generator_for(target, generator), device=target)
    return finished(ops.astype(order, element_type(dtype, dtypes.int64), copy=False), layout, requires_grad, pin_memory)


@public
def normal(
    mean: Number | Tensor = 0.0, std: Number | Tensor = 1.0, size: Dims = None, *, generator: Generator | None = None,
    dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None, requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Normal draws: one for each element of the tensors `mean` and `std`, or `size` many for numbers."""
    _require_spread(std)
    if size is not None:
        fresh = made(_drawing(random.normal, number(mean), number(std), generator), size, dtype, device)
        return finished(fresh, layout, requires_grad, pin_memory)
    tensors = [x for x in (mean, std) if isinstance(x, BaseTensor)]
    if not tensors:
        raise TypeError("normal needs a size when mean and std are both numbers.")
    if dtype is not None or device is not None:
        raise TypeError("normal takes its type and device from the tensors mean and std.")
    target = next((each for each in map(ops.device, tensors) if each is not CPU), CPU)
    shape = broadcast_shapes(*map(ops.shape, tensors))
    noise = made(_drawing(random.normal, 0.0, 1.0, generator), shape, ops.dtype(tensors[0]), target)
    with ops.no_grad():
        return finished(noise * std + mean, layout, requires_grad, pin_memory)


@public(method=True)
def bernoulli(input: Tensor, p: Number | None = None, *, generator: Generator | None = None) -> Tensor:
    """Ones with the chances in `input`, or with the chance `p`, and otherwise zeros."""
    return bernoulli_(ops.empty_like(input), input if p is None else p, generator=generator)


@public.method()
def bernoulli_(self: Tensor, p: Number | Tensor = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fill with ones with the chance `p`, and otherwise zeros."""
    if not _lie_between(p, 0, 1):
        raise RuntimeError("bernoulli needs probabilities from 0 to 1.")
    stream = _stream_for(self, generator)
    if isinstance(p, BaseTensor):
        chances = ops.permute_dims(ops.broadcast_to(p, ops.shape(self)), order_of(self) or range(self.ndim))
        return random.fill(self, lambda _: random.bernoulli(chances, generator=stream))
    return ops.write(self, random.mask_for(self, p, generator=stream))


@public(method=True)
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None,
) -> Tensor:  # fmt: skip
    """Indices drawn in proportion to the weights in a vector, or in each row of a matrix."""
    if input.ndim not in (1, 2):
        raise ShapeError(f"multinomial takes a vector or a matrix of weights, not shape {ops.shape(input)}.")
    try:
        return random.categorical(input, num_samples, replace=replacement, generator=_stream_for(input, generator))
    except ValueError as error:
        raise RuntimeError(f"multinomial: {error}") from None


@public.method()
def uniform_(
    self: Tensor, low: Number = 0.0, to: Number = 1.0, *, generator: Generator | None = None, **named: Number,
) -> Tensor:  # fmt: skip
    """Fill with floats drawn evenly from `low`, whose keyword is `from`, up to `to`."""
    low = named.pop("from", low)
    if named or low > to:
        raise RuntimeError(f"uniform_ takes a range [from, to), but got {low}, {to} and {named}.")
    make = _drawing(random.uniform, low, to, generator)
    return random.fill(self, partial(make, dtype=ops.dtype(self), device=ops.device(self)))


@public.method()
def normal_(self: Tensor, mean: Number = 0.0, std: Number = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with normal draws."""
    _require_spread(std)
    target = ops.device(self)
    if self.is_complex():
        make = _drawing(random.normal, number(mean), number(std), generator)
        return ops.write(self, make(ops.shape(self), dtype=ops.dtype(self), device=target))
    return random.fill_normal(
        self, number(mean), number(std), device=target, generator=generator_for(target, generator)
    )


@public.method()
def random_(
    self: Tensor, low: int | None = None, to: int | None = None, *, generator: Generator | None = None,
) -> Tensor:  # fmt: skip
    """Fill with integers from `low` up to `to`. A single number is `to`; without any, all that the type holds."""
    if low is not None and to is None:
        low, to = 0, low
    if to is None:
        element = ops.dtype(self)
        if dtypes.is_floating(element):
            to = round(2 / finfo(self.dtype).eps) + 1
        else:
            to = 2 if element == dtypes.bool else np.iinfo(element).max + 1
    return random.fill(self, partial(_integers(low or 0, to, generator), dtype=None, device=ops.device(self)))


@public.method()
def exponential_(self: Tensor, lambd: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with waiting times, whose mean is `1 / lambd`."""
    return draws.fill_exponential(self, lambd, _stream_for(self, generator))


@public.method()
def cauchy_(self: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with draws from a Cauchy distribution."""
    return draws.fill_cauchy(self, median, sigma, _stream_for(self, generator))


@public.method()
def geometric_(self: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Fill with the numbers of trials up to the first success, which has the chance `p`."""
    return draws.fill_geometric(self, p, _stream_for(self, generator))


@public.method()
def log_normal_(self: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with draws whose logarithms are normal, with this `mean` and `std`."""
    return draws.fill_log_normal(self, mean, std, _stream_for(self, generator))


@public
def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """A count of events for each rate in `input`."""
    return sampling.poisson(input, generator=generator_for(ops.device(input), generator))


@public
def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """The successes in `count` trials that each have the chance `prob`."""
    return sampling.binomial(count, prob, generator=generator_for(ops.device(count), generator))
