"""`torch.save` and `torch.load`, in the original's file formats."""

from __future__ import annotations

import argparse
import functools
import importlib
import io
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import peek
from pangrad.core.spec import spec_of
from pangrad.core.storage import Storage, storage_around
from pangrad.core.tensor import BaseTensor, new_tensor
from pangrad.dialects import finder
from pangrad.dialects.names import PREFIX, is_framework
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._tensor import Tensor
from pangrad.formats import pth
from pangrad.formats.pickles import NUMPY, UnpicklingError

__all__ = ["add_safe_globals", "clear_safe_globals", "get_safe_globals", "load", "safe_globals", "save"]

_safe: list[Any] = []


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Let files call these classes and functions. An entry may be a pair of an object and its name in files."""
    _safe.extend(safe_globals)


def get_safe_globals() -> list[Any]:
    return list(_safe)


def clear_safe_globals() -> None:
    _safe.clear()


@contextmanager
def safe_globals(safe_globals: Iterable[Any]) -> Iterator[None]:
    added = list(safe_globals)
    _safe.extend(added)
    try:
        yield
    finally:
        for entry in added:
            if entry in _safe:
                _safe.remove(entry)


def _nn() -> Any:
    return finder.load("torch.nn")


def _is_ours(definition: Any) -> bool:
    return definition.__module__.startswith("pangrad.") or is_framework(definition.__module__)


class _Survey(pickle.Pickler):
    """Finds the stretch of each storage that the saved tensors show. The rest may be stale memory, and stays out."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO(), 2)
        self.stretches: dict[Storage, tuple[int, int]] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            low, high = memory_reach(value)
            known = self.stretches.get(value._storage, (low, high))
            self.stretches[value._storage] = min(low, known[0]), max(high, known[1])
        return "" if isinstance(value, Tensor | type | FunctionType | _types.Constant) else None

    def describe(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            return self._stored(value)
        if isinstance(value, _types.Constant):
            return pth.Global("torch", value._name)
        if isinstance(value, type | FunctionType) and _is_ours(value) and "<" not in value.__qualname__:
            return _public_name(value)
        return None

    def _stored(self, x: Tensor) -> pth.StoredTensor:
        spec, (start, end) = x._spec, memory_reach(x)
        low, high = self.stretches.get(x._storage, (start, end))
        if spec.size and min(spec.strides, default=0) >= 0 and low <= start and end <= high:
            values = x._storage.block[0][low:high].view(spec.dtype)
            stored = pth.StoredTensor(pth.Storage(values), (x._offset - low) // x.itemsize, spec.shape, spec.strides)
        else:
            stored = pth.StoredTensor.from_array(ops.to_numpy(x, copy=True))
        stored.requires_grad = x.requires_grad
        stored.is_parameter = type(x) is not Tensor and isinstance(x, _nn().Parameter)
        stored.attributes = {name: value for name, value in vars(x).items() if name not in ("_grad", "_unversioned")}
        return stored


def memory_reach(x: BaseTensor) -> tuple[int, int]:
    """Where the elements of `x` start and end in its storage, in bytes."""
    ops.settle(x)
    peek(x)  # runs whatever is still recorded
    spec = x._spec
    reach = sum(max((size - 1) * stride, 0) for size, stride in zip(spec.shape, spec.strides, strict=True))
    return x._offset, x._offset + (reach + 1) * spec.dtype.itemsize * bool(spec.size)


def _public_name(definition: Any) -> pth.Global | None:
    name = definition.__name__
    if isinstance(definition, FunctionType) and getattr(_nn().functional, name, None) is definition:
        return pth.Global("torch.nn.functional", name)
    module = definition.__module__.removeprefix(PREFIX)
    return pth.Global(module, definition.__qualname__) if is_framework(module) else None


def save(
    obj: Any, f: Any, pickle_module: Any = pickle, pickle_protocol: int = 2, _use_new_zipfile_serialization: bool = True
) -> None:
    """A path is replaced atomically."""
    if pickle_module is not pickle:
        raise UnsupportedError("torch.save writes with Python's own pickle; leave pickle_module out.")
    survey = _Survey()
    survey.dump(obj)
    pth.write_pth(f, obj, survey.describe, legacy=not _use_new_zipfile_serialization, protocol=pickle_protocol)


class _Loading(pth.Hooks):
    def __init__(self, weights_only: bool | None) -> None:
        self.strict, self.trusted = bool(weights_only), weights_only is False
        named = (entry if isinstance(entry, tuple) else (entry, _dotted(entry)) for entry in _safe)
        arrays = {} if self.strict else NUMPY
        self.allowed = {**arrays, **{name: NUMPY.get(name, value) for value, name in named}}
        self.storages: dict[pth.Storage, Storage] = {}

    def tensor(self, stored: pth.StoredTensor) -> Any:
        values = stored.storage.values
        if stored.storage not in self.storages:
            self.storages[stored.storage] = storage_around(values, shared=False)[0]
        storage = self.storages[stored.storage]
        storage.aliased = True
        spec = spec_of(stored.shape, dtypes.as_dtype(values.dtype), stored.strides)
        tensor = new_tensor(Tensor, storage, spec, stored.offset * values.itemsize)
        return ops.set_requires_grad(tensor, stored.requires_grad)

    def parameter(self, tensor: Any, requires_grad: bool) -> Any:
        return _nn().Parameter(tensor, requires_grad)

    def dtype(self, name: str) -> Any:
        return _types.DTYPE_NAMES.get(name)

    def size(self, sizes: tuple[int, ...]) -> Any:
        return _types.Size(sizes)

    def device(self, kind: str, index: int | None = None) -> Any:
        return _types.device(kind, index)

    def admit(self, module: str, name: str) -> Any:
        if self.strict:
            return None
        module = {"torch._C._nn": "torch.nn.functional", "__builtin__": "builtins"}.get(module, module)
        if is_framework(module):
            home: Any = finder.load(module)
        else:
            home = importlib.import_module(module) if self.trusted else sys.modules.get(module)
        if self.trusted:
            return functools.reduce(getattr, name.split("."), home)
        # A module's attributes are called later, so of functions only the harmless ones of nn.functional may be held.
        found = getattr(home, name, None) if is_framework(module) else getattr(home, "__dict__", {}).get(name)
        if isinstance(found, type):
            return found if issubclass(found, _nn().Module) or found is argparse.Namespace else None
        return found if module == "torch.nn.functional" and name in dir(home) and callable(found) else None

    def restore(self, instance: Any, state: dict[str, Any]) -> None:
        if isinstance(instance, Tensor):
            vars(instance).update({name: value for name, value in state.items() if not hasattr(Tensor, name)})
            return
        ours = (cls for cls in type(instance).__mro__ if _is_ours(cls) and "__setstate__" in vars(cls))
        restore: Callable[..., None] = getattr(next(ours, None), "__setstate__", super().restore)
        restore(instance, state)


def _dotted(definition: Any) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def load(
    f: Any,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
) -> Any:
    """Tensors arrive on the CPU, wherever they were saved from.

    By default a file may hold tensors, arrays, containers and modules, and none of its code runs. With
    `weights_only=True` it may hold only tensors and containers; with `weights_only=False` it may run any code.
    """
    if isinstance(map_location, str | _types.device):
        _types.check_device(map_location)
    try:
        return pth.read_pth(f, _Loading(weights_only), encoding=encoding)
    except UnpicklingError as error:
        if error.refused is None or weights_only is False:
            raise
        raise UnpicklingError(
            f"{error} If you trust the file, pass weights_only=False, or list it in torch.serialization.safe_globals."
        ) from None
