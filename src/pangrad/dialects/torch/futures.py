"""Values that another thread will give."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Generic, TypeVar

from pangrad.dialects.kit import hints, public

__all__ = ["Future", "collect_all", "wait_all"]

T = TypeVar("T")

Result = TypeVar("Result")


class Future(Generic[T]):
    """A result or an error that is set once, and can be waited for."""

    @hints("devices")
    def __init__(self, *, devices: object = None) -> None:
        self._future = futures.Future[T]()

    def done(self) -> bool:
        return self._future.done()

    def wait(self) -> T:
        return self._future.result()

    def value(self) -> T:
        if not self.done():
            raise RuntimeError("This future has no value yet; call wait().")
        return self.wait()

    def set_result(self, result: T) -> None:
        self._future.set_result(result)

    def set_exception(self, result: BaseException) -> None:
        self._future.set_exception(result)

    def add_done_callback(self, callback: Callable[[Future[T]], object]) -> None:
        self._future.add_done_callback(lambda _: callback(self))

    def then(self, callback: Callable[[Future[T]], Result]) -> Future[Result]:
        """The future of what `callback` gives for this one, once it is done."""
        following = Future[Result]()

        def follow(done: Future[T]) -> None:
            try:
                following.set_result(callback(done))
            except Exception as error:
                following.set_exception(error)

        self.add_done_callback(follow)
        return following


@public
def collect_all(futures: Sequence[Future[Result]]) -> Future[list[Future[Result]]]:
    """A future that gives these when all are done."""
    whole, given = Future[list[Future[Result]]](), list(futures)

    def wait_for_next(_done: object = None) -> None:
        if pending := next((each for each in given if not each.done()), None):
            pending.add_done_callback(wait_for_next)
        else:
            whole.set_result(given)

    wait_for_next()
    return whole


@public
def wait_all(futures: Sequence[Future[Result]]) -> list[Result]:
    """Their values, when all are done."""
    return [each.wait() for each in collect_all(futures).wait()]
