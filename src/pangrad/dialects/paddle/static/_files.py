"""Saving and loading programs' values, and inference programs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad.core import trees
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import _files
from pangrad.dialects.paddle.static._executor import CompiledProgram, Executor, name_of, plain_program
from pangrad.dialects.paddle.static._exporting import export_program
from pangrad.dialects.paddle.static._loading import Loaded, files_at, load_program
from pangrad.dialects.paddle.static._programs import Program, Variable, program_of
from pangrad.dialects.paddle.static._scopes import global_scope, stored
from pangrad.formats.paddle.programs import files_of_values, read_values, write_together
from pangrad.formats.paddle.tensors import read_tensors

Place = str | os.PathLike[str]
AnyProgram = Program | CompiledProgram | None


@public
def save(program: AnyProgram, model_path: Place, protocol: int = 4) -> None:
    """Write the parameters to `model_path.pdparams`, and the other lasting values to `model_path.pdopt`."""
    for mode, suffix in (("param", "pdparams"), ("opt", "pdopt")):
        values = {name: x.numpy() for name, x in plain_program(program).state_dict(mode).items()}
        _files.save(values, f"{os.fspath(model_path)}.{suffix}", protocol)


@public
def load_program_state(model_path: Place, var_list: Iterable[Variable] | None = None) -> dict[str, np.ndarray]:
    """The arrays that `save` wrote, or those in a folder with a file for each variable."""
    prefix = os.fspath(model_path).removesuffix(".pdparams").removesuffix(".pdopt").removesuffix(".pdmodel")
    names = None if var_list is None else set(map(name_of, var_list))
    if not os.path.isfile(f"{prefix}.pdparams") and os.path.isdir(prefix):
        files = [x for x in sorted(Path(prefix).iterdir()) if x.is_file() and x.name != "__model__"]
        return {x.name: array for x in files if names is None or x.name in names for array in read_tensors(x)}
    state = _files.load(f"{prefix}.pdparams", return_numpy=True)
    if os.path.isfile(f"{prefix}.pdopt"):
        state |= _files.load(f"{prefix}.pdopt", return_numpy=True)
    return {name: x for name, x in state.items() if names is None or name in names}


@public
def set_program_state(program: AnyProgram, state_dict: Mapping[str, ArrayLike]) -> None:
    """Put into the global scope those of the arrays that the program has a variable for."""
    plain_program(program).set_state_dict(dict(state_dict))


@public(hints=("executor",))
def load(
    program: AnyProgram, model_path: Place, executor: Executor | None = None, var_list: Iterable[Variable] | None = None
) -> None:
    """Read what `save` wrote into the global scope. Every parameter, or every one in `var_list`, must be there."""
    wanted = None if var_list is None else list(var_list)
    state = load_program_state(model_path, wanted)
    if lacking := [x.name for x in wanted or plain_program(program).all_parameters() if x.name not in state]:
        raise ValueError(f"{os.fspath(model_path)} has no value for {lacking[0]}.")
    set_program_state(program, state)


def _chosen(
    program: Program, given: Iterable[Variable] | None, predicate: Callable[[Variable], bool] | None
) -> list[Variable]:
    return list(filter(predicate, program.list_vars()) if given is None else given)


@public(hints=("executor",))
def save_vars(
    executor: Executor,
    dirname: Place,
    main_program: AnyProgram = None,
    vars: Iterable[Variable] | None = None,
    predicate: Callable[[Variable], bool] | None = None,
    filename: str | None = None,
) -> None:
    """Write these variables, or those that satisfy `predicate`, each to its own file or all to `filename`."""
    names = [x.name for x in _chosen(plain_program(main_program), vars, predicate)]
    write_values(dirname, filename, {name: global_scope()._require(name) for name in names})


@public(hints=("executor",))
def load_vars(
    executor: Executor,
    dirname: Place,
    main_program: AnyProgram = None,
    vars: Iterable[Variable] | None = None,
    predicate: Callable[[Variable], bool] | None = None,
    filename: str | None = None,
) -> None:
    """Read what `save_vars` wrote into the global scope. If one doesn't fit, nothing changes."""
    shapes = {x.name: x.shape for x in _chosen(plain_program(main_program), vars, predicate)}
    for name, array in read_values(Path(dirname, filename or ""), shapes).items():
        global_scope().var(name).set(array)


def write_values(dirname: Place, filename: str | None, values: Mapping[str, ArrayLike]) -> None:
    arrays = {name: np.asarray(x) for name, x in values.items()}
    write_together(files_of_values(Path(dirname, filename or ""), arrays, separate=filename is None))


@public(hints=("executor", "clip_extra", "legacy_format"))
def save_inference_model(
    path_prefix: Place,
    feed_vars: Variable | Sequence[Variable],
    fetch_vars: Variable | Sequence[Variable],
    executor: Executor,
    *,
    program: AnyProgram = None,
    clip_extra: bool = True,
    legacy_format: bool = False,
) -> None:
    """Write the part of a program that leads from `feed_vars` to `fetch_vars`, for inference, with its weights."""
    whole = program_of(fetch_vars) if program is None else plain_program(program)
    exported = export_program(whole, trees.leaves(feed_vars), trees.leaves(fetch_vars), global_scope())
    write_together(exported.files(os.fspath(path_prefix)))


@public(hints=("executor",))
def load_inference_model(
    path_prefix: Place, executor: Executor, *, model_filename: str | None = None, params_filename: str | None = None
) -> list[Any]:
    """A saved program, the names of its inputs, and its output variables. Its weights go into the global scope."""
    if model_filename is None and params_filename is None:
        return into_scope(load_program(*files_at(path_prefix)))
    model = Path(path_prefix, model_filename or "__model__")
    if not model.is_file():
        model = files_at(model)[0]
    return into_scope(load_program(model, Path(path_prefix, params_filename or "")))


def into_scope(loaded: Loaded) -> list[Any]:
    for name, array in loaded.values.items():
        global_scope().var(name)._value = stored(array)
    return [loaded.program, loaded.feeds, loaded.fetches]
