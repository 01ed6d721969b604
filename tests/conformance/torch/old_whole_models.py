"""Layers pickled without the attributes that later releases added still run."""
import io

import torch
from torch import nn

x, rows = torch.randn(2, 2, 4, 4), torch.randn(3, 2, 4)
for layer, given, absent in [
    (nn.Conv2d(2, 2, 3), x, ["padding_mode", "_reversed_padding_repeated_twice"]),
    (nn.Upsample(scale_factor=2), x, ["recompute_scale_factor"]),
    (nn.Softmax(), x, ["dim"]),
    (nn.LSTM(4, 2), rows, ["proj_size"]),
    (nn.Linear(4, 2), rows, ["_non_persistent_buffers_set", "_load_state_dict_post_hooks", "_backward_pre_hooks"]),
    (nn.utils.spectral_norm(nn.Linear(4, 2)).eval(), rows, []),
]:
    file, want = io.BytesIO(), layer(given)[0]
    for name in absent:
        del vars(layer)[name]
    torch.save(layer, file, _use_new_zipfile_serialization=False)
    file.seek(0)
    loaded = torch.load(file, weights_only=False)
    print(type(loaded).__name__, torch.allclose(loaded(given)[0], want), list(loaded.state_dict()))
