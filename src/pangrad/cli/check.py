"""List each name of another framework that a program uses and pangrad lacks, without running the program.

Names are followed from the imports, and the keywords of their calls are checked too.
Methods called on values, as in `x.foo()`, are not checked.
The exit status is 1 if a name is unsupported or a file can't be read.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from pangrad.core.errors import DataError
from pangrad.dialects.sources import find_programs, read_cells
from pangrad.dialects.usage import unsupported_uses, uses_of_tf1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a script, a notebook or a folder of them")
    parser.add_argument("--tf1", action="store_true", help="check against TensorFlow 1.15, not 2.15")


def main(options: argparse.Namespace) -> int:
    programs = dict.fromkeys(program for path in options.paths for program in find_programs(path))
    names: set[str] = set()
    unread, wants_tf1 = 0, False
    for program in programs:
        try:
            cells, problems = read_cells(program)
            uses = unsupported_uses(cells, tf1=options.tf1)
            wants_tf1 = wants_tf1 or bool(not options.tf1 and uses_of_tf1(cells, uses))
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
    if wants_tf1:
        print("Some of these names are TensorFlow 1's. Pass --tf1, here and to `pangrad run`.")
    return 1 if names or unread else 0


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
