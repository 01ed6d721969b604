"""`tf.flags`: Abseil's flags, except that the command line is parsed when a flag is first read."""

from __future__ import annotations

import sys
from typing import Any

from absl import flags as _absl
from absl.flags import *  # noqa: F403

from pangrad.dialects.tensorflow.compat.v1._renaming import renamed as _renamed


class _ParsedOnUse:
    def __getattr__(self, name: str) -> Any:
        if not _absl.FLAGS.is_parsed():
            _absl.FLAGS(sys.argv, known_only=True)
        return getattr(_absl.FLAGS, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_absl.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_absl.FLAGS, name)


for _method in ("call", "contains", "dir", "getitem", "iter", "len", "setitem", "str"):
    setattr(_ParsedOnUse, f"__{_method}__", getattr(_absl.FLAGS, f"__{_method}__"))

FLAGS: Any = _ParsedOnUse()  # type: ignore[no-redef]
DEFINE_string, DEFINE_boolean, DEFINE_bool, DEFINE_float, DEFINE_integer = (
    _renamed(getattr(_absl, f"DEFINE_{kind}"), flag_name="name", default_value="default", docstring="help")
    for kind in ("string", "boolean", "bool", "float", "integer")
)
