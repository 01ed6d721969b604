"""Batches that are made ahead of their use, in a thread."""

from __future__ import annotations

import queue
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow.keras._batches import permutation
from pangrad.dialects.tensorflow.keras._kinds import Data


class SequenceEnqueuer:
    """Between `start` and `stop`, makes the batches that `get` gives. One thread does so, whatever is asked for."""

    @hints("use_multiprocessing")
    def __init__(self, sequence: Any, use_multiprocessing: bool = False) -> None:
        self.sequence, self._stopped = sequence, threading.Event()
        self._stopped.set()

    def _batches(self) -> Iterable[Data]:
        raise NotImplementedError

    def _offer(self, item: tuple[Data, BaseException | None]) -> bool:
        while not self._stopped.is_set():
            with suppress(queue.Full):
                self.queue.put(item, timeout=0.1)
                return True
        return False

    def _fill(self) -> None:
        try:
            all(self._offer((batch, None)) for batch in self._batches())
            self._offer((None, StopIteration()))
        except Exception as error:
            self._offer((None, error))

    def is_running(self) -> bool:
        return not self._stopped.is_set()

    @hints("workers")
    def start(self, workers: int = 1, max_queue_size: int = 10) -> None:
        self.queue: queue.Queue[tuple[Data, BaseException | None]] = queue.Queue(max_queue_size)
        self._stopped.clear()
        self._thread = threading.Thread(target=self._fill, daemon=True)
        self._thread.start()

    def stop(self, timeout: float | None = None) -> None:
        if self.is_running():
            self._stopped.set()
            self._thread.join(timeout)

    def get(self) -> Iterator[Data]:
        while self.is_running():
            try:
                batch, error = self.queue.get(timeout=0.1)
            except queue.Empty:
                continue
            if error is None:
                yield batch
                continue
            self.stop()
            if not isinstance(error, StopIteration):
                raise error


class OrderedEnqueuer(SequenceEnqueuer):
    """Goes through a `Sequence` again and again."""

    def __init__(self, sequence: Sequence, use_multiprocessing: bool = False, shuffle: bool = False) -> None:
        super().__init__(sequence, use_multiprocessing)
        self.shuffle = shuffle

    def _batches(self) -> Iterable[Data]:
        while count := len(self.sequence):
            yield from (
                self.sequence[index] for index in (permutation(count).tolist() if self.shuffle else range(count))
            )
            self.sequence.on_epoch_end()


class GeneratorEnqueuer(SequenceEnqueuer):
    """Takes what a generator gives."""

    @hints("random_seed")  # for the processes
    def __init__(
        self, generator: Iterator[Data], use_multiprocessing: bool = False, random_seed: int | None = None
    ) -> None:
        super().__init__(generator, use_multiprocessing)

    def _batches(self) -> Iterable[Data]:
        return self.sequence
