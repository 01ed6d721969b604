"""Seeds and generators. Once seeded, the stream is PyTorch's own, and all that the engine draws comes from it.

As in PyTorch, each GPU has a stream of its own, so that dropout there doesn't change the order of a shuffle.
"""

from __future__ import annotations

import copy
import math
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU, Device
from pangrad.core.host import from_host
from pangrad.core.shapes import Shape
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import hints, public
from pangrad.dialects.torch._placement import DEVICES, DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.twister import Twister

__all__ = ["fork_rng", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]

_FIRST_SEED = 67280421310721  # the original's default
_WORDS = 624
# The bytes of the original's state, so that one from its checkpoints can be restored.
_STATE = np.dtype(
    {
        "names": ["seed", "left", "seeded", "next", "key", "spare", "has_spare"],
        "formats": ["<u8", "<i4", "<i4", "<u8", ("<u8", _WORDS), "<f8", "<i4"],
        "offsets": [0, 8, 12, 16, 24, 5024, 5040],
        "itemsize": 5056,
    }
)


class Generator(Twister):
    """A stream of random numbers of its own, for the `generator` argument of functions that draw."""

    __module__ = "torch"
    device = DEVICES[CPU]

    def __new__(cls, device: DeviceLike = "cpu") -> Generator:
        return super().__new__(_GpuGenerator if device_for(device, CPU).type == "cuda" else cls)

    @hints("device")  # `__new__` has chosen the class by it
    def __init__(self, device: DeviceLike = "cpu") -> None:
        Twister.manual_seed(self, _FIRST_SEED)

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(64)).initial_seed()

    def get_state(self) -> Tensor:
        state, record = super().get_state(), np.zeros(1, _STATE)
        place, spare = state["place"], state["spare"]
        record[0] = (state["seed"], _WORDS + 1 - place, 1, place, state["key"], spare or 0.0, spare is not None)
        return from_host(record.view(np.uint8), cls=Tensor)

    def set_state(self, state: BaseTensor) -> Any:
        if not isinstance(state, Tensor) or ops.dtype(state) != np.uint8 or ops.size(state) != _STATE.itemsize:
            raise TypeError(f"A generator's state is a ByteTensor of {_STATE.itemsize} elements, from get_state().")
        (record,) = ops.to_numpy(state, copy=True).reshape(-1).view(_STATE)
        place, spare = _WORDS + 1 - int(record["left"]), float(record["spare"]) if record["has_spare"] else None
        if not 0 <= place <= _WORDS or math.isnan(spare or 0.0):
            raise ValueError("These bytes are not a generator's state.")
        super().set_state({"seed": int(record["seed"]), "key": record["key"], "place": place, "spare": spare})
        return self


class _GpuGenerator(Generator):
    """Its state is the original's 16 bytes, a seed and an offset. The numbers are not the original's."""

    _native = ops.random.Generator
    uniform, normal, integers = _native.uniform, _native.normal, _native.integers
    permutation, mask, normal_for = _native.permutation, _native.mask, _native.normal_for

    def __init__(self, device: DeviceLike) -> None:
        self.device = DEVICES[device_for(device)]
        self.manual_seed(_FIRST_SEED)

    def manual_seed(self, seed: int) -> Self:
        self._seed, self._offset = int(seed) % 2**64, 0
        return self

    @property
    def _stream(self) -> np.random.Generator:
        """Each draw gets a stretch of counters to itself."""
        if state.tracer is not None:
            state.tracer.note_draw()
        self._offset = (self._offset + 4) % 2**64  # the original accepts only multiples of 4
        return np.random.Generator(np.random.Philox(key=self._seed, counter=self._offset << 128))

    def get_state(self) -> Tensor:
        return from_host(np.array([self._seed, self._offset], "<u8").view(np.uint8), cls=Tensor)

    def set_state(self, state: BaseTensor) -> Any:
        if not isinstance(state, Tensor) or ops.dtype(state) != np.uint8 or ops.size(state) != 16:
            raise TypeError("The state of a GPU's generator is a ByteTensor of 16 elements, from get_state().")
        self._seed, self._offset = ops.to_numpy(state, copy=True).reshape(-1).view("<u8").tolist()
        return self


