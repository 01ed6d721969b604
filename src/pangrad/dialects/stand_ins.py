"""Small distributions that bear the originals' names and forward to the dialects, for `pangrad provide`."""

from __future__ import annotations

import base64
import hashlib
import importlib.metadata
import shutil
import sysconfig
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from pangrad.core.errors import PangradError
from pangrad.dialects.metadata import STAND_IN_SUMMARY, installed, is_stand_in
from pangrad.dialects.names import PREFIX
from pangrad.dialects.releases import RELEASES, TF1_VERSION, Release, canonical, release_of
from pangrad.formats.atomic import atomic_path, atomic_write

_FORWARDER = '''"""Written by `pangrad provide`: it forwards to a dialect. `pip uninstall {name}` removes it."""

from pangrad.dialects.finder import forward

forward(__name__)
'''
_WHEEL = "Wheel-Version: 1.0\nGenerator: pangrad\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_KERAS_2 = SpecifierSet("<3")


@dataclass(frozen=True)
class StandIn:
    release: Release  # with the version that it claims. A variant has no packages, and so shares no file.

    def __str__(self) -> str:
        return f"{self.release.name} {self.release.version}"

    @property
    def stem(self) -> str:
        return f"{self.release.name.replace('-', '_')}-{self.release.version}"

    def files(self, **more_metadata: str) -> dict[str, bytes]:
        """By their paths in site-packages, with the record last."""
        release = self.release
        texts: dict[str, str] = {}
        tf1 = release.name == "tensorflow" and Version(release.version).major == 1
        for package in release.packages:
            forwarder = _FORWARDER.format(name=release.name)
            texts |= {f"{package}/__init__.py": forwarder, f"{package}/py.typed": "", **_type_stubs(package, tf1)}
        metadata = {"METADATA": release.metadata(STAND_IN_SUMMARY), "top_level.txt": release.top_level()}
        for name, text in {**metadata, "WHEEL": _WHEEL, **more_metadata}.items():
            texts[f"{self.stem}.dist-info/{name}"] = text
        files = {path: text.encode() for path, text in texts.items()}
        record = f"{self.stem}.dist-info/RECORD"
        lines = [f"{path},sha256={_digest(content)},{len(content)}\n" for path, content in files.items()]
        return {**files, record: "".join([*lines, f"{record},,\n"]).encode()}

    def write_wheel(self, folder: Path) -> Path:
        path = folder / f"{self.stem}-py3-none-any.whl"
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as wheel:
            for name, content in self.files().items():
                entry = zipfile.ZipInfo(name)  # with a fixed date, so that a lock file's hash stays true
                entry.external_attr = 0o644 << 16
                wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
        return path

    def obstacle(self) -> str | None:
        """What is installed under its names, unless that is a stand-in too."""
        distributions = installed(self.release.name)
        for distribution in distributions:
            if not is_stand_in(distribution):
                return f"the original {self.release.name} {distribution.version}"
        for package in () if distributions else self.release.packages:
            found = PathFinder.find_spec(package, [str(_site_packages())])
            if found and found.origin:
                return f"a package {package}, in {Path(found.origin).parent}"
        return None

    def install(self) -> None:
        """In place of an earlier stand-in. The metadata goes first, so that a second try mends an interrupted one."""
        root = _site_packages()
        earlier = importlib.metadata.distributions(name=self.release.name, path=[str(root)])
        for distribution in filter(is_stand_in, list(earlier)):
            for package in self.release.packages:
                shutil.rmtree(root / package, ignore_errors=True)
            shutil.rmtree(root / f"{StandIn(replace(self.release, version=distribution.version)).stem}.dist-info")
        files = self.files(INSTALLER="pangrad\n", REQUESTED="")
        for name in sorted(files, key=lambda name: ".dist-info/" not in name):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(root / name) as file:
                file.write(files[name])


def has_stand_in(requirement: Requirement) -> bool:
    """Keras 3 has none: it is installed itself, and runs on the one for torch."""
    if canonical(requirement.name) == "keras":
        return _version_within(requirement.specifier & _KERAS_2, [RELEASES["keras"].version]) is not None
    return release_of(requirement.name) is not None


def stand_ins_for(requirements: Iterable[Requirement]) -> list[StandIn]:
    """One for each name, in a version that satisfies every requirement of that name."""
    wanted: dict[str, SpecifierSet] = {}
    for requirement in requirements:
        release = release_of(requirement.name)
        assert release is not None
        for name in {release.name: None, canonical(requirement.name): None}:  # a variant brings the main one
            wanted[name] = wanted.get(name, SpecifierSet()) & requirement.specifier
    return [_stand_in(name, specifier) for name, specifier in wanted.items()]


def _stand_in(name: str, specifier: SpecifierSet) -> StandIn:
    release = release_of(name)
    assert release is not None
    followed = [release.version, TF1_VERSION] if release.name == "tensorflow" else [release.version]
    version = _version_within(specifier & _KERAS_2 if name == "keras" else specifier, followed)
    if version is None:
        raise PangradError(f"No version satisfies {name}{specifier}.")
    return StandIn(Release(name, version, release.packages if name == release.name else ()))


def _version_within(specifier: SpecifierSet, followed: list[str]) -> str | None:
    """A release that we follow if one will do, or else the newest that lies at or beside a bound."""
    near = sorted((version for clause in specifier for version in _around(clause.version)), reverse=True)
    for version in [*map(Version, followed), *near]:
        labelled = str(version) if version.local else f"{version}+pangrad"  # a pin such as +cu118 admits no other
        if specifier.contains(labelled, prereleases=True):
            return labelled
    return None


def _around(bound: str) -> Iterator[Version]:
    try:
        version = Version(bound.removesuffix(".*"))
    except InvalidVersion:
        return
    yield version
    major, minor, micro = version.major, version.minor, version.micro
    yield Version(f"{major}.{minor}.{micro + 1}")
    if micro or minor or major:
        yield Version(f"{major}.{minor}.{micro - 1}" if micro else f"{major}.{minor - 1}" if minor else f"{major - 1}")


def _type_stubs(package: str, tf1: bool) -> dict[str, str]:
    """For each public file of the dialect, a stub that sends type checkers and editors there."""
    source = "tensorflow.keras" if package == "keras" else package
    folder = Path(__file__).parent.joinpath(*source.split("."))
    stubs = {}
    for file in sorted(folder.rglob("*.py")):
        stub = file.relative_to(folder).with_suffix(".pyi")
        steps = [step for step in stub.with_suffix("").parts if step != "__init__"]
        if not any(step.startswith("_") for step in steps):
            module = ".".join([source, *(steps or (["compat", "v1"] if tf1 else []))])
            stubs[f"{package}/{stub.as_posix()}"] = f"from {PREFIX}{module} import *\n"
    stubs[f"{package}/__init__.pyi"] += "\n__version__: str\n"
    return stubs


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def _site_packages() -> Path:
    return Path(sysconfig.get_path("purelib"))
