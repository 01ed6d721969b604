"""Making batches, which is the same job in a worker process as in the main one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pangrad.data.collation import Collator
from pangrad.data.datasets import index_array, samples_at, whole_batch
from pangrad.data.placing import on_cpu
from pangrad.data.seeding import seeded


@dataclass(frozen=True)
class WorkerInfo:
    """Which of a loader's workers this process is. `dataset` is its own copy."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


_worker: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """None in the main process."""
    return _worker


class Task(NamedTuple):
    key: Any  # a batch's indices, one index, or None for a stream's next batch
    seed: int | None  # None leaves the random streams running


class Exhausted:
    """The answer of a stream that has ended."""


@dataclass
class Fetcher:
    """Answers tasks from a dataset with indices."""

    dataset: Any
    collate: Callable[[Any], object]
    batched: bool
    seed: int
    seed_worker: Callable[[int, int], int]
    worker_init_fn: Callable[[int], object] | None

    def enter_worker(self, worker: int, count: int) -> None:
        global _worker
        _worker = WorkerInfo(worker, count, self.seed_worker(self.seed, worker), self.dataset)
        if self.worker_init_fn is not None:
            self.worker_init_fn(worker)

    def begin_pass(self) -> None:
        pass

    def __call__(self, task: Task) -> object:
        try:
            with on_cpu():
                if task.seed is None:
                    return self._fetch(task.key)
                with seeded(task.seed):
                    return self._fetch(task.key)
        except StopIteration as error:  # it would end the epoch in silence
            raise RuntimeError("The dataset or collate_fn raised StopIteration.") from error

    def _fetch(self, key: Any) -> object:
        if not self.batched:
            return self.collate(self.dataset[key])
        if isinstance(self.collate, Collator) and (indices := index_array(key)) is not None:
            batch = whole_batch(self.dataset, indices, self.collate)
            if batch is not None:
                return batch
        return self.collate(samples_at(self.dataset, key))


@dataclass
class StreamFetcher(Fetcher):
    """Answers each task with the next batch of an iterable dataset."""

    batch_size: int | None
    drop_last: bool
    _stream: Iterator[object] | None = None
    _ended: bool = False  # a stream may rewind when it ends, so it must not be asked again

    def begin_pass(self) -> None:
        self._stream, self._ended = None, False

    def _fetch(self, key: object) -> object:
        if self._ended:
            return Exhausted
        if self._stream is None:
            self._stream = iter(self.dataset)
        size = self.batch_size or 1
        samples: list[object] = []
        while len(samples) < size and (sample := next(self._stream, Exhausted)) is not Exhausted:
            samples.append(sample)
        self._ended = len(samples) < size
        if not samples or (self._ended and self.drop_last):
            return Exhausted
        return self.collate(samples[0] if self.batch_size is None else samples)
