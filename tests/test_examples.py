"""Each program in examples/ runs, with tiny settings, and learns."""

import re
import runpy
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        output = capsys.readouterr().out
        return output, [float(loss) for loss in re.findall(r"loss ([\d.]+)", output)]

    return run


@pytest.fixture
def stripes(tmp_path):
    """Files in Fashion-MNIST's format, where the height of a bright stripe gives the class."""
    labels = np.arange(8, dtype=np.uint8) % 4
    images = np.zeros((8, 28, 28), np.uint8)
    images[np.arange(28) // 7 == labels[:, None]] = 255
    for split in ("train", "t10k"):
        for name, array in ((f"{split}-images-idx3-ubyte", images), (f"{split}-labels-idx1-ubyte", labels)):
            header = struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape)
            (tmp_path / name).write_bytes(header + array.tobytes())
    return tmp_path


def test_classifier(run, stripes):
    output, losses = run("classifier.py", "--data", stripes, "--epochs", 12, "--batch-size", 8)
    assert losses[-1] < losses[0] / 4
    assert output.endswith("accuracy 100.0%\n")


def test_vae(run, stripes):
    _, losses = run("vae.py", "--data", stripes, "--epochs", 10, "--batch-size", 8, "--output", stripes / "out.png")
    assert losses[-1] < 0.8 * losses[0]
    with Image.open(stripes / "out.png") as sheet:
        assert sheet.size == (8 * 30 + 2, 8 * 30 + 2)


def test_char_transformer(run, tmp_path):
    (tmp_path / "text").write_text("the cat sat on the mat. " * 8)
    small = ("--steps", 60, "--context", 8, "--width", 16, "--depth", 1, "--length", 5)
    output, losses = run("char_transformer.py", tmp_path / "text", *small)
    assert losses[-1] < 0.6 * losses[0]
    assert re.search(r"\nthe cat .{5}\n$", output)
