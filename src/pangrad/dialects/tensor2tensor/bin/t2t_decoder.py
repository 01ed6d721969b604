"""Decode the lines of a file with a trained model."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.bin import _flags
from pangrad.dialects.tensor2tensor.bin._flags import FLAGS
from pangrad.dialects.tensor2tensor.utils import decoding, trainer_lib
from pangrad.dialects.tensorflow._framework.op import public

__all__ = ["main"]


@public
def main(_argv: Sequence[str] | None = None) -> None:
    """Do what the flags say."""
    _flags.start("problem", "model", "hparams_set", "data_dir", "output_dir", "decode_from_file")
    hparams, settings = (
        trainer_lib.create_hparams(FLAGS.hparams_set, FLAGS.hparams),
        decoding.decode_hparams(FLAGS.decode_hparams),
    )
    estimator = _flags.experiment(hparams).estimator
    if not FLAGS.checkpoint_path and not estimator.latest_checkpoint():
        sys.exit(f"There is no checkpoint in {FLAGS.output_dir}.")
    decoding.decode_from_file(
        estimator, FLAGS.decode_from_file, hparams, settings, FLAGS.decode_to_file, FLAGS.checkpoint_path
    )


if __name__ == "__main__":
    tf.app.run(main)
