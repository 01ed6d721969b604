"""MindSpore's logger, which shows warnings and errors."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from pangrad.dialects.kit import public

__all__ = ["debug", "info", "warning", "error", "critical"]

_logger = logging.getLogger("mindspore")


def _at_level(name: str, level: int) -> Callable[..., None]:
    def log(msg: object, *args: object, **kwargs: Any) -> None:
        _logger.log(level, msg, *args, **kwargs)

    return public(name=name, doc=f"Log `msg % args` at the level {name.upper()}.")(log)


debug = _at_level("debug", logging.DEBUG)
info = _at_level("info", logging.INFO)
warning = _at_level("warning", logging.WARNING)
error = _at_level("error", logging.ERROR)
critical = _at_level("critical", logging.CRITICAL)
