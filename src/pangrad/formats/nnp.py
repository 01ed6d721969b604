"""NNabla's model archive: a zip of networks, as protocol buffer text, and of parameter files."""

from __future__ import annotations

import io
import os
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.formats import prototext
from pangrad.formats.files import File, blaming, check_expansion, name_of, reading, size_of, writing
from pangrad.formats.nnabla_parameters import StoredParameter, read_parameters, write_parameters

__all__ = ["Archive", "read_model", "read_nnp", "write_nnp"]

VERSION = "0.1"
_TEXTS, _PARAMETERS = (".nntxt", ".prototxt"), (".h5", ".protobuf")
_FOR_TRAINING = {"optimizer", "monitor", "dataset"}


class Archive(NamedTuple):
    definitions: prototext.Message  # with the fields `network` and `executor`
    parameters: dict[str, StoredParameter]


def read_nnp(source: File) -> Archive:
    name, archive = name_of(source), Archive({}, {})
    with reading(source) as file, blaming(name), zipfile.ZipFile(file) as zipped:
        check_expansion(name, size_of(file), sum(member.file_size for member in zipped.infolist()))
        for member in zipped.namelist():
            path = PurePosixPath(member)
            suffix = "" if path.name.startswith(".") else path.suffix.lower()
            if path.name == "nnp_version.txt" and (version := zipped.read(member).decode().strip()) != VERSION:
                raise DataError(f"{name} has version {version[:20]!r} of the format; pangrad reads {VERSION}.")
            if suffix in _TEXTS:
                for field, values in prototext.parse(zipped.read(member).decode("utf-8-sig")).items():
                    archive.definitions.setdefault(field, []).extend(values)
            elif suffix in _PARAMETERS and "optimizer" not in path.name:
                content = io.BytesIO(zipped.read(member))
                content.name = f"{name} ({member})"
                archive.parameters.update(read_parameters(content, suffix))
    if not any(archive):
        raise DataError(f"{name} holds no network and no parameters.")
    return archive


def read_model(source: File, extension: str) -> Archive:
    """An archive, networks as text, or parameters. `extension` is for an open file."""
    suffix = (os.path.splitext(source)[1] if isinstance(source, str | os.PathLike) else extension).lower()
    if suffix in _PARAMETERS:
        return Archive({}, read_parameters(source, suffix))
    if suffix not in _TEXTS:
        return read_nnp(source)
    with reading(source) as file, blaming(name_of(source)):
        definitions = prototext.parse(file.read().decode("utf-8-sig"))
    if not definitions:
        raise DataError(f"{name_of(source)} is empty.")
    return Archive(definitions, {})


def _fields_of(target: File) -> set[str]:
    if not isinstance(target, str | os.PathLike) or not os.path.isfile(target):
        return set()
    try:
        return set(read_nnp(target).definitions)
    except DataError:
        return set()


def write_nnp(target: File, definitions: Mapping[str, object], parameters: Mapping[str, StoredParameter]) -> None:
    """A path is replaced atomically, unless its file has more for training than `definitions` do."""
    if lost := sorted(_FOR_TRAINING & (_fields_of(target) - definitions.keys())):
        raise UnsupportedError(
            f"{name_of(target)} has {' and '.join(lost)} entries, which pangrad can't write. Save under another name."
        )
    stored = io.BytesIO()
    write_parameters(stored, parameters, ".h5")
    text = prototext.write(definitions)
    with writing(target) as file, zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr("nnp_version.txt", f"{VERSION}\n")
        zipped.writestr("network.nntxt", text)
        zipped.writestr("parameter.h5", stored.getbuffer())
