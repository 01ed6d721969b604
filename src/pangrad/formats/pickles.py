"""Read a pickle without running code from it.

A pickle may name only what the caller lists, on two levels:

- `allowed` maps dotted names to objects that the file may hold and call. `PLAIN` has Python's containers and `NUMPY`
  has arrays, scalars and dtypes, as NumPy 1 and 2 write them.
- `admit(module, name)` is asked about any other name. The file may hold what it returns, but never call it. If that
  is a class, instances are made bare, with no `__new__`, `__init__` or `__setstate__`, and `restore` fills them.

Nothing is imported on a file's behalf.
"""

from __future__ import annotations

import collections
import os
import pickle
import struct
from collections.abc import Callable, Mapping
from typing import IO, Any, ClassVar

from pangrad.core.errors import DataError
from pangrad.formats.files import blaming, require, size_of
from pangrad.formats.pickled_numpy import NUMPY, Pending

__all__ = ["NUMPY", "PLAIN", "RestrictedUnpickler", "UnpicklingError", "read_pickle"]

# Python hashes a tuple by unguarded recursion, visiting a shared part each time that it appears.
MAX_TUPLE_DEPTH = 100
MAX_TUPLE_ITEMS = 100_000_000

_BUILTINS = (bool, int, float, complex, str, bytes, bytearray, tuple, list, dict, set, frozenset, slice, range)
_COLLECTIONS = (collections.OrderedDict, collections.defaultdict, collections.Counter, collections.deque)
_PLAIN_TYPES = (*_BUILTINS, *_COLLECTIONS)
_OLD_MODULES = {
    "__builtin__": "builtins",
    "copy_reg": "copyreg",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
}


def _encode(text: str, encoding: str) -> bytes:
    """How protocol 2 spells bytes. Any other codec's name would import a module."""
    if encoding != "latin1":
        raise ValueError(f"bytes are encoded as {encoding!r}")
    return require(text, str).encode("latin1")


PLAIN: dict[str, object] = {
    **{f"{cls.__module__}.{cls.__name__}": cls for cls in _PLAIN_TYPES},
    "builtins.long": int,
    "builtins.unicode": str,
    "builtins.xrange": range,
    "_codecs.encode": _encode,
}


class UnpicklingError(DataError, pickle.UnpicklingError):
    """A pickle is damaged, or names something that isn't allowed; `refused` is then that name."""

    refused: str | None = None


def read_pickle(
    path: str | os.PathLike[str], *, allowed: Mapping[str, object] | None = None, encoding: str = "latin1"
) -> Any:
    """The containers and arrays in a file. `encoding` is for Python 2's strings, as in CIFAR's files."""
    with open(path, "rb") as file:
        return RestrictedUnpickler(file, os.fspath(path), allowed=allowed, encoding=encoding).load()


