"""Scopes, which hold the values that outlast a run, and the tensors that go in and out of one."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import hints, public
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Parameter, to_tensor
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    from pangrad.dialects.paddle.optimizer._base import Optimizer

Lengths: TypeAlias = tuple[np.ndarray, ...]  # of the sequences, for each level; the last level counts rows


def stored(value: BaseTensor | ArrayLike) -> Parameter:
    """A copy of the values, as a scope keeps them."""
    return Parameter._sharing(to_tensor(value), requires_grad=False)


class LoDTensor:
    """An array whose rows may form sequences of different lengths, and those again longer sequences."""

    def __init__(self) -> None:
        self._value: Any = None
        self._lengths: Lengths = ()

    @hints("place")
    def set(self, array: ArrayLike, place: PlaceLike = None) -> None:
        old, array = self._value, np.asarray(array)
        if isinstance(old, Parameter) and (ops.shape(old), ops.dtype(old)) == (array.shape, array.dtype):
            old.set_value(array)  # so that an optimizer still knows it
        else:
            self._value = stored(array)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> np.ndarray:
        if self._value is None:
            raise ValueError("This tensor has no values yet.")
        return np.array(self._value, dtype)

    def shape(self) -> list[int]:
        return [] if self._value is None else list(self._value.shape)

    _get_dims = shape

    def recursive_sequence_lengths(self) -> list[list[int]]:
        return [level.tolist() for level in self._lengths]

    def set_recursive_sequence_lengths(self, recursive_sequence_lengths: Sequence[Sequence[int] | np.ndarray]) -> None:
        self._lengths = tuple(np.array(level, np.int64) for level in recursive_sequence_lengths)

    def lod(self) -> list[list[int]]:
        """For each level, where the sequences start, and where the last one ends."""
        return [[0, *np.cumsum(level).tolist()] for level in self._lengths]

    def set_lod(self, lod: Sequence[Sequence[int]]) -> None:
        self._lengths = tuple(np.diff(np.array(level, np.int64)) for level in lod)

    def has_valid_recursive_sequence_lengths(self) -> bool:
        counts = [*map(len, self._lengths[1:]), *self.shape()[:1]]
        return all(x.sum() == count and (x >= 0).all() for x, count in zip(self._lengths, counts, strict=False))

    def _is_initialized(self) -> bool:
        return self._value is not None

    def get_tensor(self) -> LoDTensor:
        """A scope's variable and its tensor are one object here."""
        return self

    def __repr__(self) -> str:
        return f"LoDTensor(lod={self.lod()}, data={None if self._value is None else np.asarray(self)})"


def lod_tensor(value: BaseTensor | np.ndarray, lengths: Sequence[Sequence[int] | np.ndarray] = ()) -> LoDTensor:
    tensor = LoDTensor()
    tensor._value = value
    tensor.set_recursive_sequence_lengths(lengths)
    return tensor


class Scope:
    """The values of parameters and other lasting variables, by name."""

    def __init__(self) -> None:
        self._tensors: dict[str, LoDTensor] = {}
        self._optimizers: dict[object, Optimizer] = {}  # each with its state for this scope's parameters

    def var(self, name: str) -> LoDTensor:
        """The variable, which is made if need be."""
        return self._tensors.get(name) or self._tensors.setdefault(name, LoDTensor())

    def find_var(self, name: str) -> LoDTensor | None:
        return self._tensors.get(name)

    def _require(self, name: str) -> Parameter:
        if (value := self.var(name)._value) is None:
            raise RuntimeError(f"{name} has no value in this scope. Run the startup program, or load it, first.")
        return value


_scopes = [Scope()]


@public
def global_scope() -> Scope:
    """The scope that executors use by default."""
    return _scopes[-1]


@public
@contextlib.contextmanager
def scope_guard(scope: Scope) -> Iterator[None]:
    """A context in which `scope` is the global one."""
    _scopes.append(scope)
    try:
        yield
    finally:
        _scopes.pop()


class Run(NamedTuple):
    scope: Scope
    training: bool | None  # overrules what the operations were built with


current_run: ContextVar[Run | None] = ContextVar("run", default=None)


@contextlib.contextmanager
def running(scope: Scope, training: bool | None) -> Iterator[None]:
    token = current_run.set(Run(scope, training))
    try:
        yield
    finally:
        current_run.reset(token)


def is_training(as_built: bool) -> bool:
    run = current_run.get()
    return as_built if run is None or run.training is None else run.training
