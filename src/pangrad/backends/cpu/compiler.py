"""From IR to callable code, by way of a cache of object files on disk."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import tempfile
import weakref
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from pangrad.backends.cpu import linking
from pangrad.backends.cpu.target import Target
from pangrad.core import locks

# Stands for the hash of the module in its symbols' names, so that one engine can hold every module.
UNIQUE = "$unique"
_SHELF_BYTES = 32 << 20
_BYTES_PER_MODULE = 16 << 10  # that loading takes, beyond the object's own
_DISK_BYTES, _BLOCK_BYTES = 256 << 20, 4 << 10
_WRITES_PER_TRIM = 256  # on average, over all processes
_DIGEST_BYTES = hashlib.sha256().digest_size
_OBJECT_NAME = re.compile("[0-9a-f]{32}")


def cache_folder() -> Path:
    return Path(os.environ.get("PANGRAD_CACHE") or platformdirs.user_cache_dir("pangrad")) / "kernels"


def _new_machine(target: Target) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(target.triple).create_target_machine(target.cpu, target.features, opt=2, jit=True)


_machine = cache(_new_machine)


class Shelf:
    """Loaded code, which LLVM can only free all at once. Whatever holds an address must hold the shelf too."""

    def __init__(self, target: Target) -> None:
        linking.bind()
        self.engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine(target))
        self.nbytes = 0
        _engines[weakref.ref(self)] = self.engine


_open_shelves: dict[Target, Shelf] = {}
_engines: dict[weakref.ref[Shelf], Any] = {}  # closed by `_open_shelf`, since a finalizer could swallow a Ctrl-C


def _open_shelf(target: Target) -> Shelf:
    """The one that takes new code. A full one lives on only while kernels and programs use it."""
    shelf = _open_shelves.get(target)
    if shelf is None or shelf.nbytes > _SHELF_BYTES:
        for unused in [reference for reference in _engines if reference() is None]:
            _engines.pop(unused).close()
        shelf = _open_shelves[target] = Shelf(target)
    return shelf


def object_code(text: str, target: Target) -> bytes:
    """Kernels are written as they should run, so the only pass needed puts variables in registers."""
    machine, module = _machine(target), llvm.parse_assembly(text)
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return machine.emit_object(module)


def load(text: str, target: Target, *names: str) -> tuple[list[int], Shelf]:
    """The addresses of a module's functions, whose names end in `UNIQUE`, and what keeps their code in memory."""
    digest = hashlib.sha256(f"{llvmlite.__version__} {target}\n{text}".encode()).hexdigest()[:32]
    symbols = [name.replace(UNIQUE, f"_{digest}") for name in names]
    with locks.engine, locks.ctrl_c_deferred():  # llvmlite has finalizers and locks that an interrupt would break
        engine = (shelf := _open_shelf(target)).engine
        if not engine.get_function_address(symbols[0]):
            path = cache_folder() / digest
            code = _read(path)
            if code is None:
                code = object_code(text.replace(UNIQUE, f"_{digest}"), target)
                _write(path, code)
            engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            engine.finalize_object()
            shelf.nbytes += len(code) + _BYTES_PER_MODULE
        return [engine.get_function_address(symbol) for symbol in symbols], shelf


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _read(path: Path) -> bytes | None:
    """None unless the file is whole: a damaged object would crash the process."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, code = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
    if checksum != _checksum(path, code):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # for `_trim`
    return code


def _write(path: Path, code: bytes) -> None:
    with contextlib.suppress(OSError):  # a cache that can't be written costs only a recompile
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(_checksum(path, code) + code)
            draft.replace(path)
        if int(path.name, 16) % _WRITES_PER_TRIM == 0:
            _trim(path.parent)


def _trim(folder: Path) -> None:
    """If the cache has outgrown its bound, delete the objects that have lain unused the longest."""
    objects = []
    for entry in os.scandir(folder):
        with contextlib.suppress(OSError):  # another process may be trimming too
            if _OBJECT_NAME.fullmatch(entry.name):
                status = entry.stat()
                objects.append((status.st_mtime, -(-status.st_size // _BLOCK_BYTES) * _BLOCK_BYTES, entry.path))
    total = sum(size for _, size, _ in objects)
    for _, size, name in sorted(objects) if total > _DISK_BYTES else ():
        if total <= _DISK_BYTES * 3 // 4:
            break
        total -= size
        with contextlib.suppress(OSError):
            os.remove(name)