class _GpuGenerators(dict[Device, Generator]):
    """The default generator of each GPU, made on first use so that seeding needs no GPU."""

    seed = secrets.randbits(64)

    def __missing__(self, gpu: Device) -> Generator:
        return self.setdefault(gpu, _GpuGenerator(gpu).manual_seed(self.seed))

    def seed_all(self, seed: int) -> None:
        self.seed = seed
        for generator in self.values():
            generator.manual_seed(seed)

    def snapshot(self) -> Any:
        return self.seed, {gpu: copy.copy(generator) for gpu, generator in self.items()}

    def restore(self, snapshot: Any) -> None:
        self.seed_all(snapshot[0])
        for gpu, saved in snapshot[1].items():
            vars(self[gpu]).update(vars(saved))


gpu_generators = _GpuGenerators()


def use_gpu_generators() -> _GpuGenerators:
    """For whoever sets or reads their states, which must then cover dropout too."""
    if not isinstance(ops.random.default_generator(), _EngineDefault):
        default_generator._take_over()
    return gpu_generators


def generator_for(target: Device, given: Generator | None) -> Any:
    """The generator that draws a tensor on `target`. None is the engine's default."""
    return given if given is not None or target.type != "cuda" else gpu_generators[target]


class _EngineDefault(Twister):
    """Has a state of plain data, which the engine's checkpoints want, and leaves a GPU's masks to that GPU's stream."""

    def manual_seed(self, seed: int) -> Self:
        gpu_generators.seed_all(seed)
        return super().manual_seed(seed)

    def keyed_mask(self, shape: Shape, probability: float, device: Device) -> BaseTensor:
        return Twister.keyed_mask(gpu_generators[device] if device.type == "cuda" else self, shape, probability, device)


class _DefaultGenerator(Generator):
    """Becomes the engine's default when its state first matters. Until then the engine's faster stream serves."""

    def __init__(self) -> None:
        Twister.manual_seed(self, secrets.randbits(64))

    def _take_over(self) -> None:
        twin = _EngineDefault.__new__(_EngineDefault)
        twin.__dict__ = vars(self)
        ops.random.set_default_generator(twin)

    def manual_seed(self, seed: int) -> Self:
        self._take_over()
        gpu_generators.seed_all(seed)
        return super().manual_seed(seed)

    def get_state(self) -> Tensor:
        self._take_over()
        return super().get_state()

    def set_state(self, state: BaseTensor) -> Any:
        self._take_over()
        return super().set_state(state)


default_generator = _DefaultGenerator()


@public
def manual_seed(seed: int) -> Generator:
    """Start the default streams from `seed`, so that a program draws the same numbers each time."""
    return default_generator.manual_seed(seed)


@public
def seed() -> int:
    """Start the default streams from a seed that can't be foreseen, and return it."""
    return default_generator.seed()


@public
def get_rng_state() -> Tensor:
    """The state of the CPU's default stream, as bytes."""
    return default_generator.get_state()


@public
def set_rng_state(new_state: Tensor) -> None:
    """Put the CPU's default stream where it was at `get_rng_state`."""
    default_generator.set_state(new_state)


@public
def initial_seed() -> int:
    """The seed that the default stream started from."""
    return ops.random.default_generator().initial_seed()


@public(hints=("devices", "device_type"))
@contextmanager
def fork_rng(
    devices: Iterable[int] | None = None, enabled: bool = True, *, device_type: str | None = None
) -> Iterator[None]:
    """Put the streams of all devices back where they were when the block ends."""
    state, on_gpus = get_rng_state() if enabled else None, gpu_generators.snapshot()
    try:
        yield
    finally:
        if state is not None:
            set_rng_state(state)
            gpu_generators.restore(on_gpus)
