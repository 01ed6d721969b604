"""A program that comes from a template is the very one that planning gives, and costs no planning."""

import numpy as np
import pytest

import pangrad as pg
from pangrad import ops
from pangrad.backends import planning
from pangrad.backends.cpu import pool, templates
from pangrad.backends.unknowns import Route, decision, quantity
from pangrad.core import caches, dispatch


def floats(*shape):
    return pg.ones(shape).requires_grad_()


def ids(*shape):
    return pg.zeros(shape, dtype=pg.int64)


STEPS = {
    "maps": lambda a, b, c: ops.tanh(floats(a, b, c) * floats(b, 1) + ops.swapaxes(floats(a, c, b), 1, 2)),
    "reductions": lambda a, b, c: ops.max(floats(a, b, c), axis=1) + ops.mean(floats(b, a, c), axis=(0, 2))[:, None],
    "linear": lambda a, b, c: ops.linear(floats(a, b, 4 * c), floats(96, 4 * c), floats(96)),
    "batched products": lambda a, b, c: floats(a, b, 32) @ floats(a, 32, c),
    "normalization": lambda a, b, c: ops.softmax(ops.standardize(floats(a, b, c), -1, scale=floats(c))[0]),
    "cross-entropy": lambda a, b, c: ops.cross_entropy(ops.embedding(floats(50, c), ids(a * b)), ids(a * b)),
    "joining": lambda a, b, c: ops.pad(ops.concat([floats(a, b), floats(a, c)], axis=1), [(1, 0), (0, 2)])[ids(b)],
    "attention": lambda a, b, c: ops.attend(floats(a, 2, b, 16), floats(a, 2, c, 16), floats(a, 2, c, 16), causal=True),
    "images": lambda a, b, c: ops.max_pool(ops.conv(floats(a, 8, 12, 4 + b % 3), floats(16, 8, 3, 3), padding=1), 2),
}


@pytest.fixture(autouse=True)
def fresh_plans():
    dispatch.forget_plans()
    yield
    dispatch.forget_plans()


def programs_of(step, sizes, monkeypatch):
    seen = []
    with monkeypatch.context() as patch:
        launcher = pool.get().launcher
        patch.setattr(pool.Pool, "launcher", lambda _, words, kept: seen.append(words) or launcher(words, kept))
        for chosen in sizes:
            ops.sum(step(*chosen)).backward()
    return seen


@pytest.mark.parametrize("name", STEPS)
def test_the_words_are_those_of_planning(name, monkeypatch):
    sizes = np.random.default_rng(0).integers(1, [9, 150, 90], (25, 3)).tolist()
    monkeypatch.setattr("pangrad.ops.rehearsal.pull_back", lambda *_: None)
    templated = programs_of(STEPS[name], sizes, monkeypatch)
    assert any(family.served for family in templates._families.entries.values())
    dispatch.forget_plans()
    monkeypatch.setattr(templates, "prepare", lambda *_: False)
    assert templated == programs_of(STEPS[name], sizes, monkeypatch)


def test_new_lengths_are_seldom_lowered(monkeypatch):
    for length in range(70, 100):
        ops.sum(STEPS["linear"](4, length, 16)).backward()
    lowered, lower = [], planning.lowered
    monkeypatch.setattr(planning, "lowered", lambda *x: lowered.append(x) or lower(*x))
    for length in range(100, 120):
        ops.sum(STEPS["linear"](4, length, 16)).backward()
    assert len(lowered) < 5


def test_a_templated_plan_reports_its_own_bounds_and_can_be_recorded():
    for rows in range(5, 15):
        ops.embedding(pg.ones((rows, 20)), ids(3))
    with pytest.raises(IndexError, match=r"99.* 13"):
        ops.embedding(pg.ones((14, 20)), pg.tensor([0, 99, 1]))
    assert pg.jit(ops.embedding)(pg.ones((14, 20)), ids(3)).sum().item() == 60


def test_a_route_holds_exactly_where_its_guards_do():
    halved, is_odd = quantity(lambda n: n // 2), decision(lambda n: n % 2)

    def function(a, b):
        return [a * b - 3, halved(a) + 1] if a > b else [is_odd(b), len(range(a))]

    route = Route([7, 4], least=2)
    route.close([route.place_of(x) for x in function(*route.sizes)])
    for larger in range(4, 60):  # it is compiled on the way
        _, values, _ = route.follow([larger, 3])
        assert [values[place] for place in route.outcome] == function(larger, 3)
        assert route.follow([3, larger])[1] is None


def test_a_full_cache_drops_its_oldest_entries_only():
    cache = caches.Cache(1000)
    for key in range(500):
        cache.put(key, key, 10)
        assert min(key, 70) <= len(cache.entries) <= 102
    assert 499 in cache.entries
