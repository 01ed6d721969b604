"""Release 1's names for training in several processes."""

from pangrad.dialects.paddle.distributed import DataParallel, ParallelEnv
from pangrad.dialects.paddle.distributed import ParallelEnv as Env
from pangrad.dialects.paddle.distributed import init_parallel_env as prepare_context

__all__ = ["DataParallel", "Env", "ParallelEnv", "prepare_context"]
