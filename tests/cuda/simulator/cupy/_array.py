"""The array: its memory, its trips to and from the host, and indexing. Most methods come from `_functions`."""

import math
import operator
import sys
import types

import numpy as np

from . import simulator
from .cuda import MemoryPointer, alloc

SCALARS = bool | int | float | complex | np.generic


def is_bfloat16(dtype):
    return dtype.kind == "V" and dtype.name == "bfloat16"


def supported(dtype):
    dtype = np.dtype(dtype)
    if not ((dtype.char in "?bBhHiIlLqQefdFD" and dtype.isnative) or is_bfloat16(dtype)):
        raise ValueError(f"Unsupported dtype {dtype}")
    return dtype


def refuse_bfloat16(*dtypes):
    if any(map(is_bfloat16, dtypes)):
        raise TypeError("bfloat16 can only be viewed and copied: CuPy's support for it depends on the installation")


class ndarray:
    __slots__ = ("_host", "data", "base", "__weakref__")
    __array_priority__ = 100
    __hash__ = None

    def __init__(self, shape, dtype=float, memptr=None, strides=None, order="C"):
        shape = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
        dtype, size = supported(dtype), math.prod(shape)
        if min(shape, default=0) < 0:
            raise ValueError("Negative dimensions are not allowed")
        if not isinstance(memptr, MemoryPointer | None):
            raise TypeError(f"memptr must be a MemoryPointer, not {type(memptr)}")
        self.data, self.base = memptr or alloc(size * dtype.itemsize), None
        block = self.data.mem._block
        if not size:
            self._host = np.empty(shape, dtype)
        elif block is None or any(step % dtype.alignment for step in (self.data.ptr, *(strides or ()))):
            raise ValueError("the array's memory is null or misaligned")
        else:  # NumPy checks that the view stays within the allocation
            self._host = np.ndarray(shape, dtype, block.bytes, self.data.ptr - block.ptr, strides, order)

    device = property(lambda self: self.data.device)
    T = property(lambda self: view_of(self, self._host.T))
    mT = property(lambda self: view_of(self, self._host.mT))
    real = property(lambda self: view_of(self, self._host.real))

    @property
    def imag(self):
        return view_of(self, self._host.imag) if self.dtype.kind == "c" else sys.modules["cupy"].zeros_like(self)

    @property
    def flags(self):
        c, f = self._host.flags.c_contiguous, self._host.flags.f_contiguous
        return types.SimpleNamespace(c_contiguous=c, f_contiguous=f, owndata=self.base is None, forc=c or f)

    @property
    def __cuda_array_interface__(self):
        described = {name: self._host.__array_interface__[name] for name in ("shape", "typestr", "descr", "strides")}
        stream = simulator.current_stream().ptr or 1
        return described | {"data": (self.data.ptr if self.size else 0, False), "stream": stream, "version": 3}

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Use `.get()`.")

    def get(self, stream=None, order="C", out=None, blocking=True):
        if out is None:
            out = np.empty_like(self._host, order=order)
        self._check_twin(out)
        if not out.flags.forc:
            raise RuntimeError("`out` must be contiguous")
        if self.size:
            with self.device:
                self._transfer(out, self._host, "to_host", stream)
                if blocking:
                    simulator.synchronize(stream)
        return out

    def set(self, arr, stream=None):
        self._check_twin(arr)
        if not self._host.flags.forc:
            raise RuntimeError("Cannot set to non-contiguous array")
        with self.device:
            self._transfer(self._host, arr, "to_device", stream)
            if stream is None:
                simulator.catch_up(simulator.current_stream())

    def _check_twin(self, host):
        if not isinstance(host, np.ndarray) or host.dtype != self.dtype:
            raise TypeError(f"expected a NumPy array of {self.dtype}")
        if host.shape != self.shape:
            raise ValueError(f"Shape mismatch: {host.shape} and {self.shape}")

    def _transfer(self, target, source, direction, stream):
        simulator.refuse_capture(stream or simulator.current_stream(), "a copy between host and device")
        pinned = simulator.block_at(simulator.address_of(target if direction == "to_host" else source))
        simulator.count_copy(direction, self.nbytes)
        simulator.submit(lambda: np.copyto(target, source), stream=stream, late=bool(pinned))

    def __len__(self):
        return len(self._host)

    def __iter__(self):
        return (self[index] for index in range(len(self)))

    def __reduce__(self):
        return array, (self.get(),)

    def __copy__(self, memo=None):
        with self.device:
            return self.copy()

    __deepcopy__ = __copy__

    def __getitem__(self, key):
        key, arrays = prepare_index(self, key)
        if not arrays:
            return view_of(self, self._host[key()])
        host = self._host
        return produce(lambda: host[key()], [self, *arrays])

    def __setitem__(self, key, value):
        key, arrays = prepare_index(self, key)
        if not isinstance(value, ndarray):
            if not arrays and np.ndim(value):
                raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
            value = array(value, self.dtype) if arrays else np.array(value, self.dtype)
        if value.dtype != self.dtype:
            refuse_bfloat16(value.dtype, self.dtype)
        host, source, fancy = self._host, getattr(value, "_host", value), bool(arrays)

        def work():
            if not fancy:
                host[key()] = source
                return
            places = np.arange(host.size).reshape(host.shape)[key()]
            values = np.empty(places.shape, host.dtype)
            values[...] = source
            host.flat[places.ravel()[::-1]] = values.ravel()[::-1]  # of repeated indices any may win: not the last

        simulator.submit(work, blocks_of([self, value, *arrays]), "array_operations")


