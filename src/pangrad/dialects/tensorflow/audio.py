"""`tf.audio`: WAV files of 16-bit samples."""

from __future__ import annotations

import io
import wave
from typing import Any, NamedTuple

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Input, Int, Text
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError

__all__ = ["decode_wav", "encode_wav"]

_FULL_SCALE = 32768


class DecodeWav(NamedTuple):
    audio: Any
    sample_rate: Any


def _sound_specs(_contents: Tensor, channels: int, samples: int) -> DecodeWav:
    return DecodeWav(TensorSpec([None if x < 0 else x for x in (samples, channels)]), TensorSpec((), dtypes.int32))


@op("DecodeWav", result=_sound_specs)
def decode_wav(
    contents: Text, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> DecodeWav:
    """Samples from -1 to 1, as (time, channels), and their rate. More samples are silence; more channels, the last."""
    try:
        with wave.open(io.BytesIO(contents.numpy())) as file:
            channels, width, rate, count, *_ = file.getparams()
            data = file.readframes(count)
    except (wave.Error, EOFError) as error:
        raise InvalidArgumentError(f"The bytes are no WAV file of plain samples: {error!r}") from None
    if width != 2 or len(data) != count * channels * 2:
        raise InvalidArgumentError(
            f"Expected {count * channels} samples of 16 bits: got {len(data)} bytes of {8 * width}."
        )
    sound = np.frombuffer(data, "<i2").reshape(count, channels) / np.float32(_FULL_SCALE)
    if desired_samples >= 0:
        sound = np.pad(sound[:desired_samples], [(0, max(desired_samples - count, 0)), (0, 0)])
    if desired_channels >= 0:
        sound = sound[:, np.minimum(np.arange(desired_channels), channels - 1)]
    return DecodeWav(from_array(sound, dtypes.float32), from_array(rate, dtypes.int32))


@op("EncodeWav", result=lambda *_: TensorSpec((), dtypes.string), gradient=False)
def encode_wav(audio: Input, sample_rate: Int, name: str | None = None) -> Tensor:
    """The bytes of a WAV file with samples from -1 to 1, given as (time, channels)."""
    sound, written = audio._peek() * _FULL_SCALE, io.BytesIO()
    if sound.ndim != 2:
        raise InvalidArgumentError(f"audio must be 2-dimensional, not of shape {sound.shape}.")
    with wave.open(written, "wb") as file:
        file.setparams((sound.shape[1], 2, sample_rate, len(sound), "NONE", ""))
        file.writeframes(
            np.trunc(sound + np.copysign(0.5, sound)).clip(-_FULL_SCALE, _FULL_SCALE - 1).astype("i2").tobytes()
        )
    return from_array(written.getvalue())
