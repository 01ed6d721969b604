"""Estimator: each call builds a graph anew, restores its variables by name, and runs it in the engine's loop."""

from __future__ import annotations

import copy
import functools
import inspect
import itertools
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad import distributed
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import InitializerLike, Nested, PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.context import setting
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime import replicas
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunHook
from pangrad.dialects.tensorflow.estimator import _exporting
from pangrad.dialects.tensorflow.estimator._config import RunConfig
from pangrad.dialects.tensorflow.estimator._mirroring import FollowFirstRank, own_batches, with_averages
from pangrad.dialects.tensorflow.estimator._specs import (
    EstimatorSpec,
    ModeKeys,
    WarmStart,
    WarmStartSettings,
    checked_hooks,
)
from pangrad.formats import events
from pangrad.train.loop import Callback, Loop

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session
    from pangrad.dialects.tensorflow.compat.v1.train._hooks import CheckpointSaverListener
    from pangrad.dialects.tensorflow.compat.v1.train._monitored import MonitoredSession
    from pangrad.dialects.tensorflow.keras.metrics._base import Metric
    from pangrad.dialects.tensorflow.train._coordinator import Coordinator
    from pangrad.distributed.groups import Group

_MODEL_ARGUMENTS = {"features", "labels", "mode", "params", "config"}


def _parameters(function: Callable[..., object]) -> list[str]:
    bound = function.keywords if isinstance(function, functools.partial) else {}
    parameters = inspect.signature(function).parameters.values()
    return [x.name for x in parameters if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD) and x.name not in bound]


def call_with(function: Callable[..., Any], **offered: object) -> Any:
    """Pass those of the arguments that the function takes."""
    return function(**{name: offered[name] for name in _parameters(function) if name in offered})


class _UntilStopped(Callback):
    def __init__(self, session: MonitoredSession, ranks: distributed.Group) -> None:
        self._session, self._ranks = session, ranks

    def on_step_end(self, loop: Loop) -> None:
        if self._ranks.reduce_array(np.array(self._session.should_stop()), "max"):
            loop.stop()

    on_run_begin = on_step_end


def _run_steps(
    session: MonitoredSession, fetches: Operation | Tensor, steps: int | None = None, ranks: Group | None = None
) -> None:
    """The graph reads its own input, whose end is an OutOfRangeError that closes the session."""
    with session:
        stopper = _UntilStopped(session, ranks or distributed.Group())
        Loop(session.run).run(itertools.repeat(fetches), [stopper], max_steps=steps)


