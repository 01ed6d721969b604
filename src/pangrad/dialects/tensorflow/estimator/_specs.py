"""What a `model_fn` gives, and the settings of a warm start."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunHook

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow.estimator.export import ExportOutput
    from pangrad.dialects.tensorflow.keras.metrics._base import Metric


class ModeKeys:
    """The modes in which a `model_fn` is called."""

    TRAIN, EVAL, PREDICT = "train", "eval", "infer"


def checked_hooks(hooks: Iterable[SessionRunHook] | None) -> tuple[SessionRunHook, ...]:
    hooks = tuple(hooks or ())
    for hook in hooks:
        if not isinstance(hook, v1.train.SessionRunHook):
            raise TypeError(f"All hooks must be `SessionRunHook` instances, given: {hook!r}")
    return hooks


class _SpecFields(NamedTuple):
    mode: str
    predictions: Nested = None
    loss: Any = None
    train_op: Any = None
    eval_metric_ops: Any = None
    export_outputs: Any = None
    training_chief_hooks: Any = None
    training_hooks: Any = None
    scaffold: Any = None
    evaluation_hooks: Any = None
    prediction_hooks: Any = None


_REQUIRED = {ModeKeys.TRAIN: ("train_op", "loss"), ModeKeys.EVAL: ("loss",), ModeKeys.PREDICT: ("predictions",)}


class EstimatorSpec(_SpecFields):
    """What a `model_fn` gives: `loss` and `train_op` for training, `loss` for evaluation, or `predictions`."""

    def __new__(
        cls, mode: str, predictions: Nested = None, loss: Tensor | None = None,
        train_op: Operation | Tensor | None = None,
        eval_metric_ops: Mapping[str, Metric | tuple[Tensor, object]] | None = None,
        export_outputs: Mapping[str, ExportOutput] | None = None,
        training_chief_hooks: Iterable[SessionRunHook] | None = None,
        training_hooks: Iterable[SessionRunHook] | None = None, scaffold: v1.train.Scaffold | None = None,
        evaluation_hooks: Iterable[SessionRunHook] | None = None,
        prediction_hooks: Iterable[SessionRunHook] | None = None,
    ) -> EstimatorSpec:  # fmt: skip
        given = _SpecFields(
            mode, predictions, loss, train_op, eval_metric_ops, export_outputs, training_chief_hooks, training_hooks,
            scaffold, evaluation_hooks, prediction_hooks,
        )  # fmt: skip
        for name in _REQUIRED.get(given.mode, ()):
            if getattr(given, name) is None:
                raise ValueError(f"Missing {name}.")
        if loss is not None:
            if not tf.is_tensor(loss):
                raise TypeError(f"loss must be Tensor, given: {loss!r}")
            if loss.shape.num_elements() not in (None, 1):
                raise ValueError(f"Loss must be scalar, given: {loss}")
            loss = loss if loss.shape.rank == 0 else tf.reshape(loss, [])
        for name, metric in (given.eval_metric_ops or {}).items():
            if not hasattr(metric, "update_state") and not (isinstance(metric, tuple) and len(metric) == 2):
                raise TypeError(f"Values of eval_metric_ops must be (metric_value, update_op) tuples, given: {name}")
        hooks: Any = {name: checked_hooks(getattr(given, name)) for name in given._fields if name.endswith("hooks")}
        completed = given._replace(
            loss=loss,
            predictions={} if given.predictions is None else given.predictions,
            eval_metric_ops=given.eval_metric_ops or {},
            scaffold=given.scaffold or v1.train.Scaffold(),
            **hooks,
        )
        return super().__new__(cls, *completed)


class WarmStartSettings(NamedTuple):
    """The checkpoint from which an estimator's variables start, and which of them do."""

    ckpt_to_initialize_from: PathLike
    vars_to_warm_start: str | Iterable[str | Variable] | None = ".*"
    var_name_to_vocab_info: Mapping[str, object] | None = None
    var_name_to_prev_var_name: Mapping[str, str] | None = None


WarmStart: TypeAlias = WarmStartSettings | PathLike
