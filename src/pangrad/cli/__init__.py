"""The `pangrad` command.

Each subcommand is a module of this package, imported only when chosen. It defines `add_arguments(parser)` and
`main(options)`, which returns the exit status, or None for 0. Its docstring is its help.
"""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from pangrad.core.errors import PangradError

__all__ = ["main"]

COMMANDS = {
    "train": "train an image classifier on a problem, or on your own photos",
    "evaluate": "measure a trained model, class by class",
    "predict": "classify images with a trained model",
    "list": "list the problems, models and hyperparameter sets",
    "run": "run a program written for another framework",
    "provide": "write stand-ins for torch and others, so that pip and plain python find them",
    "check": "list the unsupported framework names that a program uses",
    "inspect": "list the tensors in a checkpoint of any framework",
    "convert": "write a checkpoint in another framework's format",
    "export": "write a trained model as an ONNX file",
}
_MODULES = {"list": "listing"}  # the others have their command's name; this one would hide a builtin
INTERRUPTED = 130  # as a shell reports Ctrl-C


def main(argv: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else list(argv)
    name = _choose_command(arguments[:1])
    if name != "run" and isinstance(sys.stdout, io.TextIOWrapper):  # a program's streams are its own business
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names may be in any script
    options = parser_of(name).parse_args(arguments[1:], argparse.Namespace(command_line=arguments))
    try:
        return _module_of(name).main(options) or 0
    except BrokenPipeError:  # the reader has left, as `head` does; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (PangradError, OSError) as error:
        print(f"pangrad {name}: {_one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"pangrad {name}: interrupted", file=sys.stderr)
        return INTERRUPTED


def parser_of(name: str) -> argparse.ArgumentParser:
    command = _module_of(name)
    parser = argparse.ArgumentParser(
        prog=f"pangrad {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # or a new option could break a command line that works today
    )
    command.add_arguments(parser)
    return parser


def _module_of(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{_MODULES.get(name, name)}")


def _choose_command(arguments: list[str]) -> str:
    parser = argparse.ArgumentParser(prog="pangrad", epilog="`pangrad COMMAND --help` describes a command.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    options = parser.parse_args(arguments)
    if options.version:
        from importlib.metadata import version

        print("pangrad", version("pangrad"))
        parser.exit()
    if options.command is None:
        parser.exit(2, parser.format_help())
    return options.command


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())
