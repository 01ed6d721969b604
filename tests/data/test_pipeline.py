import itertools
import math
import multiprocessing
import operator
import os
import sys
import threading
from functools import partial

import numpy as np
import pytest

import pangrad as pg
from pangrad.data import DataLoader, Pipeline

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="spawned workers can't be given lambdas")
TEN = Pipeline(range(10))
UNKNOWN = TEN.filter(lambda n: n % 3 == 0)


def plain(element):
    if isinstance(element, dict):
        return {key: plain(value) for key, value in element.items()}
    if isinstance(element, tuple | list):
        return [plain(field) for field in element]
    return element.tolist() if hasattr(element, "tolist") else element


ROWS = {
    "map": (TEN.take(3).map(lambda n: n * n), [0, 1, 4], 3),
    "threads": (TEN.map(lambda n: -n, workers=3), list(range(0, -10, -1)), 10),
    "processes": (TEN.take(3).map(partial(operator.add, 1), workers=2, processes=True), [1, 2, 3], 3),
    "filter": (UNKNOWN, [0, 3, 6, 9], None),
    "batch": (TEN.batch(4), [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]], 3),
    "drop last": (TEN.batch(4, drop_last=True), [[0, 1, 2, 3], [4, 5, 6, 7]], 2),
    "unbatch": (TEN.zip(TEN).take(3).batch(2).unbatch(), [[0, 0], [1, 1], [2, 2]], None),
    "batch across epochs": (TEN.take(3).repeat(2).batch(4), [[0, 1, 2, 0], [1, 2]], 2),
    "endless": (TEN.take(2).repeat().skip(1).take(3), [1, 0, 1], 3),
    "nothing for ever": (TEN.filter(lambda n: False).repeat().filter(bool), [], None),
    "skip too many": (TEN.skip(20), [], 0),
    "shard": (TEN.shard(3, 1), [1, 4, 7], 3),
    "zip": (TEN.repeat().zip("ab"), [[0, "a"], [1, "b"]], 2),
    "concat": (TEN.take(1).concat([7], UNKNOWN.take(2)), [0, 7, 0, 3], None),
    "flat map": (TEN.take(4).flat_map(range), [0, 0, 1, 0, 1, 2], None),
    "interleave": (Pipeline(["aaa", "bbb", "ccc"]).interleave(list, 2, 2), list("aabbabccc"), None),
    "slices": (Pipeline.from_slices({"x": np.eye(2), "y": (["a", "b"],)}).skip(1), [{"x": [0, 1], "y": ["b"]}], 1),
    "padded": (Pipeline([[1], [], [2, 3]]).padded_batch(2), [[[1], [0]], [[2, 3]]], 2),
    "padded fields": (
        Pipeline([([1], 5), ([2, 3], 6)]).padded_batch(2, ([3], []), (-1, 0)),
        [[[[1, -1, -1], [2, 3, -1]], [5, 6]]],
        1,
    ),
    "prefetch": (UNKNOWN.prefetch(1).cache(), [0, 3, 6, 9], None),
}


@pytest.mark.parametrize("name", ROWS)
def test_each_pass_gives_the_elements(name):
    pipeline, wanted, length = ROWS[name]
    assert [plain(list(pipeline)) for _ in range(2)] == [wanted, wanted]
    assert pipeline.length == length


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Pipeline(iter([1])), "only once"),
        (lambda: len(UNKNOWN), "unknown"),
        (lambda: TEN.repeat().shuffle(), "endless"),
        (lambda: TEN.batch(0), "at least 1"),
        (lambda: TEN.shard(2, 2), "from 0 to 1"),
        (lambda: Pipeline.from_slices(([1], [1, 2])), r"\[1, 2\]"),
        (lambda: list(Pipeline([[1, 2, 3]]).padded_batch(1, [2])), "Can't pad"),
        (lambda: list(DataLoader(TEN, num_workers=2)), "whole pipeline"),
    ],
)
def test_misuse_is_explained(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


@pytest.mark.parametrize("source", [Pipeline(range(50)), Pipeline(lambda: iter(range(50)))])
def test_shuffle(source):
    shuffled = source.shuffle(seed=1)
    first, second = list(shuffled), list(shuffled)
    assert sorted(first) == sorted(second) == list(range(50)) != first != second
    assert list(source.shuffle(seed=1)) == first
    fixed = source.shuffle(reshuffle=False)
    assert list(fixed) == list(fixed)
    buffered = list(source.shuffle(5))
    assert sorted(buffered) == list(range(50))
    assert all(value < place + 5 for place, value in enumerate(buffered))
    assert source.repeat().shuffle(5).length == math.inf


def test_cache_keeps_only_a_whole_pass():
    calls = []
    cached = TEN.map(lambda n: calls.append(n) or n).cache()
    assert [list(cached.take(2)), list(cached), list(cached)] == [[0, 1], list(range(10)), list(range(10))]
    assert len(calls) == 12


def test_prefetch_runs_ahead_and_stops_when_dropped():
    ahead, threads = threading.Event(), []

    def produce():
        threads.append(threading.current_thread())
        for n in itertools.count():
            if n == 2:
                ahead.set()
            yield n

    elements = iter(Pipeline(produce).prefetch(2))
    assert next(elements) == 0
    assert ahead.wait(20)
    del elements
    threads[0].join(20)
    assert not threads[0].is_alive()


@needs_fork
def test_workers_really_overlap():
    both = threading.Barrier(2, timeout=20)
    assert sorted(TEN.take(2).map(lambda _: both.wait(), workers=2)) == [0, 1]
    assert len(set(TEN.map(lambda _: os.getpid(), workers=2, processes=True)) - {os.getpid()}) == 2


BESIDE = [
    lambda pipeline: pipeline.prefetch(4),
    lambda pipeline: pipeline.map(abs, workers=2),
    lambda pipeline: pipeline.map(abs, workers=2, processes=True),
]


@pytest.mark.parametrize("step", BESIDE)
def test_an_error_arrives_in_its_place(step):
    seen = []
    with pytest.raises(ZeroDivisionError):
        for element in step(TEN.map(lambda n: 6 // (3 - n))):
            seen.append(element)
    assert seen == [2, 3, 6]


@needs_fork
def test_parallel_draws_depend_on_the_seed_alone():
    def draws(**options):
        pg.manual_seed(3)
        return list(TEN.map(lambda _: float(pg.random.uniform(())), **options))

    assert draws(workers=1) == draws(workers=3) == draws(workers=2, processes=True)
    assert len(set(draws(workers=2))) == 10


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system can't fork")
@pytest.mark.parametrize("pipeline", [TEN.prefetch(2), TEN.map(abs, workers=2)])
def test_a_pass_in_threads_raises_in_a_forked_child_and_goes_on_in_the_parent(pipeline):
    def finish():
        with pytest.raises(NotImplementedError, match="forked"):
            list(elements)
        assert list(pipeline) == list(range(10))

    elements = iter(pipeline)
    next(elements)
    child = multiprocessing.get_context("fork").Process(target=finish, daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0
    assert list(elements) == list(range(1, 10))


def test_a_seeded_shuffle_has_the_same_epochs_in_a_loaders_worker():
    def epochs(workers):
        loader = DataLoader(Pipeline(range(9)).shuffle(seed=1), 9, num_workers=workers)
        return [[batch.tolist() for batch in loader] for _ in range(2)]

    first, second = epochs(1)
    assert first != second and [first, second] == epochs(0)
