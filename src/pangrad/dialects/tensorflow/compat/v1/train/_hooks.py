"""The hooks that come with TensorFlow. A fetched variable is read last, so they see the step after the run."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions import logging
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, get_collection
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.compat.v1.summary import FileWriter, FileWriterCache
from pangrad.dialects.tensorflow.compat.v1.train._steps import get_global_step
from pangrad.formats import events

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Feeds
    from pangrad.dialects.tensorflow.compat.v1._config import RunMetadata, RunOptions
    from pangrad.dialects.tensorflow.compat.v1.train._monitored import Scaffold
    from pangrad.dialects.tensorflow.train._coordinator import Coordinator


class SessionRunArgs(NamedTuple):
    """What a hook wants fetched and fed in the coming run."""

    fetches: Nested
    feed_dict: Feeds | None = None
    options: RunOptions | None = None


class SessionRunValues(NamedTuple):
    """What a run gave for a hook's fetches."""

    results: Nested
    options: RunOptions | None = None
    run_metadata: RunMetadata | None = None


class SessionRunContext:
    """The session and the arguments of a run, through which a hook can stop the loop."""

    def __init__(self, original_args: SessionRunArgs, session: Session) -> None:
        self.original_args, self.session, self.stop_requested = original_args, session, False

    def request_stop(self) -> None:
        self.stop_requested = True


class SessionRunHook:
    """Is called around each run of a monitored session or an estimator. Override the methods that you need."""

    def begin(self) -> None:
        """The graph may still be added to."""

    def after_create_session(self, session: Session, coord: Coordinator) -> None: ...

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """May give `SessionRunArgs`, to be fetched and fed in the same run."""

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None: ...

    def end(self, session: Session) -> None:
        """Not called after an error, unless that is the end of the input."""


class SecondOrStepTimer:
    """Tells when so many seconds or steps have passed."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if (every_secs is None) == (every_steps is None):
            raise ValueError("Exactly one of a number of seconds and a number of steps should be provided.")
        self._every_secs, self._every_steps = every_secs, every_steps
        self.reset()

    def reset(self) -> None:
        self._step: Any = None
        self._time = 0.0

    def should_trigger_for_step(self, step: int) -> bool:
        if self._step is None or self._step == step:
            return self._step is None
        if self._every_secs is not None:
            return time.monotonic() >= self._time + self._every_secs
        return bool(step >= self._step + self._every_steps)

    def update_last_triggered_step(self, step: int) -> tuple[Any, Any]:
        """The seconds and steps since the last time."""
        now = time.monotonic()
        elapsed = (None, None) if self._step is None else (now - self._time, step - self._step)
        self._step, self._time = step, now
        return elapsed

    def last_triggered_step(self) -> Any:
        return self._step


class _StepHook(SessionRunHook):
    """Fetches the global step in every run."""

    def begin(self) -> None:
        self._global_step = get_global_step()
        if self._global_step is None:
            raise RuntimeError(f"Global step should be created to use {type(self).__name__}.")

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        return SessionRunArgs(self._global_step)


class StopAtStepHook(_StepHook):
    """Stops after `num_steps` more steps, or at the global step `last_step`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if (num_steps is None) == (last_step is None):
            raise ValueError("Exactly one of num_steps and last_step must be specified.")
        self._num_steps, self._last_step = num_steps, last_step

    def after_create_session(self, session: Session, coord: Coordinator) -> None:
        if self._last_step is None:
            self._last_step = session.run(self._global_step) + self._num_steps

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if run_values.results >= self._last_step:
            run_context.request_stop()


class LoggingTensorHook(SessionRunHook):
    """Logs the values of tensors every so many runs or seconds, or at the end."""

    def __init__(
        self, tensors: Nested, every_n_iter: int | None = None, every_n_secs: float | None = None, at_end: bool = False,
        formatter: Callable[[Any], str] | None = None,
    ) -> None:  # fmt: skip
        if every_n_iter is not None and every_n_iter <= 0:
            raise ValueError(f"invalid every_n_iter={every_n_iter}.")
        only_at_end = at_end and every_n_iter is None and every_n_secs is None
        self._timer = None if only_at_end else SecondOrStepTimer(every_n_secs, every_n_iter)
        self._given = dict(sorted(tensors.items())) if isinstance(tensors, Mapping) else {x: x for x in tensors}
        self._at_end, self._formatter = at_end, formatter

    def begin(self) -> None:
        if self._timer is not None:
            self._timer.reset()
        self._runs = 0
        self._tensors = {tag: _tensor_named(x) if isinstance(x, str) else x for tag, x in self._given.items()}

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        due = self._timer is not None and self._timer.should_trigger_for_step(self._runs)
        return SessionRunArgs(self._tensors) if due else None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if run_values.results is not None:
            self._log_tensors(run_values.results)
        self._runs += 1

    def end(self, session: Session) -> None:
        if self._at_end:
            self._log_tensors(session.run(self._tensors))

    def _log_tensors(self, tensor_values: Any) -> None:
        seconds = self._timer and self._timer.update_last_triggered_step(self._runs)[0]
        with np.printoptions(suppress=True):
            if self._formatter:
                logging.info("%s", self._formatter(tensor_values))
            else:
                line = ", ".join(f"{tag} = {value!s}" for tag, value in tensor_values.items())
                logging.info("%s%s", line, "" if seconds is None else f" ({seconds:.3f} sec)")


def _tensor_named(name: str) -> Tensor:
    return get_default_graph().get_tensor_by_name(name if ":" in name else f"{name}:0")


