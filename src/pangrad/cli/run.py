"""Run a Python program as `python` would, with pangrad answering its imports of other frameworks.

Everything after the script's or module's name goes to the program.
"""

from __future__ import annotations

import argparse
import atexit
import builtins
import gc
import os
import re
import runpy
import sys
import traceback
from contextlib import nullcontext
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from pangrad import dialects
from pangrad.api.profiler import profile
from pangrad.cli import INTERRUPTED
from pangrad.cli.devices import add_device_option, device_of_rank
from pangrad.cli.ranks import add_ranks_option, as_rank
from pangrad.core.device import as_device, set_default_device
from pangrad.core.errors import PangradError
from pangrad.dialects import names
from pangrad.dialects.tracebacks import explain_missing_method, is_machinery, users_traceback
from pangrad.distributed import job
from pangrad.graph.numerics import check_numerics

_OBJECTS_PER_COLLECTION = 7000
_IMPORTS_TENSORFLOW = re.compile(rb"^[ \t]*(from|import\b.*)[ \t,](tensorflow|keras)", re.MULTILINE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] (SCRIPT | -m MODULE) [ARGS ...]"
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument("--tf1", action="store_true", help="answer `import tensorflow` with 1.15, not 2.15")
    parser.add_argument(
        "--only", action="append", default=[], choices=[roots[0] for roots in names.FRAMEWORKS.values()],
        help="answer imports of this framework alone; it can be repeated",
    )  # fmt: skip
    parser.add_argument("--full-traceback", action="store_true", help="keep pangrad's own frames in a traceback")
    parser.add_argument("--profile", action="store_true", help="at the end, print where the time went, op by op")
    parser.add_argument("--check-numerics", action="store_true", help="stop at the first op that makes a NaN or inf")
    add_device_option(parser, "the default device of the program's tensors; cpu also hides the GPUs from it", None)
    add_ranks_option(parser)
    parser.add_argument("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.set_defaults(usage_error=parser.error)


def main(options: argparse.Namespace) -> int:
    argv = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not argv:
        options.usage_error("name a script, or a module after -m")
    as_device(options.device)  # before any ranks start, so that what is missing is said once
    with as_rank(options):
        if options.device == "cpu":
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        elif options.device is not None:
            set_default_device(device_of_rank(options.device))
        job.announce()
        with check_numerics() if options.check_numerics else nullcontext():
            return _run(argv, options)


def _run(argv: list[str], options: argparse.Namespace) -> int:
    program = argv[0]
    source = None
    if options.is_module:
        home = os.getcwd()
    elif os.path.isdir(program):
        home = os.path.abspath(program)
    else:
        home = os.path.dirname(os.path.realpath(program))
        with open(program, "rb") as file:
            source = file.read()

    dialects.install(*options.only, tf1=options.tf1)
    if _IMPORTS_TENSORFLOW.search(source or b"") and not options.only:
        dialects.install("tensorflow")
    if options.profile:
        atexit.register(print, profile().__enter__(), file=sys.stderr)
    _collect_less_often()
    sys.argv = argv
    if not sys.flags.safe_path:
        sys.path[0] = home
    # The program's module stays for good, unlike with runpy.run_path: threads and exit handlers may still pickle.
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, __annotations__={})
    try:
        if source is not None:
            path = os.path.abspath(program)
            vars(module).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        else:  # the function behind `python -m` and `python FOLDER`
            name = program if options.is_module else "__main__"
            name = names.PREFIX + name if names.is_framework(name) else name  # an alias has no code to run
            runpy._run_module_as_main(name, alter_argv=options.is_module)  # type: ignore[attr-defined]
    except SystemExit:
        raise
    except BaseException as error:
        if not options.full_traceback:
            error.__traceback__ = users_traceback(error)
        if (running := job.current()) is not None:
            running.note_failure(error)
        explain_missing_method(error)
        sys.excepthook(type(error), error, error.__traceback__)
        if not options.tf1 and "tensorflow" in sys.modules:
            _suggest_tf1(error)
        return INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _collect_less_often() -> None:
    """An op makes some ten Python objects where a framework in C++ makes one, and each counts toward a collection.

    What has been imported so far lasts as long as the process, so no collection need look at it, the last ones least.
    """
    gc.freeze()
    youngest, *older = gc.get_threshold()
    if youngest:
        gc.set_threshold(max(youngest, _OBJECTS_PER_COLLECTION), *older)


def _suggest_tf1(error: BaseException) -> None:
    """If a name or an argument was refused in a file that uses names of TensorFlow 1, say how to run it."""
    from pangrad.dialects.sources import read_cells
    from pangrad.dialects.usage import unsupported_uses, uses_of_tf1

    if not isinstance(error, AttributeError | ImportError | TypeError | RuntimeError):
        return
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__) if not is_machinery(frame)]
    for file in dict.fromkeys(reversed(files)):
        try:
            cells, _ = read_cells(Path(file))
            uses = uses_of_tf1(cells, unsupported_uses(cells))
        except (OSError, PangradError):
            continue
        if uses:
            where = f"{uses[0].place}:{uses[0].line} uses {uses[0].name}"
            print(f"pangrad: {where}, which is TensorFlow 1's. Use `pangrad run --tf1`.", file=sys.stderr)
            return
