"""Tracing a model or a program, and making the files of an inference program from the traces."""

from __future__ import annotations

import graphlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.static._inputs import InputSpec
from pangrad.dialects.paddle.static._loading import Name, Step
from pangrad.dialects.paddle.static._operators import NAMED
from pangrad.dialects.paddle.static._programs import Program, Variable
from pangrad.dialects.paddle.static._scopes import Scope, running
from pangrad.dialects.paddle.static._translating import add_operations
from pangrad.dialects.paddle.static._writing import Added, Writer, for_release_1, with_named_slots, with_numbered_slots
from pangrad.export.portable.graph import Graph
from pangrad.export.portable.probing import agree, check_turning_points
from pangrad.export.portable.sampling import Samples, trace_at_several_sizes
from pangrad.export.portable.translation import Translation, translate
from pangrad.formats.paddle.programs import encode_program, files_of_values
from pangrad.formats.paddle.records import Declared, ProgramRecord
from pangrad.graph import deferred
from pangrad.graph.deferred import Symbol
from pangrad.nn.hosting import Host, as_module
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    from pangrad.dialects.paddle.nn._base import Layer

_OPSET = 17  # of the vocabulary that `_translating` knows
_SIDE, _LENGTH = 64, 12  # to trace a picture's and a sequence's free axes at


class Exported(NamedTuple):
    added: list[Added]
    declared: dict[str, Declared]
    constants: dict[str, np.ndarray]
    feeds: list[str]
    fetches: list[str]

    def record(self, *, numbered: bool) -> ProgramRecord:
        declared, form = dict(self.declared), with_numbered_slots if numbered else with_named_slots
        operations = [operation for added in self.added for operation in form(added, declared)]
        return ProgramRecord(declared, operations, self.feeds, self.fetches, numbered)

    def folder(self, model: Path, weights: Path | None) -> dict[Path, bytes]:
        """Release 1's files. Without a file for the `weights`, each has its own beside the program."""
        record = self.record(numbered=False)
        record.operations = list(map(for_release_1, record.operations))
        files = files_of_values(weights or model.parent, self.constants, separate=weights is None)
        return files | {model: encode_program(record)}

    def files(self, prefix: str) -> dict[Path, bytes]:
        """Both forms of the program, so that releases 2 and 3 load it. Release 3 has no operators on sequences."""
        files = files_of_values(Path(f"{prefix}.pdiparams"), self.constants, separate=False)
        files[Path(f"{prefix}.pdmodel")] = encode_program(self.record(numbered=False))
        if all(added.operator.kind for added in self.added):
            files[Path(f"{prefix}.json")] = encode_program(self.record(numbered=True))
        return files


def export_model(model: Layer, specs: Sequence[InputSpec]) -> Exported:
    writer, outputs = _traced(model, specs)
    return _finished(writer, [str(spec.name) for spec in specs], outputs)


def _traced(model: object, specs: Sequence[InputSpec]) -> tuple[Writer, list[Name]]:
    """Free axes are tried apart first. Only if the model can't take that are some taken to have one size."""
    examples = tuple(to_tensor(_example(spec)) for spec in specs)
    names = [str(spec.name) for spec in specs]
    labellings: list[Callable[[int, int], str]] = [
        lambda place, axis: f"axis {axis} of {names[place]}" if axis else f"the batch of {names[place]}",
        lambda place, axis: f"axis {axis} of {names[place]}" if axis else getattr(specs[place], "rows", "batch"),
        lambda place, axis: f"axis {axis}" if axis else "batch",
    ]
    choices: list[dict[str, dict[int, str]]] = []
    for label in labellings[: None if len(specs) > 1 else 1]:
        free = [[axis for axis, size in enumerate(spec.shape) if size < 0] for spec in specs]
        choices.append({name: {axis: label(place, axis) for axis in free[place]} for place, name in enumerate(names)})
    for free_axes in choices[:-1]:
        try:
            return _written(model, trace_at_several_sizes(model, examples, names, free_axes))
        except UnsupportedError:
            continue
    return _written(model, trace_at_several_sizes(model, examples, names, choices[-1]))