class CheckpointSaverListener:
    """Is called around each save of a CheckpointSaverHook."""

    def begin(self) -> None: ...

    def before_save(self, session: Session, global_step_value: int) -> None: ...

    def after_save(self, session: Session, global_step_value: int) -> bool | None:
        """Something true stops the training."""

    def end(self, session: Session, global_step_value: int) -> None: ...


class CheckpointSaverHook(_StepHook):
    """Saves a checkpoint at the start, every so many seconds or steps, and at the end."""

    @hints("save_graph_def")
    def __init__(
        self, checkpoint_dir: PathLike, save_secs: float | None = None, save_steps: int | None = None,
        saver: Any = None, checkpoint_basename: str = "model.ckpt", scaffold: Scaffold | None = None,
        listeners: Iterable[CheckpointSaverListener] | None = None, save_graph_def: bool = True,
    ) -> None:  # fmt: skip
        if saver is not None and scaffold is not None:
            raise ValueError("You cannot provide both saver and scaffold.")
        self._path, self._saver, self._scaffold = (
            os.path.join(os.fsdecode(checkpoint_dir), checkpoint_basename),
            saver,
            scaffold,
        )
        self._timer, self._listeners = SecondOrStepTimer(save_secs, save_steps), list(listeners or ())

    def begin(self) -> None:
        super().begin()
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Session, coord: Coordinator) -> None:
        self._saver = self._saver or getattr(self._scaffold, "saver", None) or get_collection(GraphKeys.SAVERS)[0]
        self._save(session, session.run(self._global_step))

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = run_values.results
        if self._timer.should_trigger_for_step(step) and self._save(run_context.session, step):
            run_context.request_stop()

    def end(self, session: Session) -> None:
        step = session.run(self._global_step)
        if step != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _save(self, session: Session, step: int) -> bool:
        logging.info("Saving checkpoints for %d into %s.", step, self._path)
        self._timer.update_last_triggered_step(step)
        for listener in self._listeners:
            listener.before_save(session, step)
        self._saver.save(session, self._path, global_step=step)
        stops = [listener.after_save(session, step) for listener in self._listeners]
        return any(stops)


class StepCounterHook(_StepHook):
    """Logs the steps per second, and writes them as a summary."""

    def __init__(
        self, every_n_steps: int | None = 100, every_n_secs: float | None = None, output_dir: str | None = None,
        summary_writer: FileWriter | None = None,
    ) -> None:  # fmt: skip
        self._timer = SecondOrStepTimer(every_n_secs, every_n_steps)
        self._writer = summary_writer or (FileWriterCache.get(output_dir) if output_dir else None)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._timer.should_trigger_for_step(step := run_values.results):
            seconds, steps = self._timer.update_last_triggered_step(step)
            if seconds:
                logging.info("global_step/sec: %g", steps / seconds)
                if self._writer:
                    self._writer.add_summary(events.scalar("global_step/sec", steps / seconds), step)


class SummarySaverHook(_StepHook):
    """Writes summaries every so many steps or seconds."""

    def __init__(
        self, save_steps: int | None = None, save_secs: float | None = None, output_dir: str | None = None,
        summary_writer: FileWriter | None = None, scaffold: Scaffold | None = None, summary_op: Nested | None = None,
    ) -> None:  # fmt: skip
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Exactly one of scaffold or summary_op must be provided.")
        self._timer, self._scaffold, self._summary_op = SecondOrStepTimer(save_secs, save_steps), scaffold, summary_op
        self._writer = summary_writer or (FileWriterCache.get(output_dir) if output_dir else None)

    def begin(self) -> None:
        super().begin()
        self._due = True

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        wanted = self._summary_op if self._scaffold is None else self._scaffold.summary_op
        wanted = [] if wanted is None or not self._due else wanted if isinstance(wanted, list) else [wanted]
        return SessionRunArgs((self._global_step, wanted))

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step, summaries = run_values.results
        if self._due:
            self._timer.update_last_triggered_step(step)
        if self._writer:
            for summary in summaries:
                self._writer.add_summary(summary, step)
        self._due = self._timer.should_trigger_for_step(step + 1)


class NanLossDuringTrainingError(RuntimeError):
    """The loss has become NaN."""

    def __str__(self) -> str:
        return "NaN loss during training."


class NanTensorHook(SessionRunHook):
    """Raises an error, or only stops, when the loss is NaN."""

    def __init__(self, loss_tensor: Tensor, fail_on_nan_loss: bool = True) -> None:
        self._loss, self._fails = loss_tensor, fail_on_nan_loss

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        return SessionRunArgs(self._loss)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if np.isnan(run_values.results).any():
            logging.error("Model diverged with loss = NaN.")
            if self._fails:
                raise NanLossDuringTrainingError
            run_context.request_stop()


class FinalOpsHook(SessionRunHook):
    """Runs some tensors at the end, and keeps them as `final_ops_values`."""

    def __init__(self, final_ops: Nested, final_ops_feed_dict: Feeds | None = None) -> None:
        self._final_ops, self._feeds = final_ops, final_ops_feed_dict
        self.final_ops_values: Any = None

    def end(self, session: Session) -> None:
        if self._final_ops is not None:
            self.final_ops_values = session.run(self._final_ops, self._feeds)


class FeedFnHook(SessionRunHook):
    """Feeds to each run what a function gives."""

    def __init__(self, feed_fn: Callable[[], Feeds]) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        return SessionRunArgs(None, self.feed_fn())
