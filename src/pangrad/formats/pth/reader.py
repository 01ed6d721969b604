"""Read a .pth file, running no code from it."""

from __future__ import annotations

import io
import operator
import pickle
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import IO, Any, ClassVar, NamedTuple

import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.formats.files import File, blaming, check_expansion, name_of, reading, require, size_of
from pangrad.formats.pickles import NUMPY, PLAIN, RestrictedUnpickler
from pangrad.formats.pth import scripts
from pangrad.formats.pth.records import (
    ALIGNMENT,
    DTYPES,
    LEGACY_MAGIC,
    LEGACY_VERSION,
    STORAGE_CLASSES,
    Call,
    Global,
    Storage,
    StoredTensor,
)

_CHUNK_BYTES = 1 << 20
_UNSUPPORTED = {
    "torch._utils._rebuild_qtensor": "a quantized tensor",
    "torch._utils._rebuild_nested_tensor": "a nested tensor",
    "torch._utils._rebuild_meta_tensor_no_storage": "a tensor on the meta device",
}


class Hooks:
    """What a file's content becomes. The defaults give records that `write_pth` takes back, and admit no class."""

    # Dotted names that a file may call, besides containers and tensors. See `pangrad.formats.pickles`.
    allowed: Mapping[str, object] = NUMPY
    trusted = False  # whether the file may also call what `admit` returns; only if the user has asked for that

    def tensor(self, stored: StoredTensor) -> object:
        """The result must share `stored.storage.values`, not copy it: a legacy file fills its storages last."""
        return stored

    def parameter(self, tensor: Any, requires_grad: bool) -> object:
        """Gets what `tensor` returned."""
        return replace(tensor, requires_grad=requires_grad, is_parameter=True)

    def dtype(self, name: str) -> object:
        return Global("torch", name)

    def size(self, sizes: tuple[int, ...]) -> object:
        return Call(Global("torch", "Size"), (sizes,))

    def device(self, kind: str, index: int | None = None) -> object:
        return Call(Global("torch", "device"), (kind,) if index is None else (kind, index))

    def sparse(self, layout: str, parts: tuple[object, ...]) -> object:
        """Gets a name such as "torch.sparse_coo", and the indices, values and size. None refuses."""
        return None

    def script(self, module: scripts.ScriptedModule) -> object:
        """What a TorchScript file becomes. Its tensors are what `tensor` returned."""
        return module.state_dict()

    def admit(self, module: str, name: str) -> object:
        """A class to rebuild without running its code, or anything that may be held but not called. None refuses."""
        return None

    def restore(self, instance: object, state: dict[str, object]) -> None:
        """Give an instance of an admitted class, or a tensor, its attributes."""
        (instance.attributes if isinstance(instance, StoredTensor) else vars(instance)).update(state)


