"""From IR to callable code, by way of a cache of object files on disk."""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from pangrad.backends.cpu.target import Target
from pangrad.core import locks

# Stands for the hash of the module in its symbols' names, so that one engine can hold every module.
UNIQUE = "$unique"
_DIGEST_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    return Path(os.environ.get("PANGRAD_CACHE") or platformdirs.user_cache_dir("pangrad")) / "kernels"


def _new_machine(target: Target) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(target.triple).create_target_machine(target.cpu, target.features, opt=2, jit=True)


_machine = cache(_new_machine)


@cache
def _engine(target: Target) -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine(target))


def object_code(text: str, target: Target) -> bytes:
    """Kernels are written as they should run, so the only pass needed puts variables in registers."""
    machine, module = _machine(target), llvm.parse_assembly(text)
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return machine.emit_object(module)


def load(text: str, target: Target, *names: str) -> list[int]:
    """The addresses of a module's functions, whose names end in `UNIQUE`."""
    digest = hashlib.sha256(f"{llvmlite.__version__} {target}\n{text}".encode()).hexdigest()[:32]
    symbols = [name.replace(UNIQUE, f"_{digest}") for name in names]
    with locks.engine, locks.ctrl_c_deferred():  # llvmlite has finalizers and locks that an interrupt would break
        engine = _engine(target)
        if not engine.get_function_address(symbols[0]):
            path = cache_folder() / digest
            code = _read(path)
            if code is None:
                code = object_code(text.replace(UNIQUE, f"_{digest}"), target)
                _write(path, code)
            engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            engine.finalize_object()
        return [engine.get_function_address(symbol) for symbol in symbols]


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _read(path: Path) -> bytes | None:
    """None unless the file is whole: a damaged object would crash the process."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, code = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
    return code if checksum == _checksum(path, code) else None


def _write(path: Path, code: bytes) -> None:
    with contextlib.suppress(OSError):  # a cache that can't be written costs only a recompile
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(_checksum(path, code) + code)
            draft.replace(path)
