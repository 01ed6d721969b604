from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from pangrad.cli import main
from pangrad.train import pictures

COLORS = {"blue sky": (40, 60, 200), "red": (200, 50, 40), "緑": (50, 190, 60)}


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    def run(*arguments):
        return Result(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr(pictures, "can_draw", lambda: False)


@pytest.fixture
def photos(tmp_path):
    """Ten noisy pictures of each color, in class folders."""
    random = np.random.default_rng(0)
    for name, color in COLORS.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        for number in range(10):
            pixels = (color + random.integers(-40, 40, (10 + number, 12, 3))).astype(np.uint8)
            Image.fromarray(pixels).save(tmp_path / "photos" / name / f"photo {number}.png")
    return tmp_path / "photos"
