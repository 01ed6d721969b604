"""`--device` on a machine that lacks something. Each command runs apart, since a process remembers its GPUs."""

import os
import subprocess
import sys

import pytest

NO_CUPY = "raise ModuleNotFoundError('No module named cupy', name='cupy')"
FAILING_CUPY = """
from types import SimpleNamespace

class CUDARuntimeError(RuntimeError):
    status = {status}

def getDeviceCount():
    raise CUDARuntimeError

cuda = SimpleNamespace(runtime=SimpleNamespace(driverGetVersion=lambda: 0, **globals()))
"""
TRAIN = ["train", "--problem", "digits", "--output", "run"]


def pangrad_in(folder, *arguments):
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-B", "-m", "pangrad", *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("cupy", "arguments", "missing"),
    [
        (NO_CUPY, [*TRAIN, "--device", "cuda"], "needs CuPy, which is missing"),
        (
            FAILING_CUPY.format(status=35),
            [*TRAIN, "--ranks", "2", "--device", "cuda"],
            "driver, which is missing",
        ),
        (FAILING_CUPY.format(status=100), ["run", "--device", "cuda:0", "program.py"], "No NVIDIA GPU was found"),
    ],
    ids=["cupy", "driver", "gpu"],
)
def test_one_line_says_what_is_missing(tmp_path, cupy, arguments, missing):
    (tmp_path / "cupy.py").write_text(cupy)
    result = pangrad_in(tmp_path, *arguments)
    (line,) = result.stderr.splitlines()
    assert missing in line
    assert (result.returncode, result.stdout, os.listdir(tmp_path)) == (1, "", ["cupy.py"])


def test_the_cpu_hides_gpus_from_a_program(tmp_path):
    (tmp_path / "program.py").write_text("import os; print(repr(os.environ['CUDA_VISIBLE_DEVICES']))")
    assert pangrad_in(tmp_path, "run", "--device", "cpu", "program.py").stdout == "''\n"


def test_bfloat16_needs_a_gpu(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = command(*TRAIN, "--precision", "bfloat16")
    assert (result.status, os.listdir(tmp_path)) == (1, [])
    assert "bfloat16 is for GPUs" in result.err
