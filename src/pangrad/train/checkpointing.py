"""When to save: every so many steps, after each epoch, and before Ctrl-C or SIGTERM ends the run."""

from __future__ import annotations

import random
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

import numpy as np

from pangrad import distributed
from pangrad.data.samplers import require_count
from pangrad.ops.random import default_generator
from pangrad.train.folder import RunFolder
from pangrad.train.loop import Callback, Loop

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def random_state() -> dict[str, object]:
    """pangrad's, NumPy's and Python's global streams."""
    version, words, gauss = random.getstate()
    return {
        "pangrad": default_generator().get_state(),
        "numpy": np.random.get_state(legacy=False),
        "python": (version, np.array(words, np.uint32), gauss),
    }


def set_random_state(state: Mapping[str, Any]) -> None:
    default_generator().set_state(state["pangrad"])
    np.random.set_state(state["numpy"])
    version, words, gauss = state["python"]
    random.setstate((version, tuple(words.tolist()), gauss))


class Checkpointer(Callback):
    """Saves what `capture()` returns. It must be the last callback, so that it sees the others' work finished.

    A signal is only noted when it comes, and is acted on between steps. A second Ctrl-C doesn't wait.
    Of several ranks only the first saves, and all act on a signal that any of them got.
    """

    def __init__(
        self, folder: RunFolder, capture: Callable[[], object], every: int | None = None, keep: int = 3
    ) -> None:
        self.folder, self.capture = folder, capture
        self.every = None if every is None else require_count("checkpoint_every", every)
        self.keep = require_count("keep_checkpoints", keep)
        self._signal: int | None = None
        self._heard: int | None = None  # by any rank, when they last compared
        self._group = distributed.world()
        self._done_saving = False
        self._old_handlers: dict[int, Callable[[int, FrameType | None], object] | int | None] = {}

    def on_run_begin(self, loop: Loop) -> None:
        self._signal, self._heard, self._done_saving = None, None, False
        if threading.current_thread() is threading.main_thread():
            wanted = [number for number in _SIGNALS if signal.getsignal(number) not in (signal.SIG_IGN, None)]
            self._old_handlers = {number: signal.signal(number, self._note) for number in wanted}

    def on_step_end(self, loop: Loop) -> None:
        self._compare_signals()
        # A stop is not part of the state, so a run that is stopping saves at the epoch's end, which comes next.
        if not loop.stopping and (self._heard is not None or (self.every and loop.step % self.every == 0)):
            self._save(loop)

    def on_epoch_end(self, loop: Loop) -> None:
        self._compare_signals()
        self._save(loop)

    def on_exit(self, loop: Loop, error: BaseException | None) -> None:
        while self._old_handlers:
            signal.signal(*self._old_handlers.popitem())
        if self._signal is None or self._done_saving:
            return
        if error is None:  # it came after the last save
            raise self._interruption()
        # Sent to the whole process group, it killed the loader's workers.
        if loop.at_rest and not loop.stopping and self._group.size == 1:
            self._save(loop)

    def _compare_signals(self) -> None:
        self._heard = self._signal
        if self._group.size > 1:
            self._heard = int(self._group.reduce_array(np.array(self._heard or 0), "max")) or None
            self._signal = self._signal or self._heard

    def _note(self, number: int, frame: FrameType | None) -> None:
        if self._signal is not None and number == signal.SIGINT:
            self._done_saving = True  # the state may be torn at this instant, so it must not be saved
            raise KeyboardInterrupt
        self._signal = number

    def _save(self, loop: Loop) -> None:
        try:
            path = self._group.on_first_rank(lambda: self.folder.save_checkpoint(loop.step, self.capture(), self.keep))
        except OSError as error:
            error.strerror = f"{error.strerror}. Earlier checkpoints are intact; mend this and run again to resume."
            raise
        self._compare_signals()
        if self._heard is not None:
            self._done_saving = True
            if self._group.rank == 0:
                print(f"\nSaved {path}. Run again to resume.", file=sys.stderr)
            raise self._interruption() from None

    def _interruption(self) -> BaseException:
        return KeyboardInterrupt() if self._signal == signal.SIGINT else SystemExit(128 + signal.SIGTERM)
