"""`torch.save` and `torch.load`, in the original's file formats."""

from __future__ import annotations

import argparse
import functools
import importlib
import io
import os
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import IO, Any, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device, gpu_count
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import adopt
from pangrad.core.storage import Storage
from pangrad.dialects import finder
from pangrad.dialects.kit import public
from pangrad.dialects.names import PREFIX, is_framework
from pangrad.dialects.torch import _dtypes, _types
from pangrad.dialects.torch._assembled import Assembled
from pangrad.dialects.torch._errors import DeviceError
from pangrad.dialects.torch._placement import device, device_for
from pangrad.dialects.torch._sparse_tensor import COMPRESSED, SparseTensor
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.storage import UntypedStorage
from pangrad.formats import pth
from pangrad.formats.pickles import NUMPY, UnpicklingError
from pangrad.ops import storages
from pangrad.ops.protocols import user_attributes

__all__ = [
    "add_safe_globals",
    "clear_safe_globals",
    "get_safe_globals",
    "load",
    "safe_globals",
    "save",
    "SourceChangeWarning",
    "default_restore_location",
]

File = str | os.PathLike[str] | IO[bytes]
_safe: list[object] = []
_HOOK_CLASSES = (
    "WeightNorm", "SpectralNorm", "SpectralNormStateDictHook", "SpectralNormLoadStateDictPreHook", "_WrappedHook",
)  # fmt: skip

MapLocation: TypeAlias = (
    str | device | Mapping[str, str] | Callable[[UntypedStorage, str], UntypedStorage | None] | None
)


class SourceChangeWarning(Warning):
    """Programs filter it out. It is never given, since a class's source is not compared with a file's."""


@public
def default_restore_location(storage: UntypedStorage, location: str) -> UntypedStorage:
    """The storage on the device `location`, for a `map_location` function to return."""
    return storage.cpu() if location == "cpu" else storage.cuda(location)


@public
def add_safe_globals(safe_globals: Iterable[object]) -> None:
    """Let files call these classes and functions. An entry may be a pair of an object and its name in files."""
    _safe.extend(safe_globals)


@public
def get_safe_globals() -> list[object]:
    """What `add_safe_globals` has allowed."""
    return list(_safe)


@public
def clear_safe_globals() -> None:
    """Undo every `add_safe_globals`."""
    _safe.clear()


@public
@contextmanager
def safe_globals(safe_globals: Iterable[object]) -> Iterator[None]:
    """`add_safe_globals`, within a context."""
    added = list(safe_globals)
    _safe.extend(added)
    try:
        yield
    finally:
        for entry in added:
            if entry in _safe:
                _safe.remove(entry)


def _nn() -> ModuleType:
    return finder.load("torch.nn")


def _is_ours(definition: object) -> bool:
    return definition.__module__.startswith("pangrad.") or is_framework(definition.__module__)


