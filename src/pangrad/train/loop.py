"""The one training loop: steps, epochs, callbacks and stopping. It knows nothing of models or tensors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, TypeAlias

from pangrad.data.samplers import require_count
from pangrad.train.feed import Feed

Logs: TypeAlias = dict[str, Any]  # by name: mostly numbers, but a metric may give an array


class Callback:
    """Override the hooks that you need; the others cost nothing. Callbacks are called in the order given.

    A run that is resumed calls each step hook and epoch hook just as an unbroken run does. So it doesn't begin again
    an epoch that was under way, and whatever a callback must remember belongs in its `state_dict`.
    """

    def on_run_begin(self, loop: Loop) -> None:
        """Called first, in a resumed run too."""

    def on_epoch_begin(self, loop: Loop) -> None:
        """Called before an epoch's first step."""

    def on_step_begin(self, loop: Loop) -> None:
        """`loop.batch` is ready, and may be replaced."""

    def on_step_end(self, loop: Loop) -> None:
        """`loop.outputs` is what the step returned, and the step has been counted."""

    def on_epoch_measure(self, loop: Loop) -> None:
        """Add numbers to `loop.logs`, and change nothing else: a run that is interrupted here measures again."""

    def on_epoch_end(self, loop: Loop) -> None:
        """`loop.logs` is filled, and the epoch has been counted."""

    def on_run_end(self, loop: Loop) -> None:
        """Called only if nothing was raised."""

    def on_exit(self, loop: Loop, error: BaseException | None) -> None:
        """Clean up. Called last and in reverse order, however the run ended, if `on_run_begin` returned."""

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint is to keep of this callback."""
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` gave."""


class Loop:
    """Calls `step_function(batch)` for each batch. The counters go on from one `run` to the next."""

    def __init__(self, step_function: Callable[[Any], object]) -> None:
        self.step_function = step_function
        self.step = 0  # steps finished, in all epochs
        self.epoch = 0  # epochs finished
        self.epoch_step = 0  # steps finished in this epoch
        self.batch: Any = None
        self.outputs: Any = None
        self.logs: Logs = {}
        self.logs_complete = True  # false in an epoch that leaves out a periodic measurement
        self.epochs: int | None = None
        self.max_steps: int | None = None
        self.epoch_length: int | None = None  # in steps, if known
        self.stopping = False
        self.at_rest = True  # no step or epoch is half done, so what is saved now resumes exactly
        self._in_epoch = False
        self._feed: Feed | None = None
        self._data: object = None
        self._position: Mapping[str, Any] | None = None

    def stop(self) -> None:
        """End the epoch after this step, and then the run. A later run goes on with the rest of the data."""
        self.stopping = True

    def run(
        self,
        data: Iterable[object],
        callbacks: Iterable[Callback] = (),
        *,
        epochs: int | None = 1,
        max_steps: int | None = None,
        steps_per_epoch: int | None = None,
        batches_per_step: int = 1,
    ) -> None:
        """Go on until `epochs` or `max_steps` are finished in all, or a callback stops. None sets no limit.

        An epoch is one pass over the data, or else `steps_per_epoch` steps of one pass after another. With
        `batches_per_step` above 1, the step function is given a list of batches, shorter at the end of a pass.
        """
        require_count("batches_per_step", batches_per_step)
        if steps_per_epoch is not None:
            require_count("steps_per_epoch", steps_per_epoch)
        callbacks = list(callbacks)
        self.epochs, self.max_steps, self.stopping = epochs, max_steps, False
        self.epoch_length = steps_per_epoch or _count_steps(data, batches_per_step)
        same_data = self._data is None or self._data is data
        self._data, self._feed = data, Feed(data, self._position if same_data else None)
        with ExitStack() as stack:
            stack.callback(self._release_feed)
            for callback in callbacks:
                callback.on_run_begin(self)
                stack.push(self._exit_hook(callback))
            while self._in_epoch or not self._finished(self.epoch):
                self._run_epoch(self._feed, callbacks, steps_per_epoch, batches_per_step)
            for callback in callbacks:
                callback.on_run_end(self)

    @property
    def in_last_epoch(self) -> bool:
        """Whether the run ends with the epoch under way, as far as is known."""
        return self._finished(self.epoch + 1)

    def state_dict(self) -> dict[str, object]:
        """The counters and the position in the data."""
        position = self._feed.position() if self._feed else self._position and {**self._position, "live": False}
        counters = {"step": self.step, "epoch": self.epoch, "epoch_step": self.epoch_step}
        return {**counters, "in_epoch": self._in_epoch, "position": position}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.step, self.epoch, self.epoch_step = state["step"], state["epoch"], state["epoch_step"]
        self._in_epoch, self._position, self._data = state["in_epoch"], state["position"], None

    def _finished(self, epoch: int) -> bool:
        return self._out_of_steps() or (self.epochs is not None and epoch >= self.epochs)

    def _out_of_steps(self) -> bool:
        return self.stopping or (self.max_steps is not None and self.step >= self.max_steps)

    def _run_epoch(self, feed: Feed, callbacks: list[Callback], length: int | None, batches_per_step: int) -> None:
        self.logs, self.logs_complete = {}, True
        if not self._in_epoch:
            self.at_rest, self._in_epoch, self.epoch_step = False, True, 0
            for callback in callbacks:
                callback.on_epoch_begin(self)
        self.at_rest = True
        self._run_steps(self._batches(feed, length), callbacks, length, batches_per_step)
        for callback in callbacks:
            callback.on_epoch_measure(self)
        self.at_rest, self._in_epoch = False, False
        self.epoch += 1
        if feed.ended:
            feed.start_pass()
        for callback in callbacks:
            callback.on_epoch_end(self)
        self.at_rest = True

    def _batches(self, feed: Feed, length: int | None) -> Iterator[object]:
        if length is not None:
            yield from feed.endless()
        yield from feed.rest_of_pass()
        if not self.epoch_step and self.at_rest:  # the run before this one stopped on the pass's last batch
            feed.start_pass()
            yield from feed.rest_of_pass()

    def _run_steps(self, batches: Iterator[object], callbacks: list[Callback], length: int | None, group: int) -> None:
        before, after = _hooks(callbacks, "on_step_begin"), _hooks(callbacks, "on_step_end")
        while not self._out_of_steps() and (length is None or self.epoch_step < length):
            try:
                batch = next(batches)
            except StopIteration:
                return
            self.at_rest = False
            self.batch = batch if group == 1 else [batch, *itertools.islice(batches, group - 1)]
            for hook in before:
                hook(self)
            self.outputs = self.step_function(self.batch)
            self.step += 1
            self.epoch_step += 1
            for hook in after:
                hook(self)
            self.at_rest = True

    def _exit_hook(self, callback: Callback) -> Callable[..., None]:
        return lambda kind, error, traceback: callback.on_exit(self, error)

    def _release_feed(self) -> None:
        """Keep the position but not the iterator, which may hold worker processes."""
        assert self._feed is not None
        self._position, self._feed = self._feed.position(live=True), None


def _hooks(callbacks: list[Callback], name: str) -> list[Callable[[Loop], None]]:
    hooks = (getattr(callback, name) for callback in callbacks)
    return [hook for hook in hooks if getattr(hook, "__func__", None) is not getattr(Callback, name)]


def _count_steps(data: Any, batches_per_step: int) -> int | None:
    try:
        return math.ceil(len(data) / batches_per_step)
    except TypeError:  # no length, or a loader over a stream
        return None
