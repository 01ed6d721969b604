"""The base class of unit tests: their sessions, folders and threads."""

from __future__ import annotations

import os
import random
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from types import SimpleNamespace
from typing import Any, TextIO

import numpy as np
from absl.testing import absltest

from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Message, Nested
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import Graph, reset_default_graph
from pangrad.dialects.tensorflow._framework.placement import device
from pangrad.dialects.tensorflow._ops.random import set_seed
from pangrad.dialects.tensorflow._sessions.session import Session, fetched_value, get_default_session
from pangrad.dialects.tensorflow.test._assertions import Assertions
from pangrad.dialects.tensorflow.test._tools import get_temp_dir

_SEED = 87654321


class _CheckedThread(threading.Thread):
    """Its error fails the test that joins it."""

    error: BaseException | None = None
    joined = False

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            self.error = error

    def join(self, timeout: float | None = None) -> None:
        super().join(timeout)
        self.joined = True
        if self.error is not None:
            raise AssertionError(f"Error in checkedThread: {self.error}") from self.error


def _eager_value(x: Nested) -> Nested:
    if x is None:
        return None
    if callable(x):
        return nest.map_structure(_eager_value, x())
    if isinstance(x, nest.Composite):
        return fetched_value(x, nest.map_structure(_eager_value, x._components()))
    if not hasattr(x, "numpy"):
        raise ValueError(f"Only tensors and variables can be evaluated, not a {type(x).__name__}.")
    return x.numpy()


class _EagerSession:
    """What `session()` gives where ops run at once."""

    def run(self, fetches: Nested, feed_dict: object = None) -> Nested:
        if feed_dict:
            raise RuntimeError("feed_dict is not supported when eager execution is enabled.")
        return nest.map_structure(_eager_value, fetches)


class TestCase(Assertions):
    """The base of a project's tests. Each starts with an empty graph and fixed seeds, and can compare tensors."""

    _cached: tuple[Session, tuple[Any, ...]] | None = None
    _folder: str | None = None

    def setUp(self) -> None:
        super().setUp()
        if self.id().endswith(".test_session"):
            self.skipTest("Not a test.")
        random.seed(_SEED)
        np.random.seed(_SEED)
        reset_default_graph()
        set_seed(_SEED)

    def get_temp_dir(self) -> str:
        """A folder of this test's own."""
        self._folder = self._folder or tempfile.mkdtemp(dir=get_temp_dir())
        return self._folder

    def evaluate(self, tensors: Nested) -> Nested:
        """The values of tensors as arrays, in eager code or in a graph."""
        if executing_eagerly():
            return _EagerSession().run(tensors)
        if (session := get_default_session()) is not None:
            return session.run(tensors)
        with self.test_session() as session:
            return session.run(tensors)

    @contextmanager
    def _using(self, session: Session, use_gpu: bool, force_gpu: bool) -> Iterator[Session]:
        with session.graph.as_default(), session.as_default():
            if use_gpu and not force_gpu:
                yield session
            else:
                with device("/device:GPU:0" if force_gpu else "/device:CPU:0"):
                    yield session

    @contextmanager
    def session(
        self, graph: Graph | None = None, config: Message = None, use_gpu: bool = True, force_gpu: bool = False
    ) -> Iterator[Any]:
        """A block with a new default session, which is closed at its end."""
        if executing_eagerly():
            yield _EagerSession()
            return
        with Session(graph=graph, config=config) as session, self._using(session, use_gpu, force_gpu):
            yield session

    @contextmanager
    def cached_session(
        self, graph: Graph | None = None, config: Message = None, use_gpu: bool = True, force_gpu: bool = False
    ) -> Iterator[Any]:
        """Like `session`, but each block of one test gets the same."""
        if executing_eagerly():
            yield _EagerSession()
            return
        if self._cached is None:
            self._cached = Session(graph=graph, config=config), (graph, config, force_gpu)
            self.addCleanup(self._close_cached)
        session, settings = self._cached
        if any(old is not new for old, new in zip(settings, (graph, config, force_gpu), strict=True)):
            raise ValueError("The cached session was made with another graph or config. Use `self.session()`.")
        with self._using(session, use_gpu, force_gpu):
            yield session

    def _close_cached(self) -> None:
        if self._cached is not None:
            self._cached[0].close()
        self._cached = None

    def test_session(
        self, graph: Graph | None = None, config: Message = None, use_gpu: bool = True, force_gpu: bool = False
    ) -> AbstractContextManager[Any]:
        """The older name of `cached_session` or, given a graph, of `session`."""
        if self.id().endswith(".test_session"):  # runners take it for a test
            self.skipTest("Not a test.")
        if graph is None:
            settings = (None, config, force_gpu) if self._cached is None else self._cached[1]
            return self.cached_session(settings[0], settings[1], use_gpu, settings[2])
        return self.session(graph, config, use_gpu, force_gpu)

    def checkedThread(
        self,
        target: Callable[..., object],
        args: Sequence[object] | None = None,
        kwargs: dict[str, object] | None = None,
    ) -> threading.Thread:
        """A thread that must be joined, and whose error fails the test."""
        thread = _CheckedThread(target=target, args=args or (), kwargs=kwargs)
        self.addCleanup(lambda: self.assertTrue(thread.joined, "A checked thread was not joined."))
        return thread

    @contextmanager
    def captureWritesToStream(self, stream: TextIO) -> Iterator[SimpleNamespace]:
        """A block whose output to `sys.stdout` or `sys.stderr` is kept, and given by the result's `contents()`."""
        if stream not in (sys.stdout, sys.stderr):
            raise ValueError("Only sys.stdout and sys.stderr can be captured.")
        with (redirect_stdout if stream is sys.stdout else redirect_stderr)(StringIO()) as written:
            yield SimpleNamespace(contents=written.getvalue)


@public
def main(argv: Sequence[str] | None = None) -> None:
    """Run the tests of the main module, and exit."""
    os.environ.setdefault("TEST_TMPDIR", get_temp_dir())
    absltest.main(**({} if argv is None else {"argv": list(argv)}))
