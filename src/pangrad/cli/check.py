"""List each name of another framework that a program uses and pangrad lacks, without running the program.

Names are followed from the imports. Methods called on values, as in `x.foo()`, are not checked.
The exit status is 1 if a name is unsupported or a file can't be read.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from pangrad.core.errors import DataError
from pangrad.dialects.sources import find_programs, read_cells
from pangrad.dialects.usage import unsupported_uses


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a script, a notebook or a folder of them")


def main(options: argparse.Namespace) -> int:
    programs = dict.fromkeys(program for path in options.paths for program in find_programs(path))
    names: set[str] = set()
    unread = 0
    for program in programs:
        try:
            cells, problems = read_cells(program)
            uses = unsupported_uses(cells)
        except (DataError, OSError) as error:
            problems, uses = [str(error)], []
        for use in uses:
            print(f"{use.place}:{use.line}: {use.message}")
        for problem in problems:
            print(problem)
        names.update(use.name for use in uses)
        unread += bool(problems)
    summary = f"{_count(len(names), 'unsupported name')} in {_count(len(programs), 'file')}"
    print(summary + (f"; {_count(unread, 'file')} not fully checked." if unread else "."))
    return 1 if names or unread else 0


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