def _example(spec: InputSpec) -> np.ndarray:
    free = _SIDE if len(spec.shape) > 3 else _LENGTH
    shape = [size if size >= 0 else free if axis else 5 for axis, size in enumerate(spec.shape)]
    dtype = spec.dtype.dtype
    return np.zeros(shape, dtype) if dtype.kind in "iub" else np.random.default_rng(0).random(shape).astype(dtype)


def _written(model: object, samples: Samples) -> tuple[Writer, list[Name]]:
    def translated(samples: Samples) -> Translation:
        return translate(samples, (), Graph(_OPSET))

    def fingerprint(translation: Translation) -> object:
        return translation.operations, {name: x.tobytes() for name, x in translation.constants.items() if x.size < 64}

    translation = translated(samples)
    inputs = {name: [value.array for value in wire.values] for name, wire in translation.inputs.items()}
    with ops.no_grad(), running(Scope(), False):
        writer = Writer(inputs, translation.constants)
        names = add_operations(writer, translation.operations)
        outputs = [names[name] for name in translation.outputs]
        for name, wire in zip(outputs, translation.outputs.values(), strict=True):
            if not all(
                agree(x.numpy(), value.array) for x, value in zip(writer.values[name], wire.values, strict=True)
            ):
                raise UnsupportedError("Can't export this model: Paddle's operators would give other results.")
        check_turning_points(
            samples,
            fingerprint(translation),
            lambda more: fingerprint(translated(more)),
            lambda arrays: writer.evaluate(dict(zip(inputs, arrays, strict=True)), outputs),
        )
    trained = {name for name, x in as_module(model).named_parameters() if ops.requires_grad(x)}
    for weight in trained & writer.constants.keys():
        writer.declared[weight] = writer.declared[weight]._replace(trainable=True)
    return writer, outputs


def _finished(writer: Writer, feeds: list[str], outputs: Sequence[Name]) -> Exported:
    """Only what the outputs need, in an order in which it can run."""
    fetches = []
    for place, output in enumerate(outputs):
        fetches.append(Name(f"fetch_name_{place}"))
        writer.declared[fetches[-1]] = writer.declared[output]._replace(stored=False, trainable=False)
        writer.added.append(Added(NAMED["assign"], [output], [fetches[-1]], {}))
    makers = {name: place for place, added in enumerate(writer.added) for name in trees.leaves(added.outputs)}
    needs: dict[int, set[int]] = {}
    used, waiting = set(feeds), [makers[name] for name in fetches]
    while waiting:
        if (place := waiting.pop()) not in needs:
            names = [x for x in trees.leaves(list(writer.added[place].inputs)) if isinstance(x, Name)]
            needs[place] = {makers[name] for name in names if name in makers}
            used.update(names, trees.leaves(writer.added[place].outputs))
            waiting += needs[place]
    ordered = sorted(needs)
    if any(before > place for place in needs for before in needs[place]):
        ordered = list(graphlib.TopologicalSorter(needs).static_order())
    declared = {name: x for name, x in writer.declared.items() if name in used}
    constants = {name: x for name, x in writer.constants.items() if name in used}
    if not constants:  # Paddle refuses an empty file of weights
        constants["unused"], declared["unused"] = np.zeros(1, np.float32), Declared((1,), np.dtype("float32"), 0, True)
    return Exported([writer.added[place] for place in ordered], declared, constants, feeds, list(fetches))


