"""Each program in programs/ uses one of PyTorch's libraries, and prints what it printed on PyTorch.

They run under plain `python`, in the environment that `make test` builds, or in the one that PANGRAD_LIBRARIES names.
To record one: tests/conformance/check.py --python PYTHON_WITH_PYTORCH --record tests/libraries/programs/NAME.py
"""

import argparse
import os
import shlex
import sys
from pathlib import Path

import pytest
from conformance import check

from pangrad.distributed.launching import find_launcher

PYTHON = Path(os.environ.get("PANGRAD_LIBRARIES", Path(sys.prefix) / "libraries")) / "bin" / "python"
# The libraries were installed without bytecode, so the first program to import a file should write it.
# Lightning loads MPI, which is in the outer environment.
MPI = [f"MPI4PY_LIBMPI={sys.prefix}/lib", f"PATH={sys.prefix}/bin{os.pathsep}{os.environ['PATH']}"]
RUNNER = ["env", "-u", "PYTHONDONTWRITEBYTECODE", "HF_HUB_OFFLINE=1", *MPI, str(PYTHON)]
PROGRAMS = check.find_cases(str(Path(__file__).with_name("programs")))


@pytest.mark.skipif(not PYTHON.exists(), reason="the libraries aren't installed; `make test` does that")
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_program(program):
    assert check.check(program, argparse.Namespace(python=None, record=False, runner=shlex.join(RUNNER))) is None


def under_pangrad_run(program, *options):
    runner = shlex.join([*RUNNER, "-m", "pangrad", "run", *options])
    return check.check(Path(__file__).parent / program, argparse.Namespace(python=None, record=False, runner=runner))


@pytest.mark.skipif(not PYTHON.exists(), reason="the libraries aren't installed")
def test_keras_2_steps_aside():
    assert under_pangrad_run("programs/with_keras.py") is None


@pytest.mark.skipif(not (PYTHON.exists() and find_launcher()), reason="the libraries or MPI aren't installed")
def test_lightning_on_two_ranks():
    assert under_pangrad_run("on_two_ranks.py", "--ranks", "2") is None
