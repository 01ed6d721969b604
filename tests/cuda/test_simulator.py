"""The GPU simulator is as strict as the tests of the CUDA back end assume."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SEARCH_PATH = os.pathsep.join(filter(None, [str(HERE / "simulator"), os.environ.get("PYTHONPATH")]))


def run(*arguments, **settings):
    environment = os.environ | {"PYTHONPATH": SEARCH_PATH} | settings
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=60)


needs_compiler = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("g++"),
    reason="simulated kernels need g++ on x86-64 Linux",
)


@needs_compiler
def test_arrays_streams_kernels_and_libraries(tmp_path):
    done = run(HERE / "simulator_checks.py", SIMULATED_GPUS="2", SIMULATED_GPU_SOURCES=str(tmp_path))
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) == (HERE / "simulator_checks.py").read_text().count("\ndef check_")
    assert ["void total(" in path.read_text() for path in tmp_path.iterdir()] == [True]


def test_a_machine_without_a_gpu():
    done = run("-c", "import cupy; print('imported'); cupy.cuda.runtime.getDeviceCount()", SIMULATED_GPUS="0")
    assert done.stdout == "imported\n"
    assert "CUDARuntimeError: cudaErrorInsufficientDriver" in done.stderr


@needs_compiler
@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"SIMULATED_NO_CUDNN": "1"}, ""),
        ({"SIMULATED_DAMAGED_CUDNN": "1"}, "cudnn is installed, but can't be loaded: Failed to dlopen"),
        ({"SIMULATED_DAMAGED_CUDNN": "1", "PANGRAD_CUDNN": "off"}, ""),
    ],
)
def test_only_a_missing_cudnn_is_done_without(settings, complaint):
    program = "import pangrad as pg; x = pg.ones((1, 1, 3, 3), device='cuda'); print(pg.ops.conv(x, x).item())"
    done = run("-c", program, **settings)
    assert complaint in done.stderr
    assert done.stdout == ("" if complaint else "9.0\n")
