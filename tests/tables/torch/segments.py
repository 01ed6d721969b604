"""Reductions over runs of rows, and what libraries ask of the process."""

import torch

[torch.segment_reduce(T(5, 2), how, lengths=C([2, 3], "int64")) for how in ("sum", "mean", "prod", "max", "min")]  # by value
torch.segment_reduce(T(5, 2), "sum", offsets=C([0, 1, 1, 5], "int64"), initial=2)
[torch.segment_reduce(T(4), how, offsets=C([1, 1, 3], "int64")) for how in ("mean", "max", "prod")]  # no gradient
torch.segment_reduce(T(4), "mean", offsets=C([0, 0, 4], "int64"), initial=0)
torch.is_deterministic_algorithms_warn_only_enabled()

# torch.multiprocessing.start_processes: tests/dialects/torch/test_for_libraries.py
# torch.utils.tensorboard.summary.hparams: tests/dialects/torch/test_for_libraries.py
