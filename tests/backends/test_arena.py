"""Temporaries share memory only when that is safe."""

import itertools

import numpy as np
import pytest

import pangrad as pg
from pangrad.backends.arena import plan_arena
from pangrad.backends.views import Buffer


@pytest.mark.parametrize("seed", range(20))
def test_buffers_that_live_at_once_lie_apart_unless_one_is_the_others_heir(seed):
    random = np.random.default_rng(seed)
    lives = {Buffer(int(random.choice([64, 100, 4096]))): sorted(random.integers(0, 8, 2)) for _ in range(30)}
    uses = [{x: x.nbytes for x, life in lives.items() if place in life} for place in range(8)]
    inputs = [[x for x in used if lives[x][0] < place] for place, used in enumerate(uses)]
    heirs = {x: (first, random.choice(inputs[first])) for x, (first, _) in lives.items() if inputs[first]}
    offsets, size = plan_arena(uses, 0, heirs)
    assert all(offsets[x] + x.nbytes <= size for x in lives)
    for old, new in itertools.permutations(lives, 2):
        together = lives[old][0] <= lives[new][0] <= lives[old][1]
        if together and offsets[old] < offsets[new] + new.nbytes and offsets[new] < offsets[old] + old.nbytes:
            assert offsets[old] == offsets[new]
            assert any(heirs.get(b) == (lives[a][1], a) for a, b in ((old, new), (new, old)))


@pytest.mark.parametrize(
    "finish",
    [
        lambda h: pg.tanh(h),
        lambda h: h + h.mT,
        lambda h: h - h[:1],
        lambda h: h.mT * 2,
        lambda h: h * pg.sum(h, axis=0),
    ],
    ids=["in place", "transposed too", "a row too", "transposed", "reduced too"],
)
def test_a_result_overwrites_its_input_only_if_each_element_is_read_once(finish):
    x = pg.asarray(np.random.default_rng(0).standard_normal((200, 200)).astype("float32"))

    def function():
        return finish(x @ x) @ x

    np.testing.assert_array_equal(pg.jit(function)().numpy(), function().numpy())
