"""The static-graph API of Paddle 1, which Paddle 3 removed too."""

from __future__ import annotations

raise ModuleNotFoundError(
    "paddle.fluid is not supported by pangrad, which runs the dynamic-graph API of Paddle 2 and 3. "
    "Use paddle.nn and paddle.optimizer in its place.",
    name="paddle.fluid",
)
