"""Write small stand-ins for other frameworks' distributions into this environment.

Then `pip install timm` fetches no PyTorch, and plain `python`, pytest, notebooks and type checkers find `import torch`.

    pangrad provide torch torchvision
    pangrad provide tensorflow==1.15.5        the version also chooses TensorFlow 1
    pangrad provide -r requirements.txt       the frameworks that the file names, in its versions
    pangrad provide torch --wheels wheels     wheels in a folder, for a uv project; nothing is installed

An installed original is never replaced. `pip uninstall torch` removes a stand-in.
"""

from __future__ import annotations

import argparse
import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from pangrad.core.errors import DataError, PangradError
from pangrad.dialects.releases import RELEASES, canonical
from pangrad.dialects.stand_ins import has_stand_in, stand_ins_for

_OTHER_NAMES = {"paddle": "paddlepaddle", "pytorch": "torch"}
_INCLUSION = re.compile(r"(?:-r|--requirement)[\s=]*(.+)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME[==VERSION]", help=", ".join(RELEASES))
    parser.add_argument(
        "-r", "--requirement", action="append", default=[], type=Path, metavar="FILE", help="a requirements file"
    )
    parser.add_argument("--wheels", type=Path, metavar="DIR", help="write wheels there, and install nothing")


def main(options: argparse.Namespace) -> None:
    requirements = [_named(text) for text in options.names]
    for file in options.requirement:
        requirements += filter(has_stand_in, _listed(file, set()))
    if not requirements:
        files = " or ".join(map(str, options.requirement))
        problem = f"No framework is named in {files}" if files else "Name a framework"
        raise PangradError(f"{problem}. There are stand-ins for: {', '.join(RELEASES)}.")
    stand_ins = stand_ins_for(requirements)
    if (names := {stand_in.release.name for stand_in in stand_ins}) >= {"tensorflow"} and "keras" not in names:
        keras = stand_ins_for([Requirement("keras")])  # which the original brings too
        stand_ins += [stand_in for stand_in in keras if options.wheels or not stand_in.obstacle()]
    if options.wheels:
        for stand_in in stand_ins:
            print(f"Wrote {stand_in.write_wheel(options.wheels)}")
        return
    for stand_in in stand_ins:
        if obstacle := stand_in.obstacle():
            raise PangradError(
                f"This environment has {obstacle}, so nothing was written. Uninstall it or use a new environment; "
                "`pangrad run` works beside it."
            )
    for stand_in in stand_ins:
        stand_in.install()
        print(f"Provided {stand_in}")


def _named(text: str) -> Requirement:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise PangradError(f"{text!r} is not a name with an optional version, such as torch==2.14.1.") from None
    requirement.name = _OTHER_NAMES.get(canonical(requirement.name), requirement.name)
    if has_stand_in(requirement):
        return requirement
    if canonical(requirement.name) == "keras":
        raise PangradError("Keras 3 has no stand-in. Provide torch, install keras, and set KERAS_BACKEND=torch.")
    raise PangradError(f"There is no stand-in for {requirement.name}, only for: {', '.join(RELEASES)}.")


def _listed(file: Path, seen: set[Path]) -> Iterator[Requirement]:
    """The requirements that apply here, in a file of pip's and in those that it includes."""
    if file.resolve() in seen:
        return
    seen.add(file.resolve())
    for number, line in _lines(file):
        if included := _INCLUSION.fullmatch(line):
            yield from _listed(file.parent / included[1], seen)
        elif name := re.match(r"[A-Za-z0-9][\w.-]*", line):
            try:
                requirement = Requirement(re.sub(r"\s--.*", "", line))  # without options, such as --hash
            except InvalidRequirement:
                if canonical(name[0]) in RELEASES:
                    raise DataError(f"{file}:{number}: {line!r} is not a valid requirement.") from None
                continue  # a path or an address
            if requirement.marker is None or requirement.marker.evaluate():
                yield requirement


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    """Without comments, and joined where they end in a backslash. PowerShell writes such files in UTF-16."""
    content, start = file.read_bytes(), ""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for number, line in enumerate([*content.decode("utf-16" if wide else "utf-8-sig", "replace").splitlines(), ""], 1):
        line = start + re.sub(r"(^|\s)#.*", "", line)
        start = line[:-1] if line.endswith("\\") else ""
        if not start:
            yield number, line.strip()
