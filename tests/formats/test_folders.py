"""Several files are replaced as one, whatever step fails or is the last before a kill."""

import itertools
import os
import shutil
import threading
from pathlib import Path

import pytest

from pangrad.formats.folders import atomic_files

OLD = {"graph": "old", "data/values": "old", "fingerprint": "old", "data/notes": "mine"}
NEW = {"graph": "new", "data/values": "new", "extra": "new", "data/notes": "mine"}
CHANGES = ("replace", "symlink", "link", "unlink", "mkdir", "rmdir")


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def save(folder, text="new"):
    with atomic_files(folder, ["finger*"]) as draft:
        fill(draft, dict.fromkeys(["graph", "data/values", "extra"], text))


def seen(folder):
    return {name: (folder / name).read_text() for name in OLD | NEW if (folder / name).exists()}


def is_tidy(folder):
    return not any(path.is_symlink() or path.name.startswith(".") for path in folder.rglob("*"))


def before_each_change(patch, action):
    def watched(function):
        return lambda *args, **kwargs: (action(), function(*args, **kwargs))[1]

    for name in CHANGES:
        patch.setattr(os, name, watched(getattr(os, name)))


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_kill_at_any_moment_leaves_old_or_new_and_the_next_save_tidies_up(tmp_path, monkeypatch):
    folder, moments, copying = fill(tmp_path / "model", OLD), [], threading.Lock()

    def copy():
        if copying.acquire(blocking=False):
            moments.append(Path(shutil.copytree(folder, tmp_path / str(len(moments)), symlinks=True)))
            copying.release()

    with monkeypatch.context() as patch:
        before_each_change(patch, copy)
        save(folder)
    assert [files for files, _ in itertools.groupby(map(seen, moments))] == [OLD, NEW]
    for left in moments:
        save(left)
        assert seen(left) == NEW
        assert is_tidy(left)


@pytest.mark.parametrize("has_links", [True, False])
def test_an_interrupt_at_any_step_leaves_old_or_new(tmp_path, monkeypatch, has_links):
    def refuse(*args, **kwargs):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "symlink", refuse)
        monkeypatch.setattr(os, "link", refuse)
    for failing in itertools.count():
        folder, steps = fill(tmp_path / str(failing), OLD), itertools.count()

        def interrupt(failing=failing, steps=steps):
            if next(steps) == failing:
                raise KeyboardInterrupt

        try:
            with monkeypatch.context() as patch:
                before_each_change(patch, interrupt)
                save(folder)
        except KeyboardInterrupt:
            assert seen(folder) in (OLD, NEW)
        else:
            break
    assert seen(folder) == NEW
    assert is_tidy(folder)


@pytest.mark.skipif(os.name != "posix", reason="needs locks and modes")
def test_writers_take_turns_in_the_working_directory_and_keep_permissions(tmp_path, monkeypatch):
    monkeypatch.chdir(fill(tmp_path, OLD))
    Path("graph").chmod(0o640)
    threads = [threading.Thread(target=save, args=(".", str(number))) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert Path("graph").read_text() == Path("data/values").read_text() != "old"
    assert Path("graph").stat().st_mode & 0o777 == 0o640
    assert is_tidy(tmp_path)
