"""Stopping a backward pass at the first gradient that holds a NaN."""

from __future__ import annotations

from pangrad.core import anomalies
from pangrad.dialects.kit import public

__all__ = ["detect_anomaly", "set_detect_anomaly"]


class detect_anomaly:
    """Within this context, a gradient with a NaN raises an error that names the op and the line that called it."""

    def __init__(self, check_nan: bool = True) -> None:
        self._check_nan = check_nan

    def __enter__(self) -> None:
        self._earlier = set_detect_anomaly(True, self._check_nan)

    def __exit__(self, *exception: object) -> None:
        self._earlier.__exit__()


class set_detect_anomaly:
    """Turns that on or off at once. As a context, it also puts the earlier setting back."""

    def __init__(self, mode: bool = True, check_nan: bool = True) -> None:
        self._earlier = anomalies.tracing, anomalies.checking
        anomalies.tracing, anomalies.checking = bool(mode), bool(mode and check_nan)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        anomalies.tracing, anomalies.checking = self._earlier


@public
def is_anomaly_enabled() -> bool:
    """Whether `detect_anomaly` is on."""
    return anomalies.tracing
