"""The meta device, whose tensors have shapes and no values. Its ops allocate nothing and compute nothing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NoReturn

import numpy as np

from pangrad.core.allocator import Allocator
from pangrad.core.device import META, Usage
from pangrad.core.errors import NoValuesError
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.core.storage import new_storage
from pangrad.core.tensor import BaseTensor, new_tensor


class _NoBytes:
    def __init__(self, size: int) -> None:
        self.size = size


def blank(spec: Spec, cls: type[BaseTensor]) -> BaseTensor:
    return new_tensor(cls, new_storage(spec.nbytes, META), spec)


class Meta:
    """Takes a GPU's place, so that the layers above need no other branch than the one for a GPU."""

    device, arrays, name, capability = META, np, "meta", (0, 0)
    allocator = Allocator(lambda size: (_NoBytes(size), 0))

    def current(self) -> AbstractContextManager[None]:
        return nullcontext()

    def run(self, plan: Plan, operands: Sequence[object]) -> list[BaseTensor]:
        if any(spec.device is not META for spec in plan.results):
            self._refuse()
        return [blank(spec, plan.result_class) for spec in plan.results]

    def _refuse(self, *_: object) -> NoReturn:
        raise NoValuesError("A tensor on the meta device has no values; assign it some first.")

    array_over = adopt = lend = share = download = pinned = _refuse

    def synchronize(self) -> None:
        """Nothing ever runs."""

    reset_peak = release_cached = synchronize

    def usage(self) -> Usage:
        return Usage(0, 0, 0, 0, 0)