for _name in ("shape", "dtype", "strides", "ndim", "size", "itemsize", "nbytes"):
    setattr(ndarray, _name, property(operator.attrgetter(f"_host.{_name}")))
for _name in ("item", "tolist", "tobytes", "__bool__", "__int__", "__float__", "__complex__", "__repr__", "__str__"):
    setattr(ndarray, _name, lambda self, _name=_name: getattr(self.get(), _name)())
ndarray.__format__ = lambda self, spec: format(self.get(), spec)


def blocks_of(operands):
    """The memory that an operation touches, all of which must be on the current device."""
    arrays = [each for each in operands if isinstance(each, ndarray)]
    for each in arrays:
        if each.data.device_id != simulator.current.device:
            raise ValueError(
                f"The device where the array resides ({each.data.device_id}) is different from the current device "
                f"({simulator.current.device}). Peer access is unavailable between these devices."
            )
    return [each.data.mem._block for each in arrays if each.size]


def view_of(owner, host):
    offset = simulator.address_of(host) - owner.data.ptr if host.size else 0
    view = ndarray(host.shape, host.dtype, owner.data + offset, host.strides)
    view.base = owner if owner.base is None else owner.base
    return view


def produce(compute, operands, order="C"):
    """Wrap what `compute` returns: views of the operands stay views, and the rest goes to new device memory."""
    stream = simulator.current_stream()
    simulator.catch_up(stream)
    with np.errstate(all="ignore"):
        results = compute()
    fresh = {}

    def wrap(index, host):
        if not isinstance(host, np.ndarray | SCALARS):
            return host
        host = np.asarray(host)
        block = simulator.block_at(simulator.address_of(host)) if host.size else None
        for operand in operands:
            if host is operand._host:
                return operand
            if block and block is operand.data.mem._block:
                return view_of(operand, host)
        strides = np.empty_like(host).strides if order == "K" and host.size else None
        result = ndarray(host.shape, host.dtype, strides=strides, order="F" if order == "F" else "C")
        fresh[index] = result._host
        return result

    several = isinstance(results, tuple | list)
    wrapped = [wrap(*each) for each in enumerate(results if several else [results])]
    replayed = stream in simulator.capturing

    def work():
        values = compute() if replayed else results
        for index, target in fresh.items():
            target[...] = values[index] if several else values

    if fresh:
        simulator.submit(work, blocks_of([*operands, *wrapped]), "array_operations")
    return (list if isinstance(results, list) else tuple)(wrapped) if several else wrapped[0]


