"""Replace several files of a folder as one: at every moment their names lead to all the old ones, or all the new.

Swapping the folder itself would fail for a mount point or a working directory, and disturb the other files in it. So
each name first becomes a symbolic link through `.replacing/current`, which leads to the old file. One rename turns
`current` to the new files, and then those take the places of the links.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pangrad.formats.atomic import link_or_copy, sync_folder

__all__ = ["atomic_files"]

_WORK = ".replacing"


@contextmanager
def atomic_files(folder: str | os.PathLike[str], outdated: Collection[str] = ()) -> Iterator[Path]:
    """Give an empty folder, whose files move into `folder` when the block ends well. Write them with `atomic_write`.

    Files that match a pattern of `outdated` go at the same moment, and all others stay. The folder is made if need be.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with _one_writer(folder):
        work = folder.resolve() / _WORK
        _settle(work)  # what a killed writer left
        try:
            (work / "new").mkdir(parents=True)
            yield work / "new"
            stale = {path.relative_to(folder) for pattern in outdated for path in folder.glob(pattern)}
            _switch(work, sorted(stale | _files_in(work / "new")))
        finally:
            _settle(work)


@contextmanager
def _one_writer(folder: Path) -> Iterator[None]:
    """Ranks and threads that save to one folder take turns, where the file system has locks."""
    with ExitStack() as stack:
        if sys.platform == "win32":  # where a folder can't be locked
            kernel = ctypes.WinDLL("kernel32")
            kernel.CreateMutexW.restype = ctypes.c_void_p
            name = hashlib.sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()
            mutex = ctypes.c_void_p(kernel.CreateMutexW(None, False, f"pangrad-{name}"))
            stack.callback(kernel.CloseHandle, mutex)
            kernel.WaitForSingleObject(mutex, -1)  # for as long as it takes
            stack.callback(kernel.ReleaseMutex, mutex)
        else:
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a forked child may share the descriptor
        yield


def _files_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def _switch(work: Path, names: list[Path]) -> None:
    folder, old, new = work.parent, work / "old", work / "new"
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (old / name).parent.mkdir(parents=True, exist_ok=True)
        if (folder / name).exists():
            link_or_copy((folder / name).resolve(), old / name)
            if (new / name).exists():
                shutil.copymode(old / name, new / name)
    if not _made_link(work / "current", "old"):
        _replace_in_turn(work, names)
        return
    _sync_parents(old, names)
    for name in names:
        _point(folder / name, _link_text(work, name), work)
    _sync_parents(folder, names)
    _point(work / "current", "new", work)
    sync_folder(work)


def _made_link(path: Path, folder: str) -> bool:
    if sys.platform == "win32":  # which can't rename one link to a folder over another
        return False
    try:
        path.symlink_to(folder, target_is_directory=True)
    except OSError:  # this file system has no symbolic links
        return False
    return True


def _link_text(work: Path, name: Path) -> str:
    return os.path.relpath(work / "current" / name, (work.parent / name).parent.resolve())


def _point(path: Path, target: str, work: Path) -> None:
    (work / "link").symlink_to(target)
    os.replace(work / "link", path)


def _sync_parents(folder: Path, names: Collection[Path]) -> None:
    for parent in {name.parent for name in names}:
        sync_folder(folder / parent)


def _settle(work: Path) -> None:
    """Put the files that the links lead to in their places."""
    if not work.exists():
        return
    names = _files_in(work / "old") | _files_in(work / "new")
    for name in names:
        path = work.parent / name
        if path.is_symlink() and os.readlink(path) == _link_text(work, name):
            if path.exists():
                os.replace(work / "current" / name, path)
            else:
                path.unlink()
    _sync_parents(work.parent, names)
    shutil.rmtree(work)


def _replace_in_turn(work: Path, names: list[Path]) -> None:
    """An error undoes the work, but a kill can't."""

    def take(source: Path, name: Path) -> None:
        if (source / name).exists():
            os.replace(source / name, work.parent / name)
        else:
            (work.parent / name).unlink(missing_ok=True)

    try:
        for name in names:
            take(work / "new", name)
    except BaseException:
        for name in names:
            take(work / "old", name)
        raise
