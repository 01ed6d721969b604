"""`tf.app`."""

from __future__ import annotations

import sys
from collections.abc import Callable

from absl import app as _app

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat.v1 import flags

__all__ = ["flags", "run"]


@public
def run(main: Callable[[list[str]], object] | None = None, argv: list[str] | None = None) -> None:
    """Parse the flags that are defined, call `main` with the other arguments, and exit."""
    main = main or sys.modules["__main__"].main
    _app.run(main, argv, flags_parser=lambda arguments: flags.FLAGS(arguments, known_only=True))
