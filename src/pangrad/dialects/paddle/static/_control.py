"""Branches and loops. The body of each is a block, which may assign to the variables around it."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints, public
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle._types import counted_name
from pangrad.dialects.paddle.static._building import belongs_to_program
from pangrad.dialects.paddle.static._programs import (
    Block,
    Program,
    Variable,
    append,
    outline_for,
    program_guard,
    program_of,
)
from pangrad.graph import deferred
from pangrad.graph.deferred import Outline


def loose(x: Variable) -> Outline:
    """What is known of a variable's later values."""
    return x._outline.with_shape(x._outline.shape)


class Body:
    """A block that is built once, inside `with body.open():`, and that its owner runs as often as it likes."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.block = Block(program, program.current_block())
        self.results: Tree = None
        self._parameters: list[deferred.Symbol] = []

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        self.program._blocks.append(self.block)
        try:
            with program_guard(self.program), deferred.Graph() as graph:
                yield
                self.results = trees.mapped(self._as_variable, self.results)
                results = trees.mapped(self.program.symbol_of, self.results)
                changed = {name: self.block.read(name) for name in self.block._written}
        finally:
            self.program._blocks.pop()
        parameters = [*self._parameters, *self.block._imported.values()]
        self.subgraph = deferred.Subgraph(graph, parameters, (results, changed))

    def _as_variable(self, x: object) -> Variable | None:
        return x if x is None or isinstance(x, Variable) else append(to_tensor, (x,), program=self.program)

    def parameter(self, outline: Outline) -> Variable:
        """A variable that each run of the body is given."""
        self._parameters.append(deferred.placeholder_like(outline))
        return self.program.declare(Variable(self.program, counted_name("step"), outline), self._parameters[-1])

    def evaluate(self, outer: dict[str, object], captured: Sequence[object], *given: object) -> Tree:
        results, changed = self.subgraph.evaluate([*given, *(outer[name] for name in self.block._imported), *captured])
        outer.update(changed)
        return results


def traced(program: Program, function: Callable[..., Tree], *outlines: Tree) -> Body:
    """The body that `function` builds. It is run with the leaves of its arguments."""
    body = Body(program)
    with body.open():
        body.results = function(*trees.mapped(body.parameter, outlines))
    return body


def append_owner(drive: Callable[..., Tree], bodies: Sequence[Body], args: Sequence[object], like: Tree) -> Tree:
    """Add `drive(*functions, *args)`, where each function runs one of the bodies."""
    program = bodies[0].program
    outer = {name: program._variables[name] for body in bodies for name in body.block._imported}
    changed = {name: loose(outer[name]) for body in bodies for name in body.block._written}

    def control(values: dict[str, object], captured: list[list[object]], *arguments: object) -> object:
        functions = [functools.partial(x.evaluate, values, part) for x, part in zip(bodies, captured, strict=True)]
        return drive(*functions, *arguments), {name: values[name] for name in changed}

    effect = any(body.subgraph.stateful for body in bodies)
    arguments = (outer, [body.subgraph.captures for body in bodies], *args)
    made = append(control, arguments, like=(like, changed), effect=effect, program=program)
    results, assigned = made or (None, {})
    for name, variable in assigned.items():
        program.current_block().write(name, program.symbol_of(variable))
    return results


def _is_static(x: Sequence[Variable]) -> bool:
    return belongs_to_program(x, static=mode.static)


@public
def cond(
    pred: Variable | Tensor,
    true_fn: Callable[[], Tree] | None = None,
    false_fn: Callable[[], Tree] | None = None,
    name: str | None = None,
) -> Tree:
    """The results of one of two functions. In a program both are called now, and a run evaluates one."""
    branches = [function or (lambda: None) for function in (true_fn, false_fn)]
    if not isinstance(pred, Variable):
        return branches[not pred]()
    yes, no = (traced(program_of(pred), function) for function in branches)

    def either(a: Variable | None, b: Variable | None) -> Outline | None:
        if a is None or b is None:
            if a is not b:
                raise ValueError("One branch of cond gives a value where the other gives None.")
            return None
        return loose(a).either(loose(b))

    like = trees.mapped(either, yes.results, no.results)
    return append_owner(
        lambda first, second, chosen: first() if ops.item(chosen) else second(), [yes, no], [pred], like
    )


@public
def case(
    pred_fn_pairs: Sequence[tuple[Variable | Tensor, Callable[[], Tree]]],
    default: Callable[[], Tree] | None = None,
    name: str | None = None,
) -> Tree:
    """The results of the first function whose condition holds, or else of `default` or the last function."""
    (pred, function), *rest = pred_fn_pairs
    if not rest:
        return cond(pred, function, default) if default else function()
    return cond(pred, function, lambda: case(rest, default))


@public
def switch_case(
    branch_index: Any,
    branch_fns: Mapping[int, Callable[[], Tree]] | Sequence[Any],
    default: Callable[[], Tree] | None = None,
    name: str | None = None,
) -> Tree:
    """The results of the function with that number, or else of `default` or the one with the highest."""
    if not isinstance(branch_fns, Mapping):
        branch_fns = dict(enumerate(branch_fns) if callable(branch_fns[0]) else branch_fns)
    return case([(branch_index == number, branch_fns[number]) for number in sorted(branch_fns)], default)


@public(hints=("is_test",))
def while_loop(
    cond: Callable[..., object],
    body: Callable[..., Tree],
    loop_vars: Sequence[Tree],
    is_test: bool = False,
    name: str | None = None,
) -> list[Tree]:
    """While `cond(*variables)` holds, replace them by `body(*variables)`."""

    def advance(*current: Tree) -> list[Tree]:
        result = body(*current)
        return list(result) if isinstance(result, list | tuple) else [result]

    start = list(loop_vars)
    if not _is_static(start):
        while cond(*start):
            start = advance(*start)
        return start
    flat = trees.leaves(start)
    elements = [x._element for x in flat]

    def on_leaves(function: Callable[..., Tree], *current: Variable) -> list[Variable]:
        for variable, element in zip(current, elements, strict=True):
            variable._element = element
        return trees.leaves(function(*trees.filled(start, current)))

    test, step = (
        traced(program_of(start), functools.partial(on_leaves, x), *map(loose, flat)) for x in (cond, advance)
    )

    def loop(holds: Callable[..., Sequence[Tensor]], turn: Callable[..., Any], values: list[Any]) -> list[Any]:
        while ops.item(holds(*values)[0]):
            values = turn(*values)
        return values

    like = [loose(first).either(loose(later)) for first, later in zip(flat, step.results, strict=True)]
    results = append_owner(loop, [test, step], [flat], like)
    for result, later in zip(results, step.results, strict=True):
        result._element = later._element
    return trees.filled(start, results)


class While:
    """A loop that runs its block for as long as the variable `cond` is true. The block must assign to it.

    with While(going).block():
        increment(count)
        less_than(count, limit, cond=going)
    """

    @hints("is_test")
    def __init__(self, cond: Variable, is_test: bool = False, name: str | None = None) -> None:
        self.cond_var = cond

    @contextlib.contextmanager
    def block(self) -> Iterator[None]:
        body = Body(program_of(self.cond_var))
        with body.open():
            yield
            body.results = self.cond_var
        if self.cond_var.name not in body.block._written:
            raise ValueError("The block of a While never assigns to its condition, so the loop couldn't end.")

        def loop(turn: Callable[[], Tensor], going: Tensor) -> None:
            while ops.item(going):
                going = turn()

        append_owner(loop, [body], [self.cond_var], None)


class Switch:
    """Runs the block of the first case whose condition holds.

    with Switch() as switch:
        with switch.case(step < 100):
            assign(small, rate)
        with switch.default():
            assign(large, rate)
    """

    def __init__(self, name: str | None = None) -> None:
        self._conditions: list[Variable | None] = []
        self._bodies: list[Body] = []

    def __enter__(self) -> Switch:
        return self

    @contextlib.contextmanager
    def case(self, condition: Variable | None) -> Iterator[None]:
        body = Body(program_of([*self._conditions, condition]))
        with body.open():
            yield
        self._conditions.append(condition)
        self._bodies.append(body)

    def default(self) -> contextlib.AbstractContextManager[None]:
        return self.case(None)

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        def choose(*arguments: Any) -> None:
            for run, condition in zip(arguments, arguments[-1], strict=False):
                if condition is None or ops.item(condition):
                    run()
                    return

        if kind is None and self._bodies:
            append_owner(choose, self._bodies, [self._conditions], None)


class IfElse:
    """Sends each row of its inputs through one of two blocks, by a column of booleans. Calling it merges the outputs.

    with choice.true_block():
        choice.output(choice.input(x) * 2)
    """

    def __init__(self, cond: Variable, name: str | None = None) -> None:
        self.cond = cond
        self._side: bool | None = None
        self._outputs: dict[bool, list[Variable]] = {False: [], True: []}

    @contextlib.contextmanager
    def _block(self, side: bool) -> Iterator[None]:
        self._side = side
        try:
            yield
        finally:
            self._side = None

    def true_block(self) -> contextlib.AbstractContextManager[None]:
        return self._block(True)

    def false_block(self) -> contextlib.AbstractContextManager[None]:
        return self._block(False)

    def _open_side(self) -> bool:
        if self._side is None:
            raise ValueError("The inputs and outputs of an IfElse belong inside one of its blocks.")
        return self._side

    def input(self, x: Variable) -> Variable:
        """The rows of `x` that this block is for."""
        if x.lod_level:
            raise UnsupportedError("An IfElse over sequences is not supported by pangrad.")
        return append(_rows_where, (x, self.cond, self._open_side()), like=outline_for([None, *x.shape[1:]], x.dtype))

    def output(self, *outs: Variable) -> None:
        self._outputs[self._open_side()] += outs

    def __call__(self) -> list[Variable]:
        no, yes = self._outputs.values()
        if not (no and yes):
            return no or yes
        return [
            append(_merged, (self.cond, *pair), like=outline_for([None, *pair[0].shape[1:]], pair[0].dtype))
            for pair in zip(no, yes, strict=True)
        ]


def _rows_where(x: Tensor, mask: Tensor, side: bool) -> Tensor:
    return x[ops.equal(ops.flatten(mask), side)]


def _merged(mask: Tensor, no: Tensor, yes: Tensor) -> Tensor:
    return ops.concat([no, yes])[ops.argsort(ops.argsort(ops.astype(ops.flatten(mask), "int32")))]
