"""The GPU simulator is as strict as the tests of the CUDA back end assume."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def run(*arguments, **settings):
    environment = os.environ | {"PYTHONPATH": str(HERE / "simulator")} | settings
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=60)


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("g++"),
    reason="simulated kernels need g++ on x86-64 Linux",
)
def test_arrays_streams_kernels_and_libraries(tmp_path):
    done = run(HERE / "simulator_checks.py", SIMULATED_GPUS="2", SIMULATED_GPU_SOURCES=str(tmp_path))
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) == (HERE / "simulator_checks.py").read_text().count("\ndef check_")
    assert ["void total(" in path.read_text() for path in tmp_path.iterdir()] == [True]


def test_a_machine_without_a_gpu():
    done = run("-c", "import cupy; print('imported'); cupy.cuda.runtime.getDeviceCount()", SIMULATED_GPUS="0")
    assert done.stdout == "imported\n"
    assert "CUDARuntimeError: cudaErrorInsufficientDriver" in done.stderr