class _BoundedFile:
    """Refuses a read past the end before memory is set aside for it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.size = size_of(file)

    def read(self, count: int) -> bytes:
        if count > self.size or len(content := self.file.read(count)) < count:
            raise EOFError
        return content

    def readline(self) -> bytes:
        if not (line := self.file.readline()).endswith(b"\n"):
            raise EOFError
        return line


class _Memo(dict[int, object]):
    def __getitem__(self, key: int) -> object:
        value = super().__getitem__(key)
        return value.built if type(value) is Pending else value


def _update_attributes(instance: object, state: dict[str, object]) -> None:
    vars(instance).update(state)


# The C unpickler lets only names be checked. Python's lets each opcode that calls or changes an object be checked too.
_Unpickler: Any = pickle._Unpickler


class RestrictedUnpickler(_Unpickler):
    """Reads pickles from a seekable `file`, which errors call `name`. `allowed` defaults to `PLAIN | NUMPY`."""

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = dict(_Unpickler.dispatch)
    trusted = False  # whether the user lets the file call and change anything that it can name

    def __init__(
        self,
        file: IO[bytes],
        name: str,
        *,
        allowed: Mapping[str, object] | None = None,
        admit: Callable[[str, str], object] = lambda module, name: None,
        restore: Callable[[object, dict[str, object]], None] = _update_attributes,
        encoding: str = "latin1",
    ) -> None:
        super().__init__(_BoundedFile(file), encoding=encoding)
        self.name = name
        self.allowed = PLAIN | NUMPY if allowed is None else allowed
        self.admit, self.restore = admit, restore
        self.memo = _Memo()
        self._callable = {id(value) for value in self.allowed.values()}
        # These are keyed by id, and hold their objects so that no id is used twice.
        self._made: dict[int, object] = {}
        self._bare: dict[int, object] = {}
        self._tuples: dict[int, tuple[tuple, int, int]] = {}

    def load(self) -> Any:
        with blaming(self.name, UnpicklingError):
            return super().load()

    def find_class(self, module: str, name: str) -> Any:
        dotted = f"{_OLD_MODULES.get(module, module)}.{name}"
        if dotted in self.allowed:
            return self.allowed[dotted]
        admitted = self.admit(module, name)
        if admitted is None:
            raise self._refusal("names", dotted)
        return admitted

    def _refusal(self, verb: str, what: str) -> UnpicklingError:
        error = UnpicklingError(f"{self.name} {verb} {what[:200]!r}, which is not allowed: loading it could run code.")
        error.refused = what
        return error

    def _call(self, function: Any, arguments: tuple) -> object:
        if id(function) not in self._callable and not self.trusted:
            raise self._refusal("calls", _describe(function))
        if function in _PLAIN_TYPES:
            _check_container_arguments(function, arguments)
        result = function(*arguments)
        self._made[id(result)] = result
        return self._measured(result) if type(result) is tuple else result

    def _is_trusted_class(self, cls: object) -> bool:
        """The caller has put it in `allowed`, so its own `__new__` and `__setstate__` may run."""
        return (self.trusted or id(cls) in self._callable) and cls not in _PLAIN_TYPES

    def _new(self, cls: Any, arguments: tuple, keywords: dict[str, object]) -> object:
        if self._is_trusted_class(cls):
            instance = cls.__new__(cls, *arguments, **keywords)
            self._made[id(instance)] = instance
        elif arguments or keywords:
            raise self._refusal("calls", _describe(cls))
        else:
            instance = object.__new__(cls)
            self._bare[id(instance)] = instance
        return instance

    def _instantiate(self, cls: type, arguments: list) -> None:
        self.append(self._call(cls, tuple(arguments)))

    def _load_reduce(self) -> None:
        arguments = require(self.stack.pop(), tuple)
        self.stack[-1] = self._call(self.stack[-1], arguments)

    def _load_newobj(self) -> None:
        arguments = self.stack.pop()
        self.stack[-1] = self._new(self.stack[-1], arguments, {})

    def _load_newobj_ex(self) -> None:
        keywords, arguments = self.stack.pop(), self.stack.pop()
        self.stack[-1] = self._new(self.stack[-1], arguments, keywords)

    def _load_build(self) -> None:
        instance, state = self.stack[-2:]
        if type(instance) is Pending:
            instance.built = instance.build(require(state, tuple))
            self.stack[-2:] = [instance.built]
        elif id(instance) in self._bare:
            self.restore(instance, dict.copy(self.stack.pop()))
        elif type(instance) is collections.OrderedDict:
            if any(hasattr(collections.OrderedDict, key) for key in require(state, dict)):
                raise self._refusal("changes", "collections.OrderedDict")
            _update_attributes(instance, self.stack.pop())
        elif self.trusted or (id(instance) in self._made and self._is_trusted_class(type(instance))):
            _Unpickler.load_build(self)
        else:
            raise self._refusal("changes", _describe(instance))

    def _load_bytearray8(self) -> None:
        (size,) = struct.unpack("<Q", self.read(8))
        self.append(bytearray(self.read(size)))

    def _measured(self, value: tuple) -> tuple:
        inner = [self._tuples[id(item)] for item in value if id(item) in self._tuples]
        depth = 1 + max((depth for _, depth, _ in inner), default=0)
        items = len(value) + sum(items for _, _, items in inner)
        if depth > MAX_TUPLE_DEPTH or items > MAX_TUPLE_ITEMS:
            raise UnpicklingError(
                f"{self.name} nests tuples past the limit of {MAX_TUPLE_DEPTH} levels or {MAX_TUPLE_ITEMS} items."
            )
        self._tuples[id(value)] = (value, depth, items)
        return value

    dispatch[pickle.REDUCE[0]] = _load_reduce
    dispatch[pickle.NEWOBJ[0]] = _load_newobj
    dispatch[pickle.NEWOBJ_EX[0]] = _load_newobj_ex
    dispatch[pickle.BUILD[0]] = _load_build
    dispatch[pickle.BYTEARRAY8[0]] = _load_bytearray8


def _describe(value: object) -> str:
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{named.__module__}.{named.__qualname__}"


def _check_container_arguments(cls: type, arguments: tuple) -> None:
    """Keep a few bytes from asking for any amount of memory, as `bytes(10**12)` or `list(range(10**12))` would."""
    if cls is collections.defaultdict:
        fits = all(factory is None or factory in _PLAIN_TYPES for factory in arguments)
    elif cls in (slice, range, complex):
        fits = True
    elif cls in (bytes, bytearray):
        fits = not arguments or isinstance(arguments[0], bytes) or arguments[1:] == ("latin-1",)
    else:
        fits = cls is not str and (not arguments or isinstance(arguments[0], list | tuple | dict))
    if not fits:
        raise TypeError(f"unexpected arguments for {cls.__name__}")


def _guard_filling(opcode: bytes, operands: int | None, kinds: tuple[type, ...]) -> None:
    """An opcode that fills a container would call the methods of any other object. None means up to the mark."""
    fill = _Unpickler.dispatch[opcode[0]]

    def load(self: RestrictedUnpickler) -> None:
        container = self.metastack[-1][-1] if operands is None else self.stack[-1 - operands]
        if not isinstance(container, kinds) and not self.trusted:
            raise self._refusal("changes", _describe(container))
        fill(self)

    RestrictedUnpickler.dispatch[opcode[0]] = load


def _guard_tuple(opcode: bytes) -> None:
    make = _Unpickler.dispatch[opcode[0]]

    def load(self: RestrictedUnpickler) -> None:
        make(self)
        self._measured(self.stack[-1])

    RestrictedUnpickler.dispatch[opcode[0]] = load


_guard_filling(pickle.APPEND, 1, (list, collections.deque))
_guard_filling(pickle.APPENDS, None, (list, collections.deque))
_guard_filling(pickle.SETITEM, 2, (dict,))
_guard_filling(pickle.SETITEMS, None, (dict,))
_guard_filling(pickle.ADDITEMS, None, (set,))
for _opcode in (pickle.TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3):
    _guard_tuple(_opcode)
