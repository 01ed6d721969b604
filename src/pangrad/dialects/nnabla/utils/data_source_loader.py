"""Readers for the files that the cells of a CSV data set name."""

from __future__ import annotations

import wave
from collections.abc import Callable, Sequence

import numpy as np

from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla.utils.download import download, get_data_home
from pangrad.formats.csv_datasets import read_matrix
from pangrad.formats.files import File, blaming, name_of, reading
from pangrad.formats.nnabla_cache import read_array

__all__ = ["download", "get_data_home", "load", "load_csv", "load_image", "load_npy", "load_wav"]

Shape = Sequence[int] | None


@public
def load_image(file: File, shape: Shape = None, normalize: bool = False) -> np.ndarray:
    """A picture as (channels, height, width), resized to `shape`. With `normalize`, its values run from 0 to 1."""
    from pangrad.dialects.nnabla.utils.image_utils import imread, imresize

    pixels = imread(file, channel_first=True)
    pixels = pixels.reshape(-1, *pixels.shape[-2:])
    if shape is not None and tuple(shape) != pixels.shape:
        if shape[0] != len(pixels):
            raise ShapeError(f"{name_of(file)} has {len(pixels)} channels, so it can't have the shape {tuple(shape)}.")
        pixels = imresize(pixels, (shape[2], shape[1]), channel_first=True)
    return pixels * (1 / 255) if normalize else pixels


@public(hints=("normalize",))
def load_csv(file: File, shape: Shape = None, normalize: bool = False) -> np.ndarray:
    """A table of numbers with no header."""
    return _in_shape(read_matrix(file), shape)


@public(hints=("normalize",))
def load_npy(path: File, shape: Shape = None, normalize: bool = False) -> np.ndarray:
    """The array in a NumPy file, which can't be of pickled objects."""
    with reading(path) as file, blaming(name_of(path)):
        array = read_array(file)
    return _in_shape(array, shape)


@public(hints=("normalize",))
def load_wav(path: File, shape: Shape = None, normalize: bool = False) -> np.ndarray:
    """A sound's whole numbers, as (samples, channels)."""
    with reading(path) as file, blaming(name_of(path)), wave.open(file, "rb") as sound:
        dtype = {1: "u1", 2: "i2", 4: "i4"}.get(sound.getsampwidth())
        if dtype is None:
            raise UnsupportedError(f"{name_of(path)}: pangrad reads sounds of 8, 16 or 32 bits a sample.")
        frames = sound.getnframes()
        samples = np.frombuffer(sound.readframes(frames), dtype).reshape(frames, sound.getnchannels())
    return _in_shape(samples.copy(), shape)


def _in_shape(array: np.ndarray, shape: Shape) -> np.ndarray:
    return array if shape is None else array.reshape(shape)


# Programs add their own formats here.
_load_functions: dict[str, Callable[..., np.ndarray]] = {
    **dict.fromkeys((".bmp", ".jpg", ".jpeg", ".png", ".gif", ".tif", ".tiff"), load_image),
    ".csv": load_csv,
    ".npy": load_npy,
    ".wav": load_wav,
}


@public
def load(ext: str) -> Callable[..., np.ndarray]:
    """The reader of the files that end in `ext`, such as ".png"."""
    if ext not in _load_functions:
        raise ValueError(f"There is no reader for {ext!r} files, only for {', '.join(_load_functions)}.")
    return _load_functions[ext]
