"""Waiting for the checkpoints that another process writes."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator

from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._runtime.checkpoint_files import latest_checkpoint


@public
def wait_for_new_checkpoint(
    checkpoint_dir: PathLike, last_checkpoint: str | None = None, seconds_to_sleep: float = 1,
    timeout: float | None = None,
) -> str | None:  # fmt: skip
    """The folder's latest checkpoint as soon as that is not `last_checkpoint`, or None after `timeout` seconds."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    while (path := latest_checkpoint(checkpoint_dir)) in (None, last_checkpoint):
        if time.monotonic() + seconds_to_sleep > deadline:
            return None
        time.sleep(seconds_to_sleep)
    return path


@public
def checkpoints_iterator(
    checkpoint_dir: PathLike, min_interval_secs: float = 0, timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:  # fmt: skip
    """Each new checkpoint of a folder. It ends when none comes for `timeout` seconds, unless `timeout_fn` says no."""
    last = None
    while True:
        if (path := wait_for_new_checkpoint(checkpoint_dir, last, timeout=timeout)) is not None:
            due, last = time.monotonic() + min_interval_secs, path
            yield path
            time.sleep(max(due - time.monotonic(), 0))
        elif timeout_fn is None or timeout_fn():
            return
