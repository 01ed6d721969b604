"""A model's step as a graph, which is traced once for batches of any size."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow._runtime.function import Function
from pangrad.dialects.tensorflow.autograph import inner
from pangrad.dialects.tensorflow.keras._kinds import Tensors

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._training import Trainable


def as_in_a_graph(step: Callable[[Tensors], Tensors], batch: Tensors) -> Tensors:
    """Keras' steps are graphs, in which a cross-entropy finds the logits behind any softmax or sigmoid."""
    before = context.notes_logits
    try:
        context.notes_logits = True
        return step(batch)
    finally:
        context.notes_logits = before


class StepFunction:
    """What `make_train_function` and its like give. Called with an iterator, it does the step on the next batch."""

    def __init__(self, model: Trainable, step: str) -> None:
        self._model, self._step = weakref.ref(model), step
        owner = self._model

        def traced(batch: Tensors) -> Tensors:
            return inner(getattr(owner(), step))(batch)

        self._function = Function(traced, relaxes=True)

    @property
    def is_new(self) -> bool:
        return not self._function._traces

    def expect(self, spec: Tensors) -> None:
        """Trace for batches of this spec, so that a smaller last one needs no trace of its own."""
        if all(hasattr(x, "shape") for x in nest.flatten(spec)):
            self._function.get_concrete_function(spec)

    def on_batch(self, batch: Tensors) -> Tensors:
        return self._function(batch)

    def __call__(self, iterator: Iterator[Tensors]) -> Tensors:
        model: Any = self._model()
        return model._run_step(self._step, next(iterator))

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        return type(None), ()  # a copy of the model makes its own
