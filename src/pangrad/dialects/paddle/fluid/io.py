"""Files of variables and of inference programs, and readers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pangrad.core import trees
from pangrad.dialects.kit import public
from pangrad.dialects.paddle.fluid._feeding import DataLoader, PyReader
from pangrad.dialects.paddle.io import BatchSampler, Dataset
from pangrad.dialects.paddle.reader import (
    batch,
    buffered,
    cache,
    chain,
    compose,
    firstn,
    map_readers,
    multiprocess_reader,
    shuffle,
    xmap_readers,
)
from pangrad.dialects.paddle.static._executor import Executor, plain_program
from pangrad.dialects.paddle.static._exporting import export_program
from pangrad.dialects.paddle.static._files import (
    AnyProgram,
    Place,
    into_scope,
    load,
    load_program_state,
    load_vars,
    save,
    save_vars,
    set_program_state,
    write_values,
)
from pangrad.dialects.paddle.static._loading import load_program
from pangrad.dialects.paddle.static._programs import Parameter, Variable
from pangrad.dialects.paddle.static._scopes import global_scope
from pangrad.formats.paddle.programs import read_values, write_together

__all__ = [
    "BatchSampler", "DataLoader", "Dataset", "PyReader", "batch", "buffered", "cache", "chain", "compose", "firstn",
    "get_program_parameter", "get_program_persistable_vars", "is_parameter", "is_persistable", "load",
    "load_inference_model", "load_params", "load_persistables", "load_program_state", "load_vars", "map_readers",
    "multiprocess_reader", "save", "save_inference_model", "save_params", "save_persistables", "save_vars",
    "set_program_state", "shuffle", "xmap_readers",
]  # fmt: skip


@public
def is_parameter(var: Variable) -> bool:
    """Whether a variable is a layer's parameter."""
    return isinstance(var, Parameter)


@public
def is_persistable(var: Variable) -> bool:
    """Whether a variable lives in a scope."""
    return var.persistable


@public
def get_program_parameter(program: AnyProgram) -> list[Parameter]:
    """A program's parameters."""
    return plain_program(program).all_parameters()


@public
def get_program_persistable_vars(program: AnyProgram) -> list[Variable]:
    """A program's variables that live in a scope."""
    return list(filter(is_persistable, plain_program(program).list_vars()))


@public
def save_params(
    executor: Executor, dirname: Place, main_program: AnyProgram = None, filename: str | None = None
) -> None:
    """Write the parameters, each to its own file or all to `filename`."""
    save_vars(executor, dirname, main_program, None, is_parameter, filename)


@public
def load_params(
    executor: Executor, dirname: Place, main_program: AnyProgram = None, filename: str | None = None
) -> None:
    """Read what `save_params` wrote."""
    load_vars(executor, dirname, main_program, None, is_parameter, filename)


@public(hints=("executor",))
def save_persistables(
    executor: Executor, dirname: Place, main_program: AnyProgram = None, filename: str | None = None
) -> None:
    """Write all that training needs to go on: the parameters, the optimizers' states and the count of steps."""
    write_values(dirname, filename, plain_program(main_program).state_dict())


@public(hints=("executor",))
def load_persistables(
    executor: Executor, dirname: Place, main_program: AnyProgram = None, filename: str | None = None
) -> None:
    """Read what `save_persistables` wrote."""
    program = plain_program(main_program)
    shapes = {x.name: x.shape for x in get_program_persistable_vars(program)}
    for optimizer in program._optimizers:
        shapes |= optimizer.state_shapes()
    program.set_state_dict(read_values(Path(dirname, filename or ""), shapes))


@public(hints=("executor", "export_for_deployment"))
def save_inference_model(
    dirname: Place,
    feeded_var_names: str | Sequence[str],
    target_vars: Variable | Sequence[Variable],
    executor: Executor,
    main_program: AnyProgram = None,
    model_filename: str | None = None,
    params_filename: str | None = None,
    export_for_deployment: bool = True,
    program_only: bool = False,
) -> list[str]:
    """Write the part of a program that leads from the inputs to `target_vars`. Returns the names of its outputs."""
    program = plain_program(main_program)
    feeds = list(map(program.global_block().var, trees.leaves(feeded_var_names)))
    exported = export_program(program, feeds, trees.leaves(target_vars), global_scope())
    model = Path(dirname, Path(model_filename or "__model__").name)
    files = exported.folder(model, Path(dirname, Path(params_filename).name) if params_filename else None)
    write_together({model: files[model]} if program_only else files)
    return list(map(str, exported.fetches))


@public(hints=("executor",))
def load_inference_model(
    dirname: Place, executor: Executor, model_filename: str | None = None, params_filename: str | None = None
) -> list[Any]:
    """A saved program, the names of its inputs, and its output variables. Its weights go into the global scope."""
    model, weights = (Path(dirname, Path(name).name) for name in (model_filename or "__model__", params_filename or ""))
    if not model.is_file():
        raise ValueError(f"There is no program {model}.")
    return into_scope(load_program(model, weights))
