"""Reading and writing the files of a program and its weights."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats.atomic import atomic_path
from pangrad.formats.files import blaming
from pangrad.formats.paddle import descriptions, pir
from pangrad.formats.paddle.records import ProgramRecord
from pangrad.formats.paddle.tensors import encode_tensors, read_tensors


def read_program(path: str | os.PathLike[str]) -> ProgramRecord:
    """A program in either form. Its operations are only names and numbers: none is looked up or run here."""
    content = Path(path).read_bytes()
    with blaming(os.fspath(path)):
        text = content.removeprefix(b"\xef\xbb\xbf")
        is_json = text.startswith(b"{") or Path(path).suffix.lower() == ".json"
        program = pir.decode(text) if is_json else descriptions.decode(content)
    if not program.fetches:
        raise DataError(f"{path} is truncated, or is no inference program: it has no outputs.")
    if unknown := [name for name in (*program.feeds, *program.fetches) if name not in program.variables]:
        raise DataError(f"{path} is damaged: it doesn't declare its variable {unknown[0]!r}.")
    return program


def encode_program(program: ProgramRecord) -> bytes:
    return pir.encode(program) if program.numbered else descriptions.encode(program)


def read_values(path: Path, shapes: Mapping[str, Sequence[int]]) -> dict[str, np.ndarray]:
    """The arrays with these names, from one file that has them in sorted order or from a folder with a file each."""
    names = sorted(shapes)
    values = {}
    for file, held in [(_member(path, name), [name]) for name in names] if path.is_dir() else [(path, names)]:
        arrays = read_tensors(file) if held else []
        if len(arrays) != len(held):
            raise DataError(f"{file} holds {len(arrays)} tensors, but the program needs {len(held)} from it.")
        for name, array in zip(held, arrays, strict=True):
            wanted = tuple(shapes[name])
            if array.shape != wanted and min(wanted, default=0) >= 0 and 0 not in wanted and array.size:
                raise DataError(f"{file} has the shape {array.shape} for {name!r}, but the program needs {wanted}.")
            values[name] = array
    return values


def files_of_values(path: Path, values: Mapping[str, np.ndarray], *, separate: bool) -> dict[Path, bytes]:
    """What `read_values` reads."""
    if separate:
        return {_member(path, name): encode_tensors([array]) for name, array in values.items()}
    return {path: encode_tensors(values[name] for name in sorted(values))}


def _member(folder: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts or not name.isprintable():
        raise DataError(f"The variable {name!r} can't have a file inside {folder}.")
    return folder / name


def write_together(files: Mapping[Path, bytes]) -> None:
    """No file is replaced until all have been written. Missing folders are made."""
    with ExitStack() as drafts:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts.enter_context(atomic_path(path)).write_bytes(content)