def _require_positive(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count <= 0:
            raise ValueError(f"Must specify {name} > 0, given: {count}")


class _StartInput(v1.train.SessionRunHook):
    def __init__(self, initializer: InitializerLike) -> None:
        self._initializer = initializer

    def after_create_session(self, session: Session, coord: Coordinator) -> None:
        session.run(self._initializer)


def _value_and_update(metric: Metric | tuple[Tensor, object]) -> tuple[Tensor, object]:
    """A Keras metric's updates are the ops that have written to its variables so far."""
    if isinstance(metric, tuple):
        return metric
    graph, own = v1.get_default_graph(), {id(variable) for variable in metric.variables}
    initializers = [variable.initializer for variable in metric.variables]
    updates = [
        operation
        for operation in graph.operations
        if operation.call and operation.call[0].stateful and operation not in initializers
        if own.intersection(map(id, tf.nest.flatten(operation.call[1])))
    ]
    if not updates:
        raise ValueError(f"Please call update_state(...) on the {metric.name!r} metric.")
    return metric.result(), updates


class Estimator:
    """Trains, evaluates and exports the model that a function builds, keeping its checkpoints in `model_dir`.

        def model_fn(features, labels, mode):
            ...
            return tf.estimator.EstimatorSpec(mode, predictions, loss, train_op)

        tf.estimator.Estimator(model_fn, "run").train(input_fn, steps=1000)

    `model_fn` may also take `params` and `config`. An `input_fn` gives a dataset of (features, labels).
    """

    def __init__(
        self, model_fn: Callable[..., EstimatorSpec], model_dir: PathLike | None = None,
        config: RunConfig | None = None, params: Any = None, warm_start_from: WarmStart | None = None,
    ) -> None:  # fmt: skip
        if model_fn is None:
            raise ValueError("model_fn must be provided to Estimator.")
        if config is not None and not isinstance(config, RunConfig):
            raise ValueError(f"config must be an instance of `RunConfig`, but provided {config!r}.")
        taken = set(_parameters(model_fn))
        if missing := ({"features"} if params is None else {"features", "params"}) - taken:
            raise ValueError(f"model_fn ({model_fn}) must take the arguments {sorted(missing)}.")
        if unknown := taken - _MODEL_ARGUMENTS:
            raise ValueError(f"model_fn ({model_fn}) has following not expected args: {sorted(unknown)}")
        config = config or RunConfig()
        folder = config.model_dir if model_dir is None else os.fsdecode(model_dir)
        if config.model_dir not in (None, folder):
            raise ValueError(f"`model_dir` is {folder!r} in the constructor, but {config.model_dir!r} in `RunConfig`.")
        if folder is None:
            folder = distributed.world().on_first_rank(tempfile.mkdtemp)
            v1.logging.warning("Using temporary folder as model directory: %s", folder)
        self._model_fn, self._config = model_fn, config.replace(model_dir=folder)
        self._params: Any = copy.deepcopy({} if params is None else params)
        if isinstance(warm_start_from, str | bytes | os.PathLike):
            warm_start_from = WarmStartSettings(warm_start_from)
        self._warm_start_settings = warm_start_from

    @property
    def model_dir(self) -> str:
        return self._config.model_dir

    @property
    def config(self) -> RunConfig:
        return self._config

    @property
    def params(self) -> Any:
        return copy.deepcopy(self._params)

    @property
    def model_fn(self) -> Callable[..., EstimatorSpec]:
        return lambda features, labels, mode, config: self._call_model_fn(features, labels, mode, config)

    def latest_checkpoint(self) -> str | None:
        """The prefix of the latest checkpoint in `model_dir`."""
        return tf.train.latest_checkpoint(self.model_dir)

    def eval_dir(self, name: str | None = None) -> str:
        return os.path.join(self.model_dir, f"eval_{name}" if name else "eval")

    def get_variable_names(self) -> list[str]:
        return [name for name, _ in tf.train.list_variables(self._required_checkpoint())]

    def get_variable_value(self, name: str) -> np.ndarray | np.generic:
        """A variable's value in the latest checkpoint."""
        return tf.train.load_variable(self._required_checkpoint(), name)

    def _required_checkpoint(self) -> str:
        if (path := self.latest_checkpoint()) is None:
            raise ValueError(f"Could not find trained model in model_dir: {self.model_dir}.")
        return path

    def _call_model_fn(self, features: Nested, labels: Nested, mode: str, config: RunConfig) -> EstimatorSpec:
        if labels is not None and "labels" not in _parameters(self._model_fn):
            raise ValueError("model_fn does not take labels, but input_fn returns labels.")
        given = {"features": features, "labels": labels, "params": self._params_in(mode), "config": config}
        return self._as_spec(call_with(self._model_fn, mode=mode, **given))

    @hints("mode")
    def _params_in(self, mode: str) -> Any:
        return self.params

    def _as_spec(self, returned: object) -> EstimatorSpec:
        if not isinstance(returned, EstimatorSpec):
            raise ValueError(f"model_fn should return an EstimatorSpec, not {returned!r:.200}.")
        return returned

    @contextmanager
    def _built(self, input_fn: Callable[..., object], mode: str) -> Iterator[tuple[EstimatorSpec, list[Any]]]:
        """Inside a new graph, the spec and the hooks that its input needs."""
        mirrored = mode == ModeKeys.TRAIN and distributed.size() > 1
        with tf.Graph().as_default():
            if self._config.tf_random_seed is not None:
                v1.set_random_seed(self._config.tf_random_seed)
            v1.train.create_global_step()
            batch, hooks = call_with(input_fn, mode=mode, params=self._params_in(mode), config=self._config), []
            batch = own_batches(batch) if mirrored else batch
            if isinstance(batch, tf.data.Dataset):
                iterator = v1.data.make_initializable_iterator(batch)
                batch, hooks = iterator.get_next(), [_StartInput(iterator.initializer)]
            if isinstance(batch, list | tuple) and len(batch) != 2:
                raise ValueError("input_fn should return (features, labels) as a len 2 tuple.")
            features, labels = batch if isinstance(batch, list | tuple) else (batch, None)
            with setting(replicas.gradient_weight, 1 / distributed.size() if mirrored else None):
                spec = self._call_model_fn(features, None if mode == ModeKeys.PREDICT else labels, mode, self._config)
            yield (with_averages(spec), [*hooks, FollowFirstRank()]) if mirrored else (spec, hooks)

    def _warm_start(self) -> None:
        if self._warm_start_settings is not None and self.latest_checkpoint() is None:
            v1.train.warm_start(*self._warm_start_settings)

    def train(
        self, input_fn: Callable[..., object], hooks: Iterable[SessionRunHook] | None = None, steps: int | None = None,
        max_steps: int | None = None, saving_listeners: Iterable[CheckpointSaverListener] | None = None,
    ) -> Self:  # fmt: skip
        """Go on from the latest checkpoint: for `steps` more, up to the step `max_steps`, or to the input's end."""
        replicas.require_cluster()
        ranks = distributed.world()
        if steps is not None and max_steps is not None:
            raise ValueError("Can not provide both steps and max_steps.")
        _require_positive(steps=steps, max_steps=max_steps)
        if max_steps is not None and max_steps <= ranks.on_first_rank(self._saved_step):
            v1.logging.info("Skipping training since max_steps has already saved.")
            return self
        hooks, config = list(checked_hooks(hooks)), self._config
        if steps is not None or max_steps is not None:
            hooks.append(v1.train.StopAtStepHook(steps, max_steps))
        with self._built(input_fn, ModeKeys.TRAIN) as (spec, input_hooks):
            if ranks.rank:  # the first rank restores, reports and saves
                creator = v1.train.ChiefSessionCreator(spec.scaffold, config=config.session_config)
                session = v1.train.MonitoredSession(creator, [*input_hooks, *hooks, *spec.training_hooks])
                _run_steps(session, spec.train_op, ranks=ranks)
                ranks.barrier()
                return self
            self._warm_start()
            if not v1.get_collection(v1.GraphKeys.SUMMARIES, "loss:"):
                v1.summary.scalar("loss", spec.loss)
            if config.log_step_count_steps:
                logged = {"loss": spec.loss, "step": v1.train.get_global_step() + 0}
                hooks.append(v1.train.LoggingTensorHook(logged, config.log_step_count_steps))
            hooks = [*input_hooks, *hooks, *spec.training_hooks]
            session = v1.train.MonitoredTrainingSession(
                checkpoint_dir=self.model_dir,
                scaffold=spec.scaffold,
                config=config.session_config,
                hooks=hooks,
                # The check for NaN comes first, so that a model that has diverged is never saved.
                chief_only_hooks=[v1.train.NanTensorHook(spec.loss), *self._saving(spec, hooks, saving_listeners)],
                save_checkpoint_secs=None,
                save_summaries_steps=config.save_summary_steps,
                log_step_count_steps=config.log_step_count_steps,
            )
            _run_steps(session, spec.train_op, ranks=ranks)
        ranks.barrier()
        return self

    def _saved_step(self) -> int:
        return int(self.get_variable_value("global_step")) if self.latest_checkpoint() else 0

    def _saving(
        self, spec: EstimatorSpec, hooks: list[SessionRunHook], listeners: Iterable[CheckpointSaverListener] | None
    ) -> list[SessionRunHook]:
        """The chief's hooks, with one that saves checkpoints unless the user has one."""
        config, chief = self._config, list(spec.training_chief_hooks)
        if spec.scaffold.saver is None and not v1.get_collection(v1.GraphKeys.SAVERS):
            saver = v1.train.Saver(
                max_to_keep=config.keep_checkpoint_max,
                keep_checkpoint_every_n_hours=config.keep_checkpoint_every_n_hours,
                defer_build=True,
                save_relative_paths=True,
            )
            v1.add_to_collection(v1.GraphKeys.SAVERS, saver)
        saving = [hook for hook in (*hooks, *chief) if isinstance(hook, v1.train.CheckpointSaverHook)]
        period = config.save_checkpoints_secs or None, config.save_checkpoints_steps or None
        if not saving and any(period):
            saving = [v1.train.CheckpointSaverHook(self.model_dir, *period, scaffold=spec.scaffold)]
            chief = saving + chief
        if listeners:
            if not saving:
                raise ValueError("saving_listeners need RunConfig's save_checkpoints_steps or save_checkpoints_secs.")
            saving[0]._listeners += [each for each in listeners if each not in saving[0]._listeners]
        return chief

    def _restored_session(
        self, spec: EstimatorSpec, checkpoint_path: str | None, hooks: list[SessionRunHook]
    ) -> MonitoredSession:
        checkpoint_path = checkpoint_path or self.latest_checkpoint()
        if checkpoint_path is None:
            v1.logging.warning("Could not find trained model in model_dir: %s, running initialization.", self.model_dir)
            self._warm_start()
        creator = v1.train.ChiefSessionCreator(
            spec.scaffold, config=self.config.session_config, checkpoint_filename_with_path=checkpoint_path
        )
        return v1.train.MonitoredSession(creator, hooks)

    def evaluate(
        self, input_fn: Callable[..., object], steps: int | None = None, hooks: Iterable[SessionRunHook] | None = None,
        checkpoint_path: str | None = None, name: str | None = None,
    ) -> dict[str, Any]:  # fmt: skip
        """The mean loss and the model's metrics over the input, or over `steps` batches of it."""
        _require_positive(steps=steps)
        with self._built(input_fn, ModeKeys.EVAL) as (spec, input_hooks):
            if reserved := {"loss", "global_step"} & spec.eval_metric_ops.keys():
                raise ValueError(f"Metrics can't be named {sorted(reserved)}, since Estimator reports those itself.")
            metrics = {**spec.eval_metric_ops, "loss": v1.metrics.mean(spec.loss)}
            pairs = {key: _value_and_update(metrics[key]) for key in sorted(metrics)}
            values = {key: value for key, (value, _) in pairs.items()} | {"global_step": v1.train.get_global_step()}
            final, update = v1.train.FinalOpsHook(values), tf.group([update for _, update in pairs.values()])
            hooks = [*input_hooks, *checked_hooks(hooks), *spec.evaluation_hooks, final]
            _run_steps(self._restored_session(spec, checkpoint_path, hooks), update, steps)
        if distributed.rank() == 0:
            _report(final.final_ops_values, self.eval_dir(name))
        return final.final_ops_values

    def predict(
        self, input_fn: Callable[..., object], predict_keys: Collection[str] | None = None,
        hooks: Iterable[SessionRunHook] | None = None, checkpoint_path: str | None = None,
        yield_single_examples: bool = True,
    ) -> Iterator[Any]:  # fmt: skip
        """The model's predictions for each example of the input."""
        with self._built(input_fn, ModeKeys.PREDICT) as (spec, input_hooks):
            predictions = _chosen(spec.predictions, predict_keys)
            hooks = [*input_hooks, *checked_hooks(hooks), *spec.prediction_hooks]
            session = self._restored_session(spec, checkpoint_path, hooks)
        with session:  # outside the graph, which must not be the caller's default between rows
            while not session.should_stop():
                batch = session.run(predictions)
                yield from _rows(batch) if yield_single_examples else [batch]

    export_saved_model = export_savedmodel = _exporting.export_saved_model


def _chosen(predictions: Any, keys: Any) -> Any:
    if not keys:
        return predictions
    if not isinstance(predictions, Mapping):
        raise ValueError("predict_keys argument is not valid in case of non-dict predictions.")
    if not (chosen := {key: value for key, value in predictions.items() if key in keys}):
        raise ValueError(f"Expected to run at least one output from {list(predictions)}, provided {keys}.")
    return chosen


def _rows(batch: Any) -> Any:
    if not isinstance(batch, Mapping):
        return batch
    if len(set(map(len, batch.values()))) > 1:
        lengths = {key: len(value) for key, value in batch.items()}
        raise ValueError(f"Batch length of predictions should be same, not {lengths}.")
    return (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


def _report(results: Mapping[str, Any], folder: str) -> None:
    step, writer = results["global_step"], v1.summary.FileWriterCache.get(folder)
    line = ", ".join(f"{key} = {value!s}" for key, value in sorted(results.items()))
    v1.logging.info("Saving dict for global step %d: %s", step, line)
    for key, value in results.items():
        if key != "global_step" and isinstance(value, np.number):
            writer.add_summary(events.scalar(key, float(value)), step)


@public
def add_metrics(estimator: Estimator, metric_fn: Callable[..., Any]) -> Estimator:
    """An estimator like this one, whose evaluations also have the metrics that `metric_fn` gives."""

    def model_fn(features: Nested, labels: TensorLike, mode: str, config: RunConfig) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        if mode != ModeKeys.EVAL:
            return spec
        more = call_with(metric_fn, features=features, labels=labels, predictions=spec.predictions, config=config)
        return spec._replace(eval_metric_ops=spec.eval_metric_ops | more)

    return Estimator(model_fn, config=estimator.config, warm_start_from=estimator._warm_start_settings)
