"""Make a problem's records and vocabulary."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.bin import _flags
from pangrad.dialects.tensorflow._framework.op import public

__all__ = ["main"]


@public
def main(_argv: Sequence[str] | None = None) -> None:
    """Do what the flags say."""
    _flags.start("problem", "data_dir")
    _flags.generate_data()


if __name__ == "__main__":
    tf.app.run(main)
