"""`tf.autograph`: rewrites a function's source so that `if`, `while` and `for` work on symbolic tensors."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.graph import converted as inner
from pangrad.dialects.tensorflow.autograph._conversion import (
    do_not_convert,
    set_loop_options,
    set_verbosity,
    to_code,
    to_graph,
)

__all__ = [
    "set_verbosity", "to_code", "to_graph",
]  # fmt: skip

paths(__name__, {"experimental": {"do_not_convert": do_not_convert, "set_loop_options": set_loop_options}})
