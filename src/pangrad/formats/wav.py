"""WAV files of 16-bit samples."""

from __future__ import annotations

import io
import wave

import numpy as np

from pangrad.core.errors import DataError

FULL_SCALE = 32768


def read_wav(contents: bytes, name: str) -> tuple[np.ndarray, int]:
    """The samples, as (time, channels), and their rate."""
    try:
        with wave.open(io.BytesIO(contents)) as file:
            channels, width, rate, count, *_ = file.getparams()
            data = file.readframes(count)
    except (wave.Error, EOFError, RuntimeError) as error:
        raise DataError(f"{name} is no WAV file of plain samples: {error!r}") from None
    if width != 2 or len(data) != count * channels * 2:
        raise DataError(
            f"{name} should hold {count * channels} samples of 16 bits, but has {len(data)} bytes of {8 * width}."
        )
    return np.frombuffer(data, "<i2").reshape(count, channels), rate


def wav_bytes(samples: np.ndarray, rate: int) -> bytes:
    """The file for whole numbers, as (time, channels). Those past the full scale are clipped."""
    written = io.BytesIO()
    with wave.open(written, "wb") as file:
        file.setparams((samples.shape[1], 2, rate, len(samples), "NONE", ""))
        file.writeframes(samples.clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes())
    return written.getvalue()
