"""What tests use besides their base class."""

from __future__ import annotations

import functools
import tempfile
import unittest
from collections.abc import Callable, Mapping
from typing import Any

from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._framework.annotations import Message


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


@public
def get_temp_dir() -> str:
    """A folder for all tests of this process, which is removed when it ends."""
    return _temporary_folder().name


@public
def assert_equal_graph_def(expected: Message, actual: Message) -> None:
    """Raise AssertionError unless two GraphDefs have the same nodes, in any order."""
    wanted, found = ({node.name: node for node in graph.node} for graph in (expected, actual))
    for name in sorted(wanted.keys() | found.keys()):
        if wanted.get(name) != found.get(name):
            raise AssertionError(f"The graphs differ in node {name!r}:\n{wanted.get(name)}\nand\n{found.get(name)}")


@public
def disable_with_predicate(
    pred: Callable[[], bool], skip_message: str
) -> Callable[[Callable[..., object]], Callable[..., object]]:
    """A decorator that skips a test if `pred()` is true when it runs."""

    def decorate(test: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(test)
        def run(case: unittest.TestCase, *args: object, **kwargs: object) -> object:
            return case.skipTest(skip_message) if pred() else test(case, *args, **kwargs)

        return run

    return decorate


class Benchmark:
    """The base of classes whose methods time something and report it."""

    def report_benchmark(
        self, iters: int | None = None, cpu_time: float | None = None, wall_time: float | None = None,
        throughput: float | None = None, extras: Mapping[str, object] | None = None, name: str | None = None,
        metrics: list[Mapping[str, Any]] | None = None,
    ) -> None:  # fmt: skip
        figures: dict[str, object] = {
            "iters": iters,
            "cpu_time": cpu_time,
            "wall_time": wall_time,
            "throughput": throughput,
        }
        figures |= {**(extras or {}), **{metric["name"]: metric["value"] for metric in metrics or ()}}
        print(f"{name or type(self).__name__}:", *(f"{key}={x}" for key, x in figures.items() if x is not None))
