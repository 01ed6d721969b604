"""The thread pool and the kernel cache, each in a process of its own."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from pangrad.core import threads

PRELUDE = """
import hashlib, os, sys, threading
import numpy as np
import pangrad as pg

a = pg.asarray(np.random.default_rng(0).standard_normal((300, 300)).astype("float32"))

def work():
    return hashlib.sha256(pg.sum(pg.tanh(a @ a), axis=0).numpy().tobytes()).hexdigest()
"""


def command(body):
    return [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(body)]


def run(body, check=True, **settings):
    environment = os.environ | {"PANGRAD_THREADS": "3"} | {name: str(value) for name, value in settings.items()}
    return subprocess.run(command(body), env=environment, capture_output=True, text=True, timeout=120, check=check)


def test_training_gives_the_same_bits_on_any_number_of_threads():
    body = """
        from pangrad import nn, optim
        for threads in (1, 2, 3):
            pg.set_num_threads(threads)
            pg.manual_seed(0)
            model = nn.Sequential(
                nn.Conv2d(1, 6, 5), nn.BatchNorm2d(6), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 32, 3, padding=1),
                nn.Flatten(), nn.Dropout(0.2), nn.Linear(32 * 144, 10),
            )
            optimizer = optim.Adam(model.parameters())

            def step():
                optimizer.zero_grad()
                nn.functional.cross_entropy(model(pg.random.normal((64, 1, 28, 28))), pg.arange(64) % 10).backward()
                optimizer.step()

            for run in (step, pg.jit(step), pg.jit(step)):
                run()
            weights = b"".join(p.detach().numpy().tobytes() for p in model.parameters())
            print(pg.get_num_threads(), hashlib.sha256(weights).hexdigest())
    """
    counts, digests = zip(*map(str.split, run(body).stdout.splitlines()), strict=True)
    assert counts == ("1", "2", "3")
    assert len(set(digests)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_pool_survives_fork_and_two_callers_and_exit():
    body = """
        want = work()
        results, stop = [], threading.Event()

        def keep_busy():
            while not stop.is_set():
                results.append(work())

        threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(5):
            child = os.fork()
            if not child:
                os._exit(work() != want or pg.sum(a[:, 1:] @ a[1:]).shape != ())
            assert os.waitpid(child, 0)[1] == 0
            results += [work() for _ in range(20)]
        print(set(results) == {want})  # the daemon thread is still at work as the interpreter ends
    """
    finished = run(body)
    assert (finished.stdout, finished.stderr) == ("True\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't send Ctrl-C to one process")
def test_ctrl_c_stops_a_long_program_and_leaves_the_engine_working():
    body = """
        want, big = work(), pg.ones((2000, 2000))

        @pg.jit
        def long(x):
            for _ in range(2000):  # minutes of arithmetic
                x = x @ big
            print("recorded", flush=True)
            return x

        try:
            long(big)
        except KeyboardInterrupt:
            print(work() == want)
    """
    with subprocess.Popen(command(body), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "recorded\n"
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(2)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0] == "True\n"


def test_a_damaged_or_unwritable_cache_costs_only_a_recompile(tmp_path):
    want = run("print(work())", PANGRAD_CACHE=tmp_path).stdout
    files = sorted((tmp_path / "kernels").iterdir())
    whole = [path.read_bytes() for path in files]
    assert len(files) >= 4
    files[0].write_bytes(whole[0][: len(whole[0]) // 2])
    files[1].write_bytes(b"")
    files[2].write_bytes(whole[2][:99] + bytes([whole[2][99] ^ 1]) + whole[2][100:])
    files[3].write_bytes(whole[0])
    assert run("print(work())", PANGRAD_CACHE=tmp_path).stdout == want
    assert [path.read_bytes() for path in files] == whole
    assert run("print(work())", PANGRAD_CACHE=files[0]).stdout == want  # a file, so no folder can be made in it


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_default_thread_count_respects_affinity():
    body = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(pg.get_num_threads())"
    assert run(body, PANGRAD_THREADS="").stdout == "1\n"


@pytest.mark.parametrize(("name", "value"), [("PANGRAD_THREADS", "many"), ("PANGRAD_CPU", "z80")])
def test_a_bad_setting_is_named(name, value):
    finished = run("work()", check=False, **{name: value})
    assert name in finished.stderr.splitlines()[-1]
    assert value in finished.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("own", "files", "settings", "count"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, {}, 2),
        ("0::/", {"cpu.max": "max 100000\n"}, {}, 8),
        ("0::/jobs/7", {"jobs/cpu.max": "50000 100000\n", "jobs/7/cpu.max": "max 100000\n"}, {}, 1),
        ("3:cpu,cpuacct:/docker/ab", {"cpu,cpuacct/cpu.cfs_quota_us": "300000\n"}, {}, 3),
        ("3:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, {"OMP_NUM_THREADS": "4,2"}, 4),
        ("0::/", {}, {"OMP_NUM_THREADS": "64", "MKL_NUM_THREADS": "many"}, 8),
        ("0::/", {"cpu.max": "100000 100000\n"}, {"OMP_NUM_THREADS": "1", "PANGRAD_THREADS": "5"}, 5),
    ],
)
def test_default_thread_count_respects_quotas_and_settings(own, files, settings, count, tmp_path, monkeypatch):
    for name, text in {"own": own, "cpu,cpuacct/cpu.cfs_period_us": "100000\n", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(os, "environ", settings)
    monkeypatch.setattr(threads, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(threads, "_GROUPS", tmp_path)
    monkeypatch.setattr(threads, "_cores", lambda: 8)
    monkeypatch.setattr(threads, "_allowed_by_quota", threads._allowed_by_quota.__wrapped__)
    assert threads._default() == count
