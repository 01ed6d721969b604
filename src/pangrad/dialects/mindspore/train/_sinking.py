"""Steps that fetch their own data."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from pangrad.core.recording import recorded
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore.train.model import DatasetHelper

if TYPE_CHECKING:
    from pangrad.dialects.mindspore.dataset import Dataset


def _epoch_after_epoch(dataset: Dataset) -> Iterator[Tree]:
    rows = DatasetHelper(dataset)
    while True:
        row = None
        for row in rows:
            yield row
        if row is None:
            raise ValueError("The dataset is empty. With drop_remainder=True, it needs at least one whole batch.")


@public(hints=("jit_config", "input_signature"))
def data_sink(
    fn: Callable[..., Tree],
    dataset: Dataset,
    sink_size: int = 1,
    jit_config: object = None,
    input_signature: Tree = None,
) -> Callable[[], Tree]:
    """A function that runs `fn` on each of the dataset's next `sink_size` rows, and gives the last result.

    After the last row, the next epoch begins.
    """
    if sink_size < 1:
        raise ValueError(f"sink_size must be positive, not {sink_size}.")
    rows = _epoch_after_epoch(dataset)

    @functools.wraps(fn, updated=())
    def run() -> Tree:
        for _ in range(sink_size):
            result = recorded(fn, *next(rows))
        return result

    return run
