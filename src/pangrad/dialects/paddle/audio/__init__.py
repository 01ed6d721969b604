"""WAV files, and features of sounds."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.audio import features, functional
from pangrad.formats.atomic import atomic_write
from pangrad.formats.wav import FULL_SCALE, read_wav, wav_bytes

__all__ = ["features", "functional", "info", "load", "save"]


class AudioInfo(NamedTuple):
    sample_rate: int
    num_samples: int
    num_channels: int
    bits_per_sample: int = 16
    encoding: str = "PCM_S"


@public
def info(filepath: str | os.PathLike[str]) -> AudioInfo:
    """The rate and the sizes of a WAV file."""
    samples, rate = read_wav(Path(filepath).read_bytes(), os.fspath(filepath))
    return AudioInfo(rate, len(samples), samples.shape[1])


@public
def load(
    filepath: str | os.PathLike[str],
    frame_offset: int = 0,
    num_frames: int = -1,
    normalize: bool = True,
    channels_first: bool = True,
) -> tuple[Tensor, int]:
    """The samples of a 16-bit WAV file, from -1 to 1 with `normalize`, and their rate."""
    samples, rate = read_wav(Path(filepath).read_bytes(), os.fspath(filepath))
    sound = samples[frame_offset:][: None if num_frames < 0 else num_frames] / np.float32(
        FULL_SCALE if normalize else 1
    )
    return to_tensor(sound.T if channels_first else sound), rate


@public
def save(
    filepath: str | os.PathLike[str],
    src: Tensor,
    sample_rate: int,
    channels_first: bool = True,
    encoding: str | None = None,
    bits_per_sample: int | None = 16,
) -> None:
    """Write samples from -1 to 1 as a 16-bit WAV file."""
    if encoding not in (None, "PCM_S") or bits_per_sample not in (None, 16):
        raise UnsupportedError("audio.save writes only signed samples of 16 bits.")
    if src.ndim != 2:
        raise ShapeError(f"audio.save needs an axis of channels and one of time, not shape {src.shape}.")
    sound = src.numpy().T if channels_first else src.numpy()
    with atomic_write(filepath) as file:
        file.write(wav_bytes(sound * FULL_SCALE if sound.dtype.kind == "f" else sound, sample_rate))
