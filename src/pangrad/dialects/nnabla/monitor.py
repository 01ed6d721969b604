"""Logs of a training run, as text files and pictures in one folder."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core.errors import DataError, ShapeError
from pangrad.core.extras import import_extra
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.logger import logger

__all__ = [
    "Monitor", "MonitorSeries", "MonitorTimeElapsed", "MonitorImage", "MonitorImageTile", "plot_series",
    "plot_time_elapsed", "tile_images",
]  # fmt: skip

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Monitor:
    """The folder in which monitors write their files."""

    def __init__(self, save_path: str | os.PathLike[str]) -> None:
        self._save_path = save_path
        os.makedirs(save_path, exist_ok=True)

    @property
    def save_path(self) -> str | os.PathLike[str]:
        return self._save_path


def _path_for(name: str, monitor: Monitor, ending: str = "") -> Path:
    return Path(monitor.save_path, name.replace(" ", "-") + ending)


class _Periodic:
    """Writes a line whenever `interval` iterations have passed since the last."""

    ending: str

    def __init__(self, name: str, monitor: Monitor | None, interval: int, verbose: bool) -> None:
        self.name, self.interval, self.verbose = name, interval, verbose
        self.flush_at = -1
        self._path = monitor and _path_for(name, monitor, self.ending)
        if self._path:
            self._path.write_text("")

    def _report(self, index: int, shown: object, written: str) -> None:
        self.flush_at = index
        if self.verbose:
            logger.info("iter=%s {%s}=%s", index, self.name, shown)
        if self._path:
            with self._path.open("a") as file:
                file.write(f"{index} {written}\n")


class MonitorSeries(_Periodic):
    """Logs the mean of the values since its last line, at every `interval` of the index."""

    ending = ".series.txt"

    def __init__(self, name: str, monitor: Monitor | None = None, interval: int = 1, verbose: bool = True) -> None:
        super().__init__(name, monitor, interval, verbose)
        self.buf: list[Any] = []

    def add(self, index: int, value: float | np.ndarray) -> None:
        self.buf.append(np.array(value))
        if index - self.flush_at >= self.interval:
            mean, self.buf = float(np.mean(self.buf)), []
            self._report(index, mean, f"{mean:g}")


class MonitorTimeElapsed(_Periodic):
    """Logs the time since its last line and since its start, at every `interval` of the index."""

    ending = ".timer.txt"

    def __init__(self, name: str, monitor: Monitor | None = None, interval: int = 100, verbose: bool = True) -> None:
        super().__init__(name, monitor, interval, verbose)
        self.start = self.lap = time.time()

    def add(self, index: int) -> None:
        if (steps := index - self.flush_at) >= self.interval:
            before, self.lap = self.lap, time.time()
            taken, total = self.lap - before, self.lap - self.start
            self._report(index, f"{taken}[sec/{steps}iter] {total}[sec]", f"{taken} {steps} {total}")


class MonitorImage:
    """Saves the first images of a batch of (..., channels, height, width), each in a file."""

    def __init__(
        self, name: str, monitor: Monitor, interval: int = 1000, verbose: bool = True, num_images: int = 16,
        normalize_method: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:  # fmt: skip
        self.name, self.interval, self.verbose, self.num_images = name, interval, verbose, num_images
        self.normalize_method = normalize_method or self.default_normalize_method
        self.save_dir = str(_path_for(name, monitor))
        os.makedirs(self.save_dir, exist_ok=True)

    def default_normalize_method(self, x: np.ndarray) -> np.ndarray:
        return (x - x.min()) / (np.ptp(x) or 1)

    def add(self, index: int, var: Variable | NdArray | np.ndarray) -> None:
        from pangrad.dialects.nnabla.utils.image_utils import imsave

        if index and (index + 1) % self.interval:
            return
        values = np.array(var.d if isinstance(var, Variable) else var.data if isinstance(var, NdArray) else var)
        if values.ndim < 3:
            raise ShapeError(f"{self.name} needs images of (..., channels, height, width), but got {values.shape}.")
        batch = self.normalize_method(values.reshape(-1, *values.shape[-3:])[: self.num_images])[:, :3]
        if batch.shape[1] == 2:
            batch = np.pad(batch, ((0, 0), (0, 1), (0, 0), (0, 0)), constant_values=1)
        for ending, picture in self._pictures(batch).items():
            imsave(os.path.join(self.save_dir, f"{index:06d}{ending}.png"), picture)
        if self.verbose:
            logger.info("iter=%s {%s} is written to %s.", index, self.name, self.save_dir)

    def _pictures(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        return {f"-{place:03d}": np.moveaxis(image, 0, -1) for place, image in enumerate(batch)}


class MonitorImageTile(MonitorImage):
    """Saves them as one picture."""

    def _pictures(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        return {"": tile_images(batch)}


@public
def tile_images(data: np.ndarray, padsize: int = 1, padval: float = 0) -> np.ndarray:
    """(count, channels, height, width) images in a square, as (height, width[, channels])."""
    count, channels, height, width = data.shape
    side = math.ceil(math.sqrt(count))
    tiles = np.full((side, height + padsize, side, width + padsize, channels), padval, data.dtype)
    for place, image in enumerate(data):
        tiles[place // side, :height, place % side, :width] = np.moveaxis(image, 0, -1)
    picture = tiles.reshape(side * (height + padsize), -1, channels)
    return picture[..., 0] if channels == 1 else picture


@public
def plot_series(filename: str | os.PathLike[str], plot_kwargs: Mapping[str, object] | None = None) -> None:
    """Draw a `MonitorSeries`' file as a line on Matplotlib's current axes."""
    _plot_column(filename, 1, 1, plot_kwargs)


@public
def plot_time_elapsed(
    filename: str | os.PathLike[str], elapsed: bool = False, unit: str = "s",
    plot_kwargs: Mapping[str, object] | None = None,
) -> None:  # fmt: skip
    """Draw a `MonitorTimeElapsed`'s file likewise: each interval's time, or with `elapsed` the total so far."""
    if unit not in _SECONDS_IN:
        raise ValueError(f"unit must be one of {list(_SECONDS_IN)}, not {unit!r}.")
    _plot_column(filename, 3 if elapsed else 1, _SECONDS_IN[unit], plot_kwargs)


def _plot_column(path: str | os.PathLike[str], column: int, unit: int, style: Mapping[str, object] | None) -> None:
    """The program owns the figure, as it adds more lines and a legend, and shows or saves it."""
    pyplot = import_extra("matplotlib.pyplot", "demo", "A monitor's plot")
    indices, values = [], []
    for number, line in enumerate(Path(path).read_text("utf-8-sig", "replace").splitlines(), 1):
        if cells := line.partition("#")[0].split():
            try:
                indices.append(int(cells[0]))
                values.append(float(cells[column]))
            except (ValueError, IndexError):
                raise DataError(f"{path}, line {number}: expected an index and {column} more numbers.") from None
    pyplot.plot(indices, np.array(values, np.float32) / unit, **(style or {}))
