"""Replace a file all at once: after an error, a full disk or a kill, the old file or the whole new one is there."""

from __future__ import annotations

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

__all__ = ["atomic_path", "atomic_write", "link_or_copy", "sync_folder"]


@contextmanager
def atomic_write(path: str | os.PathLike[str], mode: Literal["wb", "w+b", "w"] = "wb") -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` when the block ends well. Text is UTF-8, with line ends as given."""
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    with atomic_path(path) as draft, open(draft, mode, **text) as file:
        yield file


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Like `atomic_write`, for a library that writes by name. The name given to the block ends in `.tmp`.

    A symbolic link is followed, and an existing file keeps its permissions. An OSError names `path`, not the draft.
    """
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if os.path.exists(path) and not os.path.isfile(path):
        yield Path(path)  # a pipe or a device, such as /dev/null, must not be replaced
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:48]}.{os.urandom(6).hex()}.tmp")
    try:
        old_mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        draft.touch(0o666 if old_mode is None else 0o600, exist_ok=False)
        yield draft
        with open(draft, "r+b") as file:
            if old_mode is not None:
                draft.chmod(old_mode)
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError) and error.errno and str(error.filename) in ("None", str(draft)):
            error.filename = os.fspath(path)
        raise
    sync_folder(target.parent)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copy(source, target)  # this file system has no hard links


def sync_folder(folder: Path) -> None:
    """Make the rename survive a power cut, where the system can: Windows and some network file systems can't."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
