"""Random tensors. Each takes from the stream what the original takes, in the same order."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device
from pangrad.core.errors import ShapeError
from pangrad.core.host import from_host
from pangrad.core.shapes import Shape, broadcast_shapes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._creation import factory, finished, number, shaped_like
from pangrad.dialects.torch._layouts import order_of
from pangrad.dialects.torch._placement import device_for
from pangrad.dialects.torch._registry import FUNCTIONS, function, method, operation
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import element_type, finfo
from pangrad.dialects.torch.random import generator_for
from pangrad.ops import random, sampling
from pangrad.ops.arrays import arrays_of


def _uniform(shape: Any, low: Any = 0.0, high: Any = 1.0, *, dtype: Any, device: Device, generator: Any = None) -> Any:
    return random.uniform(shape, low, high, dtype=dtype, generator=generator_for(device, generator), device=device)


def _normal(shape: Any, mean: Any = 0.0, std: Any = 1.0, *, dtype: Any, device: Device, generator: Any = None) -> Any:
    return random.normal(shape, mean, std, dtype=dtype, generator=generator_for(device, generator), device=device)


def _lie_between(values: Any, low: float, high: float) -> bool:
    if not isinstance(values, BaseTensor):
        return bool(np.all((low <= values) & (values <= high)))
    with arrays_of(values) as (_, array):
        return bool(((array >= low) & (array <= high)).all())


factory("rand", _uniform)
factory("randn", _normal)


@function
def randn_like(input: Tensor, *, generator: Any = None, requires_grad: bool = False, **options: Any) -> Any:
    return normal_(FUNCTIONS["empty_like"](input, **options), generator=generator).requires_grad_(requires_grad)


@function
def randint(
    *args: Any,
    low: int = 0,
    high: Any = None,
    size: Any = None,
    generator: Any = None,
    dtype: Any = None,
    device: Any = None,
    **options: Any,
) -> Any:
    bounds = list(args)
    size = bounds.pop() if size is None else size
    high = bounds.pop() if high is None else high
    (low,) = bounds or [low]
    if low >= high:
        raise RuntimeError(f"randint needs low to be less than high, but got {low} and {high}.")
    target = device_for(device)
    generator = generator_for(target, generator)
    values = random.integers(int(low), int(high), size, dtype=element_type(dtype), generator=generator, device=target)
    return finished(values, device=target, **options)


@function
def randint_like(input: Tensor, *bounds: Any, dtype: Any = None, device: Any = None, **options: Any) -> Any:
    target = device_for(device, input._spec.device)
    return shaped_like(
        input,
        lambda shape, **rest: randint(*bounds, size=shape, dtype=dtype or input.dtype, device=target, **rest),
        **options,
    )


@function
def randperm(n: int, *, generator: Any = None, dtype: Any = None, device: Any = None, **options: Any) -> Any:
    target = device_for(device)
    order = random.permutation(int(n), generator=generator_for(target, generator), device=target)
    return finished(ops.astype(order, element_type(dtype, dtypes.int64), copy=False), device=target, **options)


@function
def normal(mean: Any = 0.0, std: Any = 1.0, size: Any = None, *, generator: Any = None, **options: Any) -> Any:
    if ops.any(ops.less(std, 0)) if isinstance(std, BaseTensor) else std < 0:
        raise RuntimeError("A normal distribution's std can't be negative.")
    if size is not None:
        dtype, target = element_type(options.pop("dtype", None)), device_for(options.pop("device", None))
        values = _normal(size, number(mean), number(std), dtype=dtype, device=target, generator=generator)
        return finished(values, device=target, **options)
    specs = [x._spec for x in (mean, std) if isinstance(x, BaseTensor)]
    if not specs:
        raise TypeError("normal needs a size when mean and std are both numbers.")
    target = next((x.device for x in specs if x.device is not CPU), CPU)
    shape = broadcast_shapes(*(x.shape for x in specs))
    noise = _normal(shape, dtype=specs[0].dtype, device=target, generator=generator)
    with ops.no_grad():
        return finished(noise * std + mean, **{"device": target, **options})


@operation()
def bernoulli(input: Tensor, p: Any = None, *, generator: Any = None) -> Any:
    return bernoulli_(ops.empty_like(input), input if p is None else p, generator=generator)


@method
def bernoulli_(self: Tensor, p: Any = 0.5, *, generator: Any = None) -> Any:
    if not _lie_between(p, 0, 1):
        raise RuntimeError("bernoulli needs probabilities from 0 to 1.")
    target = self._spec.device
    generator = generator_for(target, generator) or random.default_generator()
    if isinstance(p, BaseTensor):
        chances = ops.permute_dims(ops.broadcast_to(p, self._spec.shape), order_of(self) or range(self._spec.rank))
        return random.fill(self, lambda _: random.bernoulli(chances, generator=generator))
    return ops.write(self, random.mask_for(self, p, generator=generator))


@operation()
def multinomial(input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None) -> Any:
    if input._spec.rank not in (1, 2):
        raise ShapeError(f"multinomial takes a vector or a matrix of weights, not shape {input._spec.shape}.")
    try:
        return random.categorical(
            input, num_samples, replace=replacement, generator=generator_for(input._spec.device, generator)
        )
    except ValueError as error:
        raise RuntimeError(f"multinomial: {error}") from None


@method
def uniform_(self: Tensor, low: Any = 0.0, to: Any = 1.0, *, generator: Any = None, **named: Any) -> Any:
    low = named.pop("from", low)
    if named or low > to:
        raise RuntimeError(f"uniform_ takes a range [from, to), but got {low}, {to} and {named}.")
    spec = self._spec
    return random.fill(
        self, partial(_uniform, low=low, high=to, dtype=spec.dtype, device=spec.device, generator=generator)
    )


@method
def normal_(self: Tensor, mean: Any = 0.0, std: Any = 1.0, *, generator: Any = None) -> Any:
    if number(std) < 0:
        raise RuntimeError("A normal distribution's std can't be negative.")
    target = self._spec.device
    return random.fill_normal(
        self, number(mean), number(std), device=target, generator=generator_for(target, generator)
    )


@method
def random_(self: Tensor, low: Any = None, to: Any = None, *, generator: Any = None) -> Any:
    if low is not None and to is None:
        low, to = 0, low
    if to is None:
        element = self._spec.dtype
        if dtypes.is_floating(element):
            to = round(2 / finfo(self.dtype).eps) + 1
        else:
            to = 2 if element == dtypes.bool else np.iinfo(element).max + 1
    return random.fill(self, partial(randint, low or 0, to, device=self._spec.device, generator=generator))


def _filled(self: Tensor, generator: Any, transform: Callable[[np.ndarray], np.ndarray]) -> Any:
    generator = generator_for(self._spec.device, generator) or random.default_generator()

    def draw(shape: Shape) -> Any:
        return from_host(np.asarray(transform(generator.uniform(shape, dtypes.float64))), self._spec.dtype)

    return random.fill(self, draw)


@method
def exponential_(self: Tensor, lambd: float = 1.0, *, generator: Any = None) -> Any:
    return _filled(self, generator, lambda units: -np.log1p(-units) / lambd)


@method
def cauchy_(self: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Any = None) -> Any:
    return _filled(self, generator, lambda units: median + sigma * np.tan(math.pi * (units - 0.5)))


@method
def geometric_(self: Tensor, p: float, *, generator: Any = None) -> Any:
    return _filled(self, generator, lambda units: np.ceil(np.log(units) / math.log1p(-p)))


@method
def log_normal_(self: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Any = None) -> Any:
    generator = generator_for(self._spec.device, generator) or random.default_generator()

    def draw(shape: Shape) -> Any:
        return from_host(
            np.asarray(np.exp(generator.normal_for(shape, dtypes.float64, row_major=False) * std + mean)),
            self._spec.dtype,
        )

    return random.fill(self, draw)


@function
def poisson(input: Tensor, generator: Any = None) -> Any:
    return sampling.poisson(input, generator=generator_for(input._spec.device, generator))


@function
def binomial(count: Tensor, prob: Tensor, generator: Any = None) -> Any:
    return sampling.binomial(count, prob, generator=generator_for(count._spec.device, generator))
