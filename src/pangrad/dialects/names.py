"""The import names that dialects answer, and what to say of a name that they lack."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache

PREFIX = "pangrad.dialects."

# Each framework's import names, its own first. The package that answers a name is PREFIX + name.
FRAMEWORKS = {
    "PyTorch": ("torch", "torchvision"),
    "MindSpore": ("mindspore",),
    "Paddle": ("paddle",),
    "NNabla": ("nnabla", "nnabla_ext"),
    "TensorFlow": ("tensorflow", "keras", "tensorflow_datasets", "tensorflow_hub", "tensor2tensor"),
}

TF1_VARIABLE = "PANGRAD_TF1"  # set while `tensorflow` stands for TensorFlow 1.15, so that child processes know
TF1_PATH = "tensorflow.compat.v1"


def is_tf1() -> bool:
    return os.environ.get(TF1_VARIABLE) == "1"


def in_tf1(dotted: str) -> str:
    """The path that has, without `--tf1`, what this path has with it."""
    root, dot, rest = dotted.partition(".")
    return TF1_PATH + dot + rest if root == "tensorflow" else dotted


def import_names(frameworks: Iterable[str] = ()) -> list[str]:
    """Those of all frameworks, or of the ones given, each by its title or any of its import names."""
    found: list[str] = []
    for wanted in frameworks or FRAMEWORKS:
        matching = [names for title, names in FRAMEWORKS.items() if wanted.lower() in (title.lower(), *names)]
        if not matching:
            known = ", ".join(names[0] for names in FRAMEWORKS.values())
            raise ValueError(f"pangrad has no dialect for {wanted!r}. It has: {known}.")
        found += matching[0]
    return found


def is_framework(dotted: str) -> bool:
    """Whether a public path, such as `torch.nn`, is a dialect's to answer."""
    root = dotted.partition(".")[0]
    return any(root in names for names in FRAMEWORKS.values())


def unsupported_message(owner: str, name: str, supported: Iterable[str]) -> str:
    """Say that `owner.name` is unsupported, with the nearest of the owner's supported names."""
    if not owner:
        return f"{name} is not supported by pangrad."
    if is_tf1():
        owner = owner.replace(TF1_PATH, "tensorflow")
    near = nearest(name, frozenset(supported))
    hint = f" The nearest supported name is {owner}.{near}." if near else ""
    return f"{owner}.{name} is not supported by pangrad.{hint}"


@lru_cache(maxsize=256)  # a program may probe with hasattr in a loop
def nearest(name: str, supported: frozenset[str]) -> str | None:
    """The name that was probably meant: one that differs by letter case, underscores or a slip of the fingers."""
    from difflib import SequenceMatcher, get_close_matches

    typed, spellings = _letters(name), {other: _letters(other) for other in sorted(supported - {name})}
    for letters in get_close_matches(typed, set(spellings.values()), n=5, cutoff=0.7):
        if _slips(typed, letters) <= (len(typed) > 3) + (len(typed) > 11):
            alike = [other for other in spellings if spellings[other] == letters]  # such as relu, relu_ and ReLU
            return max(alike, key=lambda other: SequenceMatcher(None, name, other).ratio())
    return None


def _letters(name: str) -> str:
    return name.lower().replace("_", "")


def _slips(typed: str, meant: str) -> int:
    """How many letters are added, left out, changed or swapped. Another digit makes another name."""
    from difflib import SequenceMatcher

    if [char for char in typed if char.isdigit()] != [char for char in meant if char.isdigit()]:
        return len(typed)
    changes = [change for change in SequenceMatcher(None, typed, meant).get_opcodes() if change[0] != "equal"]
    count = sum(max(end - start, other_end - other_start) for _, start, end, other_start, other_end in changes)
    return count - (count == 2 and sorted(typed) == sorted(meant) and typed[0] == meant[0])
