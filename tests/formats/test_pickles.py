import collections
import io
import pickle
import random

import numpy as np
import pytest

from pangrad.formats.pickles import PLAIN, RestrictedUnpickler, UnpicklingError, read_pickle

GRID = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
ARRAYS = {
    "plain": GRID,
    "fortran": np.asfortranarray(GRID),
    "permuted": GRID.transpose(1, 0, 2),
    "empty": np.zeros((0, 2), np.int8),
    "0-d": np.array(True),
    "text": np.array(["a", "çé"]),
    "objects": np.array([[None, "a"], [1, 2.5]], object).T,
    "dates": np.array(["2020-01-02"], "M8[D]"),
    "records": np.array([(1, [2.0, 3.0])], [("a", "i2"), ("b", "f8", 2)]),
}
CONTAINERS = [
    {1, 2}, frozenset("a"), b"", b"\xff", bytearray(b"\xff"), 1j, range(3), slice(1, 2), collections.Counter("aab"),
    collections.OrderedDict(a=(1, [2])), collections.defaultdict(list, a=[1]), collections.deque([1], 3),
    np.float64(1.5), np.int8(-3), np.str_(""), np.dtype(">i4"),
]  # fmt: skip


def loads(content, **options):
    return RestrictedUnpickler(io.BytesIO(content), "sample", **options).load()


@pytest.mark.parametrize("protocol", range(6))
def test_what_pickle_wrote_comes_back(protocol):
    arrays, containers, again = loads(pickle.dumps((ARRAYS, CONTAINERS, GRID), protocol))
    for name, want in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], want, strict=True)
        assert arrays[name].flags.writeable
    assert [(type(value), value) for value in containers] == [(type(value), value) for value in CONTAINERS]
    assert again is arrays["plain"]


@pytest.mark.parametrize(("encoding", "key"), [("latin1", "data"), ("bytes", b"data")])
def test_python_2_and_numpy_1_as_in_cifar(tmp_path, encoding, key):
    (tmp_path / "batch").write_bytes(
        b"\x80\x02}U\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x02\x85cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"
        b"\x89U\x02\x07\xfftbs."
    )
    assert read_pickle(tmp_path / "batch", encoding=encoding)[key].tolist() == [7, 255]


class Loud:
    def __init__(self, *arguments):
        raise AssertionError("ran")

    __setstate__ = __setitem__ = extend = __init__


REFUSED = {
    "unlisted name": (b"cos\ngetcwd\n)R.", "names 'os.getcwd'"),
    "call of an admitted class": (b"cuser\nLoud\n)R.", "calls"),
    "old-style call": (b"(iuser\nLoud\n.", "calls"),
    "change to a class": (b"cuser\nLoud\nN}Va\nK\x01s\x86b.", "changes"),
    "item of an instance": (b"cuser\nLoud\n)\x81NNs.", "changes"),
    "extending an instance": (b"cuser\nLoud\n)\x81(Ne.", "changes"),
    "method of a container": (b"ccollections\nCounter\n)R}Vkeys\ncuser\nLoud\nsb.", "changes"),
    "raw array": (b"cnumpy\nndarray\nK\x01\x85R.", "damaged"),
    "huge bytearray": (b"cbuiltins\nbytearray\nL1000000000000L\n\x85R.", "damaged"),
    "huge list": (b"cbuiltins\nlist\ncbuiltins\nrange\nL1000000000000L\n\x85R\x85R.", "damaged"),
    "huge claim": (b"\x8e" + (1 << 50).to_bytes(8, "little"), "truncated"),
    "deep key": (b"})" + b"\x85" * 200_000 + b"Ns.", "limit"),
    "doubling key": (b"})" + b"2\x86" * 60 + b"Ns.", "limit"),
    "empty": (b"", "truncated"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused(content, cause):
    with pytest.raises(pickle.UnpicklingError, match=f"^sample .*{cause}"):
        loads(content, admit=lambda module, name: Loud if module == "user" else None)


def test_an_admitted_class_is_rebuilt_without_running_its_code():
    got = loads(b"cuser\nLoud\n)\x81}Vsize\nK\x03sb.", admit=lambda module, name: Loud)
    assert (type(got), vars(got)) == (Loud, {"size": 3})


def test_arrays_can_be_left_off_the_list():
    with pytest.raises(UnpicklingError) as caught:
        loads(pickle.dumps(GRID, 2), allowed=PLAIN)
    assert caught.value.refused == "numpy._core.multiarray._reconstruct"


@pytest.mark.filterwarnings("ignore")
def test_damage_gives_a_value_or_our_error():
    rng, refused = random.Random(0), 0
    for _ in range(500):
        content = bytearray(pickle.dumps((ARRAYS, CONTAINERS), rng.choice([2, 4, 5])))
        content[rng.randrange(len(content))] = rng.randrange(256)
        try:
            loads(content)
        except UnpicklingError:
            refused += 1
    assert refused > 100
