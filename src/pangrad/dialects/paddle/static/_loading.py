"""From the records of a program file to a program."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import DataError, PangradError, UnsupportedError
from pangrad.dialects.paddle.static import _layer_operators, _sequence_operators, _tensor_operators  # noqa: F401
from pangrad.dialects.paddle.static._building import new_input
from pangrad.dialects.paddle.static._operators import NAMED, NUMBERED, Operator
from pangrad.dialects.paddle.static._programs import (
    ANY_VALUE,
    Parameter,
    Program,
    Variable,
    append,
    outline_for,
    program_guard,
    program_of,
)
from pangrad.formats.files import blaming
from pangrad.formats.paddle.programs import read_program, read_values
from pangrad.formats.paddle.records import Operation, ProgramRecord
from pangrad.graph import deferred


class Step:
    """A node's function: one operator with its attributes. `origin` is the file that it came from."""

    def __init__(self, operator: Operator, attributes: Mapping[str, object], origin: str | None = None) -> None:
        self.operator, self.attributes, self._origin = operator, attributes, origin
        self.__name__ = operator.kind or operator.old_kind

    def __call__(self, *inputs: object) -> list[object]:
        try:
            return self.operator.results(*inputs, **self.attributes)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            if self._origin is None:
                raise
            kind = type(error) if isinstance(error, PangradError) else DataError
            raise kind(f"The operator {self.__name__} of {self._origin} fails: {error}") from error


def lengths_of(x: Variable, user: str) -> deferred.Symbol:
    if getattr(x, "_lod", None) is None:
        raise ValueError(f"{user} needs sequences, but {x.name} has none. Declare its input with lod_level=1.")
    assert x._lod is not None
    return x._lod


def append_step(step: Step, inputs: Sequence[Any], like: list[object], prefix: str | None = None) -> list[Any]:
    """Variables for the operator's outputs."""
    if step.operator.lengths_from is None:
        return append(step, inputs, like=like, prefix=prefix)
    source = inputs[step.operator.lengths_from]
    lod: deferred.Symbol | None = lengths_of(source, step.__name__)
    levels = source.lod_level
    results = append(step, (lod, *inputs), like=like, prefix=prefix, program=program_of(source))
    if step.operator.ends_sequences:
        levels -= 1
        lod = deferred.Node(lambda lengths: lengths[:-1], (lod,), like=ANY_VALUE).outputs() if levels else None
    for result in results:
        result._lod, result.lod_level = lod, levels
    return results


def arguments_of(operator: Operator, operation: Operation, numbered: bool) -> list[object]:
    """For each input: a `Name`, a list of them, an attribute's value, or None."""

    def argument(place: int, places: str) -> object:
        if numbered and (given := operation.inputs.get(place)):
            return list(map(Name, given)) if isinstance(given, list) else Name(given)
        for slot in places.split("|"):
            if names := operation.inputs.get(slot.rstrip("*")):
                return list(map(Name, names)) if slot.endswith("*") or len(names) > 1 else Name(names[0])
            if (value := operation.attributes.get(slot)) is not None and (value != [] or slot == places.split("|")[-1]):
                return value
        return None

    return [argument(place, places) for place, places in enumerate(operator.inputs)]


class Name(str):
    """Of a variable, among values of attributes."""


def _outputs_of(operator: Operator, operation: Operation, numbered: bool) -> list[str | list[str] | None]:
    if numbered:
        return [operation.outputs.get(place) for place in range(len(operator.outputs))]
    found = [(slot, operation.outputs.get(slot.rstrip("*"))) for slot in operator.outputs]
    return [None if not names else names if slot.endswith("*") else names[0] for slot, names in found]


class Loaded(NamedTuple):
    program: Program
    feeds: list[str]
    fetches: list[Variable]
    values: dict[str, np.ndarray]


def load_program(path: Path, weights: Path) -> Loaded:
    """`weights` is a file, or a folder with a file for each."""
    record = read_program(path)
    table = NUMBERED if record.numbered else NAMED
    if lacking := sorted({operation.kind for operation in record.operations} - table.keys()):
        raise UnsupportedError(f"{path} uses operators that pangrad lacks: {', '.join(map(repr, lacking))}.")
    values = read_values(weights, {name: record.variables[name].shape for name in record.stored})
    program = Program()
    with blaming(os.fspath(path)), program_guard(program, Program()):
        _build(program, record, values, os.fspath(path))
        fetches = [program.global_block().var(name) for name in record.fetches]
    return Loaded(program, record.feeds, fetches, values)


def _build(program: Program, record: ProgramRecord, values: Mapping[str, np.ndarray], origin: str) -> None:
    for name, array in values.items():
        parameter = Parameter(program, name, outline_for(array.shape, array.dtype))
        parameter.trainable = record.variables[name].trainable and array.dtype.kind == "f"
        parameter.optimize_attr = {"learning_rate": 1.0}
        program.add_source(parameter)
    for name in record.feeds:
        declared = record.variables[name]
        new_input(name, declared.shape, declared.dtype, declared.lod_level, checked=False)

    def outline(name: str | None) -> deferred.Outline | None:
        return None if name is None else outline_for(*record.variables[name][:2])

    def found(x: object) -> object:
        return program.global_block().var(x) if isinstance(x, Name) else x

    for operation in record.operations:
        operator = (NUMBERED if record.numbered else NAMED)[operation.kind]
        renamed = {} if record.numbered else operator.renamed
        attributes = {renamed.get(key, key): value for key, value in operation.attributes.items()}
        inputs = trees.mapped(found, arguments_of(operator, operation, record.numbered))
        names = _outputs_of(operator, operation, record.numbered)
        results = append_step(Step(operator, attributes, origin), inputs, trees.mapped(outline, names))
        for name, result in zip(trees.leaves(names), trees.leaves(results), strict=True):
            if name is not None:
                _rename(program, result, name)
    if not record.numbered:
        _keep_one_axis(program, record)


def _rename(program: Program, variable: Variable, name: str) -> None:
    block = program.global_block()
    del program._variables[variable.name]
    symbol, variable.name = block._symbols.pop(variable.name), name
    program.declare(variable, symbol)


def _keep_one_axis(program: Program, record: ProgramRecord) -> None:
    """Before release 2.5 no result was a bare number."""
    for name in record.fetches:
        if record.variables[name].shape == (1,):
            variable = program.global_block().var(name)
            _rename(program, append(ops.flatten, (variable,), like=variable._outline), name)


def files_at(prefix: str | os.PathLike[str]) -> tuple[Path, Path]:
    """The program and the weights that were saved under a prefix, or in a folder as release 1 does."""
    prefix = os.fspath(prefix)
    if found := [path for path in (Path(f"{prefix}.json"), Path(f"{prefix}.pdmodel")) if path.is_file()]:
        return max(found, key=lambda path: int(path.stat().st_mtime)), Path(f"{prefix}.pdiparams")
    if (model := Path(prefix, "__model__")).is_file():
        combined = [path for path in (Path(prefix, "__params__"), Path(prefix, "__variables__")) if path.is_file()]
        return model, combined[0] if combined else Path(prefix)
    raise ValueError(f"There is no program at {prefix}: neither {prefix}.json, {prefix}.pdmodel nor {model}.")
