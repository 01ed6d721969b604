"""A million ratings of films. A sample is a user, gender, age, job, film, categories, title and rating."""

from __future__ import annotations

import dataclasses
import functools
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pangrad.dialects.kit import public
from pangrad.dialects.paddle._downloads import dataset_file
from pangrad.dialects.paddle.reader import Reader
from pangrad.formats.files import blaming

__all__ = [
    "age_table", "get_movie_title_dict", "max_job_id", "max_movie_id", "max_user_id", "movie_categories", "movie_info",
    "test", "train", "user_info",
]  # fmt: skip

_URL, _MD5 = "https://dataset.bj.bcebos.com/movielens%2Fml-1m.zip", "c4d9eecfca2ab87c1945afe126590906"
age_table = [1, 18, 25, 35, 45, 50, 56]


@dataclasses.dataclass
class _Movie:
    index: int
    categories: list[str]
    title: str

    def value(self) -> list[object]:
        words = [_tables().words[word] for word in self.title.lower().split()]
        return [self.index, [_tables().categories[name] for name in self.categories], words]


@dataclasses.dataclass
class _User:
    index: int
    is_male: bool
    age: int  # a place in `age_table`
    job_id: int

    def value(self) -> list[object]:
        return [self.index, int(not self.is_male), self.age, self.job_id]


class _Tables(NamedTuple):
    movies: dict[int, _Movie]
    users: dict[int, _User]
    ratings: list[tuple[_User, _Movie, float]]
    words: dict[str, int]
    categories: dict[str, int]


@functools.cache
def _tables() -> _Tables:
    path = dataset_file(None, "movielens", _URL, _MD5, True)
    with blaming(str(path)), zipfile.ZipFile(path) as archive:

        def rows(name: str) -> Iterator[list[str]]:
            lines = archive.read(f"ml-1m/{name}.dat").removeprefix(b"\xef\xbb\xbf").splitlines()
            return (line.decode("latin-1").strip().split("::") for line in lines if line.strip())

        movies = {
            int(n): _Movie(int(n), kinds.split("|"), re.sub(r"\(\d+\)$", "", title))
            for n, title, kinds in rows("movies")
        }
        users = {
            int(n): _User(int(n), sex == "M", age_table.index(int(age)), int(job))
            for n, sex, age, job, _ in rows("users")
        }
        ratings = [
            (users[int(user)], movies[int(movie)], float(stars) * 2 - 5) for user, movie, stars, _ in rows("ratings")
        ]
    words = sorted({word for movie in movies.values() for word in movie.title.lower().split()})
    categories = sorted({name for movie in movies.values() for name in movie.categories})
    return _Tables(movies, users, ratings, *({x: n for n, x in enumerate(names)} for names in (words, categories)))


def _samples(for_test: bool) -> Iterator[list[object]]:
    ratings = _tables().ratings
    held_out = np.random.RandomState(0).random_sample(len(ratings)) < 0.1
    for (user, movie, rating), held in zip(ratings, held_out, strict=True):
        if held == for_test:
            yield [*user.value(), *movie.value(), [rating]]


@public
def train() -> Reader:
    """A reader of nine tenths of the ratings, which go from -3 to 5."""
    return functools.partial(_samples, False)


@public
def test() -> Reader:
    """A reader of the other tenth."""
    return functools.partial(_samples, True)


@public
def movie_info() -> dict[int, _Movie]:
    """Each film's `index`, `categories` and `title`."""
    return _tables().movies


@public
def user_info() -> dict[int, _User]:
    """Each user's `index`, `is_male`, `age` and `job_id`."""
    return _tables().users


@public
def movie_categories() -> dict[str, int]:
    """The ids of the categories."""
    return _tables().categories


@public
def get_movie_title_dict() -> dict[str, int]:
    """The ids of the words in titles."""
    return _tables().words


@public
def max_movie_id() -> int:
    """The highest number of a film."""
    return max(_tables().movies)


@public
def max_user_id() -> int:
    """The highest number of a user."""
    return max(_tables().users)


@public
def max_job_id() -> int:
    """The highest number of a job."""
    return max(user.job_id for user in _tables().users.values())
