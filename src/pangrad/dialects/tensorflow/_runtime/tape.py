"""GradientTape. The history is the engine's; a tape only knows which stretches of it it saw, and what it watched."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pangrad import ops
from pangrad.core.tape import Leaf, Node, next_order
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Int, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, stack
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.context import context, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, Tensor
from pangrad.dialects.tensorflow._ops import arrays
from pangrad.dialects.tensorflow._ops.arrays import broadcast_to, concat, ensure_shape, reshape, shape, transpose, zeros
from pangrad.dialects.tensorflow._ops.indexing import one_hot
from pangrad.dialects.tensorflow._ops.mapping import vectorized_map
from pangrad.dialects.tensorflow._ops.reductions import reduce_prod
from pangrad.dialects.tensorflow._runtime.gradients import (
    Gradient,
    UnconnectedGradients,
    allow_gradient,
    as_slices,
    backward,
    symbolic_gradients,
    with_unconnected,
)
from pangrad.dialects.tensorflow._runtime.variables import Variable, unspent_tapes

_MOST_SINGLE_PASSES = 16  # a Jacobian with more rows goes backward for all of them at once


class GradientTape:
    """Records the ops in its block, so that their gradients can be taken.

    It follows trainable variables, unless `watch_accessed_variables` is false, and whatever `watch` is given. Only a
    `persistent` tape gives gradients more than once.

    >>> x = tf.Variable(3.0)
    >>> with tf.GradientTape() as tape:
    ...     y = x * x
    >>> float(tape.gradient(y, x))
    6.0
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent, self._automatic = persistent, watch_accessed_variables
        self._recording = False
        self._graph = None if executing_eagerly() else get_default_graph()
        self._clear()

    def _clear(self) -> None:
        self._spent = False
        self._spans: list[list[float]] = []  # from and to, in the order of the engine's nodes or the graph's operations
        self._watched: dict[int, Operators] = {}
        self._since: dict[int, int] = {}  # for what was watched late, the time before which its uses don't count
        self._last_watch = self._quiet_from = 0
        self._unmoved: set[int] = set()  # variables whose present memory this tape may need
        self._lookups: dict[int, list[tuple[EagerTensor, EagerTensor]]] = {}

    def _now(self) -> int:
        return next_order() if self._graph is None else len(self._graph.operations)

    def __enter__(self) -> GradientTape:
        if self._recording:
            raise ValueError("Tape is still recording. This can happen if you try to re-enter an already-active tape.")
        self._recording = True
        start = self._now()
        self._last_watch, self._quiet_from = start, start if self._spans else 0
        self._spans.append([start, math.inf])
        if self._graph is None:
            context.tapes = [*context.tapes, self]
            context.taping += 1
            unspent_tapes.add(weakref.ref(self, unspent_tapes.discard))
        return self

    def __exit__(self, *exception: object) -> None:
        if self._recording:
            self._recording = False
            self._spans[-1][1] = self._now()
            if self._graph is None:
                context.tapes = [tape for tape in context.tapes if tape is not self]
                context.taping -= 1

    @contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A block whose ops the tape doesn't see."""
        if not self._recording:
            raise RuntimeError("Trying to stop recording a tape which is not recording.")
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def reset(self) -> None:
        """Forget all that was recorded."""
        with self.stop_recording():
            self._clear()

    def watch(self, tensor: Tree) -> None:
        now = self._now()
        if now > self._last_watch + (self._graph is None):  # ops have run since; asking the engine's time takes a tick
            self._quiet_from = now
        self._last_watch = now
        for x in nest.flatten(tensor, expand_composites=True):
            if not isinstance(x, Operators):
                raise ValueError(
                    f"Passed in object {x!r} of type {type(x).__name__!r}, expected tf.Tensor or tf.Variable."
                )
            may_have_history = self._graph is not None or is_variable(x) or getattr(x, "_node", None) is not None
            if self._quiet_from and may_have_history and not self._knows(x):
                self._since[id(x)] = self._quiet_from
            allow_gradient(x)
            self._watched[id(x)] = x

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables that it follows, in the order in which they were made."""
        if self._graph is not None:
            for operation in filter(self._saw_operation, self._graph.get_operations()):
                for variable in filter(is_variable, operation.reads):
                    self._note_read(variable)
        return tuple(sorted(filter(is_variable, self._watched.values()), key=lambda variable: variable._order))

    def _note_read(self, variable: Variable) -> None:
        self._unmoved.add(id(variable))
        if self._automatic and variable._trainable:
            self._watched[id(variable)] = variable

    def _note_move(self, variable: Variable) -> bool:
        """Whether the variable, which is about to be written, must first leave its memory to this tape."""
        needed = id(variable) in self._unmoved
        self._unmoved.discard(id(variable))
        return needed

    def _note_lookup(self, memory: EagerTensor, indices: EagerTensor, rows: EagerTensor) -> None:
        if rows._node is not None:
            self._lookups.setdefault(id(memory), []).append((indices, rows))

    def _saw(self, node: Node | Operation) -> bool:
        order = node.order
        return any(start <= order < stop for start, stop in self._spans)

    def _saw_since(self, since: int) -> Callable[[Any], bool]:
        saw: Any = self._saw if self._graph is None else self._saw_operation
        return (lambda node: node.order >= since and saw(node)) if since else saw

    def _saw_operation(self, operation: Operation) -> bool:
        return operation.graph is self._graph and self._saw(operation)

    def _knows(self, source: object) -> bool:
        if id(source) in self._watched:
            return True
        if is_variable(source):
            return self._automatic and source._trainable
        if isinstance(source, SymbolicTensor):
            return self._saw_operation(source.op)
        node = getattr(source, "_node", None)
        return node is not None and type(node) is not Leaf and self._saw(node)

    def _begin(self) -> None:
        if self._spent:
            raise RuntimeError(
                "A non-persistent GradientTape can only be used to compute one set of gradients (or jacobians)"
            )
        if not self._persistent:
            self.__exit__()
            self._spent = True
            unspent_tapes.discard(weakref.ref(self))

    def gradient(
        self,
        target: Tree,
        sources: Tree,
        output_gradients: Tree = None,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
    ) -> Tree:
        """The gradient of the sum of `target` by each of `sources`, nested as they are; None where there is no path."""
        if target is None:
            raise TypeError("Argument `target` should be a list or nested structure of Tensors or Variables, not None.")
        ys = [y if is_variable(y) and self._graph is None else convert_to_tensor(y) for y in nest.flatten(target)]
        seeds = [None] * len(ys) if output_gradients is None else nest.flatten_up_to(target, output_gradients)
        self._begin()
        given = nest.flatten(sources)
        xs = [x.flat_values if hasattr(type(x), "flat_values") else x for x in given]
        found = with_unconnected(self._gradients(ys, xs, seeds, keep=self._persistent), xs, unconnected_gradients)
        found = [
            grad if source is x or grad is None else source.with_flat_values(grad)
            for source, x, grad in zip(given, xs, found, strict=True)
        ]
        return nest.pack_sequence_as(sources, found)

    def _gradients(
        self, ys: Sequence[Operators], xs: Sequence[Operators], seeds: Sequence[TensorLike | None], keep: bool
    ) -> list[Gradient]:
        groups: dict[int, list[Operators]] = {}
        for x in filter(self._knows, xs):
            groups.setdefault(self._since.get(id(x), 0), []).append(x)
        by_source: dict[int, Gradient] = {}
        for since, known in groups.items():
            if self._graph is None:
                found = self._eager_gradients(ys, known, seeds, keep or len(groups) > 1, self._saw_since(since))
            else:
                found = symbolic_gradients(ys, known, seeds, passes=self._saw_since(since), name="gradient_tape")
            by_source.update(zip(map(id, known), found, strict=True))
        return [by_source.get(id(x)) for x in xs]

    def _eager_gradients(
        self,
        ys: Sequence[Any],
        xs: Sequence[Any],
        seeds: Sequence[TensorLike | None],
        keep: bool,
        saw: Callable[[Node], bool],
    ) -> list[Gradient]:
        ys, tensors = ([x._tensor if is_variable(x) else x for x in each] for each in (ys, xs))
        seeds = [None if seed is None else convert_to_tensor(seed, y.dtype) for seed, y in zip(seeds, ys, strict=True)]
        lookups = [self._only_lookups(x, ys, saw) for x in tensors]
        sources = [x for tensor, pairs in zip(tensors, lookups, strict=True) for x in [r for _, r in pairs] or [tensor]]
        recorded = bool(context.tapes) or (context.taping > 0 and ops.is_grad_enabled())
        keep = keep or recorded or bool(unspent_tapes)
        grads: Iterator[Any] = iter(backward(ys, sources, seeds, retain_graph=keep, create_graph=recorded, through=saw))
        return [
            as_slices(x, [indices for indices, _ in pairs], [next(grads) for _ in pairs]) if pairs else next(grads)
            for x, pairs in zip(xs, lookups, strict=True)
        ]

    def _only_lookups(
        self, memory: EagerTensor, ys: Sequence[EagerTensor], saw: Callable[[Node], bool]
    ) -> list[tuple[EagerTensor, EagerTensor]]:
        """The indices and rows by which a table led to `ys`, if it did so in no other way."""
        lookups = {rows._node: (indices, rows) for indices, rows in self._lookups.get(id(memory), ())}
        if not lookups:
            return []
        pending: list[Node] = [node for y in ys if (node := getattr(y, "_node", None)) is not None]
        seen = set(pending)
        while pending:
            node = pending.pop()
            if node is memory._node:
                return []
            if node not in lookups and saw(node):
                fresh = {edge for edge in node.edges if edge is not None} - seen
                seen |= fresh
                pending += fresh
        return [pair for last, pair in lookups.items() if last is not None and last in seen and saw(last)]

    def _rows(self, target: Tensor, xs: list[Operators], sizes: Tensor, count: int | None) -> list[Tensor | None]:
        """For each source, its gradients by each of `count` elements in the last `sizes` of `target`, stacked."""
        total = reduce_prod(sizes) if count is None else count

        def gradients(place: TensorLike) -> list[Gradient]:
            seed = broadcast_to(reshape(one_hot(place, total, dtype=target.dtype), sizes), shape(target))
            return self._gradients([target], xs, [seed], keep=True)

        if not count or count > _MOST_SINGLE_PASSES:
            return vectorized_map(gradients, arrays.range(total))
        columns = zip(*map(gradients, range(count)), strict=True)
        return [None if column[0] is None else stack(column) for column in columns]

    @hints("parallel_iterations", "experimental_use_pfor")
    def jacobian(
        self,
        target: Tensor,
        sources: Tree,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
        parallel_iterations: Int = None,
        experimental_use_pfor: bool = True,
    ) -> Tree:
        """The derivative of each element of `target` by each element of each source."""
        self._begin()
        xs, sizes = nest.flatten(sources), shape(target)
        fill = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        found = []
        for x, rows in zip(xs, self._rows(target, xs, sizes, target.shape.num_elements()), strict=True):
            whole = concat([sizes, shape(x)], 0)
            found.append(reshape(rows, whole) if rows is not None else zeros(whole, x.dtype) if fill else None)
        return nest.pack_sequence_as(sources, found)

    @hints("parallel_iterations", "experimental_use_pfor")
    def batch_jacobian(
        self,
        target: Tensor,
        source: Tensor | Variable,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
        parallel_iterations: Int = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The Jacobian of each row of `target` by its own row of `source`."""
        self._begin()
        (rows,) = self._rows(target, [source], shape(target)[1:], target.shape[1:].num_elements())
        whole = concat([shape(target), shape(source)[1:]], 0)
        if rows is None:
            fill = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
            return zeros(whole, source.dtype) if fill else None
        rows = reshape(rows, [shape(rows)[0], shape(source)[0], reduce_prod(shape(source)[1:])])
        return ensure_shape(reshape(transpose(rows, [1, 0, 2]), whole), target.shape + source.shape[1:])
