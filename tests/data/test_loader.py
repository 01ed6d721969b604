import json
import os
import random
import signal
import sys
import time
from collections import namedtuple

import numpy as np
import pytest

import pangrad as pg
from pangrad import data

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="spawned workers can't be given lambdas")
Point = namedtuple("Point", "x y")


class Computed(data.Dataset):
    def __init__(self, function, length=8):
        self.function, self.length = function, length

    def __getitem__(self, index):
        return self.function(index)

    def __len__(self):
        return self.length


class Shares(data.IterableDataset):
    def __iter__(self):
        worker = data.get_worker_info()
        return iter(range(7) if worker is None else range(worker.id, 7, worker.num_workers))


NOISY = Computed(lambda index: np.array([index, np.random.rand(), random.random(), float(pg.random.uniform(()))]))


def rows(loader):
    return [batch.tolist() for batch in loader]


def test_collation_goes_field_by_field():
    samples = [{"n": n, "half": n / 2, "name": str(n), "at": Point(np.full(2, n, np.uint8), True)} for n in range(2)]
    batch = data.default_collate(samples)
    assert (batch["n"].dtype, batch["half"].dtype, batch["name"]) == (pg.int64, pg.float32, ["0", "1"])
    assert (batch["at"].x.tolist(), batch["at"].x.dtype, batch["at"].y.dtype) == ([[0, 0], [1, 1]], pg.uint8, pg.bool)


@pytest.mark.parametrize(
    ("samples", "message"),
    [([np.ones(2), np.ones(3)], r"\[2\] at entry 0 and \[3\] at entry 1"), ([[1], [1, 2]], "equal"), ([None], "found")],
)
def test_collation_explains_what_it_refuses(samples, message):
    with pytest.raises((pg.ShapeError, TypeError), match=message):
        data.default_collate(samples)


@pytest.mark.parametrize(
    ("dataset", "options", "wanted"),
    [
        (range(5), {"batch_size": 2}, [[0, 1], [2, 3], [4]]),
        (range(5), {"batch_size": 2, "drop_last": True, "num_workers": 3}, [[0, 1], [2, 3]]),
        (range(5), {"batch_sampler": [[4], [0, 2]]}, [[4], [0, 2]]),
        (data.ConcatDataset([data.Subset(range(9), [8, 2]), [], range(2)]), {"batch_size": 4}, [[8, 2, 0, 1]]),
        (Shares(), {"batch_size": 3}, [[0, 1, 2], [3, 4, 5], [6]]),
        (Shares(), {"batch_size": 3, "num_workers": 2}, [[0, 2, 4], [1, 3, 5], [6]]),
        (range(3), {"batch_size": 2, "num_workers": 1, "multiprocessing_context": "spawn"}, [[0, 1], [2]]),
        ([], {"num_workers": 1}, []),
    ],
)
def test_batches(dataset, options, wanted):
    assert rows(data.DataLoader(dataset, **options)) == wanted


def test_a_tensor_dataset_is_batched_whole_to_the_same_values():
    dataset = data.Subset(data.TensorDataset(pg.reshape(pg.arange(12.0), (6, 2)), np.arange(6)), [5, 1, 3])
    whole = next(iter(data.DataLoader(dataset, 3)))
    single = data.default_collate([dataset[index] for index in range(3)])
    assert [(x.tolist(), x.dtype) for x in whole] == [(x.tolist(), x.dtype) for x in single]


@needs_fork
def test_draws_differ_by_batch_and_epoch_but_not_by_workers():
    def two_epochs(**options):
        loader = data.DataLoader(NOISY, 2, shuffle=True, seed=5, **options)
        return rows(loader) + rows(loader)

    alone = two_epochs()
    assert alone == two_epochs(num_workers=2) == two_epochs(num_workers=3, persistent_workers=True)
    assert len(np.unique(np.array(alone)[..., 1:])) == 2 * 8 * 3


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("dataset", [NOISY, Shares()], ids=["indexed", "stream"])
@needs_fork
def test_a_saved_position_resumes_exactly(dataset, workers):
    first, second = (data.DataLoader(dataset, 2, dataset is NOISY, num_workers=workers) for _ in range(2))
    rows(first)
    batches = iter(first)
    next(batches)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    assert rows(second) + rows(second) == rows(batches) + rows(first)


def test_a_position_is_refused_for_another_batch_size():
    loader = data.DataLoader(range(8), 2)
    next(iter(loader))
    with pytest.raises(pg.DataError, match="batch_size was 2 but is now 4"):
        data.DataLoader(range(8), 4).load_state_dict(loader.state_dict())


@needs_fork
def test_large_batches_arrive_whole_and_writable():
    for index, batch in enumerate(data.DataLoader(Computed(lambda n: np.full(50_000, n), 3), num_workers=2)):
        batch += 1
        assert (np.asarray(batch) == index + 1).all()


class NeedsTwoArguments(KeyError):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


@needs_fork
def test_a_workers_exception_keeps_its_class_and_traceback():
    def faulty_sample(index):
        raise NeedsTwoArguments(index, "more")

    with pytest.raises(NeedsTwoArguments, match="0 and more") as caught:
        rows(data.DataLoader(Computed(faulty_sample), num_workers=1))
    assert "faulty_sample" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("sample", "options", "message"),
    [
        (lambda index: os.kill(os.getpid(), signal.SIGKILL), {}, "killed by signal 9"),
        (lambda index: os._exit(3), {}, "status 3"),
        (lambda index: time.sleep(60), {"timeout": 0.05}, "timed out"),
        (lambda index: next(iter(())), {}, "StopIteration"),
    ],
)
@needs_fork
def test_a_lost_worker_raises(sample, options, message):
    with pytest.raises(RuntimeError, match=message):
        rows(data.DataLoader(Computed(sample), num_workers=2, **options))


def test_samplers_and_splits_cover_what_they_should():
    parts = data.random_split(range(10), [0.55, 0.45])
    assert ([len(part) for part in parts], sorted(parts[0].indices + parts[1].indices)) == ([6, 4], list(range(10)))
    assert set(data.WeightedRandomSampler([0, 1, 0, 2], 50)) == {1, 3}
    assert sorted(data.RandomSampler(range(3), num_samples=6)) == [0, 0, 1, 1, 2, 2]
    shares = [list(data.DistributedSampler(range(5), 2, rank)) for rank in range(2)]
    assert (len(shares[0]), len(shares[1]), set(shares[0] + shares[1])) == (3, 3, set(range(5)))
