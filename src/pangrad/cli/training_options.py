"""What the commands train, evaluate, predict and list share."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pangrad.train.photos import UnreadableImages
from pangrad.train.registry import SettingError


def add_import_option(parser: argparse.ArgumentParser) -> None:
    summary = "import a module, or a .py file, that registers your own problems, models or hyperparameters"
    parser.add_argument("--import", dest="imports", action="append", default=[], metavar="MODULE", help=summary)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the folder that `pangrad train` wrote")
    parser.add_argument("--best", action="store_true", help="use the best epoch's weights, not the final ones")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_import_option(parser)


def add_data_options(parser: argparse.ArgumentParser) -> None:
    summary = "the folder with the problem's files, or the one that a label list's paths start from"
    parser.add_argument("--data-dir", type=os.path.abspath, metavar="DIR", help=summary)
    parser.add_argument("--encoding", default="utf-8", help="a label list's text encoding (default: utf-8)")
    parser.add_argument("--skip-bad", action="store_true", help="go on without the images that can't be read")


def printable(text: str) -> str:
    """A name from the user's files can't move the cursor or break the line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


@contextmanager
def command_context(options: argparse.Namespace) -> Iterator[None]:
    """Load the user's modules, show each warning as a line, and name every unreadable image."""

    def show(message: object, *where: object, **more: object) -> None:
        print(f"warning: {printable(str(message))}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        warnings.filterwarnings("always", category=UserWarning, module="pangrad")
        for name in options.imports:
            _import(name)
        try:
            yield
        except UnreadableImages as error:
            print(*map(printable, error.causes), sep="\n", file=sys.stderr)
            raise


def _import(target: str) -> None:
    folder, name = os.path.split(target.removesuffix(".py"))
    if (folder := os.path.abspath(folder)) not in sys.path:
        sys.path.insert(0, folder)
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # something that the user's module imports
        raise SettingError(f"--import {target}: there is no such module in {folder}, or installed.") from None