class _Stretches(Host):
    """A program without its operators on sequences, whose results it takes and whose operands it gives."""

    def __init__(
        self, program: Program, scope: Scope, given: Sequence[deferred.Symbol], wanted: Sequence[Symbol]
    ) -> None:
        super().__init__(program)
        self._given, self._wanted, self._scope = given, wanted, scope
        needed = set(deferred.needed_nodes(wanted, {x.key for x in given}))
        self._weights: dict[int, Tensor] = {}
        for name, source in program._sources.items():
            if source.node in needed:
                variable = program._variables[name]
                if not variable.persistable:
                    raise ValueError(f"The outputs need {name}, which is not among the inputs to save.")
                weight = self._weights[source.key] = ops.detach(scope._require(name))
                weight.stop_gradient = not getattr(variable, "trainable", False)
                self.hold(name, weight, trainable=True)

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        values = self._weights | {symbol.key: x for symbol, x in zip(self._given, inputs, strict=True)}
        with running(self._scope, False):
            deferred.Schedule(self._wanted, values).run(values)
        return [values[symbol.key] for symbol in self._wanted]


def _step_of(node: deferred.Node) -> Step | None:
    step = getattr(node.function, "func", None)
    return step if isinstance(step, Step) and step.operator.lengths_from is not None else None


def export_program(program: Program, feeds: Sequence[Variable], fetches: Sequence[Variable], scope: Scope) -> Exported:
    """How sequences are cut is no part of a trace, so their operators are written as they are, between traced parts."""
    block = program.global_block()
    given, wanted = ([block.read(x.name) for x in part] for part in (feeds, fetches))
    lengths = {x._lod.key: Name(x.name) for x in reversed(feeds) if x._lod is not None}
    nodes = deferred.needed_nodes(wanted, {x.key for x in given} | lengths.keys())
    cuts = [(node, step) for node in nodes if (step := _step_of(node))]
    specs = [_spec(x.name, x.shape, x.dtype, x._lod) for x in feeds]
    for node, step in cuts:
        if node.args[0].key not in lengths:
            raise UnsupportedError(f"Can't export {step.__name__} of sequences other than those that are fed.")
        wanted += node.inputs[1:]
        for symbol in node.symbols():
            rows = None if step.operator.ends_sequences else node.args[0]
            specs.append(_spec(f"{step.__name__}_{len(specs)}.out", symbol.shape, symbol.dtype, rows))
            given.append(symbol)
    for node in nodes:
        if node.results is deferred.nodes.EFFECT or any(x and x.dtype.kind == "O" for x in trees.leaves(node.results)):
            raise UnsupportedError(f"Can't export {node.label}: it makes new sequences or an array of tensors.")
    writer, outputs = _traced(_Stretches(program, scope, given, wanted), specs)
    for x in feeds:
        writer.declared[x.name] = writer.declared[x.name]._replace(lod_level=x.lod_level)
    names = dict(zip((x.key for x in wanted), outputs, strict=True))
    made = {symbol.key: Name(str(spec.name)) for symbol, spec in zip(given, specs, strict=True)}
    for node, step in cuts:
        _splice(writer, node, step, lengths[node.args[0].key], names, made)
    return _finished(writer, [x.name for x in feeds], outputs[: len(fetches)])


def _spec(name: str, shape: Sequence[int], dtype: DTypeLike, lengths: deferred.Symbol | None) -> InputSpec:
    spec = InputSpec(shape, dtype, name)
    vars(spec)["rows"] = "batch" if lengths is None else f"the batch of {lengths.node.label}"
    return spec


def _splice(
    writer: Writer, node: deferred.Node, step: Step, fed: Name, names: Mapping[int, Name], made: Mapping[int, Name]
) -> None:
    """Not all of Paddle's operators pass sequences on, so those of the input `fed` are put back first."""
    inputs = [names[x.key] if isinstance(x, deferred.Symbol) else x for x in node.args[1:]]
    place, levels = step.operator.lengths_from or 0, writer.declared[fed].lod_level
    marked = Name(writer.fresh("lod_reset"))
    writer.declared[marked] = writer.declared[inputs[place]]._replace(lod_level=levels)
    writer.added.append(Added(NAMED["lod_reset"], [inputs[place], fed], [marked], {}))
    inputs[place] = marked
    writer.added.append(Added(step.operator, inputs, [made[key] for key in node.keys], step.attributes))
