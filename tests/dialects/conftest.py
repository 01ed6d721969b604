import os
import subprocess
import sys
from pathlib import Path

import pytest

from pangrad import dialects
from pangrad.dialects import modules, names

FAKE = str(Path(__file__).parent / "fake")


@pytest.fixture
def toy_dialect(monkeypatch):
    """The dialect in fake/toy, installed in this process."""
    monkeypatch.setitem(names.FRAMEWORKS, "Toy", ("toy",))
    monkeypatch.setattr(dialects, "__path__", [*dialects.__path__, FAKE])
    dialects.install()
    yield
    dialects.uninstall()
    vars(dialects).pop("toy", None)
    for table in (sys.modules, modules.DECLARED):
        for name in [name for name in table if name.startswith("pangrad.dialects.toy")]:
            del table[name]


@pytest.fixture
def pangrad_command(tmp_path):
    """Runs `pangrad` in tmp_path, where each Python knows the toy dialect and an "original" toy is installed."""
    site = tmp_path / "site"
    site.mkdir()
    (site / "toy.py").write_text("raise SystemExit('the original was imported')")
    (site / "sitecustomize.py").write_text(
        f"from pangrad import dialects\ndialects.__path__.append({FAKE!r})\ndialects.names.FRAMEWORKS['Toy'] = ('toy',)"
    )

    def run(*arguments):
        command = [sys.executable, "-m", "pangrad", *arguments]
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join([str(site), str(Path(dialects.__file__).parents[2])]),
        }
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)

    return run
