"""`tf.contrib.eager.metrics`: objects that are called with each batch, and asked for their `result`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, InitializerLike, Nested, Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys
from pangrad.dialects.tensorflow.compat.v1.contrib import summary

__all__ = ["Accuracy", "BinaryAccuracy", "CategoricalAccuracy", "Mean", "Metric", "SparseAccuracy"]


class Metric:
    """A subclass makes its variables with `add_variable` in `build`, updates them in `call`, and has a `result`."""

    call: Callable[..., Nested]
    result: Callable[..., Tensor]

    def __init__(self, name: str | None = None, use_global_variables: bool = False) -> None:
        self.name, self.variables, self._built = name or type(self).__name__, list[Variable](), False
        self._collections = [GraphKeys.GLOBAL_VARIABLES if use_global_variables else GraphKeys.LOCAL_VARIABLES]
        self._starts: list[Callable[[], Tensor]] = []

    def build(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("Metrics must define a build() member function")

    def __call__(self, *args: Any, **kwargs: Any) -> Nested:
        if not self._built:
            self.build(*args, **kwargs)
            self._built = True
        return self.call(*args, **kwargs)

    def add_variable(
        self, name: str, shape: Sizes = (), dtype: DTypeLike | None = None, initializer: InitializerLike | None = None
    ) -> Variable:
        make: Any = initializer() if isinstance(initializer, type) else initializer or tf.zeros
        self._starts.append(functools.partial(make, shape, dtype=dtype or tf.float32))
        self.variables.append(
            Variable(self._starts[-1], False, name=f"{self.name}/{name}", collections=self._collections)
        )
        return self.variables[-1]

    def init_variables(self) -> Operation | None:
        return tf.group([x.assign(start()) for x, start in zip(self.variables, self._starts, strict=True)])

    def aggregate(self, metrics: Sequence[Metric]) -> None:
        for other in metrics:
            for own, theirs in zip(self.variables, other.variables, strict=True):
                own.assign_add(theirs)

    def value(self) -> Any:
        return self.result().numpy() if tf.executing_eagerly() else self.result().eval()


class Mean(Metric):
    """The weighted mean of all values so far."""

    def __init__(
        self, name: str | None = None, dtype: DTypeLike = tf.float64, use_global_variables: bool = False
    ) -> None:
        super().__init__(name, use_global_variables)
        self.dtype = dtype

    def build(self, *args: Any, **kwargs: Any) -> None:
        self.numer, self.denom = (self.add_variable(name, (), self.dtype) for name in ("numer", "denom"))

    def _added(self, values: TensorLike, weights: TensorLike | None, *given: TensorLike) -> Nested:
        """What was given, which in a graph waits for the update."""
        values = tf.cast(values, self.dtype)
        factors = tf.ones_like(values) if weights is None else tf.cast(weights, self.dtype)
        updates = self.numer.assign_add(tf.reduce_sum(values * factors)), self.denom.assign_add(tf.reduce_sum(factors))
        with tf.control_dependencies(updates):
            passed = tuple(tf.identity(x) for x in (*given, weights) if x is not None)
        return passed[0] if len(passed) == 1 else passed

    def call(self, values: TensorLike, weights: TensorLike | None = None) -> Nested:
        total = tf.reduce_sum(tf.cast(values, self.dtype) * (1 if weights is None else tf.cast(weights, self.dtype)))
        return self._added(values, weights, total)

    def result(self, write_summary: bool = True) -> Tensor:
        mean = self.numer / self.denom
        if write_summary:
            summary.scalar(self.name, mean)
        return mean


class Accuracy(Mean):
    """How often predictions equal labels."""

    def _classes(self, labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
        return tf.convert_to_tensor(labels), tf.convert_to_tensor(predictions)

    def call(self, labels: TensorLike, predictions: TensorLike, weights: TensorLike | None = None) -> Nested:  # type: ignore[override]
        true, chosen = self._classes(labels, predictions)
        with tf.control_dependencies(
            [
                tf.debugging.assert_equal(
                    tf.shape(true), tf.shape(chosen), "Shapes of labels and predictions are unequal"
                )
            ]
        ):
            return self._added(tf.equal(true, chosen), weights, labels, predictions)


class SparseAccuracy(Accuracy):
    """How often the greatest score is at the label's place."""

    def _classes(self, labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
        return tf.cast(labels, tf.int64), tf.argmax(predictions, -1)


class CategoricalAccuracy(Accuracy):
    """How often the greatest score is where a one-hot label is."""

    def _classes(self, labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
        return tf.argmax(labels, -1), tf.argmax(predictions, -1)


class BinaryAccuracy(Accuracy):
    """How often a prediction is above `threshold` just when its label is true."""

    def __init__(self, threshold: float, name: str | None = None, dtype: DTypeLike = tf.float64) -> None:
        super().__init__(name, dtype)
        self.threshold = threshold

    def _classes(self, labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
        return tf.cast(labels, tf.bool), tf.greater(predictions, self.threshold)
