"""Metric, and the running sum and mean."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Float
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import _sessions
from pangrad.dialects.tensorflow.keras._composites import stored_values
from pangrad.dialects.tensorflow.keras._configs import KeepsArguments
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, AnyTensor, Effect, Identifier, Options, Shape, Tensors
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._policy import Policy
from pangrad.dialects.tensorflow.keras._samples import fitted_weights
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras._symbolic import keras_tensors_in

if TYPE_CHECKING:
    from pangrad.core.expr import Expr
    from pangrad.dialects.tensorflow._runtime.variables import Variable


class Metric(Layer):
    """A value that gathers over batches: call `update_state` with each, and then `result`.

    A subclass makes its sums with `add_weight`, and implements those two. `reset_state` sets them to zero.
    """

    _is_metric = built = stateful = True
    _own_name: str  # before `compile` put an output's name in front

    def __init__(self, name: str | None = None, dtype: AnyDType = None, *, trainable: bool = True) -> None:
        super().__init__(
            trainable, name, dtype.variable_dtype if isinstance(dtype, Policy) else dtype or Settings.floatx
        )

    @hints("synchronization", "trainable")
    def add_weight(  # type: ignore[override]
        self, name: str | None = None, shape: Shape = (), aggregation: tf.VariableAggregation | None = None,
        synchronization: tf.VariableSynchronization | None = None, initializer: Identifier = None,
        dtype: AnyDType = None, *, trainable: bool = False,
    ) -> Variable:  # fmt: skip
        """Make one of its sums, which is never trained."""
        with tf.init_scope():
            return super().add_weight(
                name,
                shape,
                dtype,
                initializer,
                trainable=False,
                aggregation=aggregation,
                collections=["local_variables"],
            )

    def update_state(self, *args: Any, **kwargs: Any) -> Effect:
        raise NotImplementedError(f"{type(self).__name__} must implement `update_state`.")

    def result(self) -> Tensors:
        raise NotImplementedError(f"{type(self).__name__} must implement `result`.")

    def __call__(self, *args: object, **kwargs: object) -> Tensors:
        if symbolic := keras_tensors_in((args, kwargs)):
            return symbolic[0]._measured_by(self, args, kwargs)
        with tf.control_dependencies([tf.autograph.inner(self.update_state)(*args, **kwargs)]):
            result = tf.autograph.inner(self.result)()
        if tf.is_tensor(result):
            result._metric_obj = self
        return result

    def reset_state(self) -> None:
        if type(self).reset_states is not Metric.reset_states:  # the older name, overridden
            return self.reset_states()
        return self._zero()

    def reset_states(self) -> None:
        return self._zero() if type(self).reset_states is not Metric.reset_states else self.reset_state()

    def _zero(self) -> None:
        if tf.inside_function():
            for variable in self.variables:
                variable.assign(tf.zeros_like(variable))
        else:
            _sessions.batch_set_value([(x, np.zeros(x.shape.sizes)) for x in self.variables])

    def merge_state(self, metrics: Iterable[Metric]) -> None:
        for metric in metrics:
            for own, other in zip(self.variables, metric.variables, strict=True):
                own.assign_add(other)

    def get_config(self) -> Options:
        config = {"name": self.name, "dtype": self.dtype} | KeepsArguments.get_config(self)
        return self._given_config(config) if self._lacks_config() else config


def _plus(total: Expr, amount: Expr, *, times: Expr) -> tuple[Expr]:
    return (total + amount * times,)


@op("AssignAdd", key="AccumulateMetric", result=lambda *_: None, stateful=True, repeatable=True, gradient=False)
def _accumulate(sums: Opaque, values: Input, weights: Input = None, times: Float = 1) -> None:
    """Add the weighted values to the first of `sums`, and their weights to the second, if there is one."""
    dtype = sums[0].dtype.numpy
    values = ops.astype(values, dtype, copy=False)
    if weights is None:
        amounts: Any = ops.sum(values) if ops.ndim(values) else values, float(ops.size(values))
    else:
        values, weights = ops.broadcast_arrays(values, ops.astype(weights, dtype, copy=False))
        amounts = ops.sum(ops.multiply(values, weights)), ops.sum(weights)
    groups: Any = [(variable._tensor, amount) for variable, amount in zip(sums, amounts, strict=False)]
    ops.update(_plus, groups, {"times": float(times)})


class Sum(Metric):
    """The weighted sum of all values given."""

    def __init__(self, name: str | None = "sum", dtype: AnyDType = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total", initializer="zeros")

    def update_state(self, values: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
        values, sample_weight = stored_values(values), stored_values(sample_weight)
        if sample_weight is not None:
            values = tf.cast(values, self.dtype)
            sample_weight = fitted_weights(sample_weight, values)
        return _accumulate(tuple(self._own_weights[:2]), values, sample_weight)

    def result(self) -> Tensor:
        return tf.identity(self.total)


class Mean(Sum):
    """The weighted mean of all values given.

    mean = keras.metrics.Mean()
    mean.update_state([1, 2, 6])
    mean.result()  # 3.0
    """

    def __init__(self, name: str | None = "mean", dtype: AnyDType = None) -> None:
        super().__init__(name, dtype)
        self.count = self.add_weight("count", initializer="zeros")

    def _add_batch(self, mean: Tensor, size: int | Tensor) -> None:
        _accumulate((self.total, self.count), mean, None, size)

    def result(self) -> Tensor:
        return tf.math.divide_no_nan(self.total, self.count)
