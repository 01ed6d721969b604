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
    from difflib import get_close_matches

    # Of `relu` and `ReLU`, the one whose first letter is in the same case comes last, and stays.
    ordered = sorted(supported, key=lambda other: (other[:1].isupper() == name[:1].isupper(), other))
    by_lower_case = {other.lower(): other for other in ordered if other != name}
    matches = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5)
    return by_lower_case[matches[0]] if matches else None
