"""The losses and metrics given to `compile`, matched to a model's outputs at the first step."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.context import BUILDING
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow._runtime import replicas
from pangrad.dialects.tensorflow.keras import losses, metrics
from pangrad.dialects.tensorflow.keras._composites import as_tensor
from pangrad.dialects.tensorflow.keras._in_graphs import as_in_this_step
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Identifier, Measure, PerOutput, T
from pangrad.dialects.tensorflow.keras._samples import mask_of, with_mask
from pangrad.dialects.tensorflow.keras._state import Settings, is_version_1

if TYPE_CHECKING:
    import numpy as np

    from pangrad.dialects.tensorflow.keras._training import Trainable


def _is_config(value: object) -> bool:
    return isinstance(value, Mapping) and "class_name" in value


MetricT = TypeVar("MetricT", bound=metrics.Metric)


class _PerOutput(Generic[MetricT]):
    def __init__(self, model: Trainable) -> None:
        self._given_names = getattr(model, "output_names", None)
        self.names: list[str] = []
        self.metrics: list[MetricT] = []

    def _name_outputs(self, y_pred: AnyTensor) -> None:
        count = len(nest.flatten(y_pred))
        self._keys = sorted(y_pred) if isinstance(y_pred, Mapping) else None
        self.names = self._given_names or self._keys or [f"output_{place + 1}" for place in range(count)]

    def _by_name(self, values: Mapping[str, T]) -> list[T | None]:
        keys = self._keys if self._keys and set(values) <= set(self._keys) else self.names
        if unknown := set(values) - set(keys):
            raise ValueError(
                f"Found the keys {sorted(unknown)}, which name no output of the model. Its outputs are {keys}."
            )
        return [values.get(key) for key in keys]

    def _spread(self, values: Any) -> list[Any]:
        """One for each output, from a value for all, a list, or a dictionary by name."""
        if isinstance(values, Mapping) and not _is_config(values):
            return self._by_name(values)
        if not isinstance(values, list | tuple) or len(values) == 1:
            return [values[0] if isinstance(values, list | tuple) else values] * len(self.names)
        return [*values, *[None] * len(self.names)][: len(self.names)]

    def _rows(
        self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor
    ) -> Iterator[tuple[Tensor | None, Tensor, Tensor | None]]:
        """Each output with its target and weights."""
        for target, output, weights in zip(
            self._spread(y_true), nest.flatten(y_pred), self._spread(sample_weight), strict=True
        ):
            if target is not None:
                target = as_tensor(target)
                if target.shape.rank == 1 and output.shape.rank == 2:
                    target = tf.expand_dims(target, -1)
                if target.dtype is not output.dtype and target.dtype.is_floating and output.dtype.is_floating:
                    target = tf.cast(target, output.dtype)
            if weights is not None:
                weights = tf.cast(weights, output.dtype if output.dtype.is_floating else Settings.floatx)
                weights = tf.expand_dims(weights, -1) if (weights.shape.rank, output.shape.rank) == (1, 2) else weights
            yield target, output, weights

    def reset_state(self) -> None:
        for metric in self.metrics:
            metric.reset_state()


def _loss_object(identifier: Identifier) -> losses.Loss | None:
    loss = losses.get(identifier)
    if loss is None or isinstance(loss, losses.Loss):
        return loss
    return losses.LossFunctionWrapper(loss, name=getattr(loss, "__name__", "loss"))


class CompiledLoss(_PerOutput[metrics.Mean]):
    is_empty = False  # whether the last call found no loss

    def __init__(
        self,
        model: Trainable,
        loss: PerOutput[Identifier],
        loss_weights: PerOutput[float | Operators] | np.ndarray | None,
    ) -> None:
        super().__init__(model)
        self._given = loss, loss_weights
        self.latest: dict[str, Tensor] = {}  # in 1.15, the total of the last batch

    def _build(self, y_pred: AnyTensor) -> None:
        self._name_outputs(y_pred)
        self._losses = [_loss_object(each) for each in self._spread(self._given[0])]
        self._weights = self._spread(self._given[1])
        several = len(self.names) > 1
        self._means = [
            metrics.Mean(f"{name}_loss") if several and loss else None
            for name, loss in zip(self.names, self._losses, strict=True)
        ]
        self.metrics = [metrics.Mean("loss"), *filter(None, self._means)]

    def __call__(
        self,
        y_true: AnyTensor,
        y_pred: AnyTensor,
        sample_weight: AnyTensor = None,
        regularization_losses: Sequence[Operators] | None = None,
    ) -> Tensor:
        if not self.metrics:
            self._build(y_pred)
        first = nest.flatten(y_pred)[0]
        size = (first.shape.sizes or (1,))[0] or tf.shape(first)[0]
        terms, share = [], replicas.loss_share.get()
        rows = self._rows(y_true, y_pred, sample_weight)
        for (target, output, weights), loss, factor, mean in zip(
            rows, self._losses, self._weights, self._means, strict=True
        ):
            if loss is None or target is None:
                continue
            if (
                not target.dtype.is_floating
                and output.dtype.is_floating
                and getattr(loss, "fn", None) is not losses.sparse_categorical_crossentropy
            ):
                target = tf.cast(target, output.dtype)
            value = as_in_this_step(loss(target, output, weights))
            if share != 1 and getattr(loss, "reduction", None) in ("sum", "none"):
                value /= share  # this replica's estimate for the whole batch, as a mean is
            if mean is not None:
                mean._add_batch(value, size)
            terms.append(value if factor is None else value * factor)
        size = size if terms else 1  # with added losses alone, Keras weighs all batches alike
        terms += as_in_this_step(list(regularization_losses or ()))
        self.is_empty = not terms
        if not terms:  # as where a model is only to be measured
            return tf.zeros(())
        total = functools.reduce(
            operator.add, [x if x.dtype.name == Settings.floatx else tf.cast(x, Settings.floatx) for x in terms]
        )
        self.metrics[0]._add_batch(total, size)
        if is_version_1():
            self.latest = {"loss": tf.stop_gradient(total)}
        return total if share == 1 else total * share


def _for_shapes(kind: str, target: AnyTensor, output: AnyTensor, loss: Identifier) -> Measure:
    """What "accuracy" or "crossentropy" means for this output."""
    width, target_sizes = (output.shape.sizes or (1,))[-1], target.shape.sizes or (1,)
    by_loss = is_version_1() and getattr(_loss_object(loss), "fn", None) is losses.binary_crossentropy
    choices: dict[str, tuple[Measure, Measure, Measure]] = {
        "accuracy": (metrics.binary_accuracy, metrics.sparse_categorical_accuracy, metrics.categorical_accuracy),
        "crossentropy": (
            losses.binary_crossentropy,
            losses.sparse_categorical_crossentropy,
            losses.categorical_crossentropy,
        ),
    }
    binary, sparse, one_hot = choices[kind]
    if width == 1 or by_loss:
        return binary
    return sparse if len(target_sizes) < (output.shape.rank or 0) or target_sizes[-1] == 1 else one_hot


def _metric_object(identifier: Identifier, target: AnyTensor, output: AnyTensor, loss: Identifier) -> metrics.Metric:
    short = {"acc": "accuracy", "accuracy": "accuracy", "ce": "crossentropy", "crossentropy": "crossentropy"}
    kind = short.get(identifier.lower()) if isinstance(identifier, str) else None
    metric = _for_shapes(kind, target, output, loss) if kind else metrics.get(identifier)
    if isinstance(metric, metrics.Metric):
        return metric
    if isinstance(identifier, str) and not is_version_1():
        name = identifier
    elif kind:
        name = "acc" if kind == "accuracy" else "ce"
    else:
        name = getattr(metric, "name", None) or getattr(metric, "__name__", type(metric).__name__)
    return metrics.MeanMetricWrapper(metric, name)


class CompiledMetrics(_PerOutput[metrics.Metric]):
    built = False
    _loss: PerOutput[Identifier] = None  # for older pickles

    def __init__(
        self,
        model: Trainable,
        plain: PerOutput[Identifier | Sequence[Identifier]],
        weighted: PerOutput[Identifier | Sequence[Identifier]],
        loss: PerOutput[Identifier],
    ) -> None:
        super().__init__(model)
        self._given, self._loss = (plain, weighted), loss
        self._entries: list[list[tuple[metrics.Metric, bool]]] = []

    def _lists(self, given: Any) -> list[list[Identifier]]:
        if isinstance(given, Mapping) and not _is_config(given):
            given = self._by_name(given)
        elif not isinstance(given, list | tuple) or not any(isinstance(each, list | tuple) for each in given):
            given = [given] * len(self.names)
        return [
            list(each) if isinstance(each, list | tuple) else [each] * (each is not None)
            for each in self._spread(given)
        ]

    def _build(self, y_true: AnyTensor, y_pred: AnyTensor) -> None:
        self._name_outputs(y_pred)
        self._entries, self.metrics = [], []
        rows, chosen = self._rows(y_true, y_pred, None), map(self._lists, self._given)
        columns = zip(self.names, rows, self._spread(self._loss), *chosen, strict=True)
        for name, (target, output, _), loss, plain, weighted in columns:
            entries = []
            for identifier, uses_weights in [(each, False) for each in plain] + [(each, True) for each in weighted]:
                if target is None or identifier is None:
                    continue
                metric = _metric_object(identifier, target, output, loss)
                if any(metric is other for other in self.metrics):
                    metric = type(metric).from_config(metric.get_config() | {"name": metric._own_name})
                metric._own_name = getattr(metric, "_own_name", metric.name)
                prefix = f"{name}_" if len(self.names) > 1 and not metric.name.startswith(f"{name}_") else ""
                taken = any(other.name == prefix + metric.name for other in self.metrics)
                metric._name = prefix + "weighted_" * (taken and uses_weights) + metric.name
                if not is_version_1() and any(other.name == metric.name for other in self.metrics):
                    raise ValueError(f"Found two metrics with the same name: {metric.name}. Give each its own.")
                entries.append((metric, uses_weights))
                self.metrics.append(metric)
            self._entries.append(entries)
        self.built = True

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> None:
        if not self.built:
            with BUILDING:
                if not self.built:
                    self._build(y_true, y_pred)
        if self.metrics:
            for (target, output, weights), entries in zip(
                self._rows(y_true, y_pred, sample_weight), self._entries, strict=True
            ):
                for metric, uses_weights in entries:
                    used = with_mask(weights if uses_weights else None, mask_of(output), metric.dtype)
                    tf.autograph.inner(metric.update_state)(target, output, sample_weight=used)
