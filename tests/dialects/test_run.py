import multiprocessing
import re

import pytest

from pangrad.cli import main

SHOW = "import sys, toy, sibling\nprint(__name__, sys.argv[1:], toy.Tensor)\nsys.exit(3)"


@pytest.mark.parametrize("program", [["app/__main__.py"], ["app"], ["-m", "app"]], ids=" ".join)
def test_a_program_runs_as_under_python(tmp_path, pangrad_command, program):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "__main__.py").write_text(SHOW, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / ("." if "-m" in program else "app") / "sibling.py").touch()
    result = pangrad_command("run", *program, "-m", "--help", "--", "x")
    assert (result.stdout, result.stderr) == ("__main__ ['-m', '--help', '--', 'x'] <class 'toy.Tensor'>\n", "")
    assert result.returncode == 3


WORKERS = """
import multiprocessing, subprocess, sys
import toy

class Mine(toy.nn.Linear):
    pass

def work(layer):
    return layer, toy.zeros()

if __name__ == "__main__":
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(1) as pool:
            layer, tensor = pool.apply_async(work, [Mine()]).get(60)
        print(method, type(layer) is Mine, type(tensor) is toy.Tensor, flush=True)
    subprocess.run([sys.executable, "-c", "import toy; print(toy.Tensor)"])
"""


def test_workers_get_the_dialects(tmp_path, pangrad_command):
    (tmp_path / "workers.py").write_text(WORKERS)
    want = [f"{method} True True" for method in multiprocessing.get_all_start_methods()] + ["<class 'toy.Tensor'>"]
    assert pangrad_command("run", "workers.py").stdout.splitlines() == want


FAILURES = [
    ("toy.save()", ["script.py"], "ShapeError: shapes differ"),
    ("toy.zeroes", ["script.py"], "The nearest supported name is toy.zeros."),
    ("from toy import zeroes", ["script.py"], "The nearest supported name is toy.zeros."),
    ("toy.heavy()", ["script.py", "heavy.py"], "division by zero"),
    ("open('absent')", ["script.py"], "No such file or directory: 'absent'"),
    ("1 +", ["script.py"], "invalid syntax"),
]


@pytest.mark.parametrize(("line", "files", "ending"), FAILURES)
def test_a_traceback_points_at_the_users_line(tmp_path, pangrad_command, line, files, ending):
    (tmp_path / "script.py").write_text(f"import toy\n{line}\n")
    result = pangrad_command("run", "script.py")
    assert re.findall(r'File ".*?([\w.>]+)", line', result.stderr) == files
    assert 'script.py", line 2' in result.stderr
    assert result.stderr.rstrip().endswith(ending)
    assert result.returncode == 1


def test_a_missing_script_gets_one_line(capsys):
    assert main(["run", "absent.py"]) == 1
    assert capsys.readouterr().err == "pangrad run: absent.py: No such file or directory\n"


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["--version"], 0, r"^pangrad \d+\.\d+"),
        ([], 2, "check +list"),
        (["run"], 2, "name a script"),
        (["x"], 2, "choice"),
    ],
)
def test_usage(capsys, arguments, status, text):
    with pytest.raises(SystemExit) as caught:
        main(arguments)
    assert caught.value.code == status
    assert re.search(text, "".join(capsys.readouterr()))


def test_a_missing_method_of_a_tensor_gets_the_nearest_name(tmp_path, pangrad_command):
    (tmp_path / "typo.py").write_text("import torch\ntorch.ones(1).unsqeeze(0)")
    assert "The nearest supported name is torch.Tensor.unsqueeze." in pangrad_command("run", "typo.py").stderr