class _Survey(pickle.Pickler):
    """Finds the stretch of each storage that the saved tensors show. The rest may be stale memory, and stays out."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO(), 2)
        self.stretches: dict[Storage, tuple[int, int]] = {}
        self._read: dict[tuple[Storage, int, int], np.ndarray] = {}

    def persistent_id(self, value: object) -> object:
        if isinstance(value, Assembled):
            return None
        if isinstance(value, Tensor):
            low, high = storages.memory_reach(value)
            known = self.stretches.get(ops.storage_of(value), (low, high))
            self.stretches[ops.storage_of(value)] = min(low, known[0]), max(high, known[1])
        return "" if isinstance(value, Tensor | type | FunctionType | _types.Constant) else None

    def describe(self, value: object) -> pth.StoredTensor | pth.Global | pth.Call | pth.Instance | None:
        if isinstance(value, SparseTensor):
            layout = pth.Call(pth.Global("torch.serialization", "_get_layout"), (str(value.layout),))
            return pth.Call(pth.Global("torch._utils", "_rebuild_sparse_tensor"), (layout, value._parts()))
        if isinstance(value, Assembled):
            raise UnsupportedError("A nested tensor can't be saved; save the tuple that its unbind() gives.")
        if isinstance(value, Tensor):
            return self._stored(value)
        if isinstance(value, _types.Constant):
            return pth.Global("torch", value._name)
        if isinstance(value, type | FunctionType) and _is_ours(value) and "<" not in value.__qualname__:
            return _public_name(value)
        return None

    def _bytes(self, x: Tensor, low: int, high: int) -> np.ndarray:
        if (key := (ops.storage_of(x), low, high)) not in self._read:  # once, so that views go on sharing it
            self._read[key] = storages.bytes_between(x, low, high)
        return self._read[key]

    def _stored(self, x: Tensor) -> pth.StoredTensor:
        if x.is_meta:
            raise UnsupportedError("A tensor on the meta device has no values to save; assign it some first.")
        spec, (start, end) = x._spec, storages.memory_reach(x)
        low, high = self.stretches.get(ops.storage_of(x), (start, end))
        if spec.size and min(spec.strides, default=0) >= 0 and low <= start and end <= high:
            values = self._bytes(x, low, high).view(spec.dtype)
            stored = pth.StoredTensor(pth.Storage(values), (x._offset - low) // x.itemsize, spec.shape, spec.strides)
        else:
            stored = pth.StoredTensor.from_array(ops.to_numpy(x, copy=True))
        stored.storage.location = str(spec.device)
        stored.requires_grad = x.requires_grad
        stored.is_parameter = type(x) is not Tensor and isinstance(x, _nn().Parameter)
        stored.attributes = user_attributes(x)
        return stored


def _public_name(definition: Any) -> pth.Global | None:
    name = definition.__name__
    if isinstance(definition, FunctionType) and getattr(_nn().functional, name, None) is definition:
        return pth.Global("torch.nn.functional", name)
    module = definition.__module__.removeprefix(PREFIX)
    return pth.Global(module, definition.__qualname__) if is_framework(module) else None


@public(hints=("_disable_byteorder_record",))
def save(
    obj: object,
    f: File,
    pickle_module: ModuleType = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
    _disable_byteorder_record: bool = False,
) -> None:
    """Write tensors, containers of them or whole modules to a path, which is replaced atomically, or to a file.

    >>> torch.save(model.state_dict(), "model.pt")
    >>> model.load_state_dict(torch.load("model.pt"))
    """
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
        self.handles: defaultdict[Storage, list[Tensor]] = defaultdict(list)

    def tensor(self, stored: pth.StoredTensor) -> Tensor:
        values = stored.storage.values
        if stored.storage not in self.storages:
            self.storages[stored.storage] = storages.storage_holding(values)
        storage = self.storages[stored.storage]
        dtype = dtypes.as_dtype(values.dtype)
        tensor = storages.tensor_over(storage, Tensor, dtype, stored.shape, stored.strides, stored.offset)
        self.handles[storage].append(tensor)
        return ops.set_requires_grad(tensor, stored.requires_grad)

    def parameter(self, tensor: Tensor, requires_grad: bool) -> Tensor:
        parameter = _nn().Parameter(tensor, requires_grad)
        self.handles[ops.storage_of(tensor)].append(parameter)
        return parameter

    def place(self, map_location: MapLocation) -> None:
        """Move each storage with all its views. This comes last, since a legacy file fills its storages last."""
        for stored, storage in self.storages.items():
            mapped = _mapped(stored, map_location)
            for x in () if mapped is None else self.handles[storage]:
                storages.move_over(x, mapped)

    def dtype(self, name: str) -> _types.dtype | None:
        return found if isinstance(found := vars(_dtypes).get(name), _types.dtype) else None

    def size(self, sizes: tuple[int, ...]) -> _types.Size:
        return _types.Size(sizes)

    def device(self, kind: str, index: int | None = None) -> object:
        return device(kind, index)

    def sparse(self, layout: str, parts: tuple[Any, ...]) -> SparseTensor | None:
        kinds: list[type[SparseTensor]] = [SparseTensor, *COMPRESSED.values()]
        return next((kind(*parts) for kind in kinds if str(kind.layout) == layout), None)

    def script(self, module: pth.ScriptedModule) -> object:
        if self.strict:
            raise RuntimeError("A TorchScript file can't be read with weights_only=True; use torch.jit.load.")
        loaded = finder.load("torch.jit").RecursiveScriptModule(module.name)
        for name, x in module.parameters.items():
            loaded.register_parameter(name, self.parameter(x, x.requires_grad))
        for name, x in module.buffers.items():
            loaded.register_buffer(name, x)
        for name, child in module.modules.items():
            loaded.add_module(name, self.script(child))
        loaded.training = module.training
        return loaded

    def admit(self, module: str, name: str) -> object:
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
            harmless = found is argparse.Namespace or (name in _HOOK_CLASSES and is_framework(module))
            return found if harmless or issubclass(found, _nn().Module) else None
        return found if module == "torch.nn.functional" and name in dir(home) and callable(found) else None

    def restore(self, instance: Any, state: dict[str, Any]) -> None:
        if isinstance(instance, Tensor):
            vars(instance).update({name: value for name, value in state.items() if not hasattr(Tensor, name)})
            return
        ours = (cls for cls in type(instance).__mro__ if _is_ours(cls) and "__setstate__" in vars(cls))
        restore: Callable[..., None] = getattr(next(ours, None), "__setstate__", super().restore)
        restore(instance, state)


def _mapped(stored: pth.Storage, map_location: Any) -> Any:
    """A row with the storage's values where they belong, or None if they stay where they were read."""
    location = stored.location
    if isinstance(map_location, Mapping):
        location = map_location.get(location, location)
    elif callable(map_location):
        given = UntypedStorage(adopt(stored.values.view(dtypes.uint8), Tensor))
        if (chosen := map_location(given, location)) is not None:
            if not isinstance(chosen, UntypedStorage) or len(chosen) != len(given):
                raise TypeError("map_location must return the storage, a copy of it on another device, or None.")
            return None if chosen.device.type == "cpu" else chosen._row
    elif map_location is not None:
        location = map_location
    target = _device_at(location)
    return None if target is CPU else ops.placed(stored.values.view(dtypes.uint8), target)


