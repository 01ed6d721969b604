"""The manual's samples run, and print what it says."""

import subprocess
import sys
from pathlib import Path

RUNNER = Path(__file__).with_name("samples.py")


def follow(*pages):
    return subprocess.run([sys.executable, RUNNER, *pages], capture_output=True, text=True)


def test_every_sample():
    result = follow()
    assert result.returncode == 0, result.stderr


def test_a_wrong_sample_is_found(tmp_path):
    pages = {
        "raises.md": "```python\n1 / 0\n```",
        "prints.md": "```python\nprint(1)\n```\n\n```text\n2\n```",
        "fails.md": "```sh\ntrue\npangrad inspect absent.pth\n```",
        "shows.md": "```console\n$ echo 1\n2\n```",
        "marked.md": "<!-- not run: it fails -->\n```sh\nfalse\n```\n\n```console\n$ echo 1 2\n1 ...\n```",
    }
    for name, text in pages.items():
        (tmp_path / name).write_text(text)
    result = follow(*(tmp_path / name for name in pages))
    assert (result.returncode, result.stdout) == (1, "6 samples; 4 pages failed\n")
    assert "fails.md:1: pangrad inspect absent.pth" in result.stderr and "marked.md" not in result.stderr
