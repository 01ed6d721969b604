"""Training with evaluations along the way."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pangrad import distributed
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat.v1.train._hooks import CheckpointSaverListener, SecondOrStepTimer
from pangrad.dialects.tensorflow.estimator._estimator import Estimator
from pangrad.dialects.tensorflow.estimator._specs import checked_hooks

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session
    from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunHook


def _check(spec: TrainSpec | EvalSpec, count_name: str) -> None:
    if not callable(spec.input_fn):
        raise TypeError(f"`input_fn` must be callable, given: {spec.input_fn!r:.200}")
    if (count := getattr(spec, count_name)) is not None and count <= 0:
        raise ValueError(f"Must specify {count_name} > 0, given: {count}")
    spec.hooks = checked_hooks(spec.hooks)


@dataclasses.dataclass
class TrainSpec:
    """The input, the last step and the hooks for the training in `train_and_evaluate`."""

    input_fn: Callable[..., object]
    max_steps: int | None = None
    hooks: Iterable[SessionRunHook] | None = None
    saving_listeners: Iterable[CheckpointSaverListener] | None = None

    def __post_init__(self) -> None:
        _check(self, "max_steps")


@dataclasses.dataclass
class EvalSpec:
    """How and how often `train_and_evaluate` evaluates and exports.

    `start_delay_secs` is for an evaluator of its own, which a local run doesn't have.
    """

    input_fn: Callable[..., object]
    steps: int | None = 100
    name: str | None = None
    hooks: Iterable[SessionRunHook] | None = None
    exporters: Any = None
    start_delay_secs: float = 120
    throttle_secs: float = 600

    def __post_init__(self) -> None:
        _check(self, "steps")
        self.exporters = tuple(self.exporters if isinstance(self.exporters, list | tuple) else [self.exporters])
        self.exporters = tuple(filter(None, self.exporters))


class _Evaluator(CheckpointSaverListener):
    def __init__(self, estimator: Estimator, spec: EvalSpec, last_step: int | None) -> None:
        self._estimator, self._spec, self._last_step = estimator, spec, last_step
        self._timer, self._started = SecondOrStepTimer(every_secs=spec.throttle_secs), False
        self.results: tuple[Any, Any] = None, None

    def after_save(self, session: Session, global_step_value: int) -> None:
        if self._started and self._timer.should_trigger_for_step(global_step_value):
            self._evaluate(global_step_value)
        self._started = True  # the first checkpoint is from before any training

    def end(self, session: Session, global_step_value: int) -> None:
        if global_step_value != self._timer.last_triggered_step():
            self._evaluate(global_step_value)

    def _evaluate(self, step: int) -> None:
        self._timer.update_last_triggered_step(step)
        estimator, spec, checkpoint = self._estimator, self._spec, self._estimator.latest_checkpoint()
        metrics = estimator.evaluate(spec.input_fn, spec.steps, spec.hooks, checkpoint, spec.name)
        final = self._last_step is not None and step >= self._last_step
        exports = [
            exporter.export(
                estimator, str(Path(estimator.model_dir, "export", exporter.name)), checkpoint, metrics, final
            )
            for exporter in spec.exporters
        ]
        self.results = metrics, exports


@public
def train_and_evaluate(estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec) -> tuple[Any, Any]:
    """Train, evaluating after checkpoints. Gives the last evaluation's metrics, and its exports."""
    for value, cls in ((estimator, Estimator), (train_spec, TrainSpec), (eval_spec, EvalSpec)):
        if not isinstance(value, cls):
            raise TypeError(f"train_and_evaluate wants a `tf.estimator.{cls.__name__}`, but got {type(value)}.")
    evaluator = _Evaluator(estimator, eval_spec, train_spec.max_steps)
    listeners = [*(train_spec.saving_listeners or ()), evaluator]
    estimator.train(train_spec.input_fn, train_spec.hooks, max_steps=train_spec.max_steps, saving_listeners=listeners)
    return distributed.world().broadcast_object(evaluator.results)
