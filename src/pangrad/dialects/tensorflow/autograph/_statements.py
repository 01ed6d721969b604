"""What rewritten code calls. On Python's values each does as Python would, and on tensors it builds a subgraph."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import CellType
from typing import Any, NoReturn, TypedDict

import numpy as np

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import Held, Int, ShapeLike, TensorLike
from pangrad.dialects.tensorflow._framework.building import is_variable, symbolic
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import InputList, Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import VARIANT, Shaped, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor, Variant
from pangrad.dialects.tensorflow._ops import arithmetic, arrays, logic
from pangrad.dialects.tensorflow._ops.control_flow import Branch, condition_symbol, graph_loop, join, with_tensors
from pangrad.dialects.tensorflow.autograph._rewriting import FLAG, RESULT

Block = Callable[..., Any]
Assigned = dict[str, Block | None]
_UNBOUND: object = object()
_ABSENT = (NameError, AttributeError, LookupError, TypeError, ValueError)


class LoopOptions(TypedDict, total=False):
    """What `set_loop_options` was given."""

    maximum_iterations: Int
    shape_invariants: Sequence[tuple[object, ShapeLike]]


class _Unusable:
    """What a name holds after a branch that left it in no single state. Only using it is an error."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _fail(self, *_: object) -> NoReturn:
        name = "The returned value" if self._name == RESULT else repr(self._name)
        raise ValueError(
            f"{name} must have a value, of one dtype and structure, on every path through an `if` on a tensor."
        )

    __tf_op__ = __getattr__ = __call__ = __bool__ = __iter__ = __getitem__ = __neg__ = _fail
    __eq__ = __ne__ = __format__ = _fail
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _fail


class _State:
    """What a block assigns: variables, reached through the cells of its closure, then whatever has an accessor."""

    def __init__(self, block: Block, names: Assigned) -> None:
        cells = dict(zip(block.__code__.co_freevars, block.__closure__ or (), strict=True))
        self._accessors = {
            name: accessor or functools.partial(_access_cell, cells[name])
            for name, accessor in names.items()
            if accessor or name in cells
        }

    def get(self) -> dict[str, Tree]:
        return {name: self[name] for name in self._accessors}

    def __getitem__(self, name: str) -> Tree:
        try:
            return self._accessors[name]("get")
        except _ABSENT:
            return _UNBOUND

    def set(self, values: dict[str, Tree]) -> None:
        for name, accessor in self._accessors.items():
            if name not in values or values[name] is self[name]:
                continue
            if values[name] is _UNBOUND or isinstance(values[name], _Unusable):
                with suppress(*_ABSENT):  # its owner may have no value either
                    accessor("delete" if values[name] is _UNBOUND else "set", values[name])
            else:
                accessor("set", values[name])


def _access_cell(cell: CellType, action: str, value: object = None) -> object:
    if action == "get":
        return cell.cell_contents
    cell.cell_contents = value
    if action == "delete":
        del cell.cell_contents
    return None


def _is_staged(value: object) -> bool:
    return (isinstance(value, SymbolicTensor) or is_variable(value)) and not executing_eagerly()


def _carriable(value: Tree) -> bool:
    """Whether a graph can pass the value on: it is made of tensors, and of what converts to them."""
    kinds = (Operators, nest.Composite, int, float, str, bytes, np.ndarray, np.generic)
    leaves = [leaf for leaf in nest.flatten(value) if leaf is not None]
    return bool(leaves) and all(isinstance(leaf, kinds) for leaf in leaves)


def _as_tensors(value: Tree, partner: Tree = None) -> Tree:
    def convert(leaf: TensorLike | None, other: object) -> TensorLike | None:
        if leaf is None or isinstance(leaf, nest.Composite):
            return leaf
        return basics.convert_to_tensor(leaf, dtype_hint=other.dtype if isinstance(other, Operators) else None)

    return nest.map_structure(convert, value, value if partner is None else partner, check_types=False)


def _dtypes(value: Tree) -> list[object]:
    return [getattr(leaf, "dtype", None) for leaf in nest.flatten(value, expand_composites=True)]


@op("Zeros", result=lambda spec: spec)
def _blank(spec: Opaque) -> Tensor:
    """Stands where a path leaves a value unset, and nothing reads it."""
    if spec.dtype is dtypes.variant:
        return Variant(None)
    return arrays.zeros([size or 0 for size in spec.shape.sizes or ()], spec.dtype)


