"""Write a page for each dialect that lists the names it supports: `python -m pangrad.dialects.coverage FOLDER`."""

from __future__ import annotations

import argparse
import textwrap
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from pangrad.dialects.finder import has_dialect, load
from pangrad.dialects.modules import DECLARED, public_name, supported_names
from pangrad.dialects.names import FRAMEWORKS, PREFIX
from pangrad.formats.atomic import atomic_write

_INTRODUCTION = """\
# {framework}: supported names

Generated from the code by `python -m pangrad.dialects.coverage docs/coverage`. A listed name can still refuse an
argument's value, with an error that says so. `pangrad check PATH` compares a program with these names.
"""
_CLASSES_SHOWN_WHOLE = ("Tensor", "Variable", "NdArray", "Module", "Cell", "Layer", "Model")


def pages() -> dict[str, str]:
    """File names and their text, for the dialects that exist."""
    return {
        f"{roots[0]}.md": "\n".join([_INTRODUCTION.format(framework=framework), *_sections(filter(has_dialect, roots))])
        for framework, roots in FRAMEWORKS.items()
        if has_dialect(roots[0])
    }


def _sections(roots: Iterable[str]) -> Iterator[str]:
    modules = find_modules(roots)
    listed = {public_name(module) for module in modules.values()}
    shown: set[type] = set()
    for path, module in sorted(modules.items()):
        members = {name: getattr(module, name) for name in supported_names(module)}
        names = [name for name, value in members.items() if not isinstance(value, ModuleType)]
        source = (DECLARED[module.__name__].source or "").removeprefix(PREFIX)
        if public_name(module) != path and public_name(module) in modules:
            yield f"## {path}\n\nThe same as `{public_name(module)}`.\n"
        elif source in listed and set(names) <= set(supported_names(load(source))):
            yield f"## {path}\n\nThe same as `{source}`.\n"
        elif names:
            yield _section(f"## {path}", names)
            for name in _CLASSES_SHOWN_WHOLE:
                if isinstance(cls := members.get(name), type) and cls not in shown:
                    shown.add(cls)
                    yield _section(f"### {path}.{name}", [member for member in dir(cls) if member[0] != "_"])


def find_modules(roots: Iterable[str]) -> dict[str, ModuleType]:
    """Each module by its public paths. Only the shortest path to a module is followed further."""
    found: dict[str, ModuleType] = {}
    followed: set[ModuleType] = set()
    waiting = deque((root, load(root)) for root in roots)
    while waiting:
        path, module = waiting.popleft()
        found[path] = module
        if module not in followed:
            followed.add(module)
            members = ((f"{path}.{name}", getattr(module, name)) for name in supported_names(module))
            waiting.extend(
                (path, value) for path, value in members if isinstance(value, ModuleType) and value is not module
            )
    return found


def _section(heading: str, names: list[str]) -> str:
    return f"{heading}\n\n{textwrap.fill(', '.join(f'`{name}`' for name in names), 120)}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages().items():
        with atomic_write(folder / name, "w") as file:
            file.write(text)


if __name__ == "__main__":
    main()
