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

PYTHON = Path(os.environ.get("PANGRAD_LIBRARIES", Path(sys.prefix) / "libraries")) / "bin" / "python"
# The libraries were installed without bytecode, so the first program to import a file should write it.
# Lightning loads mpi4py, whose library is in the outer environment.
RUNNER = ["env", "-u", "PYTHONDONTWRITEBYTECODE", "HF_HUB_OFFLINE=1", f"MPI4PY_LIBMPI={sys.prefix}/lib", str(PYTHON)]
PROGRAMS = check.find_cases(str(Path(__file__).with_name("programs")))


@pytest.mark.skipif(not PYTHON.exists(), reason="the libraries aren't installed; `make test` does that")
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_program(program):
    assert check.check(program, argparse.Namespace(python=None, record=False, runner=shlex.join(RUNNER))) is None
