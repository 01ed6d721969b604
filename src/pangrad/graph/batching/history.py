"""Gradients through a whole `vmap`: the tape of one sample is walked for all, as one node of the tape outside."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core.dispatch import node_of
from pangrad.core.errors import UnsupportedError
from pangrad.core.state import state
from pangrad.core.tape import Branch, Call, Leaf, Node, released_error
from pangrad.core.tensor import BaseTensor
from pangrad.graph.batching.batcher import Batcher, Unbatchable
from pangrad.ops.autograd import ancestry, walk
from pangrad.ops.convolutions import Convolution
from pangrad.ops.gathering import Embedding
from pangrad.ops.products import MatMul

_LINEAR_IN_WEIGHTS = (MatMul, Convolution, Embedding)


def leave(batcher: Batcher, samples: Sequence[BaseTensor]) -> list[BaseTensor]:
    """The whole batch of each tensor, with its history."""
    wholes = [
        batcher.whole(x) if batcher.is_mapped(x) else ops.broadcast_to(x, (batcher.size, *ops.shape(x)))
        for x in samples
    ]
    roots = {place: node for place, x in enumerate(samples) if batcher.is_mapped(x) and (node := node_of(x))}
    if roots and state.grad_enabled:
        mapping = _Mapping(batcher, roots)
        for place in roots:
            wholes[place]._node = Branch(mapping, place)
    return wholes


class _Mapping(Node):
    """Its edges are where the sample's tape ends: at mapped inputs, and at tensors that all samples share."""

    name = "Vmap"

    def __init__(self, batcher: Batcher, roots: dict[int, Node]) -> None:
        self._batcher = batcher
        self._roots: dict[int, Node] | None = roots
        ends = filter(self._is_end, ancestry(list(roots.values()), lambda node: not self._is_end(node)))
        self._ends = sorted(ends, key=lambda node: node.order)
        super().__init__([batcher.inputs.get(node, node) for node in self._ends])

    def _is_end(self, node: Node) -> bool:
        is_shared = node in self._batcher.shared_nodes and not isinstance(node, Branch)
        return is_shared or node.order < self._batcher.started or isinstance(node, Leaf)

    def release(self) -> None:
        self._roots = None

    def backward(self, grad: dict[int, BaseTensor], needs: tuple[bool, ...] | None) -> list[BaseTensor | None]:
        if self._roots is None:
            raise released_error(self.name)
        batcher = self._batcher
        wanted = {node for place, node in enumerate(self._ends) if needs is None or needs[place]}
        passing = _Pass(batcher, set(self._ends), wanted)
        roots, seeds = [self._roots[place] for place in grad], [batcher.enter(x) for x in grad.values()]
        try:
            batcher.inside(lambda: passing.run(roots, seeds))
        except Unbatchable as error:
            if error.batcher is not batcher:
                raise
            raise UnsupportedError("Can't go backward through a vmap in which a gradient reads values.") from error
        found = dict(passing.sums)
        for node, whole in zip(passing.by_sample, leave(batcher, list(passing.by_sample.values())), strict=True):
            _add(found, node, whole if node in batcher.inputs else ops.sum(whole, axis=0))
        return [found.get(node) for node in self._ends]


class _Pass:
    """Walks the sample's tape, and keeps what arrives at its ends."""

    def __init__(self, batcher: Batcher, ends: set[Node], wanted: set[Node]) -> None:
        self._batcher, self._ends, self._wanted = batcher, ends, wanted
        self.by_sample: dict[Node, BaseTensor] = {}
        self.sums: dict[Node, BaseTensor] = {}

    def run(self, roots: Sequence[Node], seeds: Sequence[BaseTensor]) -> None:
        walk(roots, self._without_ends(roots, seeds), None, True, None, self._step)

    def _step(self, node: Node, grad: BaseTensor, _: tuple[bool, ...] | None) -> Sequence[BaseTensor | None]:
        batcher, edges = self._batcher, node.edges
        needs = tuple(edge is not None and (edge not in self._ends or edge in self._wanted) for edge in edges)
        weights = tuple(edge in self._wanted and edge not in batcher.inputs for edge in edges)
        is_linear = type(node) is Call and type(node.plan.op) in _LINEAR_IN_WEIGHTS and batcher.is_mapped(grad)
        if is_linear and any(weights) and not state.grad_enabled:
            self._sum_for_weights(node, grad, weights)
            needs = tuple(needed and not is_weight for needed, is_weight in zip(needs, weights, strict=True))
        return self._without_ends(edges, node.backward(grad, needs)) if any(needs) else ()

    def _sum_for_weights(self, node: Node, grad: BaseTensor, weights: tuple[bool, ...]) -> None:
        batcher = self._batcher
        try:
            batcher.summing = True
            grads = node.backward(grad, weights)
        finally:
            batcher.summing = False
        for edge, part in zip(node.edges, grads, strict=False):
            if edge is not None and part is not None:
                _add(self.by_sample if batcher.is_mapped(part) else self.sums, edge, part)

    def _without_ends(
        self, edges: Sequence[Node | None], grads: Sequence[BaseTensor | None]
    ) -> list[BaseTensor | None]:
        for edge, grad in zip(edges, grads, strict=False):
            if edge is not None and grad is not None and edge in self._wanted:
                _add(self.by_sample, edge, grad)
        return [None if edge in self._ends else grad for edge, grad in zip(edges, grads, strict=False)]


def _add(totals: dict[Node, BaseTensor], node: Node, grad: BaseTensor) -> None:
    totals[node] = ops.add(totals[node], grad) if node in totals else grad
