"""train_and_evaluate, and stopping early by what the evaluations found."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pangrad import distributed
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.train._hooks import CheckpointSaverListener, SecondOrStepTimer, _StepHook
from pangrad.dialects.tensorflow.estimator._estimator import Estimator
from pangrad.dialects.tensorflow.estimator._specs import checked_hooks
from pangrad.formats.events import read_events


def _check(spec: Any, count_name: str) -> None:
    if not callable(spec.input_fn):
        raise TypeError(f"`input_fn` must be callable, given: {spec.input_fn!r:.200}")
    if (count := getattr(spec, count_name)) is not None and count <= 0:
        raise ValueError(f"Must specify {count_name} > 0, given: {count}")
    spec.hooks = checked_hooks(spec.hooks)


@dataclasses.dataclass
class TrainSpec:
    input_fn: Callable[..., Any]
    max_steps: int | None = None
    hooks: Any = None
    saving_listeners: Any = None

    def __post_init__(self) -> None:
        _check(self, "max_steps")


@dataclasses.dataclass
class EvalSpec:
    """`start_delay_secs` is for an evaluator of its own, which a local run doesn't have."""

    input_fn: Callable[..., Any]
    steps: int | None = 100
    name: str | None = None
    hooks: Any = None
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

    def after_save(self, session: Any, global_step_value: int) -> None:
        if self._started and self._timer.should_trigger_for_step(global_step_value):
            self._evaluate(global_step_value)
        self._started = True  # the first checkpoint is from before any training

    def end(self, session: Any, global_step_value: int) -> None:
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


def train_and_evaluate(estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec) -> tuple[Any, Any]:
    for value, cls in ((estimator, Estimator), (train_spec, TrainSpec), (eval_spec, EvalSpec)):
        if not isinstance(value, cls):
            raise TypeError(f"train_and_evaluate wants a `tf.estimator.{cls.__name__}`, but got {type(value)}.")
    evaluator = _Evaluator(estimator, eval_spec, train_spec.max_steps)
    listeners = [*(train_spec.saving_listeners or ()), evaluator]
    estimator.train(train_spec.input_fn, train_spec.hooks, max_steps=train_spec.max_steps, saving_listeners=listeners)
    return distributed.world().broadcast_object(evaluator.results)


class _StopWhen(_StepHook):
    def __init__(self, should_stop: Callable[[], bool], timer: SecondOrStepTimer) -> None:
        self._should_stop, self._timer = should_stop, timer

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._timer.should_trigger_for_step(run_values.results):
            self._timer.update_last_triggered_step(run_values.results)
            if self._should_stop():
                v1.logging.info("Requesting early stopping at global step %d", run_values.results)
                run_context.request_stop()


def make_early_stopping_hook(
    estimator: Estimator, should_stop_fn: Callable[[], bool], run_every_secs: Any = 60, run_every_steps: Any = None
) -> _StopWhen:
    return _StopWhen(should_stop_fn, SecondOrStepTimer(run_every_secs, run_every_steps))


def _history(folder: str, metric: str, min_steps: int) -> list[tuple[int, float]]:
    found = {
        event.step: value.simple_value
        for path in sorted(Path(folder).glob("events.out.tfevents.*"))
        for event in read_events(path)
        for value in event.summary.value
        if value.tag == metric and event.step >= min_steps
    }
    return sorted(found.items())


def _stopping(sign: int, done: Callable[[list[tuple[int, float]], float, int], bool]) -> Callable[..., _StopWhen]:
    def make_hook(
        estimator: Estimator, metric_name: str, limit: Any = None, eval_dir: Any = None, min_steps: int = 0,
        run_every_secs: Any = 60, run_every_steps: Any = None, *, threshold: Any = None,
        max_steps_without_increase: Any = None, max_steps_without_decrease: Any = None,
    ) -> _StopWhen:  # fmt: skip
        (limit,) = (
            x for x in (limit, threshold, max_steps_without_increase, max_steps_without_decrease) if x is not None
        )

        def should_stop() -> bool:
            history = _history(eval_dir or estimator.eval_dir(), metric_name, min_steps)
            return bool(history) and done(history, limit, sign)

        return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)

    return make_hook


def _passed(history: list[tuple[int, float]], threshold: float, sign: int) -> bool:
    return any(sign * value > sign * threshold for _, value in history)


def _stalled(history: list[tuple[int, float]], patience: float, sign: int) -> bool:
    best_step, _ = max(history, key=lambda entry: sign * entry[1])
    return history[-1][0] - best_step >= patience


stop_if_higher_hook, stop_if_lower_hook = _stopping(1, _passed), _stopping(-1, _passed)
stop_if_no_increase_hook, stop_if_no_decrease_hook = _stopping(1, _stalled), _stopping(-1, _stalled)
