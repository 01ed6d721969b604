import errno
import os
import subprocess
import sys

import pytest

from pangrad.formats.atomic import atomic_path, atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.fixture
def target(tmp_path):
    (tmp_path / "model").write_bytes(b"old")
    return tmp_path / "model"


def test_the_old_file_stays_until_the_block_ends(target):
    with atomic_write(target, "w") as file:
        file.write("né\n")
        file.flush()
        assert target.read_bytes() == b"old"
    assert target.read_bytes() == b"n\xc3\xa9\n"
    assert os.listdir(target.parent) == ["model"]


def test_an_interrupt_leaves_the_old_file_and_no_draft(target):
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as draft:
        draft.write_bytes(b"half")
        raise KeyboardInterrupt
    assert target.read_bytes() == b"old"
    assert os.listdir(target.parent) == ["model"]


def test_a_disk_found_full_at_sync_loses_nothing(target, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*model'"), atomic_write(target) as file:
        file.write(b"new")
    assert target.read_bytes() == b"old"
    assert os.listdir(target.parent) == ["model"]


@posix
def test_a_kill_loses_nothing(target):
    program = f"""
import os
from pangrad.formats.atomic import atomic_write
with atomic_write({str(target)!r}) as file:
    file.write(bytes(100_000))
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    assert target.read_bytes() == b"old"


def test_a_missing_folder_is_reported_by_the_name_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, atomic_write(tmp_path / "absent" / "model"):
        pass
    assert caught.value.filename == str(tmp_path / "absent" / "model")


@posix
def test_links_and_permissions_are_kept(target):
    target.chmod(0o640)
    link = target.with_name("latest")
    link.symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o640)


@posix
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with atomic_path(tmp_path / "pipe") as draft:
        assert draft == tmp_path / "pipe"
    assert draft.is_fifo()
