"""What a `model_fn` gives, and the settings of a warm start."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow.compat import v1


class ModeKeys:
    TRAIN, EVAL, PREDICT = "train", "eval", "infer"


def checked_hooks(hooks: Iterable[Any] | None) -> tuple[Any, ...]:
    hooks = tuple(hooks or ())
    for hook in hooks:
        if not isinstance(hook, v1.train.SessionRunHook):
            raise TypeError(f"All hooks must be `SessionRunHook` instances, given: {hook!r}")
    return hooks


class _SpecFields(NamedTuple):
    mode: str
    predictions: Any = None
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
    def __new__(cls, *args: Any, **kwargs: Any) -> EstimatorSpec:
        given = _SpecFields(*args, **kwargs)
        for name in _REQUIRED.get(given.mode, ()):
            if getattr(given, name) is None:
                raise ValueError(f"Missing {name}.")
        loss = given.loss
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
    ckpt_to_initialize_from: Any
    vars_to_warm_start: Any = ".*"
    var_name_to_vocab_info: Any = None
    var_name_to_prev_var_name: Any = None


def warm_start(
    ckpt_to_initialize_from: Any,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Any = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """One pattern chooses among the trainable variables, and a list of them among all."""
    if var_name_to_vocab_info:
        raise UnsupportedError("pangrad can't warm start a variable onto another vocabulary.")
    if isinstance(vars_to_warm_start, str):
        chosen = v1.trainable_variables(vars_to_warm_start)
    else:
        found = [v1.global_variables(x) if isinstance(x, str) else x for x in vars_to_warm_start or ()]
        chosen = tf.nest.flatten(found)
    renamed = dict(var_name_to_prev_var_name or {})
    if unused := renamed.keys() - {variable._name for variable in chosen}:
        raise ValueError(f"var_name_to_prev_var_name has variables that are not warm started: {sorted(unused)}")
    for variable in chosen:
        v1.train.init_from_checkpoint(ckpt_to_initialize_from, {renamed.get(variable._name, variable._name): variable})
