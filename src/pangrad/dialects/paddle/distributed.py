"""What a program written for several devices needs to run as one process."""

from __future__ import annotations

import os
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.paddle.nn._layer import Layer

__all__ = ["ParallelEnv", "get_rank", "get_world_size", "init_parallel_env"]


class ParallelEnv:
    rank = local_rank = device_id = dev_id = 0
    world_size = nranks = 1


def get_rank(group: Any = None) -> int:
    return 0


def get_world_size(group: Any = None) -> int:
    return 1


def init_parallel_env() -> None:
    if int(os.environ.get("PADDLE_TRAINERS_NUM", "1")) > 1:
        raise UnsupportedError("pangrad trains a Paddle program in one process; start it without a launcher.")


class DataParallel(Layer):
    def __init__(self, layers: Layer, find_unused_parameters: bool = False) -> None:
        super().__init__()
        self._layers = layers

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self._layers(*inputs, **kwargs)

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        return self._layers.state_dict(*args, **kwargs)
