"""`tf.logging`: Python's logger named tensorflow, which writes to standard error."""

from __future__ import annotations

import itertools
import logging as _logging
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator

from pangrad.dialects.tensorflow._framework.op import public

DEBUG, INFO, WARN, ERROR, FATAL = _logging.DEBUG, _logging.INFO, _logging.WARN, _logging.ERROR, _logging.FATAL

__all__ = [
    "DEBUG", "ERROR", "FATAL", "INFO", "WARN", "debug", "error", "fatal", "flush", "get_verbosity", "info", "log",
    "log_every_n", "log_first_n", "log_if", "set_verbosity", "vlog", "warn", "warning",
]  # fmt: skip

_logger = _logging.getLogger("tensorflow")
if not _logger.handlers and not _logging.getLogger().handlers:
    _handler = _logging.StreamHandler()
    _handler.setFormatter(_logging.Formatter(_logging.BASIC_FORMAT))
    _logger.addHandler(_handler)

debug, info, error, fatal, log = _logger.debug, _logger.info, _logger.error, _logger.critical, _logger.log
warn = warning = _logger.warning
vlog, set_verbosity, get_verbosity = log, _logger.setLevel, _logger.getEffectiveLevel
_calls: defaultdict[Hashable, Iterator[int]] = defaultdict(itertools.count)


def _earlier_calls() -> int:
    caller = sys._getframe(2)
    return next(_calls[caller.f_code, caller.f_lineno])


@public
def log_if(level: int, msg: object, condition: bool, *args: object) -> None:
    """Log a message only if the condition holds."""
    if condition:
        log(level, msg, *args)


@public
def log_every_n(level: int, msg: object, n: int, *args: object) -> None:
    """Log a message the first time that the calling line is reached, and every `n`th time after that."""
    log_if(level, msg, _earlier_calls() % n == 0, *args)


@public
def log_first_n(level: int, msg: object, n: int, *args: object) -> None:
    """Log a message the first `n` times that the calling line is reached."""
    log_if(level, msg, _earlier_calls() < n, *args)


@public
def flush() -> None:
    """Write out what the logger's handlers hold back."""
    for handler in _logger.handlers:
        handler.flush()
