"""Seeded random numbers. Values are drawn on the host, except dropout's masks, which kernels compute from a key.

Nothing is drawn for the meta device.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from pangrad import ops
from pangrad.core import dtypes, locks
from pangrad.core.device import CPU, META, Device, as_device
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError
from pangrad.core.host import adopt
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.recording import unrecorded
from pangrad.core.shapes import Shape, as_shape
from pangrad.core.spec import Spec, spec_of
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.arrays import arrays_of, insertion_places
from pangrad.ops.creation import generated
from pangrad.ops.devices import placed
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import elementwise, inputs_for
from pangrad.ops.layouts import common_order
from pangrad.ops.signatures import DeviceLike, DTypeLike

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor

WORTH_A_KERNEL = 1 << 13  # draws


def _scrambled(bits: Expr) -> Expr:
    """MurmurHash3's finalizer: each input bit flips each output bit about half the time."""
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return bits ^ (bits >> 16)


@primitive
class RandomMask(Primitive):
    """True with the given probability, as a pure function of a key and each element's place."""

    shape: Shape
    device: Device
    differentiable = 0
    size_attrs = (0,)

    def infer(self, key: type, probability: type) -> Spec:
        return spec_of(self.shape, dtypes.bool, device=self.device)

    @staticmethod
    def draw(place: Expr, key: Expr) -> Expr:
        """A number below 2**24."""
        low, high = expr.cast(key, dtypes.uint32), expr.cast(key >> 31, dtypes.uint32)
        return _scrambled(_scrambled(expr.cast(place, dtypes.uint32) ^ low) + high) >> 8

    @staticmethod
    def formula(place: Expr, key: Expr, probability: Expr) -> Expr:
        return expr.cast(RandomMask.draw(place, key), dtypes.float32) < expr.cast(probability * 2**24, dtypes.float32)

    def reference(self, *numbers: float) -> np.ndarray:
        places = self.xp.arange(math.prod(self.shape)).reshape(self.shape)
        inputs = inputs_for([int, *map(type, numbers)])
        return expr.evaluate([self.formula(*inputs)], (places, *numbers), self.xp)[0]


class RandomNormal(RandomMask):
    """Standard normal values in float32, by Box and Muller's method from two keys."""

    def infer(self, key: type, other_key: type) -> Spec:
        return spec_of(self.shape, dtypes.float32, device=self.device)

    @staticmethod
    def formula(place: Expr, key: Expr, other_key: Expr) -> Expr:
        draws = (expr.cast(RandomMask.draw(place, each), dtypes.int32) for each in (key, other_key))
        unit, turn = (expr.cast(draw, dtypes.float32) * 2.0**-24 for draw in draws)
        return expr.sqrt(-2 * expr.log(1 - unit)) * expr.cos(turn * math.tau)


class Generator:
    """A stream of random numbers. A dialect that must match another framework's stream overrides the draws."""

    _forks = 0  # `locks.forks` at the last draw

    def __init__(self, seed: int | None = None) -> None:
        self.manual_seed(int(np.random.SeedSequence().generate_state(1)[0]) if seed is None else seed)

    def manual_seed(self, seed: int) -> Self:
        """Restart the stream."""
        self._seed = int(seed)
        self._bits = np.random.Generator(np.random.PCG64(self._seed % 2**64))
        return self

    @property
    def _stream(self) -> np.random.Generator:
        """For one draw."""
        if state.tracer is not None:
            state.tracer.note_draw()
        if self._forks != locks.forks:  # NumPy locks a stream while it draws, which another thread may have been doing
            with locks.engine:
                if self._forks != locks.forks:
                    locks.free_after_fork(self._bits.bit_generator.lock)
                    self._forks = locks.forks
        return self._bits

    def __setstate__(self, attributes: dict[str, object]) -> None:
        """Stored generators may have the stream under the property's name."""
        vars(self).update({"_bits" if name == "_stream" else name: value for name, value in attributes.items()})

    def initial_seed(self) -> int:
        return self._seed

    def get_state(self) -> Any:
        """Plain data that JSON can hold."""
        return {"seed": self._seed, "stream": self._bits.bit_generator.state}

    def set_state(self, state: Any) -> None:
        """Go on from where `get_state` was called."""
        self.manual_seed(state["seed"])._bits.bit_generator.state = state["stream"]

    def uniform(self, shape: Shape, dtype: DType) -> np.ndarray:
        """In [0, 1), as float32 or float64."""
        return self._stream.random(shape, dtype)

    def normal(self, shape: Shape, dtype: DType) -> np.ndarray:
        if dtype != dtypes.float32 or not WORTH_A_KERNEL <= math.prod(shape) < 2**32:
            return self._stream.standard_normal(shape, dtype)
        keys = self._mask_key(), self._mask_key()
        with unrecorded():
            return ops.to_numpy(apply(RandomNormal, keys, (shape, CPU)))

    def normal_for(self, shape: Shape, dtype: DType, *, row_major: bool = True) -> np.ndarray:
        """Values of at least 32 bits for a tensor. Its type and layout may decide how they are drawn."""
        return self.normal(shape, dtypes.working(dtype))

    def integers(self, low: int, high: int, shape: Shape) -> np.ndarray:
        return self._stream.integers(low, high, shape)

    def permutation(self, n: int) -> np.ndarray:
        return self._stream.permutation(n)

    def gamma(self, shapes: np.ndarray) -> np.ndarray:
        return self._stream.standard_gamma(shapes)

    def poisson(self, rates: np.ndarray) -> np.ndarray:
        return self._stream.poisson(rates)

    def mask(self, shape: Shape, probability: float) -> BaseTensor:
        """Booleans that are True with the given probability."""
        return self.keyed_mask(shape, probability, CPU)

    def keyed_mask(self, shape: Shape, probability: float, device: Device) -> BaseTensor:
        """A mask that its device computes from one draw."""
        return apply(RandomMask, (self._mask_key(), float(probability)), (shape, device))

    def _mask_key(self) -> int:
        return int(self._stream.bit_generator.random_raw()) >> 1