def _device_at(location: str | device) -> Device:
    """Tensors from another kind of accelerator arrive on the CPU."""
    if not str(location).startswith("cuda"):
        return CPU
    if (device(location).index or 0) >= gpu_count():
        found = f"torch.cuda.device_count() is {gpu_count()}" if gpu_count() else "torch.cuda.is_available() is False"
        raise DeviceError(
            f"The file holds tensors for the CUDA device '{location}', but {found}. "
            "Pass map_location=torch.device('cpu') to torch.load."
        )
    return device_for(location)


def _dotted(definition: Any) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


@public(hints=("pickle_module", "mmap"))
def load(
    f: File,
    map_location: MapLocation = None,
    pickle_module: ModuleType | None = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
) -> Any:
    """Tensors go back to the GPU that they were saved from, unless `map_location` says otherwise.

    By default a file may hold tensors, arrays, containers and modules, and none of its code runs. With
    `weights_only=True` it may hold only tensors and containers; with `weights_only=False` it may run any code.
    """
    if isinstance(map_location, str | device):
        device_for(map_location)
    elif not (map_location is None or isinstance(map_location, Mapping) or callable(map_location)):
        raise TypeError(f"map_location is a device, its name, a dict or a function, not {map_location!r}.")
    loading = _Loading(weights_only)
    try:
        loaded = pth.read_pth(f, loading, encoding=encoding)
    except UnpicklingError as error:
        if error.refused is None or weights_only is False:
            raise
        raise UnpicklingError(
            f"{error} If you trust the file, pass weights_only=False, or list it in torch.serialization.safe_globals."
        ) from None
    loading.place(map_location)
    return loaded
