"""torch.utils.data: the native datasets and loader, with PyTorch's tensors and its use of the random stream."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import data as native
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.data import (
    BatchSampler,
    ChainDataset,
    ConcatDataset,
    Dataset,
    IterableDataset,
    Sampler,
    SequentialSampler,
    StackDataset,
    Subset,
    SubsetRandomSampler,
    TensorDataset,
)
from pangrad.data.collation import Collator
from pangrad.data.datasets import Sample
from pangrad.data.fetching import Task, WorkerInfo
from pangrad.data.loader import BaseLoader
from pangrad.dialects.kit import paths, public, publish
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.dialects.torch.random import Generator, manual_seed
from pangrad.dialects.torch.utils._errors import raised_as
from pangrad.ops import random as native_random
from pangrad.ops.random import default_generator

if TYPE_CHECKING:
    from multiprocessing.context import BaseContext

__all__ = [
    "Dataset", "IterableDataset", "TensorDataset", "Subset", "ConcatDataset", "ChainDataset", "StackDataset",
    "random_split", "Sampler", "SequentialSampler", "RandomSampler", "SubsetRandomSampler", "WeightedRandomSampler",
    "BatchSampler", "DistributedSampler", "DataLoader", "default_collate", "default_convert", "get_worker_info",
]  # fmt: skip


class _Collator(Collator):
    """Stacks a list of samples into a batch, field by field."""

    def __call__(self, batch: Sequence[object]) -> Any:
        with raised_as(RuntimeError, ShapeError):
            return super().__call__(batch)


default_collate: Collator = _Collator(Tensor, dtypes.float64)
# For the functions that began as copies of the original's `default_collate`.
np_str_obj_array_pattern = re.compile("[SaUO]")
default_collate_err_msg_format = "A batch must contain tensors, arrays, numbers, dicts or lists; found {}"
_collate_fn_t = Callable[[list[Sample]], object]
_worker_init_fn_t = Callable[[int], None]


@public
def default_convert(data: object) -> Any:
    """A sample with its arrays as tensors. A loader without batches applies it."""
    return default_collate.convert(data)


@public
def get_worker_info() -> WorkerInfo | None:
    """In a loader's worker, its `id`, `num_workers`, `seed` and `dataset`. Elsewhere, None."""
    return native.get_worker_info()


@public
def random_split(
    dataset: Dataset[Sample], lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[Sample]]:
    """Disjoint random parts. `lengths` are counts that add up to the whole, or fractions that add up to 1."""
    return native.random_split(dataset, lengths, generator)


def _draw_seed(generator: Generator | None) -> int:
    return int((generator or default_generator()).integers(0, 2**63, ()))


def _seed_worker(seed: int, worker: int) -> int:
    manual_seed(seed + worker)
    random.seed(seed + worker)
    np.random.seed(np.random.SeedSequence([worker, seed & 0xFFFFFFFF, seed >> 32, 0]).generate_state(4))
    return seed + worker


class RandomSampler(native.RandomSampler):
    """A new order on each pass, or with `replacement` `num_samples` independent draws."""

    def _generator_for_pass(self) -> native_random.Generator:
        return self.generator or Generator().manual_seed(_draw_seed(None))


class WeightedRandomSampler(native.WeightedRandomSampler):
    """`num_samples` indices, each drawn in proportion to its weight."""

    def __init__(
        self, weights: Sequence[float] | Tensor | np.ndarray, num_samples: int, replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:  # fmt: skip
        super().__init__(weights, num_samples, replacement, generator)
        self.weights = own(self.weights)


class DistributedSampler(native.DistributedSampler):
    """One rank's share of each epoch. Call `set_epoch` before each, for a new order."""

    def __init__(
        self,
        dataset: Sized,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if num_replicas is None or rank is None:
            from pangrad.dialects.torch import distributed

            num_replicas = distributed.get_world_size() if num_replicas is None else num_replicas
            rank = distributed.get_rank() if rank is None else rank
        super().__init__(dataset, num_replicas, rank, shuffle, seed, drop_last)

    def _seeded(self, seed: int) -> Generator:
        return Generator().manual_seed(seed)


class _BaseDataLoaderIter:
    """One epoch. Unlike a bare iterator, it knows its length."""

    def __init__(self, loader: Sized, batches: Iterator[object]) -> None:
        self._loader, self._batches = loader, batches

    def __iter__(self) -> _BaseDataLoaderIter:
        return self

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return len(self._loader)

    next = __next__  # as tutorials from before PyTorch 1.13 call it


class DataLoader(BaseLoader[Sample]):
    """Each pass over the loader is one epoch of batches. They always come in order.

    Args:
        dataset: samples by index, or an `IterableDataset`.
        batch_size: how many samples make a batch. With None they come one by one.
        shuffle: whether each epoch has a new order, drawn from `generator`.
        sampler, batch_sampler: the indices, or lists of them, in place of `shuffle`.
        num_workers: how many processes load samples. With 0, this one does.
        collate_fn: what makes a batch of a list of samples.
        drop_last: whether to leave out a last batch that isn't full.

    Example:
        >>> dataset = torch.utils.data.TensorDataset(torch.zeros(10, 3), torch.arange(10))
        >>> [len(labels) for images, labels in torch.utils.data.DataLoader(dataset, batch_size=4)]
        [4, 4, 2]
    """

    _collator = default_collate
    _seed_worker = staticmethod(_seed_worker)

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[object] | None = None,
        batch_sampler: Iterable[Iterable[object]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], object] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: str | BaseContext | None = None,
        generator: Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        self.generator, self.in_order = generator, in_order
        self.pin_memory_device = pin_memory_device
        super().__init__(
            dataset,
            batch_size,
            shuffle,
            sampler=sampler,
            batch_sampler=batch_sampler,
            drop_last=drop_last,
            collate_fn=collate_fn,
            num_workers=num_workers,
            prefetch_factor=2 if prefetch_factor is None else prefetch_factor,
            persistent_workers=persistent_workers,
            worker_init_fn=worker_init_fn,
            timeout=timeout,
            multiprocessing_context=multiprocessing_context,
            pin_memory=pin_memory,
        )

    def __iter__(self) -> Iterator[Any]:
        return self._get_iterator()

    def _get_iterator(self) -> Iterator[Any]:
        """Libraries override this, to finish batches in the main process."""
        keys = iter(self._keys)
        resumed = self._pool is not None and self._pool.alive  # persistent workers keep their streams
        seed = 0 if resumed else _draw_seed(self.generator)
        return _BaseDataLoaderIter(self, self._answers((Task(key, None) for key in keys), seed))

    def _shuffler(self, dataset: Sized) -> Iterable[int]:
        return RandomSampler(dataset, generator=self.generator)


paths(
    __name__,
    dict.fromkeys(("dataset", "dataloader", "sampler", "distributed", "_utils.collate", "_utils.worker"), __name__),
)
publish("torch.utils.data.dataloader", DataLoader)
