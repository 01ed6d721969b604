"""Writing the operations of one of the dialect's graphs as steps of TensorFlow's own ops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import leaves, mapped
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.context import entered
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.op import Op
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, StringTensor, Tensor
from pangrad.dialects.tensorflow._graphdef import ops  # noqa: F401  (they fill the table)
from pangrad.dialects.tensorflow._graphdef.builder import Block, Builder, Step, Unwritable, Wire, needed_steps
from pangrad.dialects.tensorflow._graphdef.differentiation import backward, zeros_for
from pangrad.dialects.tensorflow._graphdef.parcels import Parcel, Parcels
from pangrad.dialects.tensorflow._graphdef.primitives import traced_function, traced_op
from pangrad.dialects.tensorflow._graphdef.serializing import Serializer
from pangrad.dialects.tensorflow._graphdef.table import WRITERS
from pangrad.formats.tensorflow.graphs import UNWRITTEN

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow._runtime.function import Trace
    from pangrad.dialects.tensorflow._runtime.variables import Variable


class Writer(Builder):
    """A builder that knows the dialect's operations and variables.

    A variable of a 1.x graph is a reference, unless a branch or loop writes it or all are to be `resources`. `bound`
    has, for each function, the variables and `assets` that it takes after its own arguments.
    """

    def __init__(self, assets: Iterable[object] = (), *, resources: bool = False) -> None:
        super().__init__()
        self._resources = resources
        self.operation: Any = None  # the one that is being written
        self.formulas: dict[str, Any] = {}  # those that were found, by op and arguments
        self.bound: dict[Block, list[Variable | Tensor]] = {}
        self._assets = set(map(id, assets))
        self._root = self.graph
        self._outside: dict[tuple[Block, int], Wire] = {}  # variables and eager tensors, by their ids
        self._values: dict[int, Wire | Parcel] = {}  # by the keys of symbols
        self._steps: dict[Operation, Step] = {}
        self._members: dict[int, list[Operation]] = defaultdict(list)  # by the id of their collector
        self._written_inside: set[int] = set()
        self._hoists_reads = False

    def add_graph(self, graph: Graph) -> None:
        """Every operation, under its name. One that can't be written becomes a placeholder that says why."""
        self._survey(graph)
        inner = [x for x in graph.operations if x.collector is not graph.collectors[0]]
        self._written_inside = {id(x) for operation in inner for x in _written_by(operation)}
        for operation in self._members[id(graph.collectors[0])]:
            self.forget_order()
            self._hoists_reads = bool(operation.blocks) and not operation.node.stateful
            try:
                step = self._write(operation)
            except Unwritable as error:
                self.forget_order()
                step = self._stand_in(operation, str(error))
            if graph._operations.get(operation.name) is not operation:
                step.name = None
        self.forget_order()

    def add_function(self, trace: Trace, inputs: Sequence[SymbolicTensor], title: str) -> Block:
        """The function of a trace, which takes its `inputs` in this order, and keeps that of its effects."""
        self._survey(trace.graph)
        block = self._root = Block(self, title=title)
        self.bound[block] = []
        for x in inputs:
            if x.dtype is dtypes.variant:
                raise UnsupportedError(f"{title} can't be written: its argument {x.op.name} holds a Python object.")
            block.parameters.append(block.argument(x.dtype, x.op.name))
            block.parameters[-1].shape = x.shape.sizes
        try:
            with self.inside(block):
                self.finish(block, self._write_block((trace.graph.collectors[0], inputs, trace.outputs)))
        except Unwritable as error:
            raise UnsupportedError(f"{title} can't be written. {error}") from None
        finally:
            self._root = self.graph
        return block

    def handle(self, variable: Variable) -> Wire:
        """A variable's resource, or the reference to it."""
        key = self._root, id(variable)
        if key not in self._outside:
            if self._root is not self.graph:
                handle = self._bind(variable, dtypes.resource)
            else:
                resource = self._resources or variable._graph is None or id(variable) in self._written_inside
                settings = {"dtype": variable.dtype, "shape": variable.shape.sizes}
                with self.inside(self.graph):
                    if resource:  # a name may be shared, and the resource must not
                        handle = self.op(
                            "VarHandleOp", shared_name=f"{variable._name}_{len(self._outside)}", **settings
                        )
                    else:
                        handle = self.op("VariableV2", **settings)
                        handle.shape = variable.shape.sizes
                handle.step.scope = variable._name
            handle.held = variable.dtype if handle.dtype is dtypes.resource else None
            self._outside[key] = handle
        return self._outside[key]

    def read(self, variable: Variable) -> Wire:
        handle = self.handle(variable)
        if handle.held is None:
            return handle
        hoisted = self._hoists_reads and self.block is not self.graph  # so that freezing needn't look into functions
        with self.inside(self.graph) if hoisted else self.after():
            value: Wire = self.op("ReadVariableOp", handle, dtype=variable.dtype)
        value.shape = variable.shape.sizes
        return value

    def assign(self, variable: Variable, value: Given, change: str = "") -> Wire:
        """Set a variable, or `change` it by "Add" or "Sub". Gives its new value."""
        handle, value = self.handle(variable), self.tensor(value, variable.dtype)
        if handle.held is not None:
            self.step(f"Assign{change}VariableOp", handle, value)
            return self.read(variable)
        checked = {} if change else {"validate_shape": variable.shape.is_fully_defined()}
        result: Wire = self.op(f"Assign{change}", handle, value, **checked)
        return result

    def assign_all(self, pairs: Sequence[tuple[Variable, Wire]], results: Sequence[Wire] = ()) -> list[Wire]:
        """No value changes before all the new ones, and the op's `results`, are computed."""
        first = [x.step for x in (*results, *(value for _, value in pairs))]
        with self.after(*(step for step in first if step.block is self.block and step.inputs)):
            return [self.assign(variable, value) for variable, value in pairs]

    def wire(self, x: object) -> Any:
        """What stands for a symbolic or eager tensor, or for the value of a variable. Anything else stays."""
        if isinstance(x, SymbolicTensor):
            if x.op.call is not None and x.op.call[0].key == "VariableV2":
                return self.read(x.op.call[1][0])
            if x.key in self._values:
                return self._values[x.key]
            raise Unwritable(f"it uses {x.name}, which belongs to another graph.")
        if is_variable(x):
            return self.read(x)
        if not isinstance(x, EagerTensor | StringTensor):
            return x
        if (key := (self._root, id(x))) not in self._outside:
            with self.inside(self._root):
                is_asset = id(x) in self._assets and self._root is not self.graph
                self._outside[key] = self._bind(x, x.dtype) if is_asset else self.tensor(np.array(x._peek()), x.dtype)
        return self._outside[key]

    def _bind(self, thing: Variable | Tensor, dtype: dtypes.DType) -> Wire:
        self.bound[self._root].append(thing)
        self._root.parameters.append(self._root.argument(dtype, "bound"))
        return self._root.parameters[-1]

    def _survey(self, graph: Graph) -> None:
        self.parcels, self._keeps_order = Parcels(graph), graph.building_function
        self._members.clear()
        for operation in graph.operations:
            self._members[id(operation.collector)].append(operation)

    def forget_order(self) -> None:
        """In a 1.x graph, only its own control dependencies order two operations."""
        self.block.last_write, self.block.reads_since = None, []

    def _write_block(self, block: Any, parameters: Sequence[Wire] | None = None) -> list[Wire]:
        """Write what a branch, a loop's part or a function needs, and give its results."""
        collector, given, results = block
        self._define(given, self.block.parameters if parameters is None else parameters)
        members, needed = self._members[id(collector)], {x.op for x in results}
        operation: Any
        for operation in reversed(members):
            if operation in needed or (self._keeps_order and operation.node.stateful):
                needed.update([operation, *(x.op for x in operation.node.inputs), *operation.control_inputs])
        for operation in members:
            if operation in needed and operation.node.function is not None:
                self._write(operation)
            elif operation in needed and not any(x.op is operation for x in given):
                raise Unwritable(f"The placeholder {operation.name} lies inside a function, a branch or a loop.")
        return self._flat(results)

    def _flat(self, symbols: Iterable[Any]) -> list[Wire]:
        return [x for value in map(self.wire, symbols) for x in (value if isinstance(value, Parcel) else [value])]

    def _define(self, symbols: Iterable[SymbolicTensor], wires: Sequence[Wire]) -> None:
        remaining = iter(wires)
        for x in symbols:
            if x.dtype is dtypes.variant:
                self._values[x.key] = Parcel(next(remaining) for _ in self.parcels.fields(x))
            else:
                wire = self._values[x.key] = next(remaining)
                wire.shape = x.shape.sizes

    def _write(self, operation: Operation) -> Step:
        block, outer, first = self.block, (self.operation, self.scope), len(self.block.steps)
        controls = [self._steps[x] for x in operation.control_inputs if x in self._steps]
        self.operation, self.scope = operation, operation.name
        try:
            with self.inside(block, [x for x in controls if x.block is block]), entered(None):
                results = [x for x in leaves(self._results(operation)) if x is not None]
                return self._conclude(operation, results, block.steps[first:])
        except Unwritable as error:
            if str(error)[0].isupper():  # it names an operation inside this one
                raise
            raise Unwritable(f"The op {operation.type} of the node {operation.name!r} has no form: {error}") from None
        finally:
            self.operation, self.scope = outer

    def _results(self, operation: Operation) -> Any:
        if operation.call is not None:
            return self.apply(*operation.call)
        if operation.type == "Gradients" or (operation.node.takes_gradients and not operation.blocks):
            return self._gradients(*operation.node.args)
        if operation.type == "VectorizedMap":
            return self._each_row(operation)
        if operation.blocks:
            return self._branch(operation) if len(operation.blocks[0][1]) == 0 else self._loop(operation)
        if operation.node.function is None and operation.outputs[0].dtype is not dtypes.variant:
            return self.op("Placeholder", dtype=operation.outputs[0].dtype, shape=operation.outputs[0].shape.sizes)
        if operation.outputs or operation.node.inputs:
            raise Unwritable("it runs Python.")
        return None

    def apply(self, declared: Op, values: Sequence[Any]) -> Any:
        """Write one of the dialect's ops."""
        if declared.key == "VariableV2":
            return self.handle(values[0])

        def argument(place: int, x: object) -> Any:
            if place in declared.attributes and isinstance(x, SymbolicTensor):
                known = x.op.call[1][0]._peek() if x.op.call and x.op.call[0].key == "Const" else x.outline.values
                if known is not None and None not in known:
                    return known.tolist()
            return x if is_variable(x) and declared.kinds[place] == "Opaque" else self.wire(x)

        arguments = [mapped(lambda x, place=place: argument(place, x), value) for place, value in enumerate(values)]
        results = WRITERS[declared.key](self, *arguments) if declared.key in WRITERS else NotImplemented
        return self.through_primitives(declared, arguments) if results is NotImplemented else results

    traced_op, traced_function = traced_op, traced_function

    def through_primitives(self, declared: Op, arguments: Sequence[object]) -> list[Wire]:
        """Variables among the arguments that the op changes are assigned."""
        results, changes = self.traced_op(declared, arguments)
        assigned = self.assign_all(changes, results)
        return results or assigned  # in a 1.x graph, a change gives the new value

    def _branch(self, operation: Operation) -> list[Wire]:
        yes, no = operation.blocks
        condition = self.op("Reshape", self.wire(operation.start[0]), [])
        return self.cond(condition, lambda: self._write_block(yes), lambda: self._write_block(no))

    def _loop(self, operation: Operation) -> list[Wire]:
        test, body = operation.blocks
        shapes = [
            shape
            for x in body[1]
            for shape in ([None] * len(self.parcels.fields(x)) if x.dtype is dtypes.variant else [x.shape.sizes])
        ]
        return self.loop(
            lambda _, *state: self._write_block(test, state)[0],
            lambda _, *state: self._write_block(body, state),
            self._flat(operation.start),
            shapes,
        )

    def _each_row(self, operation: Operation) -> list[Wire]:
        """As a loop that fills a list for each result."""
        (block,), batches = operation.blocks, self._flat(operation.start)
        count, types = self.tensor(self.size(batches[0], 0), dtypes.int32), [x.dtype for x in operation.outputs]

        def step(turn: Wire, *lists: Wire) -> list[Wire]:
            results = self._write_block(block, [self.op("GatherV2", x, turn, 0) for x in batches])
            return [self.op("TensorListSetItem", items, turn, x) for items, x in zip(lists, results, strict=True)]

        empty = [self.op("TensorListReserve", -1, count, element_dtype=dtype) for dtype in types]
        filled = zip(self.loop(lambda turn, *_: turn < count, step, empty), types, strict=True)
        return [self.op("TensorListStack", items, -1, element_dtype=dtype) for items, dtype in filled]

    def _gradients(
        self, ys: Sequence[Tensor], sources: Sequence[Tensor | Variable], seeds: Sequence[Tensor | None],
        fence: Sequence[Tensor],
    ) -> list[Wire]:  # fmt: skip
        """In a branch or loop, `ys` may be values from outside it, as those of a Jacobian are."""
        targets, home = self._flat(ys), self.block
        while home.outer is not None and all(y.step.block is not home for y in targets):
            home = home.outer
        given = [self.handle(x) if is_variable(x) else self.wire(x) for x in sources]
        if _leaves_block(home, [home.local(y) for y in targets], given):
            raise Unwritable("its gradient leads out of the branch or loop in which it is taken.")
        xs = [home.local(x) for x in given]
        found = backward(self, targets, [self.wire(seed) for seed in seeds], xs, self._flat(fence), home)
        return [zeros_for(self, x) if grad is None else grad for x, grad in zip(xs, found, strict=True)]

    def _conclude(self, operation: Operation, results: list[Any], made: Sequence[Step]) -> Step:
        """The step that stands for the operation: it has its name and outputs, and comes after all its effects."""
        results = [x for result in results for x in (result if isinstance(result, Parcel) else [result])]
        if not operation.outputs:
            results = []
        elif operation.call is not None and operation.call[0].key == "VariableV2":
            step = self._steps[operation] = results[0].step
            step.name = operation.name
            return step
        elif dtypes.variant not in [x.dtype for x in operation.outputs]:
            results = [self.tensor(x, symbol.dtype) for x, symbol in zip(results, operation.outputs, strict=True)]
        effects = [step for step in made if step.writes][-1:]
        last = results[0].step if results else next(iter(effects), None)
        is_own = last is not None and last in made and last.name is None and last.scope == self.scope
        if last and is_own and last.outputs[: len(results) or None] == results and effects in ([], [last]):
            step = last
        else:
            with self.after(*effects):
                single = len(results) == 1
                step = self.step("Identity", *results) if single else self.step(*_gathering(results))
            results = [new.like(old) for new, old in zip(step.outputs, results, strict=True)]
        step.name, self._steps[operation] = operation.name, step
        self._define(operation.outputs, results)
        return step

    def _stand_in(self, operation: Operation, reason: str) -> Step:
        """Placeholders, which may be fed. Whatever needs them otherwise fails."""
        self.scope, note = operation.name, {UNWRITTEN: reason}
        tensors = [x for x in operation.outputs if x.dtype is not dtypes.variant]
        parts = [self.op("Placeholder", dtype=x.dtype, shape=x.shape.sizes, **note) for x in tensors]
        if not parts:
            parts = [self.op("Placeholder", dtype=dtypes.bool, shape=(), **note)]
        step = parts[0].step if len(parts) == 1 else self.step("IdentityN", parts)
        self._define(tensors, step.outputs)
        step.name, self._steps[operation], self.scope = operation.name, step, ""
        return step


