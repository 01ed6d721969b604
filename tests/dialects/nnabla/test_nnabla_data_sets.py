"""CSV data sets and caches: as people save them, damaged, and interrupted."""

import pickle
import random
import wave
from pathlib import Path

import numpy as np
import pytest

import pangrad as pg
from pangrad.dialects.nnabla.utils.create_cache import CreateCache
from pangrad.dialects.nnabla.utils.data_iterator import data_iterator_cache, data_iterator_csv_dataset
from pangrad.dialects.nnabla.utils.data_source import DataSourceWithFileCache, SimpleDataSource
from pangrad.dialects.nnabla.utils.data_source_loader import load
from pangrad.formats import hdf5

TABLE = "v__0,v__1,y:label\n0.5,-2,1\n1.5,3,0\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch_of(content):
    Path("set.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    with data_iterator_csv_dataset("set.csv", 2, with_file_cache=False) as batches:
        return [x.tolist() for x in batches.next()]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", ";"),
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        TABLE.replace("\n", ",,\n,,,,\n\n"),
        TABLE.replace("label", "label;cat;dog"),
        '"v__0","#why","v__1","y"\n"0.5","a,\nb","-2","1"\n1.5,,3,0',
    ],
)
def test_a_table_is_read_however_it_was_saved(content):
    assert batch_of(content) == [[[0.5, -2], [1.5, 3]], [[1], [0]]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,y\n", "no samples"),
        (TABLE.encode("utf-16"), "not UTF-8"),
        (TABLE.partition("\n")[2], "line 1: expected a header"),
        ("My samples\n" + TABLE, "line 2: .* on line 1|line 2: 'v__0"),
        (TABLE.replace(",", ";").replace(".", ","), "line 2: '0,5' under 'v__0'"),
        (TABLE.replace("-2", ""), "line 2: '' under 'v__1'"),
        (TABLE + "1,2,3,4\n", "line 4: a cell has no heading"),
        ("x,x\n1,2\n", "two columns are named 'x'"),
        ("x,y\nabsent.png,1\n", "line 2: can't read .*absent.png"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(content, cause):
    with pytest.raises(pg.DataError, match=f"set.csv.*(?:{cause})"):
        batch_of(content)


def numbers(start):
    return SimpleDataSource(lambda index: (np.array([start + index]),), 250)


def test_an_old_cache_outlives_a_failed_write_and_gives_way_to_a_whole_one():
    DataSourceWithFileCache(numbers(0), "cache")
    before = sorted(Path("cache").iterdir())
    with pytest.raises(ZeroDivisionError):
        DataSourceWithFileCache(SimpleDataSource(lambda i: (np.array([1 // int(i != 220)]),), 250), "cache")
    assert sorted(Path("cache").iterdir()) == before
    assert data_iterator_cache("cache", 250).next()[0][:, 0].tolist() == list(range(250))
    DataSourceWithFileCache(numbers(1000), "cache")
    assert data_iterator_cache("cache", 250).next()[0][:, 0].tolist() == list(range(1000, 1250))
    assert len(list(Path("cache").iterdir())) == len(before)


def test_a_cache_may_be_hdf5_files_with_no_index():
    Path("cache").mkdir()
    for part in range(2):
        with hdf5.created(f"cache/{part}.h5") as root:
            root["x"], root["y"] = np.full((2, 1), 51 * part, np.uint8), np.arange(2)
    x, y = data_iterator_cache("cache", 4).next()
    assert (x.ravel().tolist(), y.tolist()) == (pytest.approx([0, 0, 0.2, 0.2]), [0, 1, 0, 1])


class Planted:
    def __reduce__(self):
        return open, ("planted", "w")


def test_a_pickle_in_a_cache_or_a_cell_is_refused():
    DataSourceWithFileCache(numbers(0), "cache")
    part = next(Path("cache").glob("*00000099.npy"))
    for write in (
        lambda: np.save(part, np.array([Planted()] * 100)),
        lambda: part.write_bytes(pickle.dumps(Planted())),
    ):
        write()
        with pytest.raises(pg.DataError, match=part.name):
            data_iterator_cache("cache", 1).next()
        with pytest.raises(pg.DataError, match=part.name):
            batch_of(f"x\n{part}\n")
    assert not Path("planted").exists()


def test_damaged_files_are_read_or_named():
    Path("set.csv").write_text(TABLE)
    Path("matrix.csv").write_text("1,2\n3,4\n")
    np.save("array.npy", np.arange(4))
    with wave.open("sound.wav", "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8))
    CreateCache("set.csv").create("cache")
    readers = {Path(name): lambda path: load(path.suffix)(path) for name in ("matrix.csv", "array.npy", "sound.wav")}
    readers[Path("set.csv")] = lambda path: batch_of(path.read_bytes())
    readers |= dict.fromkeys(sorted(Path("cache").iterdir()), lambda _: data_iterator_cache("cache", 2).next())
    rng, refusals = random.Random(0), []
    for path, read in readers.items():
        whole = path.read_bytes()
        for _ in range(60):
            start = rng.randrange(len(whole))
            patch = rng.choice([rng.randbytes(2), b"", b"99999999999", b",", b'"', b"\n", b"-"])
            path.write_bytes(whole[:start] + patch + whole[start + rng.choice([0, 1, 2, 1000]) :])
            try:
                read(path)
            except pg.PangradError as error:
                refusals.append((path.parts[0], str(error)))
        path.write_bytes(whole)
    assert len(refusals) > 200
    assert [message for name, message in refusals if name not in message] == []
