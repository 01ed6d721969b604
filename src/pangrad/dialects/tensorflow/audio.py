"""`tf.audio`: WAV files of 16-bit samples."""

from __future__ import annotations

from typing import Generic, NamedTuple

import numpy as np

from pangrad.core.errors import DataError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Input, Int, ResultT, Text
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.formats.wav import FULL_SCALE, read_wav, wav_bytes

__all__ = ["decode_wav", "encode_wav"]


class DecodeWav(NamedTuple, Generic[ResultT]):
    audio: ResultT
    sample_rate: ResultT


def _sound_specs(_contents: Tensor, channels: int, samples: int) -> DecodeWav[TensorSpec]:
    return DecodeWav(TensorSpec([None if x < 0 else x for x in (samples, channels)]), TensorSpec((), dtypes.int32))


@op("DecodeWav", result=_sound_specs)
def decode_wav(
    contents: Text, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> DecodeWav[Tensor]:
    """Samples from -1 to 1, as (time, channels), and their rate. More samples are silence; more channels, the last."""
    try:
        samples, rate = read_wav(contents.numpy(), "The input")
    except DataError as error:
        raise InvalidArgumentError(str(error)) from None
    sound, (count, channels) = samples / np.float32(FULL_SCALE), samples.shape
    if desired_samples >= 0:
        sound = np.pad(sound[:desired_samples], [(0, max(desired_samples - count, 0)), (0, 0)])
    if desired_channels >= 0:
        sound = sound[:, np.minimum(np.arange(desired_channels), channels - 1)]
    return DecodeWav(from_array(sound, dtypes.float32), from_array(rate, dtypes.int32))


@op("EncodeWav", result=lambda *_: TensorSpec((), dtypes.string), gradient=False)
def encode_wav(audio: Input, sample_rate: Int, name: str | None = None) -> Tensor:
    """The bytes of a WAV file with samples from -1 to 1, given as (time, channels)."""
    sound = audio._peek() * FULL_SCALE
    if sound.ndim != 2:
        raise InvalidArgumentError(f"audio must be 2-dimensional, not of shape {sound.shape}.")
    return from_array(wav_bytes(np.trunc(sound + np.copysign(0.5, sound)), int(sample_rate)))
