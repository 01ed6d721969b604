"""The readers of `paddle.dataset`, on small files in the place of the downloads."""

import gzip
import io
import tarfile
import zipfile

import pytest

from pangrad.dialects.paddle.dataset import conll05, imdb, imikolov, movielens, wmt16


@pytest.fixture
def cached(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def write(name, content):
        path = tmp_path / ".cache/paddle/dataset" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
            return
        with tarfile.open(path, "w:gz") as archive:
            for member, data in content.items():
                entry = tarfile.TarInfo(member)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))

    return write


def test_imdb(cached):
    reviews = {"aclImdb/train/neg/0.txt": b"Bad! " * 151, "aclImdb/test/pos/0.txt": b"not bad"}
    cached("imdb/imdb%2FaclImdb_v1.tar.gz", reviews)
    words = imdb.word_dict()
    assert words == {b"bad": 0, "<unk>": 1}
    assert (list(imdb.train(words)()), list(imdb.test(words)())) == ([([0] * 151, 1)], [([1, 0], 0)])


def test_imikolov(cached):
    texts = {"./simple-examples/data/ptb.train.txt": b"a a b\r\n", "./simple-examples/data/ptb.valid.txt": b"a\n"}
    cached("imikolov/imikolov%2Fsimple-examples.tgz", texts)
    words = imikolov.build_dict(1)
    assert words == {b"a": 0, "<e>": 1, "<s>": 2, "<unk>": 3}
    assert list(imikolov.train(words, 4)()) == [(2, 0, 0, 3), (0, 0, 3, 1)]
    assert list(imikolov.test(words, 0, imikolov.DataType.SEQ)()) == [([2, 0], [0, 1])]


def test_movielens(cached):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("ml-1m/movies.dat", "7::The End (1999)::War|Drama\n")
        archive.writestr("ml-1m/users.dat", "3::F::25::4::0\n")
        archive.writestr("ml-1m/ratings.dat", "3::7::4::0\n")
    cached("movielens/movielens%2Fml-1m.zip", buffer.getvalue())
    assert (list(movielens.train()()), list(movielens.test()())) == ([[3, 1, 2, 4, 7, [1, 0], [1, 0], [3.0]]], [])
    assert (movielens.max_user_id(), movielens.max_movie_id(), movielens.max_job_id()) == (3, 7, 4)
    assert [*movielens.movie_categories(), *movielens.get_movie_title_dict()] == ["Drama", "War", "end", "the"]
    assert (movielens.movie_info()[7].title, movielens.user_info()[3].is_male) == ("The End ", False)


def test_conll05(cached):
    for name, content in {
        "wordDict.txt": b"?\nwe\ngo\n",
        "verbDict.txt": b"go\n",
        "targetDict.txt": b"B-A\nB-V\n",
    }.items():
        cached(f"conll05st/conll05st%2F{name}", content)
    cached("conll05st/conll05st%2Femb", b"")
    parts = {"words": b"we\ngo\n\n", "props": b"- (A*)\ngo (V*)\n\n"}
    members = {f"conll05st-release/test.wsj/{x}/test.wsj.{x}.gz": gzip.compress(text) for x, text in parts.items()}
    cached("conll05st/conll05st-tests.tar.gz", members)
    assert conll05.get_dict()[2] == {"B-A": 0, "I-A": 1, "B-V": 2, "I-V": 3, "O": 4}
    assert list(conll05.test()()) == [([1, 2], [0, 0], [1, 1], [2, 2], [0, 0], [0, 0], [0, 0], [1, 1], [0, 2])]
    assert conll05.get_embedding().endswith("emb")


def test_wmt16(cached):
    cached("wmt16/wmt16.tar.gz", {"wmt16/train": b"a b b\tx\n", "wmt16/test": b"b\ty\n", "wmt16/val": b"b\tx\n"})
    assert wmt16.get_dict("en", 4, reverse=True) == {0: "<s>", 1: "<e>", 2: "<unk>", 3: "b"}
    assert list(wmt16.train(4, 4)()) == [([0, 2, 3, 3, 1], [0, 3], [3, 1])]
    assert [next(x(4, 4, "de")())[0] for x in (wmt16.test, wmt16.validation)] == [[0, 2, 1], [0, 3, 1]]
