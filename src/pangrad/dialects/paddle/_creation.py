"""New tensors, constant and random."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle._registry import FUNCTIONS, declare, function, integers, method, number
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.dialects.paddle._types import engine_dtype
from pangrad.ops import sampling

FUNCTIONS["to_tensor"] = to_tensor


def _fill(value: Any) -> Any:
    return float(value) if isinstance(value, str) else number(value)


@function
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = _fill(fill_value)
    default = None if isinstance(value, bool | complex) else dtypes.default_float()
    return own(ops.full(integers(shape), value, dtype=engine_dtype(dtype, default)))


@function
def full_like(x: Tensor, fill_value: Any, dtype: Any = None) -> Any:
    return own(ops.full_like(x, _fill(fill_value), dtype=engine_dtype(dtype)))


def _shaped(body: Callable[..., Any]) -> Callable[..., Any]:
    """`body`, which takes a shape and a dtype, also taking the sizes one by one."""

    def create(shape: Any, *rest: Any, **kwargs: Any) -> Any:
        return body((shape, *rest), **kwargs) if rest and type(rest[0]) is int else body(shape, *rest, **kwargs)

    return create


declare("zeros empty", _shaped(lambda shape, dtype=None: full(shape, 0, dtype)), method=False)
declare("ones", _shaped(lambda shape, dtype=None: full(shape, 1, dtype)), method=False)
declare("zeros_like empty_like", lambda x, dtype=None: full_like(x, 0, dtype), method=False)
declare("ones_like", lambda x, dtype=None: full_like(x, 1, dtype), method=False)
declare("tril", lambda x, diagonal=0: ops.tril(x, k=diagonal))
declare("triu", lambda x, diagonal=0: ops.triu(x, k=diagonal))
declare("clone", lambda x: ops.copy(x))


@function
def arange(start: Any = 0, end: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, end, step = map(number, (0, start, step) if end is None else (start, end, step))
    values = own(ops.arange(start, end, step, dtype=engine_dtype(dtype)))
    if ops.dtype(values) != dtypes.float32:
        return values
    # Counted in single precision, as Paddle does: in double, (1.3 - 1) / 0.1 is just over 3.
    count = math.ceil((np.float32(end) - np.float32(start)) / np.float32(step))
    return (
        values if count == len(values) else own(ops.arange(start, start + (count - 0.5) * step, step, dtype="float32"))
    )


@function
def linspace(start: Any, stop: Any, num: Any, dtype: Any = None) -> Any:
    dtype = engine_dtype(dtype, dtypes.default_float())
    start, stop = map(int if dtypes.is_integer(dtype) else number, (start, stop))
    return own(ops.linspace(start, stop, int(num), dtype=dtype))


@function
def logspace(start: Any, stop: Any, num: Any, base: Any = 10.0, dtype: Any = None) -> Any:
    return ops.astype(base ** linspace(start, stop, num, "float64"), engine_dtype(dtype, dtypes.default_float()))


@function
def eye(num_rows: int, num_columns: int | None = None, dtype: Any = None) -> Any:
    return own(ops.eye(int(num_rows), number(num_columns), dtype=engine_dtype(dtype)))


@function
def meshgrid(*args: Any) -> list[Any]:
    vectors = args[0] if isinstance(args[0], list | tuple) else args
    return [ops.copy(grid) for grid in ops.meshgrid(*vectors, indexing="ij")]


@method
def diag(x: Tensor, offset: int = 0, padding_value: float = 0) -> Any:
    if x.ndim == 2:
        return ops.copy(ops.diagonal(x, offset=offset))
    size = len(x) + abs(offset)
    row = ops.pad(x, [(max(offset, 0), max(-offset, 0))])
    on_diagonal = ops.eye(size, k=offset, dtype=dtypes.bool, device=ops.device(x))
    return ops.astype(ops.where(on_diagonal, row, padding_value), ops.dtype(x), copy=False)


declare("diagflat", lambda x, offset=0: diag(ops.flatten(x), offset))


@function
def assign(x: Any, output: Tensor | None = None) -> Any:
    value = ops.copy(x) if isinstance(x, BaseTensor) else to_tensor(x)
    if output is None:
        return value
    if (output.shape, output.dtype) != (value.shape, value.dtype):
        ops.rebind(output, ops.empty_like(value))
    return output.copy_(value) if output.is_leaf and not output.stop_gradient else ops.write(output, value)


@function
def seed(seed: int) -> Any:
    ops.random.manual_seed(int(seed))
    return ops.random.default_generator()


FUNCTIONS["get_rng_state"] = lambda device=None: [ops.random.default_generator().get_state()]
FUNCTIONS["set_rng_state"] = lambda state_list, device=None: ops.random.default_generator().set_state(state_list[0])


@function
def uniform(shape: Any, dtype: Any = None, min: float = -1.0, max: float = 1.0, seed: int = 0) -> Any:
    generator = ops.random.Generator(seed) if seed else None
    return own(ops.random.uniform(integers(shape), min, max, dtype=engine_dtype(dtype), generator=generator))


def rand(shape: Any, dtype: Any = None) -> Any:
    return uniform(shape, dtype, 0.0, 1.0)


def randn(shape: Any, dtype: Any = None) -> Any:
    return own(ops.random.normal(integers(shape), dtype=engine_dtype(dtype)))


declare("rand", _shaped(rand), method=False)
declare("randn standard_normal", _shaped(randn), method=False)
declare("rand_like", lambda x, dtype=None: rand(x.shape, dtype or x.dtype).to(x.place), method=False)
declare("randn_like", lambda x, dtype=None: randn(x.shape, dtype or x.dtype).to(x.place), method=False)


@function
def normal(mean: Any = 0.0, std: Any = 1.0, shape: Any = None) -> Any:
    like = next((x for x in (mean, std) if isinstance(x, Tensor)), None)
    return mean + std * (randn(() if shape is None else shape) if like is None else randn(like.shape, like.dtype))


@function
def randint(low: int = 0, high: int | None = None, shape: Any = (1,), dtype: Any = None) -> Any:
    low, high = (0, low) if high is None else (low, high)
    return own(ops.random.integers(int(low), int(high), integers(shape), dtype=engine_dtype(dtype)))


@function
def randperm(n: int, dtype: Any = "int64") -> Any:
    return own(ops.astype(ops.random.permutation(int(n)), dtype))


@method
def bernoulli(x: Tensor) -> Any:
    return own(ops.random.bernoulli(x))


@method
def multinomial(x: Tensor, num_samples: int = 1, replacement: bool = False) -> Any:
    return own(ops.random.categorical(x, num_samples, replace=replacement))


declare(
    "randint_like",
    lambda x, low=0, high=None, dtype=None: randint(low, high, x.shape).to(x.place, dtype or x.dtype),
    method=False,
)
declare("poisson", lambda x: own(sampling.poisson(x)), method=False)
declare("manual_seed", seed, method=False)
