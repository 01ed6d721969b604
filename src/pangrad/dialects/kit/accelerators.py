"""Programs that ask for an accelerator which is absent."""

from __future__ import annotations

import sys

from pangrad.core.device import CPU, Device, as_device, get_default_device, gpu_count

_absent_accelerators: set[str] = set()


def warn_runs_on_cpu(accelerator: str) -> None:
    """Say, once a process for each kind ("CUDA", "Ascend"), that work for an absent accelerator runs on the CPU."""
    _warn_absent(accelerator, "the CPU")


def stand_in_for(accelerator: str) -> Device:
    """The default device, which takes the work meant for an absent accelerator. That is said once."""
    device = get_default_device()
    _warn_absent(accelerator, "the CPU" if device is CPU else str(device))
    return device


def gpu_if_any(ordinal: int | str | None = None) -> Device:
    """That GPU, or the current one. A machine with none gives the CPU, and says so; a wrong number is an error."""
    if not gpu_count():
        return stand_in_for("CUDA")
    return as_device("cuda" if ordinal is None else f"cuda:{ordinal}")


def _warn_absent(accelerator: str, substitute: str) -> None:
    if accelerator not in _absent_accelerators:
        _absent_accelerators.add(accelerator)
        # Not a Python warning: many programs silence those wholesale, or turn them into errors.
        print(f"pangrad: no {accelerator} device is available, so its work runs on {substitute}.", file=sys.stderr)
