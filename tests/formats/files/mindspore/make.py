"""Writes the files beside it. Run it there, with MindSpore 2.10."""

import os

import mindspore as ms
import numpy as np
from mindspore import nn
from mindspore.mindrecord import FileWriter

writer = FileWriter("rows.mindrecord", overwrite=True)
writer.set_header_size(1 << 14)
writer.set_page_size(1 << 15)
arrays = {"ids": {"type": "int64", "shape": [-1]}, "box": {"type": "float32", "shape": [2, 1]}}
writer.add_schema({"name": {"type": "string"}, "weight": {"type": "float64"}, "data": {"type": "bytes"}, **arrays})
ids, box = np.array([1, -300, 70000, -(2**40), 127]), np.float32([[1], [2]])
writer.write_raw_data(
    [{"name": "é" * 20 * n, "weight": n / 3, "data": b"ab" * n, "ids": ids[n:], "box": box * n} for n in (1, 2, 3)]
)
writer.commit()
os.remove("rows.mindrecord.db")

ms.set_seed(0)
layers = (
    nn.Conv2d(1, 2, 3, has_bias=True),
    nn.BatchNorm2d(2),
    nn.ReLU(),
    nn.MaxPool2d(2, 2),
    nn.Flatten(),
    nn.Dense(8, 3),
)
net, x = nn.SequentialCell(*layers, nn.Softmax()), ms.ops.ones((1, 1, 4, 4))
ms.export(net, x, file_name="net", file_format="MINDIR")
np.save("net.npy", net(x).asnumpy())
