"""Compiled code and plans stay within their bounds, in memory and on disk."""

import gc
import os
import sys

import numpy as np

import pangrad as pg
from pangrad import ops
from pangrad.backends.cpu import compiler, regions, scheduling
from pangrad.core import caches, dispatch


def adding(constant):
    """A function with a kernel of its own."""
    return ops.elementwise("shift", lambda x: x + constant)


def test_code_is_freed_once_no_plan_uses_it(monkeypatch):
    monkeypatch.setattr(compiler, "_SHELF_BYTES", 1)
    x = pg.ones(5)
    kept = adding(0.25)
    kept(x)
    (launch,) = [plan.launch for plan in dispatch._plans.values() if plan.op.name == "shift"]
    counts = []
    for constant in range(1, 13):
        assert adding(constant + 0.25)(x).tolist() == [constant + 1.25] * 5
        dispatch.forget_plans()
        regions._kernels.clear()
        scheduling._template.cache_clear()
        gc.collect(1 if constant > 1 else 2)
        counts.append(len(compiler._engines))
    assert counts[-1] <= counts[3]
    out = pg.zeros(5)
    launch([ops.address(x), ops.address(out)])
    assert out.tolist() == [1.25] * 5


def test_the_disk_keeps_the_objects_used_last(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "_DISK_BYTES", 40 << 10)
    monkeypatch.setattr(compiler, "_WRITES_PER_TRIM", 1)
    (tmp_path / "notes.txt").write_text("not an object")
    paths = [tmp_path / f"{number:032x}" for number in range(30)]
    for age, path in enumerate(paths):
        compiler._write(path, b"code")
        os.utime(path, (age, age))
        assert compiler._read(paths[0]) == b"code"
        assert len(os.listdir(tmp_path)) <= 11
    assert paths[-1].exists() and not paths[1].exists() and (tmp_path / "notes.txt").exists()


def test_ever_new_shapes_stay_flat(monkeypatch):
    for cache in caches._caches:
        monkeypatch.setattr(cache, "_most_bytes", min(cache._most_bytes, 4 << 20))
    dispatch.forget_plans()
    weight, rng = pg.ones((8, 8)).requires_grad_(), np.random.default_rng(0)

    def blocks_after(steps):
        for rows, length in rng.integers(2, 150, (steps, 2)).tolist():
            ops.mean(ops.softmax(ops.linear(pg.ones((rows, length, 8)), weight))).backward()
        for interned in (pg.core.spec._intern, pg.core.spec._row_major):  # bounded too, but slow to fill
            interned.cache_clear()
        gc.collect()
        return sys.getallocatedblocks()

    settled = blocks_after(700)
    assert blocks_after(700) - settled < 40_000  # the plans of so many steps take ten times that
