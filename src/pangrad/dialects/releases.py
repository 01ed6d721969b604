"""The originals' distributions, as package managers know them: their names, and the releases that dialects follow."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    name: str  # on PyPI
    version: str
    packages: tuple[str, ...]  # import names
    variants: str | None = None  # a pattern for the names of its builds for other hardware

    def metadata(self, summary: str) -> str:
        return f"Metadata-Version: 2.1\nName: {self.name}\nVersion: {self.version}\nSummary: {summary}\n"

    def top_level(self) -> str:
        return "".join(f"{package}\n" for package in self.packages)


RELEASES = {
    release.name: release
    for release in (
        Release("torch", "2.14.1", ("torch",)),
        Release("torchvision", "0.29.1", ("torchvision",)),
        Release("mindspore", "2.10.0", ("mindspore",), "mindspore-(gpu|ascend)"),
        Release("paddlepaddle", "3.3.1", ("paddle",), "paddlepaddle-gpu"),
        Release("nnabla", "1.39.0", ("nnabla", "nnabla_ext"), r"nnabla-ext-cuda\d*"),
        Release("tensorflow", "2.15.1", ("tensorflow",), "tensorflow-(cpu|gpu|macos)"),
        Release("keras", "2.15.0", ("keras",)),
        Release("tensorflow-datasets", "3.2.1", ("tensorflow_datasets",)),
        Release("tensorflow-hub", "0.16.1", ("tensorflow_hub",)),
        Release("tensor2tensor", "1.15.7", ("tensor2tensor",)),
    )
}
TF1_VERSION = "1.15.5"


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def release_of(name: str) -> Release | None:
    """By the name of the distribution, or of one of its variants."""
    name = canonical(name)
    variants = (release for release in RELEASES.values() if release.variants and re.fullmatch(release.variants, name))
    return RELEASES.get(name) or next(variants, None)