def _leaves_block(block: Block, ys: Sequence[Wire], xs: Sequence[Wire]) -> bool:
    """Whether `ys` follow from one of `xs` by way of a step outside the block."""
    if block.outer is None:
        return False
    steps = set(needed_steps(y.step for y in ys))
    captured = [outer for outer, inner in block.captures.items() if inner.step in steps]
    sources = {*xs, *(inner for outer, inner in block.outer.captures.items() if outer in xs)}
    behind = needed_steps((x.step for x in captured if x.dtype.is_floating), lambda _: False)
    return any(x in sources for step in behind for x in step.inputs) or _leaves_block(block.outer, captured, xs)


def _gathering(results: list[Wire]) -> tuple[Any, ...]:
    return ("IdentityN", results) if results else ("NoOp",)


def _written_by(operation: Operation) -> list[Variable]:
    if operation.call is None or not operation.call[0].stateful:
        return []
    declared, values = operation.call
    held = [value for value, kind in zip(values, declared.kinds, strict=True) if kind == "Opaque"]
    return list(filter(is_variable, leaves(held)))


def as_graph_def(graph: Graph) -> Message:
    writer = Writer()
    writer.add_graph(graph)
    return Serializer().add_graph(writer.graph)


def unwritten_among(nodes: Iterable[Message]) -> list[str]:
    """Why each of the nodes that stand for others couldn't be written."""
    return [node.attr[UNWRITTEN].s.decode() for node in nodes if UNWRITTEN in node.attr]