def read_pth(source: File, hooks: Hooks | None = None, *, encoding: str = "utf-8") -> Any:
    """The saved object. A damaged file raises DataError, and a refused name `pickles.UnpicklingError`."""
    name = name_of(source)
    with reading(source) as file, blaming(name):
        position = file.tell()
        start = file.read(512)
        file.seek(position)
        if start.startswith(b"PK\x03\x04"):
            return _read_zip(file, name, hooks or Hooks(), encoding)
        if start[257:262] == b"ustar" and not start.startswith(b"\x80"):
            raise UnsupportedError(f"{name} is a tar archive. Unpack it or, if PyTorch 0.1 wrote it, save it anew.")
        if start.startswith(b"version https://git-lfs"):
            raise DataError(f"{name} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
        return _read_legacy(file, name, hooks or Hooks(), encoding)


def _read_zip(file: IO[bytes], name: str, hooks: Hooks, encoding: str) -> Any:
    with zipfile.ZipFile(file) as archive:
        members = {member.filename.partition("/")[2]: member for member in archive.infolist()}
        if "data.pkl" not in members:
            raise DataError(f"{name} is a zip archive, but not PyTorch's: it has no data.pkl.")
        check_expansion(name, size_of(file), sum(member.file_size for member in members.values()))
        if not any(member.CRC for member in members.values()):  # PyTorch can be told to leave out checksums
            for member in members.values():
                del member.CRC
        if "byteorder" in members and archive.read(members["byteorder"]) != b"little":
            raise UnsupportedError(f"{name} was written on a big-endian machine.")

        def fetch(key: str, size: int) -> np.ndarray:
            member = members[f"data/{key}"]
            if member.file_size != size:
                raise ValueError(f"storage {key} should have {size} bytes but has {member.file_size}")
            with archive.open(member) as stream:
                return _fill(_allocate(size), stream)

        pickled = io.BytesIO(archive.read(members["data.pkl"]))
        if "constants.pkl" not in members:
            return _TorchUnpickler(pickled, name, hooks, encoding, fetch).load()
        sources = {path: archive.read(members[path]).decode() for path in members if scripts.is_source(path)}
        root = _ScriptUnpickler(pickled, name, hooks, encoding, fetch).load()
        return hooks.script(scripts.weights_of(root, sources, name))


def _read_legacy(file: IO[bytes], name: str, hooks: Hooks, encoding: str) -> Any:
    def read_plain() -> Any:
        return RestrictedUnpickler(file, name).load()

    if not all(type(found := read_plain()) is int and found == wanted for wanted in (LEGACY_MAGIC, LEGACY_VERSION)):
        raise DataError(f"{name} is a pickle, but torch.save didn't write it.")
    read_plain()  # describes the system, yet storages are little-endian on all of them
    room = size_of(file)

    def reserve(key: str, size: int) -> np.ndarray:
        nonlocal room
        room -= size
        if room < 0:
            raise EOFError
        return _allocate(size)

    unpickler = _TorchUnpickler(file, name, hooks, encoding, reserve)
    result = unpickler.load()
    keys = read_plain()
    if sorted(keys) != sorted(unpickler.memory):
        raise ValueError("its list of storages doesn't match its tensors")
    for key in keys:
        memory, count = unpickler.memory[key]
        if _fill(np.empty(8, np.uint8), file).view("<i8")[0] != count:
            raise ValueError(f"storage {key} doesn't have the {count} elements that its tensors expect")
        _fill(memory, file)
    return result


def _allocate(size: int) -> np.ndarray:
    padded = np.zeros(size + ALIGNMENT, np.uint8)
    start = -padded.ctypes.data % ALIGNMENT
    return padded[start : start + size]


def _fill(memory: np.ndarray, stream: IO[bytes]) -> np.ndarray:
    filled = 0
    while filled < memory.size:
        chunk = stream.read(min(_CHUNK_BYTES, memory.size - filled))
        if not chunk:
            raise EOFError
        memory[filled : filled + len(chunk)] = np.frombuffer(chunk, np.uint8)
        filled += len(chunk)
    return memory


class _StorageClass(NamedTuple):
    dtype: np.dtype


_STORAGE_NAMES = {
    "torch.storage.UntypedStorage": _StorageClass(DTYPES["uint8"]),
    **{
        f"{module}.{cls}": _StorageClass(DTYPES[dtype])
        for dtype, cls in STORAGE_CLASSES.items()
        for module in ("torch", "torch.cuda")
    },
}


class _TorchUnpickler(RestrictedUnpickler):
    """`fetch(key, size)` gives a storage's bytes."""

    def __init__(
        self, file: IO[bytes], name: str, hooks: Hooks, encoding: str, fetch: Callable[[str, int], np.ndarray]
    ) -> None:
        rebuilders = {
            "torch._utils._rebuild_tensor": self._tensor,
            "torch._utils._rebuild_tensor_v2": self._tensor,
            "torch._utils._rebuild_tensor_v3": self._tensor_of_dtype,
            "torch._utils._rebuild_parameter": self._parameter,
            "torch._utils._rebuild_parameter_with_state": self._parameter,
            "torch._tensor._rebuild_from_type_v2": self._tensor_with_attributes,
            "torch.nn.parameter.Parameter": self._parameter,
            "torch._utils._rebuild_sparse_tensor": self._sparse,
            "torch.serialization._get_layout": lambda name: require(name, str),
            "torch.Tensor": "Tensor",  # only ever an argument of _rebuild_from_type_v2
            "torch.Size": lambda sizes: hooks.size(tuple(map(operator.index, require(sizes, tuple)))),
            "torch.device": lambda kind, *index: hooks.device(require(kind, str), *map(operator.index, index)),
            "torch.nn.backends.thnn._get_thnn_function_backend": lambda: None,  # in modules before PyTorch 1.3
        }
        allowed = {**PLAIN, **hooks.allowed, **_STORAGE_NAMES, **rebuilders}
        super().__init__(file, name, allowed=allowed, admit=self._admit, restore=hooks.restore, encoding=encoding)
        self.hooks, self.fetch = hooks, fetch
        self.memory: dict[str, tuple[np.ndarray, int]] = {}  # bytes and element count, by key
        self._storages: dict[tuple, Storage] = {}
        self._tensor_class: type = StoredTensor
        self._dtypes: list[tuple[object, np.dtype]] = []

    def _admit(self, module: str, name: str) -> object:
        if module == "torch" and name in DTYPES:
            self._dtypes.append((dtype := self.hooks.dtype(name), DTYPES[name]))
            return dtype
        if what := _UNSUPPORTED.get(f"{module}.{name}"):
            raise UnsupportedError(f"{self.name} holds {what}, which pangrad can't load.")
        return self.hooks.admit(module, name)

    @property
    def trusted(self) -> bool:  # type: ignore[override]
        return self.hooks.trusted

    def _new(self, cls: object, arguments: tuple, keywords: dict[str, object]) -> object:
        if cls is self.allowed["torch.Size"]:  # as an earlier release wrote one
            return self._call(cls, arguments)
        return super()._new(cls, arguments, keywords)

    def persistent_load(self, identity: tuple) -> object:
        if require(identity, tuple)[0] == "module":  # a legacy file keeps a module class's source beside it
            return identity[1]
        kind, cls, key, location, count, *window = identity
        if kind != "storage" or type(cls) is not _StorageClass or require(count, int) < 0:
            raise ValueError("a storage is described wrongly")
        if require(key, str) not in self.memory:
            self.memory[key] = self.fetch(key, count * cls.dtype.itemsize), count
        memory = self.memory[key][0]
        if window and window[0]:  # before PyTorch 0.4, a storage could be a part of another
            _, offset, length = window[0]
            memory = memory[offset * cls.dtype.itemsize : (offset + length) * cls.dtype.itemsize]
        return self._storage(memory, cls.dtype, require(location, str))

    def _storage(self, memory: np.ndarray, dtype: np.dtype, location: str) -> Storage:
        key = (memory.ctypes.data, memory.nbytes, dtype)
        return self._storages.setdefault(key, Storage(memory.view(dtype), location))

    def _tensor(
        self,
        storage: Storage,
        offset: int,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        requires_grad: bool = False,
        backward_hooks: object = None,
        flags: dict[str, bool] | None = None,
    ) -> object:
        if flags is not None and any(require(flags, dict).values()):
            raise UnsupportedError(
                f"{self.name} holds a lazily conjugated or negated tensor, which pangrad can't load."
            )
        view = offset, tuple(require(shape, tuple)), tuple(require(strides, tuple))
        tensor = self.hooks.tensor(StoredTensor(require(storage, Storage), *view, require(requires_grad, bool)))
        self._tensor_class = type(tensor)
        return tensor

    def _tensor_of_dtype(self, untyped: Storage, *arguments: Any) -> object:
        require(untyped, Storage)
        dtype = next(numpy_dtype for held, numpy_dtype in self._dtypes if held is arguments[5])
        return self._tensor(self._storage(untyped.values, dtype, untyped.location), *arguments[:5], *arguments[6:])

    def _parameter(
        self, tensor: object, requires_grad: bool = True, backward_hooks: object = None, state: Any = None
    ) -> object:
        parameter = self.hooks.parameter(require(tensor, self._tensor_class), require(requires_grad, bool))
        return self._with_state(parameter, state)

    def _sparse(self, layout: str, parts: tuple) -> object:
        if (tensor := self.hooks.sparse(require(layout, str), require(parts, tuple))) is None:
            raise UnsupportedError(f"{self.name} holds a sparse tensor ({layout}), which can't be loaded here.")
        return tensor

    def _tensor_with_attributes(
        self, rebuild: Callable[..., object], cls: object, arguments: tuple, state: Any
    ) -> object:
        if cls != "Tensor" or rebuild not in (self._tensor, self._tensor_of_dtype):
            raise UnsupportedError(f"{self.name} holds a subclass of Tensor, which pangrad can't load.")
        return self._with_state(rebuild(*arguments), state)

    def _with_state(self, tensor: object, state: Any) -> object:
        if state:
            self.hooks.restore(tensor, dict.copy(state))
        return tensor


class _ScriptUnpickler(_TorchUnpickler):
    """A script's objects are bare records, whatever the hooks would admit or trust."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "__torch__":
            return scripts.record_class(module, name)
        if module == "torch.jit._pickle":  # each of these tags a container with the type of its items
            self._callable.add(id(scripts.untagged))
            return scripts.untagged
        return super().find_class(module, name)

    def _admit(self, module: str, name: str) -> object:
        known = (module == "torch" and name in DTYPES) or f"{module}.{name}" in _UNSUPPORTED
        return super()._admit(module, name) if known else None

    def _load_build(self) -> None:
        if not isinstance(self.stack[-2], scripts.Record):
            super()._load_build()
        else:
            self.stack[-2].state = self.stack[-1]
            self.stack.pop()

    dispatch: ClassVar = {**_TorchUnpickler.dispatch, pickle.BUILD[0]: _load_build}
