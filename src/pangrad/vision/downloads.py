"""Fetching and unpacking datasets. A file appears under its name only when it is whole and its checksum is right."""

from __future__ import annotations

import hashlib
import io
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pangrad.core.errors import DataError
from pangrad.formats.atomic import atomic_write
from pangrad.formats.files import blaming, check_expansion

if TYPE_CHECKING:
    from http.client import HTTPResponse

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 18
_BUSY = (429, 500, 502, 503, 504)  # statuses after which to ask again
_WAITS_SECONDS, _LONGEST_WAIT_SECONDS = (1, 2, 4), 30


class MissingDataError(DataError, RuntimeError):
    """A dataset's files aren't there, and weren't or couldn't be downloaded."""


def checksum_of(path: str | os.PathLike[str], algorithm: str = "md5") -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def download(
    urls: str | Sequence[str],
    path: str | os.PathLike[str],
    checksum: str | None = None,
    *,
    algorithm: str = "md5",
    progress: bool = True,
) -> Path:
    """Fetch `path` from the first address that works, unless it is there already. `checksum` may be cut short."""
    from http.client import HTTPException

    path = Path(path).expanduser()
    if path.is_file() and (checksum is None or checksum_of(path, algorithm).startswith(checksum)):
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for url in [urls] if isinstance(urls, str) else urls:
        try:
            _fetch(url, path, checksum, algorithm, progress)
        except (OSError, EOFError, zlib.error, HTTPException, DataError) as error:
            failures.append(f"{url}: {error}")
        else:
            return path
    raise MissingDataError(f"Can't download {path.name} ({'; '.join(failures)}). Put a copy in {path.parent}.")


def _ask(url: str) -> HTTPResponse:
    """A busy server is asked again a few times, after as long as it says."""
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    request = Request(url, headers={"User-Agent": "pangrad"})
    for wait in _WAITS_SECONDS:
        try:
            return urlopen(request, timeout=_TIMEOUT_SECONDS)
        except HTTPError as error:
            if error.code not in _BUSY:
                raise
            with error:
                asked = error.headers.get("Retry-After", "")
            time.sleep(min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else wait)
    return urlopen(request, timeout=_TIMEOUT_SECONDS)


def _content(response: HTTPResponse, name: str) -> tuple[io.BufferedIOBase, int | None]:
    """The file's own bytes, and their number if the reply tells it."""
    import gzip

    if response.status not in (200, 203, None):  # a file: address has none
        raise DataError(f"the server answered {response.status} {response.reason}, not with the whole file")
    encoding = response.headers.get("Content-Encoding", "").strip().lower()
    if encoding in ("gzip", "x-gzip"):
        # Some servers label a .gz file so, and others compress it a second time.
        is_gzip_file = any(text.endswith((".gz", ".tgz")) for text in (name, response.url.partition("?")[0]))
        if not is_gzip_file or zlib.decompressobj(wbits=31).decompress(response.peek(), 2) == b"\x1f\x8b":
            return gzip.GzipFile(fileobj=response), None
    elif encoding not in ("", "identity"):
        raise DataError(f"the server sent it encoded as {encoding}")
    length = response.headers.get("Content-Length", "")
    return response, int(length) if length.isdecimal() else None


def _fetch(url: str, path: Path, checksum: str | None, algorithm: str, progress: bool) -> None:
    from tqdm import tqdm

    digest = hashlib.new(algorithm, usedforsecurity=False)
    with _ask(url) as response:
        content, size = _content(response, path.name)
        bar = tqdm(desc=path.name, total=size, unit="B", unit_scale=True, disable=None if progress else True)
        with bar, atomic_write(path) as file:
            while chunk := content.read(_CHUNK_BYTES):
                file.write(chunk)
                digest.update(chunk)
                bar.update(len(chunk))
            if size is not None and file.tell() != size:
                raise DataError(f"the connection ended after {file.tell()} of {size} bytes")
            if checksum is not None and not digest.hexdigest().startswith(checksum):
                raise DataError(f"its {algorithm} is {digest.hexdigest()}, not {checksum}")


def extract(archive: str | os.PathLike[str], folder: str | os.PathLike[str], *, suffix: str | None = None) -> None:
    """Unpack a tar, zip, gzip, bzip2 or xz file into `folder`. Files appear there only after all have been read.

    `suffix`, such as ".zip", gives the format where the name doesn't.
    """
    archive, folder = Path(archive), Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=folder) as draft:
        with open(archive, "rb"), blaming(str(archive)):  # a missing file is not a damaged one
            _unpack(archive, Path(draft).resolve(), suffix or archive.name.lower())
        _merge(Path(draft), folder)


def _unpack(archive: Path, folder: Path, name: str) -> None:
    import bz2
    import gzip
    import lzma
    import zipfile

    size, room = archive.stat().st_size, shutil.disk_usage(folder).free

    def check_size(total: int) -> None:
        check_expansion(str(archive), size, total)
        if total > room:
            raise DataError(f"{archive} unpacks to more than the {room} bytes that are free in {folder.parent}.")

    openers: dict[str, Callable[[Path], io.BufferedIOBase]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
    stem, _, ending = name.rpartition(".")
    if ending == "zip":
        with zipfile.ZipFile(archive) as zipped:
            check_size(sum(member.file_size for member in zipped.infolist()))
            zipped.extractall(folder)
    elif ending in openers and not stem.endswith(".tar"):
        with openers[ending](archive) as source, open(folder / archive.stem, "wb") as target:
            while chunk := source.read(_CHUNK_BYTES):
                check_size(target.tell() + len(chunk))
                target.write(chunk)
    else:
        _unpack_tar(archive, folder, check_size)


def _unpack_tar(archive: Path, folder: Path, check_size: Callable[[int], None]) -> None:
    """Not by tarfile's own extraction, which has no filter against escapes before Python 3.11.4."""
    import tarfile

    def inside(path: Path, name: str) -> Path:
        if not (real := Path(os.path.realpath(path))).is_relative_to(folder):
            raise DataError(f"{archive} holds {name!r}, which leads outside the folder that it is unpacked in.")
        return real

    links: dict[Path, str] = {}  # made last, so that nothing is written through one
    total = 0
    with tarfile.open(archive) as tar:
        for member in tar:
            check_size(total := total + member.size)
            path = inside(folder / member.name.lstrip("/"), member.name)
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if member.issym():
                links[path] = member.linkname
            elif member.islnk():
                if (first := inside(folder / member.linkname, member.name)) != path:
                    path.unlink(missing_ok=True)
                    os.link(first, path)
            elif member.isfile() and (source := tar.extractfile(member)):
                path.unlink(missing_ok=True)
                with open(path, "wb") as target:
                    shutil.copyfileobj(source, target, _CHUNK_BYTES)
                path.chmod(member.mode & 0o755 | 0o600)
                os.utime(path, (member.mtime, member.mtime))
            elif not member.isdir():
                raise DataError(f"{archive} holds {member.name!r}, which is a device or a pipe.")
    for path, destination in links.items():
        path.symlink_to(destination)
    for path in links:
        inside(path, str(path.relative_to(folder)))


def _merge(source: Path, target: Path) -> None:
    for entry in source.iterdir():
        if entry.is_symlink():
            entry.replace(target / entry.name)
        elif entry.is_dir() and (target / entry.name).is_dir():
            _merge(entry, target / entry.name)
        else:
            shutil.move(entry, target / entry.name)
