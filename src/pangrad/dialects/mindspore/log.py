"""MindSpore's logger, which shows warnings and errors."""

import logging

__all__ = ["debug", "info", "warning", "error", "critical"]

_logger = logging.getLogger("mindspore")
debug, info, warning, error, critical = _logger.debug, _logger.info, _logger.warning, _logger.error, _logger.critical
