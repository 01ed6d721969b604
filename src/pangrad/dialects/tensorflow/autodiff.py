"""`tf.autodiff`."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Self
from weakref import WeakSet

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Nested
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.arrays import zeros_like
from pangrad.dialects.tensorflow._runtime.gradients import UnconnectedGradients
from pangrad.dialects.tensorflow._runtime.tape import GradientTape

__all__ = ["ForwardAccumulator", "GradientTape"]

_accumulating: WeakSet[GradientTape] = WeakSet()


class ForwardAccumulator:
    """A block in which `jvp` tells how fast any result changes as the `primals` move along their `tangents`."""

    def __init__(self, primals: Nested, tangents: Nested) -> None:
        nest.assert_same_structure(primals, tangents, check_types=False)
        self._primals = nest.flatten(primals)
        if len(set(map(id, self._primals))) != len(self._primals):
            raise ValueError("A tensor was given as a primal more than once.")
        pairs = zip(nest.flatten(tangents), self._primals, strict=True)
        self._tangents = [convert_to_tensor(tangent, primal.dtype) for tangent, primal in pairs]
        self._tape = GradientTape(persistent=True, watch_accessed_variables=False)
        self._outer: list[GradientTape] = []

    def __enter__(self) -> Self:
        self._outer = [tape for tape in context.tapes if tape in _accumulating]
        _accumulating.add(self._tape)
        self._tape.__enter__().watch(self._primals)
        return self

    def __exit__(self, *exception: object) -> None:
        self._tape.__exit__(*exception)

    def jvp(
        self, primals: Nested, unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE
    ) -> Nested:
        """A gradient is linear in the one that it starts from, so its own gradient by that is the product wanted."""

        def pushed(y: Tensor) -> Tensor | None:
            with GradientTape() as outer:
                outer.watch(start := zeros_like(y))
                pulled = self._tape.gradient(y, self._primals, start)
            pairs = [(convert_to_tensor(x), t) for x, t in zip(pulled, self._tangents, strict=True) if x is not None]
            if not pairs:
                return start if UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO else None
            gradients, tangents = map(list, zip(*pairs, strict=True))
            return outer.gradient(gradients, start, tangents, unconnected_gradients)

        with ExitStack() as scopes:  # accumulators around this one differentiate its products in turn
            for tape in self._outer:
                if tape not in context.tapes:
                    scopes.enter_context(tape)
            return nest.map_structure(pushed, primals)
