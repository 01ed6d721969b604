import os
import subprocess
import sys
from pathlib import Path

import pytest

from pangrad.distributed.launching import find_launcher

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(autouse=True)
def mpi():
    if find_launcher() is None:
        pytest.skip("needs pangrad[distributed]")


@pytest.fixture
def pangrad_command(tmp_path):
    """Runs `pangrad ...` in the test's folder. A name that ends in .py is one of the programs here."""

    def run(*arguments, check=True, **environment):
        arguments = [str(PROGRAMS / word) if str(word).endswith(".py") else str(word) for word in arguments]
        command = [sys.executable, "-m", "pangrad", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, timeout=120
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    return run
