"""Train and evaluate a model on a problem."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.bin import _flags
from pangrad.dialects.tensor2tensor.bin._flags import FLAGS
from pangrad.dialects.tensor2tensor.utils import trainer_lib
from pangrad.dialects.tensorflow._framework.op import public

__all__ = ["main"]


@public
def main(_argv: Sequence[str] | None = None) -> None:
    """Do what the flags say."""
    _flags.start("problem", "model", "hparams_set", "data_dir", "output_dir")
    if FLAGS.generate_data:
        _flags.generate_data()
    getattr(_flags.experiment(trainer_lib.create_hparams(FLAGS.hparams_set, FLAGS.hparams)), FLAGS.schedule)()


if __name__ == "__main__":
    tf.app.run(main)