def _blanks_like(value: Tree) -> Tree:
    def blank(x: Shaped | None) -> Tensor | None:
        return None if x is None else _blank(TensorSpec.from_tensor(x))

    return nest.map_structure(blank, value, expand_composites=True)


def _paired(name: str, branches: Sequence[Branch], states: Sequence[dict[str, Tree]]) -> list[Tree] | None:
    """A name's values in both branches as tensors that match, or None if they can't be made to."""
    values = [state[name] for state in states]
    for side, state in enumerate(states):
        other = values[1 - side]
        jumped = any(flag.startswith(FLAG) and value is not False for flag, value in state.items())
        unset = values[side] is None if name == RESULT else not _carriable(values[side]) and jumped
        if unset and _carriable(other):
            values[1 - side] = other = branches[1 - side](_as_tensors, other)
            values[side] = branches[side](_blanks_like, other)
    if not all(map(_carriable, values)):
        return None
    try:
        pair = [branches[side](_as_tensors, values[side], values[1 - side]) for side in (0, 1)]
    except ValueError:  # the structures differ
        return None
    return pair if _dtypes(pair[0]) == _dtypes(pair[1]) else None


def branch(test: Tree, yes: Block, no: Block, names: Assigned) -> None:
    if _is_staged(test):
        _staged_branch(test, yes, no, _State(yes, names))
    else:
        (yes if test else no)()


def _staged_branch(test: Tree, yes: Block, no: Block, variables: _State) -> None:
    test, graph = condition_symbol(test), get_default_graph()
    before, branches, states = variables.get(), (Branch(graph), Branch(graph)), []
    for side, block in zip(branches, (yes, no), strict=True):
        variables.set(before)
        side(block)
        states.append({name: None if isinstance(x, Operation) else x for name, x in variables.get().items()})
    pairs = {name: _paired(name, branches, states) for name in before if states[0][name] is not states[1][name]}
    results = [{name: pair[side] for name, pair in pairs.items() if pair} for side in (0, 1)]
    variables.set({name: _Unusable(name) for name in pairs} | join(test, branches, results))


def choice(test: Tree, yes: Block, no: Block) -> Tree:
    if not _is_staged(test):
        return yes() if test else no()
    test, graph = condition_symbol(test), get_default_graph()
    branches = Branch(graph), Branch(graph)
    values = branches[0](yes), branches[1](no)
    return join(test, branches, [branches[side](_as_tensors, values[side], values[1 - side]) for side in (0, 1)])


def negation(value: Tree) -> Tensor | bool:
    return logic.logical_not(condition_symbol(value)) if _is_staged(value) else not value


def both(first: Tree, second: Block) -> Tree:
    return choice(first, second, lambda: first) if _is_staged(first) else first and second()


def either(first: Tree, second: Block) -> Tree:
    return choice(first, lambda: first, second) if _is_staged(first) else first or second()


@op("Pack", result=lambda values: VARIANT)
def _pack(values: InputList) -> Variant:
    return Variant(values)


@op("Unpack", result=lambda packed, place, spec: spec)
def _unpack(packed: Held, place: int, spec: Opaque) -> Tensor:
    return packed.value[place] if packed.value else _blank(spec)


def _zeros_for_none(body: Block, variables: _State, before: dict[str, Tree]) -> dict[str, Tree]:
    """A loop carries what is None before it and a tensor after a turn, from zeros. A trial turn finds those."""
    unset = [name for name, value in before.items() if value is None and name != RESULT]
    if not unset:
        return {}
    graph = get_default_graph()
    trial, gradient_count = Branch(graph), graph.gradient_count
    variables.set({name: trial(_blanks_like, trial(_as_tensors, x)) for name, x in before.items() if _carriable(x)})
    trial(lambda: body(_blank(TensorSpec((), dtypes.int32))))
    found = {name: trial(_as_tensors, variables[name]) for name in unset if _carriable(variables[name])}
    variables.set(before)
    graph.gradient_count = gradient_count
    return _blanks_like(found)


