"""Stopping threads together."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pangrad.dialects.tensorflow.errors import OutOfRangeError


class Coordinator:
    """Tells a program's threads to stop, and carries the first error among them to `join`."""

    def __init__(self, clean_stop_exception_types: tuple[type[BaseException], ...] | None = None) -> None:
        self._clean = tuple(clean_stop_exception_types or [OutOfRangeError])
        self._stop, self._threads = threading.Event(), list[threading.Thread]()
        self._error: BaseException | None = None
        self.should_stop, self.wait_for_stop = self._stop.is_set, self._stop.wait
        self.register_thread = self._threads.append

    def request_stop(self, ex: Any = None) -> None:
        error = ex[1] if isinstance(ex, tuple) else ex
        if not self.should_stop() and not isinstance(error, self._clean):
            self._error = error
        self._stop.set()

    def clear_stop(self) -> None:
        self._error = None
        self._stop.clear()

    @contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.request_stop(error)

    def raise_requested_exception(self) -> None:
        if self._error is not None:
            raise self._error

    def join(
        self, threads: Iterable[threading.Thread] | None = None, stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:  # fmt: skip
        threads = [*self._threads, *(threads or ())]
        while any(thread.is_alive() for thread in threads) and not self.wait_for_stop(0.1):
            pass
        for thread in threads:
            thread.join(stop_grace_period_secs)
        self.raise_requested_exception()
        if not ignore_live_threads and (alive := [thread.name for thread in threads if thread.is_alive()]):
            raise RuntimeError(f"Coordinator stopped with threads still running: {' '.join(alive)}")