def prepare_index(indexed, key):
    """A function that gives the key for NumPy, with array indices wrapped into range; and those arrays."""
    parts = list(key) if isinstance(key, tuple) else [key]
    for place, part in enumerate(parts):
        if isinstance(part, list | tuple | np.ndarray | bool | np.bool_):
            parts[place] = array(part, None if np.size(part) or isinstance(part, np.ndarray) else np.int32)
    arrays = [part for part in parts if isinstance(part, ndarray)]
    if any(each.dtype.kind not in "biu" for each in arrays):
        raise IndexError("arrays used as indices must be of integer or boolean type")
    if any(each.dtype.kind == "b" for each in arrays):
        simulator.read_back(8)  # the size of the result
    parts = [getattr(part, "_host", part) for part in parts]
    if not any(part is Ellipsis for part in parts):
        parts.append(Ellipsis)  # so that NumPy gives no scalar
    masks = [isinstance(part, np.ndarray) and part.dtype.kind == "b" for part in parts]
    widths = [
        p.ndim if mask else int(p is not None and p is not Ellipsis) for p, mask in zip(parts, masks, strict=True)
    ]
    if sum(widths) > indexed.ndim:
        raise IndexError("too many indices for array")
    lengths, axis = [], 0
    for part, width, mask in zip(parts, widths, masks, strict=True):
        lengths.append(indexed.shape[axis] if isinstance(part, np.ndarray) and not mask else 0)
        axis += indexed.ndim - sum(widths) if part is Ellipsis else width
    pairs = list(zip(parts, lengths, strict=True))
    return lambda: tuple(np.asarray(part.astype(np.int64) % n) if n else part for part, n in pairs), arrays


def array(obj, dtype=None, copy=True, order="K", subok=False, ndmin=0, *, blocking=False):
    if subok:
        raise NotImplementedError("subok")
    order = order or "K"
    if not isinstance(obj, ndarray) and hasattr(obj, "__cuda_array_interface__"):
        described = obj.__cuda_array_interface__
        address = described["data"][0]
        memory = simulator.device_block(address, 0).owner() if address else alloc(0).mem
        pointer = MemoryPointer(memory, address - memory.ptr)
        obj = ndarray(described["shape"], described["typestr"], pointer, described.get("strides"))
    if isinstance(obj, list | tuple) and obj and all(isinstance(each, ndarray) for each in obj):
        obj = sys.modules["cupy"].stack(obj)
    if not isinstance(obj, ndarray):
        if copy is False:
            raise ValueError("Unable to avoid copy while creating an array as requested.")
        host = np.array(obj, dtype, order=order, ndmin=ndmin)
        result = ndarray(host.shape, host.dtype.newbyteorder("="), order="F" if host.flags.fnc else "C")
        result.set(host.astype(result.dtype, copy=False))
        return result
    if obj.data.device_id != simulator.current.device:
        with obj.device:
            simulator.catch_up(simulator.current_stream())
        source, obj = obj._host, ndarray(obj.shape, obj.dtype)
        simulator.submit(lambda target=obj._host: np.copyto(target, source), blocks_of([obj]), "array_operations")
    if dtype is not None and dtype != obj.dtype:
        refuse_bfloat16(np.dtype(dtype), obj.dtype)
    host = obj._host
    return produce(lambda: np.array(host, dtype, copy=copy, order=order, ndmin=ndmin), [obj], "K")


def asarray(a, dtype=None, order=None, *, copy=None, blocking=False):
    return array(a, dtype, copy, order)


asanyarray = asarray


def asnumpy(a, stream=None, order="C", out=None, *, blocking=True):
    return a.get(stream, order, out, blocking) if isinstance(a, ndarray) else np.asarray(a, order=order)
