"""Each row under tables/<dialect>/ gives what the original framework gave: eagerly, recorded, and for shapes alone."""

import subprocess
import sys

import pytest
from tables import rows


@pytest.mark.parametrize("table", sorted(rows.HERE.glob("*/*.py")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_table(table):
    flags = ["--tf1"] if table.parent.name == "tensorflow1" else []
    command = [sys.executable, "-m", "pangrad", "run", *flags, rows.__file__, "check", table]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert finished.returncode == 0, finished.stdout[-5000:] + finished.stderr[-2000:]
