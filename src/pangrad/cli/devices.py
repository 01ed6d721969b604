"""The option `--device`."""

from __future__ import annotations

import argparse
import re


def add_device_option(parser: argparse.ArgumentParser, summary: str, default: str | None = "cpu") -> None:
    parser.add_argument("--device", type=_device_name, default=default, metavar="cpu|cuda|cuda:N", help=summary)


def _device_name(text: str) -> str:
    if not re.fullmatch(r"cpu|cuda(:[0-9]+)?", text):
        raise argparse.ArgumentTypeError(f"expected cpu, cuda or cuda:N, but got {text!r}")
    return text
