"""`tf.flags`: Abseil's flags, except that the command line is parsed when a flag is first read."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from absl import flags as _absl

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat.v1._spellings import either

__all__ = ["FLAGS", "DEFINE_bool", "DEFINE_boolean", "DEFINE_float", "DEFINE_integer", "DEFINE_string"]


class _ParsedOnUse:
    def __getattr__(self, name: str) -> Any:
        if not _absl.FLAGS.is_parsed():
            _absl.FLAGS(sys.argv, known_only=True)
        return getattr(_absl.FLAGS, name)

    def _parse_flags(self, args: Sequence[str] | None = None) -> list[str]:
        """Programs for TensorFlow 1.4 and earlier call this."""
        return _absl.FLAGS(sys.argv if args is None else [sys.argv[0], *args], known_only=True)[1:]

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_absl.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_absl.FLAGS, name)

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        return _absl.FLAGS(argv, known_only)

    def __getitem__(self, name: str) -> _absl.Flag:
        return _absl.FLAGS[name]

    def __setitem__(self, name: str, flag: _absl.Flag) -> None:
        _absl.FLAGS[name] = flag

    def __contains__(self, name: str) -> bool:
        return name in _absl.FLAGS

    def __iter__(self) -> Iterator[str]:
        return iter(_absl.FLAGS)

    def __len__(self) -> int:
        return len(_absl.FLAGS)

    def __dir__(self) -> list[str]:
        return dir(_absl.FLAGS)

    def __str__(self) -> str:
        return str(_absl.FLAGS)


FLAGS = _ParsedOnUse()


def _defining(define: Callable[..., Any], doc: str) -> Callable[..., Any]:
    @public(name=define.__name__, doc=doc)
    def define_flag(
        name: str | None = None, default: object = None, help: str | None = None, *args: Any,
        flag_name: str | None = None, default_value: object = None, docstring: str | None = None, **kwargs: Any,
    ) -> Any:  # fmt: skip
        name, default = either(name=name, flag_name=flag_name), either(default=default, default_value=default_value)
        return define(name, default, either(help=help, docstring=docstring), *args, **kwargs)

    return define_flag


DEFINE_string = _defining(_absl.DEFINE_string, "Define a flag whose value is any text.")
DEFINE_integer = _defining(_absl.DEFINE_integer, "Define a flag whose value is an integer.")
DEFINE_float = _defining(_absl.DEFINE_float, "Define a flag whose value is a number.")
DEFINE_boolean = DEFINE_bool = _defining(_absl.DEFINE_boolean, "Define a flag that is given as --name or --noname.")
