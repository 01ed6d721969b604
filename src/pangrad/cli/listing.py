"""List the problems, models and hyperparameter sets that `pangrad train` knows."""

from __future__ import annotations

import argparse
import dataclasses
import json
import textwrap

from pangrad.cli.training_options import add_import_option, command_context
from pangrad.train.hparams import Hparams, named_hparams
from pangrad.train.registry import HPARAMS, MODELS, PROBLEMS

_REGISTRIES = {"problems": PROBLEMS, "models": MODELS, "hparams": HPARAMS}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=_REGISTRIES, help="list only these")
    add_import_option(parser)


def main(options: argparse.Namespace) -> None:
    with command_context(options):
        for kind in [options.kind] if options.kind else _REGISTRIES:
            print(f"{kind}:")
            summaries = _REGISTRIES[kind].summaries()
            width = max(map(len, summaries))
            for name, summary in summaries.items():
                print(f"  {name:<{width}}  {summary}".rstrip())
                if kind == "hparams":
                    indent = " " * (width + 4)
                    print(textwrap.fill(_values(name), 110, initial_indent=indent, subsequent_indent=indent))


def _values(name: str) -> str:
    """All of the default set, and of any other what differs from it."""
    defaults, values = dataclasses.asdict(Hparams()), dataclasses.asdict(named_hparams(name))
    shown = {key: value for key, value in values.items() if name == "default" or value != defaults[key]}
    return " ".join(f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in shown.items())
