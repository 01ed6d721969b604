"""Decoding the lines of a file with a trained model."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pangrad.dialects.tensor2tensor import _text_encoder as text_encoder
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.formats import atomic

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data._dataset import Dataset
    from pangrad.dialects.tensorflow.estimator._estimator import Estimator

__all__ = ["decode_from_file", "decode_hparams"]


@public
def decode_hparams(overrides: str = "") -> HParams:
    """The settings of decoding, with overrides such as "beam_size=1"."""
    return HParams(
        beam_size=4, alpha=0.6, extra_length=100, batch_size=0, max_input_size=-1, return_beams=False,
        write_beam_scores=False, log_results=True,
    ).parse(overrides)  # fmt: skip


def _batches(lines: Sequence[list[int]], size: int) -> Dataset:
    rows = tf.data.Dataset.from_generator(lambda: lines, tf.int32, [None])
    return rows.padded_batch(size).map(lambda ids: {"inputs": ids[..., None, None]})


def _text(encoder: text_encoder.TextEncoder, ids: np.ndarray) -> str:
    if isinstance(encoder, text_encoder.ClassLabelEncoder):
        return encoder.decode(ids)
    return encoder.decode(itertools.takewhile(lambda x: x != text_encoder.EOS_ID, ids.ravel()))


@public
def decode_from_file(
    estimator: Estimator, filename: PathLike, hparams: HParams, decode_hp: HParams,
    decode_to_file: PathLike | None = None, checkpoint_path: str | None = None,
) -> None:  # fmt: skip
    """Write a line of outputs for each line of a file; with `return_beams`, those of all beams between tabs."""
    encoders, longest = hparams.problem_hparams.vocabulary, decode_hp.max_input_size
    encoded = (encoders["inputs"].encode(line.strip()) for line in text_encoder.lines_of(filename))
    lines = [[*(ids[: longest - 1] if longest > 0 else ids), text_encoder.EOS_ID] for ids in encoded]
    results = []
    for found in estimator.predict(
        lambda: _batches(lines, decode_hp.batch_size or 32), checkpoint_path=checkpoint_path
    ):
        several = decode_hp.return_beams and np.ndim(found.get("scores")) == 1
        texts = [_text(encoders["targets"], ids) for ids in (found["outputs"] if several else [found["outputs"]])]
        if several and decode_hp.write_beam_scores:
            texts = [f"{text}\t{score:.2f}" for text, score in zip(texts, found["scores"], strict=True)]
        results.append("\t".join(texts))
        if decode_hp.log_results:
            tf.logging.info("Inference results OUTPUT: %s", results[-1])
    with atomic.atomic_write(os.fsdecode(decode_to_file or f"{os.fsdecode(filename)}.decodes")) as file:
        file.write("".join(f"{line}\n" for line in results).encode())
