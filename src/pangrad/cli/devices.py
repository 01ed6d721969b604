"""The option `--device`."""

from __future__ import annotations

import argparse
import re

from pangrad.core.device import Device, as_device, gpu_count
from pangrad.distributed.groups import local_rank


def add_device_option(parser: argparse.ArgumentParser, summary: str, default: str | None = "cpu") -> None:
    parser.add_argument("--device", type=_device_name, default=default, metavar="cpu|cuda|cuda:N", help=summary)


def device_of_rank(name: str) -> Device:
    """The ranks on a machine take its GPUs in turn, unless `name` picks one."""
    if name == "cuda" and gpu_count():
        name = f"cuda:{local_rank() % gpu_count()}"
    return as_device(name)


def _device_name(text: str) -> str:
    if not re.fullmatch(r"cpu|cuda(:[0-9]+)?", text):
        raise argparse.ArgumentTypeError(f"expected cpu, cuda or cuda:N, but got {text!r}")
    return text