def _staged_loop(test: Block, body: Block, variables: _State, stop: str | None, options: LoopOptions) -> None:
    """`test` and `body` take the number of the turn. Names that have no tensor yet leave the loop in one package."""
    before = variables.get()
    before |= _zeros_for_none(body, variables, before)
    carried = [name for name, value in before.items() if _carriable(value)]
    late: dict[str, Tree] = {}
    limit = options.get("maximum_iterations")

    def enter(state: list[Tree]) -> Tensor:
        variables.set(before | dict(zip(carried, state, strict=False)))
        return state[-2]

    def proceed(state: list[Tree]) -> Tree:
        turn = enter(state)
        going = both(limit is None or turn < limit, lambda: stop is None or negation(variables[stop]))
        return both(going, lambda: condition_symbol(test(turn)))

    def advance(state: list[Tree]) -> list[Tree]:
        body(turn := enter(state))
        after = variables.get()
        fresh = [name for name in after if name not in carried and _carriable(after[name])]
        late.update({name: _as_tensors(after[name]) for name in fresh})
        leaves = [x for x in nest.flatten(late, expand_composites=True) if x is not None]
        return [*(after[name] for name in carried), turn + 1, _pack(leaves)]

    shapes = {id(x): shape for x, shape in options.get("shape_invariants", ())}
    start = [*(before[name] for name in carried), 0, _pack([])]
    final = graph_loop(proceed, advance, start, [shapes.get(id(x)) for x in start])
    leaves = [x for x in nest.flatten(late, expand_composites=True) if x is not None]
    unpacked = [_unpack(final[-1], place, TensorSpec.from_tensor(x)) for place, x in enumerate(leaves)]
    variables.set(dict(zip(carried, final, strict=False)) | with_tensors(late, unpacked))


def repeat(test: Block, body: Block, names: Assigned, stop: str | None, options: LoopOptions) -> None:
    variables = _State(body, names)
    while True:
        stopped = stop is not None and variables[stop]
        if executing_eagerly():
            going = not stopped and test()
        else:  # in a branch that is thrown away, so that the test's effects don't happen once too often
            going = stopped if _is_staged(stopped) else not stopped and Branch(get_default_graph())(test)
        if _is_staged(going):
            return _staged_loop(lambda turn: test(), lambda turn: body(), variables, stop, options)
        if not going:
            return None
        body()


def iterate(items: Any, body: Block, names: Assigned, stop: str | None, options: LoopOptions) -> None:
    variables = _State(body, names)
    if not executing_eagerly() and hasattr(items, "_staged_iteration"):
        advance, current = items._staged_iteration()
        return _staged_loop(lambda turn: advance(), lambda turn: body(current()), variables, stop, options)
    if not executing_eagerly() and (isinstance(items, Tensor) or is_variable(items)):
        items = symbolic(items)
        count = _length(items)
        return _staged_loop(lambda turn: turn < count, lambda turn: body(items[turn]), variables, stop, options)
    for item in items:
        if stop is not None and _is_staged(variables[stop]):
            _staged_branch(variables[stop], lambda: None, functools.partial(body, item), variables)
        else:
            body(item)
        if stop is not None and variables[stop] is True:
            break
    return None


def _length(x: Any) -> Any:
    if isinstance(x, SymbolicTensor):
        known = x.shape[:1].num_elements()
        return arrays.shape(x)[0] if known is None else known
    return x.size() if hasattr(x, "write_record") else len(x)


def _is_dataset(x: object) -> bool:
    return hasattr(x, "flat_map") and hasattr(x, "_staged_iteration")


def _enumerate(items: Any, start: int = 0) -> Any:
    return items.enumerate(start) if _is_dataset(items) else enumerate(items, start)


def _caster(python: type, dtype: dtypes.DType) -> Block:
    return lambda *args: arrays.cast(args[0], dtype) if args and _is_staged(args[0]) else python(*args)


def _extreme(python: Block, function: Block) -> Block:
    return lambda *args, **options: (
        function(*args) if len(args) == 2 and any(map(_is_staged, args)) else python(*args, **options)
    )


_BUILTINS: dict[object, Block] = {
    len: _length,
    range: lambda *args: arrays.range(*args) if any(map(_is_staged, args)) else builtins.range(*args),
    enumerate: _enumerate,
    zip: lambda *all, **options: all[0].zip(all) if all and _is_dataset(all[0]) else zip(*all, **options),  # noqa: B905
    int: _caster(int, dtypes.int32),
    float: _caster(float, dtypes.float32),
    min: _extreme(min, arithmetic.minimum),
    max: _extreme(max, arithmetic.maximum),
}
REPLACEMENTS = {id(function): replacement for function, replacement in _BUILTINS.items()}
