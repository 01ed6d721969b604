"""Run the code samples of the manual's pages: python tests/manual/samples.py [PAGE...]

Each page is followed from the top, in a process and a folder of its own. docs/architecture/manual.md has the rules.
"""

import contextlib
import doctest
import io
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markdown_it import MarkdownIt
from PIL import Image

import pangrad.cli.train  # here, so that no page has to import the engine again

ROOT = Path(__file__).parents[2]
NOT_RUN = re.compile(r"<!-- not run: .+ -->")
FILE_NAME = re.compile(r"# ([\w/]+\.py)\n")


class Sample(NamedTuple):
    line: int
    language: str
    code: str
    output: str | None  # what the page says that it prints


def pages():
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def samples_in(page):
    """Those that are to be run. Each shell command is one."""
    tokens = [None, *MarkdownIt().parse(page.read_text("utf-8")), None]
    for before, block, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if block.type != "fence" or (before and NOT_RUN.match(before.content)):
            continue
        line = block.map[0] + 1
        if block.info == "python":
            yield Sample(line, "python", block.content, after.content if after and after.info == "text" else None)
        elif block.info == "sh":
            yield from (Sample(line, "sh", code, None) for code in block.content.replace("\\\n", "").splitlines())
        elif block.info == "console":
            for part in re.split(r"^\$ ", block.content, flags=re.MULTILINE)[1:]:
                yield Sample(line, "sh", *part.split("\n", 1))
        elif block.info not in ("text", "toml") and not block.info.startswith("{"):  # a directive of the site's
            raise ValueError(f"{page}:{line}: a block is python, sh, console, text or toml, not {block.info!r}.")


def furnish():
    """What the manual takes its reader to have: photos, and a program."""
    random = np.random.default_rng(0)
    for folder, color in {"photos/daisy": (210, 210, 60), "photos/roses": (200, 40, 60), "more_photos": 128}.items():
        Path(folder).mkdir(parents=True)
        for number in range(5):
            image = Image.fromarray((color + random.integers(-40, 40, (24, 32, 3))).astype(np.uint8))
            image.save(f"{folder}/{number}.jpg")
    image.save("new.jpg")
    Path("train.py").write_text("import torch\n\nprint(torch.ones(2).sum())\n")


class Reader:
    """Does what a page says. Its Python samples share their names, as a notebook's cells do."""

    def __init__(self):
        self.names = {"__name__": "__main__"}

    def follow(self, sample):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            status = self.python(sample.code) if sample.language == "python" else self.shell(sample.code)
        shown = printed.getvalue()
        if sample.output is None:
            assert not status, f"It ended with the status {status}, after printing:\n{shown}"
        else:
            leeway = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(sample.output, shown, leeway), f"It printed instead:\n{shown}"

    def python(self, code):
        if name := FILE_NAME.match(code):
            Path(name[1]).parent.mkdir(exist_ok=True)
            Path(name[1]).write_text(code, "utf-8")
        elif code.startswith("%"):
            from IPython.core.interactiveshell import InteractiveShell

            InteractiveShell.instance(ipython_dir=os.getcwd()).run_cell(code).raise_error()
        else:
            exec(code, self.names)

    def shell(self, command):
        program, *arguments = shlex.split(command, comments=True)
        if program == "pangrad" and arguments[0] != "run" and not {">", "|"} & {*arguments}:  # needs no new process
            with contextlib.redirect_stderr(sys.stdout):
                return pangrad.cli.main(arguments)
        done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        print(done.stdout, end="")
        return done.returncode


def follow(page, samples, folder):
    os.chdir(folder)
    furnish()
    if page.parent.name != "guides":  # a guide must say all that its reader has to do
        pangrad.dialects.install()
    reader = Reader()
    for sample in samples:
        try:
            reader.follow(sample)
        except Exception:
            sys.exit(f"{page}:{sample.line}: {sample.code.splitlines()[0]}\n{traceback.format_exc()}")


def main(chosen):
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    count = failures = 0
    for page in chosen or pages():
        if samples := list(samples_in(page)):
            with tempfile.TemporaryDirectory() as folder:
                process = multiprocessing.get_context("fork").Process(target=follow, args=(page, samples, folder))
                process.start()
                process.join()
            count, failures = count + len(samples), failures + bool(process.exitcode)
    print(f"{count} samples; {failures} pages failed")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
