"""The version, and the settings of the whole process."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pangrad.core import threads
from pangrad.dialects.torch._public import plain

__version__ = "2.14.1+cpu"  # the release whose behaviour the dialect follows


class TorchVersion(str):
    """Compares as a version, so that "2.14" comes after "2.9"."""

    __module__ = "torch.torch_version"

    def _order(self, other: str | Sequence[int]) -> int:
        mine, its = _numbers(self), _numbers(other)
        return (mine > its) - (mine < its)

    def __lt__(self, other: str | Sequence[int]) -> bool:
        return self._order(other) < 0

    def __le__(self, other: str | Sequence[int]) -> bool:
        return self._order(other) <= 0

    def __gt__(self, other: str | Sequence[int]) -> bool:
        return self._order(other) > 0

    def __ge__(self, other: str | Sequence[int]) -> bool:
        return self._order(other) >= 0


def _numbers(version: str | Sequence[int]) -> tuple[int, ...]:
    parts = version if isinstance(version, tuple) else str(version).partition("+")[0].split(".")
    return (*(int(part) for part in parts if str(part).isdigit()), 0, 0, 0)[:3]


@dataclass
class _Settings:
    deterministic: bool = False
    warn_only: bool = False
    interop_threads: int = 1


_settings = _Settings()


@plain
def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Only remembered: every kernel is deterministic already."""
    _settings.deterministic, _settings.warn_only = mode, warn_only


@plain
def is_deterministic_algorithms_warn_only_enabled() -> bool:
    """What `use_deterministic_algorithms` was last told of `warn_only`."""
    return _settings.warn_only


@plain
def are_deterministic_algorithms_enabled() -> bool:
    """What `use_deterministic_algorithms` was last told."""
    return _settings.deterministic


@plain
def get_deterministic_debug_mode() -> int:
    """2 if `use_deterministic_algorithms` is on, or else 0."""
    return 2 if _settings.deterministic else 0


@plain
def set_num_interop_threads(count: int) -> None:
    """Only remembered: ops run one after another, each on the threads of `set_num_threads`."""
    _settings.interop_threads = count


@plain
def get_num_interop_threads() -> int:
    """What `set_num_interop_threads` was last told."""
    return _settings.interop_threads


@plain(hints=("mode",))
def set_flush_denormal(mode: bool) -> bool:
    """False, which is how the original says that the setting is not available."""
    return False


@plain
def get_num_threads() -> int:
    """How many threads an op may use."""
    return threads.get_num_threads()


@plain
def set_num_threads(count: int) -> None:
    """Choose how many threads an op may use."""
    threads.set_num_threads(count)
