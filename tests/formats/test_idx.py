import gzip

import numpy as np
import pytest

from pangrad.core.errors import DataError
from pangrad.formats.idx import read_idx, write_idx

BYTES = bytes.fromhex("00000802 00000002 00000003 0102030405ff")
FILES = [
    (BYTES, np.array([[1, 2, 3], [4, 5, 255]], np.uint8)),
    (bytes.fromhex("00000b01 00000002 0100 fffe"), np.array([256, -2], np.int16)),
    (bytes.fromhex("00000d01 00000001 3fc00000"), np.array([1.5], np.float32)),
    (bytes.fromhex("00000802 00000000 00000003"), np.zeros((0, 3), np.uint8)),
]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("content", "want"), FILES)
def test_read(tmp_path, pack, content, want):
    (tmp_path / "file").write_bytes(pack(content))
    got = read_idx(tmp_path / "file")
    np.testing.assert_array_equal(got, want, strict=True)
    assert got.flags.writeable


@pytest.mark.parametrize(("name", "unpack"), [("file", bytes), ("file.gz", gzip.decompress)])
@pytest.mark.parametrize(("want", "array"), FILES)
def test_write(tmp_path, name, unpack, want, array):
    write_idx(tmp_path / name, array)
    assert unpack((tmp_path / name).read_bytes()) == want


BAD = {
    "empty": (b"", "truncated"),
    "cut header": (BYTES[:7], "truncated"),
    "cut data": (BYTES[:-1], "needs 6 bytes of data but it holds 5"),
    "cut gzip": (gzip.compress(BYTES)[:-5], "truncated"),
    "bad checksum": (gzip.compress(BYTES)[:-8] + bytes(8), "damaged"),
    "too long": (BYTES + b"\0", "more than"),
    "huge claim": (bytes.fromhex("00000802 ffffffff ffffffff"), "truncated"),
    "web page": (b"<html>", "not an IDX file"),
}


@pytest.mark.parametrize(("content", "cause"), BAD.values(), ids=BAD)
def test_a_bad_file_gets_a_one_line_cause(tmp_path, content, cause):
    (tmp_path / "images").write_bytes(content)
    with pytest.raises(DataError, match=f"^[^\n]*images [^\n]*{cause}[^\n]*$"):
        read_idx(tmp_path / "images")
