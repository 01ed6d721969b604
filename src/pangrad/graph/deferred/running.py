"""Evaluating the nodes that some symbols need, each once and in the order in which they were made."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from pangrad import ops
from pangrad.core.device import CPU, placement
from pangrad.core.errors import DataError, DTypeError, ShapeError
from pangrad.core.host import from_host
from pangrad.core.recording import recorded
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree, leaves
from pangrad.graph.deferred.nodes import Access, Node, Symbol, with_values
from pangrad.graph.deferred.outlines import Outline, may_be_sizes
from pangrad.graph.deferred.steps import UNWANTED, Runner, Step, on_tape
from pangrad.ops.autograd import with_grad_mode

MAX_SCHEDULES = 64  # kept for each fetched node


def needed_nodes(symbols: Iterable[Symbol], given: Container[int] = ()) -> list[Node]:
    """The nodes that `symbols` need, in order, if the values with the keys `given` are at hand."""
    found: set[Node] = set()
    pending = list(symbols)
    while pending:
        symbol = pending.pop()
        node = symbol.node
        if node not in found and symbol.key not in given:
            found.add(node)
            pending += node.inputs
            pending += node.controls
    return sorted(found, key=attrgetter("order"))


class Schedule:
    """The steps from the values with the keys `given` to `wanted`. Others are dropped after their last use.

    The values with the keys `watched` are on the tape already. The symbols that are `crossed` are computed though
    they are given, so that gradients can pass them: their given values must be under the keys `~key`.
    """

    def __init__(
        self,
        wanted: Sequence[Symbol],
        given: Iterable[int],
        watched: Container[int] = (),
        crossed: Sequence[Symbol] = (),
    ) -> None:
        given = set(given) - {x.key for x in crossed}
        self.nodes = needed_nodes(wanted, given)
        for node in self.nodes:
            if node.function is None:
                error = DataError(f"The placeholder {node.label}, {node.results}, must be fed a value.")
                node.blame(error)
                raise error
        watches = {x.key for node in self.nodes for x in node.watches if x.key not in watched}
        alive = {x.key for x in wanted} | given
        differentiated: set[Node] = set()
        steps: list[Step] = []
        for node in reversed(self.nodes):
            keys = tuple(UNWANTED if key in given else key for key in node.keys)
            done = {*keys, *(x.key for x in node.inputs)} - alive - {UNWANTED}
            alive |= done
            taped = node in differentiated
            if taped or node.takes_gradients:
                differentiated.update(x.node for x in node.inputs)
            store = keys[0] if isinstance(node.results, Outline) else keys
            for x in crossed:
                if x.node is node:
                    steps.append(Step(node, partial(_replaced, x.key), x.key, True, (), [x], False, Access.READS))
            steps.append(Step(node, node.compute, store, taped, tuple(done), node.inputs, node.repeatable, node.access))
        self._runner = Runner(list(_with_watches(reversed(steps), watches)), wanted)

    def run(self, values: dict[int, Any]) -> None:
        """Add the wanted values to `values`. Ops go on the tape if it is on, or if a gradient will need them."""
        self._runner.run(values)


def _with_watches(steps: Iterable[Step], keys: set[int]) -> Iterator[Step]:
    """A value by which a gradient is taken goes on the tape just before its first use."""
    for step in steps:
        for x in step.reads:
            if x.key in keys:
                keys.remove(x.key)
                yield Step(x.node, partial(_watched, x.key), x.key, True, (), [x], True, Access.READS)
        yield step


def _replaced(key: int, values: Mapping[int, Any]) -> BaseTensor:
    """The given value, with the gradient of the computed one."""
    return ops.add(values[~key], ops.subtract(values[key], ops.detach(values[key])))


def _watched(key: int, values: Mapping[int, Any]) -> Any:
    return on_tape(values[key])


def fitted(symbol: Symbol, value: Any) -> Any:
    """A value as the tensor that `symbol` promises."""
    outline = symbol.outline
    if outline.dtype.kind == "O":
        return value
    if not isinstance(value, BaseTensor):
        value = from_host(value, outline.dtype, cls=outline.tensor_class)
        if placement.device is not CPU and not (value._follows_operands and may_be_sizes(value)):  # Python reads sizes
            value = ops.to_device(value, placement.device)
    if value._spec.dtype != outline.dtype:
        raise DTypeError(f"{symbol.node.label} is {outline}, and can't be fed a tensor of {value._spec.dtype}.")
    if value._spec.shape != outline.shape and not outline.admits(value._spec.shape):
        raise ShapeError(f"{symbol.node.label} is {outline}, and can't be fed a value of shape {value._spec.shape}.")
    return value


def run(fetches: Tree, feeds: Mapping[Symbol, Any] | Iterable[tuple[Symbol, Any]] = ()) -> Any:
    """The tensors for `fetches`: a symbol, or lists and dicts of them. Any symbol may be fed a value instead."""
    values = {symbol.key: fitted(symbol, x) for symbol, x in (feeds.items() if isinstance(feeds, Mapping) else feeds)}
    wanted = [x for x in leaves(fetches) if isinstance(x, Symbol)]
    if wanted:
        schedules, key = wanted[0].node.schedules, (tuple(x.key for x in wanted), frozenset(values))
        if key not in schedules:
            if len(schedules) >= MAX_SCHEDULES:
                schedules.clear()
            schedules[key] = Schedule(wanted, values)
        recorded(with_grad_mode, False, schedules[key].run, values)
        for symbol in wanted:
            x = values[symbol.key]
            if isinstance(x, BaseTensor) and not ops.is_leaf(x):
                values[symbol.key] = ops.borrow(x, x._result)  # so that the run's tape is freed
    return with_values(fetches, values)
