import json
import re
from pathlib import Path

import pytest

from pangrad.cli import main

pytestmark = pytest.mark.usefixtures("toy_dialect")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


PROGRAMS = {
    "supported": ("import toy.nn as nn, os\nnn.Linear().anything, os.absent, nn.functional.relu.x", []),
    "attribute": ("import toy\n\ntoy.nn.Conv3d(1).x", ["3: toy.nn.Conv3d"]),
    "submodule": ("import toy.fx.passes\ntoy.ones", ["1: toy.fx", "2: toy.ones"]),
    "from": ("from toy.nn import (\n Linear,\n GRU as G)\nG.x", ["3: toy.nn.GRU"]),
    "star": ("from toy.nn import *\nfunctional.gelu", ["2: toy.nn.functional.gelu"]),
    "alias": ("import toy\nF = toy.nn.functional\nF.gelu", ["3: toy.nn.functional.gelu"]),
    "class member": ("import toy\ntoy.Tensor.reshape, toy.Tensor.fft", ["2: toy.Tensor.fft"]),
    "rebound": ("from toy import nn\nnn = nn.GRU()\nnn.forward", ["2: toy.nn.GRU"]),
    "parameter": ("from toy import nn\ndef f(nn): nn.x\nnn.y", ["3: toy.nn.y"]),
    "comprehension": ("from toy import nn\n[nn.x for nn in nn.y]\nnn.z", ["2: toy.nn.y", "3: toy.nn.z"]),
    "late import": ("class A:\n toy = 1\n def f(self): toy.ones\nimport toy", ["3: toy.ones"]),
    "optional": ("try: import toy\nexcept ImportError: toy = None\ntoy.ones", ["3: toy.ones"]),
    "assignment": ("import toy\ntoy.backends.flags.new = toy.backends.gpu.on = 1", ["2: toy.backends.gpu"]),
    "relative": ("from .toy import ones\nraise SystemExit('ran')", []),
}


def test_a_keyword_that_a_function_does_not_take(capsys):
    Path("a.py").write_text("import toy\ntoy.zeros(pinned=True, **{})\ntoy.zeros(\n  pined=toy.fx)\nprint(x=1)")
    assert main(["check", "a.py"]) == 1
    assert capsys.readouterr().out.splitlines()[:2] == [
        "a.py:4: toy.fx is not supported by pangrad.",
        "a.py:4: toy.zeros takes no argument 'pined' in pangrad. The nearest is 'pinned'.",
    ]


@pytest.mark.parametrize(("program", "want"), PROGRAMS.values(), ids=PROGRAMS)
def test_script(capsys, program, want):
    Path("a.py").write_text(program, encoding="utf-8-sig", newline="\r\n")
    assert main(["check", "a.py"]) == bool(want)
    assert re.findall(r"a\.py:(.*) is not supported", capsys.readouterr().out) == want


def test_folder_with_a_notebook_and_unreadable_files(capsys):
    cells = [
        ("markdown", "toy.prose"),
        ("code", ["!pip install \\\n", "  toy it's\n", "%matplotlib inline\n", "import toy"]),
        ("code", "%%bash\necho toy.shell("),
        ("code", "%%time\nfor x in []:\n    files = !ls\n    y = (1\n  % toy.zeroes)\n%time toy.xyz()\ntoy.nn?"),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": source} for kind, source in cells]}
    Path("a.ipynb").write_text(json.dumps(notebook))
    Path("b.ipynb").write_text("{")
    Path("c.py").write_text("\nprint 'old'")
    Path("env").mkdir()
    Path("env/pyvenv.cfg").touch()
    Path("env/d.py").write_text("import toy.skipped")
    assert main(["check", "."]) == 1
    starts = [
        "a.ipynb:cell 4:5: toy.zeroes is not supported by pangrad. The nearest supported name is toy.zeros.",
        "a.ipynb:cell 4:6: toy.xyz is not supported by pangrad.",
        "b.ipynb: not checked",
        "c.py:2: not checked",
        "2 unsupported names in 3 files; 2 files not fully checked.",
    ]
    lines = capsys.readouterr().out.splitlines()
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=True)] == starts


@pytest.mark.parametrize(("path", "cause"), [("absent", "No such file"), (".", "holds no .py")])
def test_nothing_to_check_is_an_error(capsys, path, cause):
    assert main(["check", path]) == 1
    assert cause in capsys.readouterr().err
