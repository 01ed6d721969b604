"""Heads: from logits to predictions, losses and metrics."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorFunction, TensorLike
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec, ModeKeys
from pangrad.dialects.tensorflow.estimator.export import ClassificationOutput, PredictOutput, RegressionOutput
from pangrad.dialects.tensorflow.keras.metrics import AUC

_MEAN = "sum_over_batch_size"
_REDUCTIONS = {"sum": "weighted_sum", _MEAN: "weighted_sum_over_batch_size"}  # 2.x's names, and 1.x's
_LossFunction: TypeAlias = Callable[..., Tensor] | None
_Column: TypeAlias = str | Any | None
_Named: TypeAlias = dict[Any, Any]


def _rows(values: TensorLike, width: int, what: str) -> Tensor:
    tensor = tf.convert_to_tensor(values)
    if width > 1 and tensor.shape.rank is not None and not tensor.shape[-1:].is_compatible_with([width]):
        raise ValueError(f"The {what} should have {width} values for each example, but have the shape {tensor.shape}.")
    return tf.reshape(tensor, [-1, width])


class Head:
    """What a model does with its logits.

    A subclass has a `name`, a `logits_dimension` and a `create_estimator_spec`.
    """

    name: str | None
    logits_dimension: int
    loss_reduction: str
    predictions: Callable[..., _Named]
    loss: Callable[..., Tensor]
    _export_outputs: Callable[[_Named], _Named]
    _metrics: Callable[[Nested, Nested, Nested], _Named]  # of labels, logits and features

    def create_estimator_spec(
        self, features: Nested, mode: str, logits: Nested, labels: Nested = None, optimizer: Any = None,
        trainable_variables: Sequence[Variable] | None = None, train_op_fn: Callable[[Tensor], Any] | None = None,
        update_ops: Sequence[Operation | Tensor] | None = None, regularization_losses: Sequence[Tensor] | None = None,
    ) -> EstimatorSpec:  # fmt: skip
        """What a `model_fn` gives for these logits. Training needs an `optimizer` or a `train_op_fn`."""
        predictions = self.predictions(logits)
        if mode == ModeKeys.PREDICT:
            return EstimatorSpec(mode, predictions, export_outputs=self._export_outputs(predictions))
        if labels is None:
            raise ValueError("You must provide a labels Tensor. The input_fn should give (features, labels).")
        loss = self.loss(labels, logits, features, mode, regularization_losses)
        if mode == ModeKeys.EVAL:
            metrics = self._metrics(labels, logits, features)
            if regularization_losses:
                metrics[self._key("regularization_loss")] = v1.metrics.mean(tf.add_n(regularization_losses))
            return EstimatorSpec(mode, predictions, loss, eval_metric_ops=metrics)
        if (optimizer is None) == (train_op_fn is None):
            raise ValueError("To train, give either train_op_fn or optimizer.")
        if train_op_fn is not None:
            step = train_op_fn(loss)
        elif isinstance(optimizer, v1.train.Optimizer):
            step = optimizer.minimize(loss, v1.train.get_global_step(), trainable_variables)
        elif not trainable_variables:
            raise ValueError("A Keras optimizer needs `trainable_variables`.")
        else:
            step = optimizer.apply_gradients(
                zip(tf.gradients(loss, trainable_variables), trainable_variables, strict=True)
            )
        updates = v1.get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else update_ops
        return EstimatorSpec(mode, predictions, loss, tf.group(step, *updates) if updates else step)

    def _key(self, metric: str) -> str:
        return metric


def _chosen(predictions: _Named, keys: Collection[str] | None) -> _Named:
    if unknown := set(keys or ()) - predictions.keys():
        raise ValueError(f"Prediction key must be in {list(predictions)}, given: {sorted(unknown)}")
    return {key: value for key, value in predictions.items() if not keys or key in keys}


class SingleHead(Head):
    """Its `_targets`, `_losses` and `_own_metrics` see matrices, with a row for each example."""

    interpolates = True  # whether precision is interpolated between thresholds, as in 2.x
    _predictions: Callable[[Tensor], _Named]
    _targets: Callable[[Nested], Tensor]
    _losses: Callable[[Tensor, Tensor], Tensor]
    _own_metrics: Callable[[Tensor, _Named, Tensor | None], _Named]

    def __init__(
        self, units: int, weight_column: _Column, loss_reduction: str, loss_fn: _LossFunction, name: str | None
    ) -> None:
        if loss_reduction in ("none", "auto"):
            raise ValueError(f"Invalid loss_reduction: {loss_reduction}")
        self.logits_dimension, self.loss_reduction, self.name = units, loss_reduction, name
        self._weight_column, self._loss_fn = weight_column, loss_fn

    def _key(self, metric: str) -> str:
        return f"{metric}/{self.name}" if self.name else metric

    def predictions(self, logits: TensorLike, keys: Collection[str] | None = None) -> _Named:
        tensor = tf.convert_to_tensor(logits)
        if tensor.shape.rank is not None and not tensor.shape[-1:].is_compatible_with([self.logits_dimension]):
            raise ValueError(f"logits shape must be [D0, D1, ... DN, {self.logits_dimension}], got {tensor.shape}.")
        return _chosen(self._predictions(tensor), keys)

    def weighed(self, labels: Nested, logits: TensorLike, features: Nested) -> tuple[Tensor, Tensor, Tensor | None]:
        """The targets, the losses, and the weights if there are any."""
        rows, targets = _rows(logits, self.logits_dimension, "logits"), self._targets(labels)
        targets.shape[:1].assert_is_compatible_with(rows.shape[:1])
        targets = tf.reshape(
            targets, [tf.shape(rows)[0], targets.shape[1]]
        )  # or an error, which broadcasting would hide
        if self._loss_fn is None:
            losses = self._losses(targets, rows)
        else:
            more = {"features": features} if "features" in inspect.signature(self._loss_fn).parameters else {}
            losses = self._loss_fn(labels=targets, logits=rows, **more)
        if (column := self._weight_column) is None:
            return targets, losses, None
        weights = features[column] if isinstance(column, str) else column.dense(features, None)
        return targets, losses, tf.reshape(tf.cast(weights, tf.float32), [tf.shape(rows)[0], -1])

    @hints("mode")
    def loss(
        self, labels: Nested, logits: TensorLike, features: Nested = None, mode: str | None = None,
        regularization_losses: Sequence[Tensor] | None = None,
    ) -> Tensor:  # fmt: skip
        _, losses, weights = self.weighed(labels, logits, features)
        reduction = _REDUCTIONS.get(self.loss_reduction, self.loss_reduction)
        loss = v1.losses.compute_weighted_loss(losses, 1.0 if weights is None else weights, reduction=reduction)
        return tf.add_n([loss, *regularization_losses]) if regularization_losses else loss

    def _metrics(self, labels: Nested, logits: Nested, features: Nested) -> _Named:
        targets, losses, weights = self.weighed(labels, logits, features)
        own = self._own_metrics(targets, self._predictions(_rows(logits, self.logits_dimension, "logits")), weights)
        return {self._key(key): x for key, x in (own | {"average_loss": v1.metrics.mean(losses, weights)}).items()}

    def _areas(self, targets: Tensor, chance: Tensor, weights: Tensor | None, suffix: str = "") -> _Named:
        if self.interpolates:
            under_precision: Any = AUC(curve="PR")
            under_precision.update_state(targets, chance, None if weights is None else weights * tf.ones_like(chance))
        else:
            under_precision = v1.metrics.auc(targets, chance, weights, curve="PR")
        return {
            f"auc{suffix}": v1.metrics.auc(targets, chance, weights),
            f"auc_precision_recall{suffix}": under_precision,
        }


def _at_thresholds(thresholds: Sequence[float], targets: Tensor, chance: Tensor, weights: Tensor | None) -> _Named:
    metrics = {"accuracy": v1.metrics.accuracy, "precision": v1.metrics.precision, "recall": v1.metrics.recall}
    return {
        f"{name}/positive_threshold_{threshold:g}": metric(targets, tf.cast(chance > threshold, targets.dtype), weights)
        for threshold in thresholds
        for name, metric in metrics.items()
    }


def _checked_thresholds(thresholds: Iterable[float] | None) -> tuple[float, ...]:
    listed = tuple(thresholds or ())
    if not all(0 < x < 1 for x in listed):
        raise ValueError(f"thresholds not in (0, 1): {listed}.")
    return listed


def _within(labels: Tensor, highest: int) -> Tensor:
    valid = tf.reduce_all((labels >= 0) & (labels <= highest))
    with tf.control_dependencies([tf.Assert(valid, [f"Labels must be among the {highest + 1} classes", labels])]):
        return tf.identity(labels)


class RegressionHead(SingleHead):
    """Predicts numbers, with the squared error as its loss."""

    def __init__(
        self, label_dimension: int = 1, weight_column: _Column = None, loss_reduction: str = _MEAN,
        loss_fn: _LossFunction = None, inverse_link_fn: TensorFunction | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        if label_dimension < 1:
            raise ValueError(f"Invalid label_dimension {label_dimension}.")
        super().__init__(label_dimension, weight_column, loss_reduction, loss_fn, name)
        self._link = inverse_link_fn

    def _predictions(self, logits: Tensor) -> _Named:
        return {"predictions": self._link(logits), "logits": logits} if self._link else {"predictions": logits}

    def _export_outputs(self, predictions: _Named) -> _Named:
        regression = RegressionOutput(predictions["predictions"])
        return {"serving_default": regression, "regression": regression, "predict": PredictOutput(predictions)}

    def _targets(self, labels: Nested) -> Tensor:
        return tf.cast(_rows(labels, self.logits_dimension, "labels"), tf.float32)

    def _losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return tf.square(targets - logits)

    def _own_metrics(self, targets: Tensor, predictions: _Named, weights: Tensor | None) -> _Named:
        return {
            "label/mean": v1.metrics.mean(targets, weights),
            "prediction/mean": v1.metrics.mean(predictions["predictions"], weights),
        }


class PoissonRegressionHead(RegressionHead):
    """Predicts counts, whose logarithms its logits are."""

    def __init__(
        self, label_dimension: int = 1, weight_column: _Column = None, loss_reduction: str = _MEAN,
        compute_full_loss: bool = True, name: str | None = None,
    ) -> None:  # fmt: skip
        def loss(labels: Tensor, logits: Tensor) -> Tensor:
            return tf.nn.log_poisson_loss(labels, logits, compute_full_loss)

        super().__init__(label_dimension, weight_column, loss_reduction, loss, tf.exp, name)


class LogisticRegressionHead(RegressionHead):
    """Predicts a number between 0 and 1."""

    def __init__(self, weight_column: _Column = None, loss_reduction: str = _MEAN, name: str | None = None) -> None:
        super().__init__(1, weight_column, loss_reduction, None, tf.sigmoid, name)

    def _losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return tf.nn.sigmoid_cross_entropy_with_logits(_within(targets, 1), logits)


class _Classes:
    def __init__(self, count: int, vocabulary: Sequence[str] | None) -> None:
        if count < 2 or len(vocabulary or range(count)) != count:
            raise ValueError(f"n_classes must be at least 2, and as many as label_vocabulary has, not {count}.")
        self.count, self.vocabulary, self.names = count, vocabulary, list(vocabulary or map(str, range(count)))

    def ids(self, labels: Tensor) -> Tensor:
        if self.vocabulary is not None:
            entries = tf.lookup.KeyValueTensorInitializer(self.names, list(range(self.count)))
            labels = tf.lookup.StaticHashTable(entries, -1).lookup(labels)
        elif labels.dtype is tf.string or (self.count > 2 and not labels.dtype.is_integer):
            raise ValueError(f"Labels dtype should be integer, not {labels.dtype}, or `label_vocabulary` be given.")
        return _within(tf.cast(labels, tf.int64) if labels.dtype is tf.bool else labels, self.count - 1)

    def for_each(self, rows: Tensor) -> Tensor:
        return tf.tile(tf.constant([self.names]), [tf.shape(rows)[0], 1])

    def predicted(self, scores: Tensor) -> _Named:
        names, rows = tf.constant(self.names), [tf.shape(scores)[0], 1]
        best = tf.argmax(scores, -1)[..., None]
        return {
            "probabilities": tf.nn.softmax(scores),
            "class_ids": best,
            "classes": tf.gather(names, best),
            "all_class_ids": tf.tile(tf.range(self.count)[None], rows),
            "all_classes": self.for_each(scores),
        }


def _classifying(predictions: _Named, classes: Tensor) -> _Named:
    output = ClassificationOutput(predictions["probabilities"], classes)
    return {"serving_default": output, "classification": output, "predict": PredictOutput(predictions)}


class MultiClassHead(SingleHead):
    """Chooses one of three or more classes."""

    def __init__(
        self, n_classes: int, weight_column: _Column = None, label_vocabulary: Sequence[str] | None = None,
        loss_reduction: str = _MEAN, loss_fn: _LossFunction = None, name: str | None = None,
    ) -> None:  # fmt: skip
        self._classes = _Classes(n_classes, label_vocabulary)
        super().__init__(n_classes, weight_column, loss_reduction, loss_fn, name)

    def _predictions(self, logits: Tensor) -> _Named:
        return {"logits": logits} | self._classes.predicted(logits)

    def _export_outputs(self, predictions: _Named) -> _Named:
        return _classifying(predictions, predictions["all_classes"])

    def _targets(self, labels: Nested) -> Tensor:
        return tf.cast(self._classes.ids(_rows(labels, 1, "labels")), tf.int64)

    def _losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return tf.nn.sparse_softmax_cross_entropy_with_logits(targets[:, 0], logits)[:, None]

    def _own_metrics(self, targets: Tensor, predictions: _Named, weights: Tensor | None) -> _Named:
        return {"accuracy": v1.metrics.accuracy(targets, predictions["class_ids"], weights)}


class BinaryClassHead(SingleHead):
    """Chooses between two classes, by one logit."""

    def __init__(
        self, weight_column: _Column = None, thresholds: Iterable[float] | None = None,
        label_vocabulary: Sequence[str] | None = None, loss_reduction: str = _MEAN, loss_fn: _LossFunction = None,
        name: str | None = None,
    ) -> None:  # fmt: skip
        self._classes, self._thresholds = _Classes(2, label_vocabulary), _checked_thresholds(thresholds)
        super().__init__(1, weight_column, loss_reduction, loss_fn, name)

    def _predictions(self, logits: Tensor) -> _Named:
        scores = tf.concat([tf.zeros_like(logits), logits], -1)
        return {"logits": logits, "logistic": tf.sigmoid(logits)} | self._classes.predicted(scores)

    def _export_outputs(self, predictions: _Named) -> _Named:
        return _classifying(predictions, predictions["all_classes"]) | {
            "regression": RegressionOutput(predictions["logistic"])
        }

    def _targets(self, labels: Nested) -> Tensor:
        return tf.cast(self._classes.ids(_rows(labels, 1, "labels")), tf.float32)

    def _losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return tf.nn.sigmoid_cross_entropy_with_logits(targets, logits)

    def _own_metrics(self, targets: Tensor, predictions: _Named, weights: Tensor | None) -> _Named:
        chosen, chance, positives = predictions["class_ids"], predictions["logistic"], v1.metrics.mean(targets, weights)
        return {
            "accuracy": v1.metrics.accuracy(targets, chosen, weights),
            "accuracy_baseline": tuple(tf.maximum(share, 1 - share) for share in positives),
            "label/mean": positives,
            "precision": v1.metrics.precision(targets, chosen, weights),
            "prediction/mean": v1.metrics.mean(chance, weights),
            "recall": v1.metrics.recall(targets, chosen, weights),
            **self._areas(targets, chance, weights),
            **_at_thresholds(self._thresholds, targets, chance, weights),
        }


class MultiLabelHead(SingleHead):
    """Chooses any number of classes. Labels are rows of 0 and 1, or a sparse tensor of ids or names."""

    def __init__(
        self, n_classes: int, weight_column: _Column = None, thresholds: Iterable[float] | None = None,
        label_vocabulary: Sequence[str] | None = None, loss_reduction: str = _MEAN, loss_fn: _LossFunction = None,
        classes_for_class_based_metrics: Iterable[int | str] | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        self._classes, self._thresholds = _Classes(n_classes, label_vocabulary), _checked_thresholds(thresholds)
        singled_out = classes_for_class_based_metrics or ()
        self._singled_out = [self._classes.names.index(x) if isinstance(x, str) else x for x in singled_out]
        super().__init__(n_classes, weight_column, loss_reduction, loss_fn, name)

    def _predictions(self, logits: Tensor) -> _Named:
        return {"logits": logits, "probabilities": tf.sigmoid(logits), "classes": self._classes.for_each(logits)}

    def _export_outputs(self, predictions: _Named) -> _Named:
        return _classifying(predictions, self._classes.for_each(predictions["logits"]))

    def _targets(self, labels: Nested) -> Tensor:
        if isinstance(labels, tf.SparseTensor):
            ids = labels.with_values(tf.cast(self._classes.ids(labels.values), tf.int64))
            labels = tf.sparse.to_indicator(ids, self._classes.count)
        return _within(tf.cast(_rows(labels, self._classes.count, "labels"), tf.float32), 1)

    def _losses(self, targets: Tensor, logits: Tensor) -> Tensor:
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(targets, logits), -1, keepdims=True)

    def _own_metrics(self, targets: Tensor, predictions: _Named, weights: Tensor | None) -> _Named:
        chance = predictions["probabilities"]
        metrics = self._areas(targets, chance, weights) | _at_thresholds(self._thresholds, targets, chance, weights)
        for place in self._singled_out:
            suffix = f"/{self._classes.names[place]}" if self._classes.vocabulary else f"/class{place}"
            metrics[f"probability_mean{suffix}"] = v1.metrics.mean(chance[:, place, None], weights)
            metrics |= self._areas(targets[:, place, None], chance[:, place, None], weights, suffix)
        return metrics


class MultiHead(Head):
    """Several named heads, whose losses add up. Labels are a dictionary by those names, as logits may be."""

    def __init__(self, heads: Sequence[Head], head_weights: Sequence[float] | None = None) -> None:
        if not heads or not all(head.name for head in heads) or len(head_weights or heads) != len(heads):
            raise ValueError("MultiHead needs heads that all have a name, and a weight for each if any has one.")
        self._heads, self._weights = list(heads), head_weights or [1.0] * len(heads)
        self.name, self.loss_reduction = "_".join(str(head.name) for head in heads), heads[0].loss_reduction
        self.logits_dimension = sum(head.logits_dimension for head in heads)

    def _shares(self, logits: Nested) -> Iterator[tuple[Head, Tensor]]:
        if isinstance(logits, Mapping):
            return ((head, logits[head.name]) for head in self._heads)
        return zip(self._heads, tf.split(logits, [head.logits_dimension for head in self._heads], -1), strict=True)

    def predictions(self, logits: Nested, keys: Collection[Any] | None = None) -> _Named:
        found = {(head.name, key): x for head, own in self._shares(logits) for key, x in head.predictions(own).items()}
        return _chosen(found, keys)

    def loss(
        self, labels: Mapping[Nested, Nested], logits: Nested, features: Nested = None, mode: str | None = None,
        regularization_losses: Sequence[Tensor] | None = None,
    ) -> Tensor:  # fmt: skip
        losses = [head.loss(labels[head.name], own, features, mode) for head, own in self._shares(logits)]
        return tf.add_n([*map(operator.mul, losses, self._weights), *(regularization_losses or ())])

    def _metrics(self, labels: Nested, logits: Nested, features: Nested) -> _Named:
        metrics = {}
        for head, own in self._shares(logits):
            metrics[f"loss/{head.name}"] = v1.metrics.mean(head.loss(labels[head.name], own, features))
            metrics |= head._metrics(labels[head.name], own, features)
        return metrics

    def _export_outputs(self, predictions: _Named) -> _Named:
        outputs = {"predict": PredictOutput({f"{name}/{key}": x for (name, key), x in predictions.items()})}
        for head in self._heads:
            own = head._export_outputs({key: x for (name, key), x in predictions.items() if name == head.name})
            outputs.setdefault("serving_default", own["serving_default"])
            outputs |= {
                str(head.name) if key == "serving_default" else f"{head.name}/{key}": x for key, x in own.items()
            }
        return outputs
