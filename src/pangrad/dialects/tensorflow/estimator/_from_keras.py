"""`keras.estimator`: an Estimator that builds a copy of a compiled model in each of its graphs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.saver import start_from
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.estimator._estimator import Estimator
from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec, ModeKeys
from pangrad.dialects.tensorflow.keras import _sessions
from pangrad.dialects.tensorflow.keras._compiled import CompiledLoss, CompiledMetrics
from pangrad.dialects.tensorflow.keras._configs import custom_object_scope
from pangrad.dialects.tensorflow.keras._loading import load_model
from pangrad.dialects.tensorflow.keras.models import clone_model

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.estimator._config import RunConfig
    from pangrad.dialects.tensorflow.estimator.export import ExportOutput
    from pangrad.dialects.tensorflow.keras._models import Model

__all__ = ["model_to_estimator"]


def _fresh(metrics: Any) -> Any:
    """Metric objects hold the variables of one graph."""
    return tf.nest.map_structure(lambda x: x.from_config(x.get_config()) if hasattr(x, "update_state") else x, metrics)


class _ModelFunction:
    def __init__(
        self, model: Any, custom_objects: Mapping[str, object] | None, metric_names: Mapping[str, str],
        exports: Mapping[str, type[ExportOutput]],
    ) -> None:  # fmt: skip
        self._model, self._metric_names, self._exports = model, metric_names, exports
        layers = model._flatten_layers()
        self._classes = {type(layer).__name__: type(layer) for layer in layers} | dict(custom_objects or {})
        self._trainable = [layer._trainable for layer in layers]
        self._values = [_sessions.batch_get_value(layer._parts()[0]) for layer in layers]
        self._optimizer = model.optimizer.get_config() if hasattr(model.optimizer, "get_config") else None

    def _inputs(self, features: Nested) -> Tensor:
        names = getattr(self._model, "input_names", None)
        if not names or not isinstance(features, Mapping):
            return features
        if missing := [name for name in names if name not in features]:
            raise KeyError(f"The features {sorted(features)} lack {missing}, which the Keras model has as inputs.")
        return tf.nest.pack_sequence_as(self._model._network.nested_inputs, [features[name] for name in names])

    def _start_like_the_model(self, clone: Model) -> None:
        if any(self._values):
            for layer, values in zip(clone._flatten_layers(), self._values, strict=True):
                for variable, value in zip(layer._parts()[0], values, strict=True):
                    start_from(variable, value)

    def __call__(self, features: Nested, labels: TensorLike, mode: str) -> EstimatorSpec:
        weights = None
        if isinstance(features, Mapping) and features.keys() == {"features", "sample_weights"}:
            features, weights = features["features"], features["sample_weights"]
        with custom_object_scope(self._classes):
            model = clone_model(self._model)
        for layer, trainable in zip(model._flatten_layers(), self._trainable, strict=False):
            layer._trainable = trainable
        outputs = model(self._inputs(features), training=mode == ModeKeys.TRAIN)
        self._start_like_the_model(model)
        flat = tf.nest.flatten(outputs)
        names = getattr(model, "output_names", None) or [f"output_{place + 1}" for place in range(len(flat))]
        predictions = dict(zip(names, flat, strict=True))
        if mode == ModeKeys.PREDICT:
            if unknown := sorted(set(self._exports) - set(predictions)):
                raise ValueError(f"`export_outputs` names {unknown}, but the model's outputs are {names}.")
            default = {"serving_default": tf.estimator.export.PredictOutput(predictions)}
            exports = {name: kind(predictions[name]) for name, kind in self._exports.items()}
            return EstimatorSpec(mode, predictions, export_outputs=default | exports)
        given = self._model._compile_arguments
        loss = CompiledLoss(model, given["loss"], given["loss_weights"])(labels, outputs, weights, model.losses)
        if mode == ModeKeys.TRAIN:
            return EstimatorSpec(mode, predictions, loss, self._train_op(model, loss))
        measured = CompiledMetrics(model, _fresh(given["metrics"]), _fresh(given["weighted_metrics"]), given["loss"])
        measured.update_state(labels, outputs, weights)
        metrics = {self._metric_names.get(metric.name, metric.name): metric for metric in measured.metrics}
        return EstimatorSpec(mode, predictions, loss, eval_metric_ops=metrics)

    def _train_op(self, model: Model, loss: Tensor) -> Operation:
        optimizer, step = self._model.optimizer, v1.train.get_global_step()
        if self._optimizer is None:
            return tf.group(optimizer.minimize(loss, step, model.trainable_weights), model.updates)
        with custom_object_scope(self._classes):
            optimizer = optimizer.from_config(self._optimizer)
        optimizer.iterations = step
        return tf.group(optimizer.get_updates(loss, model.trainable_weights), model.updates)


@public
def model_to_estimator(
    keras_model: Model | None = None, keras_model_path: PathLike | None = None,
    custom_objects: Mapping[str, object] | None = None, model_dir: PathLike | None = None,
    config: RunConfig | None = None, checkpoint_format: str | None = None,
    metric_names_map: Mapping[str, str] | None = None, export_outputs: Mapping[str, type[ExportOutput]] | None = None,
) -> Estimator:  # fmt: skip
    """An estimator that trains a copy of a compiled Keras model, from the weights that it has now."""
    if (keras_model is None) == (keras_model_path is None):
        raise ValueError("Exactly one of `keras_model` and `keras_model_path` needs to be provided.")
    if checkpoint_format not in (None, "saver", "checkpoint"):
        raise UnsupportedError(f'`checkpoint_format` is "checkpoint" or "saver", not {checkpoint_format!r}.')
    model = load_model(keras_model_path, custom_objects) if keras_model is None else keras_model
    if getattr(model, "optimizer", None) is None:
        raise ValueError("The given keras model has not been compiled yet. Call `model.compile()` first.")
    return Estimator(
        _ModelFunction(model, custom_objects, metric_names_map or {}, export_outputs or {}), model_dir, config
    )