_default: Generator | None = None
_substitute: ContextVar[Generator | None] = ContextVar("substitute", default=None)


@contextmanager
def drawing_from(generator: Generator | None) -> Iterator[None]:
    """Make `generator` the default inside the block, for this thread alone."""
    token = _substitute.set(generator)
    try:
        yield
    finally:
        _substitute.reset(token)


def default_generator() -> Generator:
    """The generator that is used where none is given. `manual_seed` resets it."""
    global _default
    if (substitute := _substitute.get()) is not None:
        return substitute
    if _default is None:
        _default = Generator()
    return _default


def set_default_generator(generator: Generator) -> None:
    global _default
    _default = generator


def manual_seed(seed: int) -> Generator:
    """Restart the default generator, which initializers, dropout and shuffling draw from."""
    return default_generator().manual_seed(seed)


def _float_dtype(dtype: DTypeLike) -> DType:
    chosen = dtypes.default_float() if dtype is None else dtypes.as_dtype(dtype)
    if not dtypes.is_floating(chosen):
        raise DTypeError(f"This distribution gives floating-point values, not {chosen}.")
    return chosen


def uniform(
    shape: int | Sequence[int],
    low: float = 0.0,
    high: float = 1.0,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    generator: Generator | None = None,
) -> Tensor:
    """Values from [low, high)."""
    dtype = _float_dtype(dtype)
    if as_device(device) is META:
        return ops.empty(shape, dtype=dtype, device=META)
    unit = np.asarray((generator or default_generator()).uniform(as_shape(shape), dtypes.working(dtype)))
    if dtype.itemsize == 2:  # a value that is rounded up to `high` wraps round
        values = np.asarray(unit * float(high - low) + float(low)).astype(dtype)
        return placed(np.where(values == dtype.type(high), dtype.type(low), values), device)
    return _scaled(unit, high - low, low, dtype, device)


def normal(
    shape: int | Sequence[int],
    mean: float = 0.0,
    std: float = 1.0,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    generator: Generator | None = None,
) -> Tensor:
    """Draws from a normal distribution, by default the standard one."""
    dtype = _float_dtype(dtype)
    if as_device(device) is META:
        return ops.empty(shape, dtype=dtype, device=META)
    unit = (generator or default_generator()).normal_for(as_shape(shape), dtype)
    return _scaled(unit, std, mean, dtype, device)


def fill(target: TensorT, draw: Callable[[Shape], BaseTensor]) -> TensorT:
    """Write `draw(shape)` into `target` in the order of its memory. Returns `target`."""
    if ops.is_meta(target):
        return ops.write(target, 0)
    spec = target._spec.public
    order = range(spec.rank) if spec.contiguous else spec.order
    values = draw(tuple(spec.shape[axis] for axis in order))
    return ops.write(target, values if spec.contiguous else ops.moveaxis(values, tuple(range(spec.rank)), order))


def fill_normal(
    target: TensorT, mean: float, std: float, *, device: DeviceLike = None, generator: Generator | None = None
) -> TensorT:
    """`fill` with normal values, which are drawn for `device`."""
    source, dtype = generator or default_generator(), _float_dtype(target._spec.dtype)
    units = partial(source.normal_for, dtype=dtype, row_major=ops.is_contiguous(target))
    return fill(target, lambda shape: _scaled(units(shape), std, mean, dtype, device))


def _scaled(units: np.ndarray, factor: float, shift: float, dtype: DType, device: DeviceLike) -> Any:
    values = np.asarray(units)  # which are fresh, so they are scaled where they lie
    if factor != 1:
        values *= float(factor)
    if shift or factor <= 0:  # which also turns -0.0 into 0.0
        values += float(shift)
    return placed(values.astype(dtype, copy=False), device)


