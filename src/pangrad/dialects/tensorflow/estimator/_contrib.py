"""`tf.contrib.estimator`: what 1.x has besides `tf.estimator`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.estimator import _heads
from pangrad.dialects.tensorflow.estimator._estimator import Estimator, add_metrics
from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec, ModeKeys
from pangrad.dialects.tensorflow.estimator._stopping import (
    stop_if_higher_hook,
    stop_if_lower_hook,
    stop_if_no_decrease_hook,
    stop_if_no_increase_hook,
)

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient
    from pangrad.dialects.tensorflow.estimator._config import RunConfig

__all__ = [
    "add_metrics", "binary_classification_head", "clip_gradients_by_norm", "forward_features",
    "logistic_regression_head", "multi_class_head", "multi_head", "multi_label_head", "poisson_regression_head",
    "regression_head", "stop_if_higher_hook", "stop_if_lower_hook", "stop_if_no_decrease_hook",
    "stop_if_no_increase_hook",
]  # fmt: skip


class binary_classification_head(_heads.BinaryClassHead):
    """Chooses between two classes, by one logit."""

    interpolates = False


class multi_label_head(_heads.MultiLabelHead):
    """Chooses any number of classes."""

    interpolates = False

    def _predictions(self, logits: Tensor) -> dict[str, Tensor]:
        return {key: x for key, x in super()._predictions(logits).items() if key != "classes"}


multi_class_head, multi_head, regression_head = _heads.MultiClassHead, _heads.MultiHead, _heads.RegressionHead
logistic_regression_head, poisson_regression_head = _heads.LogisticRegressionHead, _heads.PoissonRegressionHead


class clip_gradients_by_norm(v1.train.Optimizer):
    """An optimizer whose gradients are first scaled down to a joint norm of at most `clip_norm`."""

    def __init__(self, optimizer: v1.train.Optimizer, clip_norm: TensorLike) -> None:
        super().__init__(False, f"ClipByNorm{optimizer.get_name()}")
        self._optimizer, self._limit = optimizer, clip_norm
        vars(self).update(
            get_slot=optimizer.get_slot, get_slot_names=optimizer.get_slot_names, variables=optimizer.variables
        )

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Gradient, Variable]], global_step: Variable | None = None,
        name: str | None = None,
    ) -> Operation | Any:  # fmt: skip
        grads, variables = zip(*grads_and_vars, strict=True)
        clipped = zip(tf.clip_by_global_norm(grads, self._limit)[0], variables, strict=True)
        return self._optimizer.apply_gradients(list(clipped), global_step, name)


@public
def forward_features(estimator: Estimator, keys: str | Sequence[str] | None = None) -> Estimator:
    """An estimator like this one, whose predictions also hold these features; by default, all."""

    def model_fn(features: Mapping[str, Tensor], labels: Nested, mode: str, config: RunConfig) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        if mode != ModeKeys.PREDICT:
            return spec
        forwarded = {key: features[key] for key in nest.flatten(list(features) if keys is None else keys)}
        if twice := forwarded.keys() & spec.predictions.keys():
            raise ValueError(f"Cannot forward {sorted(twice)}, since the predictions have those keys already.")
        outputs = dict(spec.export_outputs or {})
        for key in ("predict", "serving_default"):
            if isinstance(outputs.get(key), tf.estimator.export.PredictOutput):
                outputs[key] = tf.estimator.export.PredictOutput(outputs[key].outputs | forwarded)
        return spec._replace(predictions=spec.predictions | forwarded, export_outputs=outputs)

    return Estimator(model_fn, config=estimator.config)
