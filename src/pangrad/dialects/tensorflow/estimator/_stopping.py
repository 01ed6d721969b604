"""`tf.estimator.experimental`: stopping early by what the evaluations found."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.train._hooks import (
    SecondOrStepTimer,
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
    _StepHook,
)
from pangrad.dialects.tensorflow.estimator._estimator import Estimator
from pangrad.formats.events import read_events

__all__ = [
    "make_early_stopping_hook", "stop_if_higher_hook", "stop_if_lower_hook", "stop_if_no_decrease_hook",
    "stop_if_no_increase_hook",
]  # fmt: skip

_History: TypeAlias = list[tuple[int, float]]  # the steps of the evaluations, each with the metric's value


class _StopWhen(_StepHook):
    def __init__(self, should_stop: Callable[[], bool], timer: SecondOrStepTimer) -> None:
        self._should_stop, self._timer = should_stop, timer

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._timer.should_trigger_for_step(run_values.results):
            self._timer.update_last_triggered_step(run_values.results)
            if self._should_stop():
                v1.logging.info("Requesting early stopping at global step %d", run_values.results)
                run_context.request_stop()


@public(hints=("estimator",))
def make_early_stopping_hook(
    estimator: Estimator, should_stop_fn: Callable[[], bool], run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:  # fmt: skip
    """A hook that stops training once the function, asked every so often, says so."""
    return _StopWhen(should_stop_fn, SecondOrStepTimer(run_every_secs, run_every_steps))


def _history(folder: str, metric: str, min_steps: int) -> _History:
    found = {
        event.step: value.simple_value
        for path in sorted(Path(folder).glob("events.out.tfevents.*"))
        for event in read_events(path)
        for value in event.summary.value
        if value.tag == metric and event.step >= min_steps
    }
    return sorted(found.items())


def _passed(history: _History, threshold: float, sign: int) -> bool:
    return any(sign * value > sign * threshold for _, value in history)


def _stalled(history: _History, patience: float, sign: int) -> bool:
    best_step, _ = max(history, key=lambda entry: sign * entry[1])
    return history[-1][0] - best_step >= patience


def _watching(
    estimator: Estimator, metric: str, done: Callable[[_History], bool], folder: str | None, min_steps: int,
    every_secs: float | None, every_steps: int | None,
) -> SessionRunHook:  # fmt: skip
    def should_stop() -> bool:
        history = _history(folder or estimator.eval_dir(), metric, min_steps)
        return bool(history) and done(history)

    return make_early_stopping_hook(estimator, should_stop, every_secs, every_steps)


@public
def stop_if_higher_hook(
    estimator: Estimator, metric_name: str, threshold: float, eval_dir: str | None = None, min_steps: int = 0,
    run_every_secs: float | None = 60, run_every_steps: int | None = None,
) -> SessionRunHook:  # fmt: skip
    """A hook that stops training once an evaluation has found the metric above the threshold."""
    done = functools.partial(_passed, threshold=threshold, sign=1)
    return _watching(estimator, metric_name, done, eval_dir, min_steps, run_every_secs, run_every_steps)


@public
def stop_if_lower_hook(
    estimator: Estimator, metric_name: str, threshold: float, eval_dir: str | None = None, min_steps: int = 0,
    run_every_secs: float | None = 60, run_every_steps: int | None = None,
) -> SessionRunHook:  # fmt: skip
    """A hook that stops training once an evaluation has found the metric below the threshold."""
    done = functools.partial(_passed, threshold=threshold, sign=-1)
    return _watching(estimator, metric_name, done, eval_dir, min_steps, run_every_secs, run_every_steps)


@public
def stop_if_no_increase_hook(
    estimator: Estimator, metric_name: str, max_steps_without_increase: int, eval_dir: str | None = None,
    min_steps: int = 0, run_every_secs: float | None = 60, run_every_steps: int | None = None,
) -> SessionRunHook:  # fmt: skip
    """A hook that stops training once the metric has reached no new high for so many steps."""
    done = functools.partial(_stalled, patience=max_steps_without_increase, sign=1)
    return _watching(estimator, metric_name, done, eval_dir, min_steps, run_every_secs, run_every_steps)


@public
def stop_if_no_decrease_hook(
    estimator: Estimator, metric_name: str, max_steps_without_decrease: int, eval_dir: str | None = None,
    min_steps: int = 0, run_every_secs: float | None = 60, run_every_steps: int | None = None,
) -> SessionRunHook:  # fmt: skip
    """A hook that stops training once the metric has reached no new low for so many steps."""
    done = functools.partial(_stalled, patience=max_steps_without_decrease, sign=-1)
    return _watching(estimator, metric_name, done, eval_dir, min_steps, run_every_secs, run_every_steps)
