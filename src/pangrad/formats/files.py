"""What the readers and writers share: a path or an open file, errors that name it, and a limit on expansion."""

from __future__ import annotations

import io
import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, TypeVar

from pangrad.core.errors import DataError, PangradError
from pangrad.formats.atomic import atomic_write

T = TypeVar("T")
File = str | os.PathLike[str] | IO[bytes]

# Compressed content may unpack to this many times the file's size, or to the floor. Masks and zeros come close to 1032,
# which is the most that zip's and gzip's method can reach; only other methods, overlaps and false claims go beyond it.
MAX_EXPANSION = 1100
EXPANSION_FLOOR_BYTES = 1 << 30


def name_of(file: File) -> str:
    return os.fspath(file) if isinstance(file, str | os.PathLike) else str(getattr(file, "name", "the buffer"))


def reading(file: File) -> AbstractContextManager[IO[bytes]]:
    return open(file, "rb") if isinstance(file, str | os.PathLike) else nullcontext(file)


def writing(file: File) -> AbstractContextManager[IO[bytes]]:
    """A path is written atomically."""
    return atomic_write(file) if isinstance(file, str | os.PathLike) else nullcontext(file)


def size_of(file: IO[bytes]) -> int:
    position = file.tell()
    file.seek(0, io.SEEK_END)
    size = file.tell()
    file.seek(position)
    return size


def add_member(archive: zipfile.ZipFile, name: str, content: IO[bytes]) -> None:
    """Copy the whole of an open file into an archive."""
    member = zipfile.ZipInfo(name)
    member.file_size = size_of(content)  # so that a large one gets 64-bit fields
    content.seek(0)
    with archive.open(member, "w") as stream:
        shutil.copyfileobj(content, stream)


def check_expansion(name: str, file_size: int, content_size: int) -> None:
    if content_size > max(MAX_EXPANSION * file_size, EXPANSION_FLOOR_BYTES):
        raise DataError(f"{name} claims {content_size} bytes, past the limit of {MAX_EXPANSION} times its own size.")


def require(value: object, kind: type[T]) -> T:
    """Check what a file gave before using it: a method of some other object could be one that the file chose."""
    if not isinstance(value, kind):
        raise TypeError(f"found {type(value).__name__} in place of {kind.__name__}")
    return value


@contextmanager
def blaming(name: str, error_class: type[DataError] = DataError) -> Iterator[None]:
    """Report whatever a parser trips over as damage to the file `name`."""
    try:
        yield
    except (PangradError, MemoryError):
        raise
    except EOFError:
        raise error_class(f"{name} is truncated: it ends before its content does.") from None
    except Exception as error:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        raise error_class(f"{name} is truncated, damaged or in another format ({cause}).") from error
