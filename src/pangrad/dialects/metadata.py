"""What `importlib.metadata` learns of torch and torchvision. Without a version, libraries take them for absent."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterator
from importlib.metadata import Distribution, DistributionFinder, MetadataPathFinder
from pathlib import Path

from pangrad.dialects.releases import RELEASES, Release, canonical

# With a version for the other frameworks too, libraries would import every one of them.
_DESCRIBED = ("torch", "torchvision")
STAND_IN_SUMMARY = "A stand-in that pangrad answers for"


def is_stand_in(distribution: Distribution) -> bool:
    return distribution.metadata.get_all("Summary") == [STAND_IN_SUMMARY]


def installed(name: str) -> list[Distribution]:
    """Those on disk."""
    return list(MetadataPathFinder.find_distributions(DistributionFinder.Context(name=name)))


def installed_stand_ins(name: str) -> list[Distribution]:
    return list(filter(is_stand_in, installed(name)))


def find_distributions(context: DistributionFinder.Context, answered: Collection[str]) -> Iterator[Distribution]:
    """Not for a search of chosen folders, which is how pip looks, nor where a stand-in speaks for itself."""
    if context.path is not sys.path:
        return
    for name in _DESCRIBED:
        if name in answered and canonical(context.name or name) == name and not installed_stand_ins(name):
            yield _DialectDistribution(RELEASES[name])


class _DialectDistribution(Distribution):
    def __init__(self, release: Release) -> None:
        self.texts = {"METADATA": release.metadata("pangrad's dialect"), "top_level.txt": release.top_level()}

    def read_text(self, filename: str) -> str | None:
        return self.texts.get(filename)

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(__file__).parent / path