def integers(
    low: int,
    high: int,
    shape: int | Sequence[int] = (),
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    generator: Generator | None = None,
) -> Tensor:
    """Integers from `low` up to, but not including, `high`."""
    if low >= high:
        raise ValueError(f"There is no integer from {low} up to {high}.")
    shape, dtype = as_shape(shape), dtypes.int64 if dtype is None else dtypes.as_dtype(dtype)
    return generated(partial((generator or default_generator()).integers, low, high, shape), shape, dtype, device)


def permutation(n: int, *, device: DeviceLike = None, generator: Generator | None = None) -> Tensor:
    """The integers below `n` in a random order."""
    return generated(partial((generator or default_generator()).permutation, n), (n,), dtypes.int64, device)


def bernoulli(probabilities: TensorT, *, generator: Generator | None = None) -> TensorT:
    """1 with each given probability, else 0."""
    spec = probabilities._spec
    draws = uniform(spec.shape, dtype=dtypes.working(spec.dtype), device=spec.device, generator=generator)
    return ops.astype(ops.greater(probabilities, draws), spec.dtype)


def categorical(
    weights: TensorT, count: int = 1, *, replace: bool = True, generator: Generator | None = None
) -> TensorT:
    """`count` indices along the last axis, drawn in proportion to `weights`: (..., classes) -> (..., count)."""
    if ops.lacks_values(weights):
        chosen = ops.empty((*weights._spec.shape[:-1], count), dtype=dtypes.int64, device=weights._spec.device)
        return ops.as_class(chosen, weights._result)
    with arrays_of(weights) as (xp, values):
        spec = weights._spec.public
        order = None if spec.contiguous else common_order(spec.shape, [spec])
        chosen = _drawn_classes(xp, values.astype(np.float64), count, replace, generator or default_generator(), order)
        return adopt(chosen.copy(), weights._result)


def _drawn_classes(xp: Any, values: Any, count: int, replace: bool, generator: Generator, order: Shape | None) -> Any:
    peaks = values.max(-1, initial=0) if xp is np else values.max(-1)
    if peaks.size and not (peaks.min() > 0 and peaks.max() < math.inf and values.min() >= 0):
        raise ValueError("Weights to draw from must be finite and not negative, with a positive sum.")
    if replace and count > 1:
        bounds = values.cumsum(-1).reshape(-1, values.shape[-1])
        draws = xp.asarray(generator.uniform((len(bounds), count), dtypes.float64))
        return insertion_places(bounds / bounds[:, -1:], draws, "right").reshape(*values.shape[:-1], count)
    if count > values.shape[-1]:
        raise ValueError(f"Can't draw {count} of {values.shape[-1]} classes without replacement.")
    if order is None:
        draws = generator.uniform(values.shape, dtypes.float64)
    else:
        draws = generator.uniform(tuple(values.shape[axis] for axis in order), dtypes.float64)
        draws = draws.transpose(np.argsort(order))
    race = values / -xp.log1p(-xp.asarray(draws))  # the exponential race
    return race.argmax(-1, keepdims=True) if count == 1 else (-race).argsort(-1, kind="stable")[..., :count]


_dropped = elementwise("dropout", lambda keep, x, scale: x * expr.where(keep, scale, 0), conditions=1)


def dropout(
    x: TensorT, rate: float, *, shape: Sequence[int] | None = None, generator: Generator | None = None
) -> TensorT:
    """Zero each element with probability `rate`, and scale up the rest. A smaller `shape` shares draws."""
    if not 0 <= rate <= 1:
        raise ValueError(f"A dropout rate must be from 0 to 1, not {rate}.")
    if rate in (0, 1):
        return ops.multiply(x, 0.0) if rate else x
    return cast(TensorT, _dropped(mask_for(x, 1 - rate, shape=shape, generator=generator), x, 1 / (1 - rate)))


def mask_for(
    x: BaseTensor, probability: float, *, shape: Sequence[int] | None = None, generator: Generator | None = None
) -> BaseTensor:
    """Booleans beside `x`, True with `probability`: of `shape`, or one for each element in the order of its memory."""
    return mask_like(x._spec.public, probability, shape, generator or default_generator())


def mask_like(spec: Spec, probability: float, shape: Sequence[int] | None, generator: Generator) -> BaseTensor:
    if spec.device is META:
        return ops.empty(spec.shape if shape is None else shape, dtype=dtypes.bool, device=META)
    mask = generator.mask if spec.device is CPU else partial(generator.keyed_mask, device=spec.device)
    if shape is not None or spec.contiguous:
        return mask(spec.shape if shape is None else as_shape(shape), probability)
    order = common_order(spec.shape, [spec])
    return ops.moveaxis(mask(tuple(spec.shape[axis] for axis in order), probability), tuple(range(spec.rank)), order)
