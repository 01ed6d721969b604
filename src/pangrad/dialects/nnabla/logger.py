"""NNabla's log, which goes to stderr. Programs use this module and its `logger` alike."""

import logging

__all__ = ["logger", "debug", "info", "warn", "warning", "error", "critical", "exception", "log", "setLevel"]

logger = logging.getLogger("nnabla")
_handler = logging.StreamHandler()
_handler.setFormatter(logging.Formatter("%(asctime)s [%(name)s][%(levelname)s]: %(message)s"))
logger.addHandler(_handler)
logger.setLevel(logging.INFO)

debug, info, error, critical = logger.debug, logger.info, logger.error, logger.critical
exception, log, setLevel = logger.exception, logger.log, logger.setLevel
warn = warning = logger.warning
