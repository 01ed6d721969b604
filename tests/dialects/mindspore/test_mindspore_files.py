"""MindRecord, MindIR and ONNX files: those that MindSpore wrote, round trips, and failures."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from onnxruntime import InferenceSession

from pangrad.core import trees
from pangrad.core.errors import DataError, ShapeError, UnsupportedError
from pangrad.dialects import mindspore as ms
from pangrad.dialects.mindspore import dataset, nn, ops
from pangrad.dialects.mindspore.mindrecord import FileReader, FileWriter

FILES = Path(__file__).parents[2] / "formats" / "files" / "mindspore"
IMAGES = ms.Tensor(np.random.RandomState(0).standard_normal((2, 3, 8, 8)), ms.float32)
SCHEMA = {"label": {"type": "int32"}, "ids": {"type": "int64", "shape": [-1]}}


def written(path, rows, shards=1):
    writer = FileWriter(path, shards, overwrite=True)
    writer.set_page_size(1 << 15)
    writer.add_schema(SCHEMA)
    writer.write_raw_data(rows)
    return writer


def test_reads_the_rows_that_mindspore_wrote():
    last = list(FileReader(FILES / "rows.mindrecord").get_next())[-1]
    assert (last["name"], last["weight"], last["data"]) == ("é" * 60, 1.0, b"ababab")
    assert (last["ids"].tolist(), last["box"].tolist()) == ([-(2**40), 127], [[3], [6]])


def test_rows_of_every_width_cross_pages_and_shards(tmp_path):
    rng = np.random.default_rng(0)
    edges = [sign * (1 << bits) - step for bits in (7, 15, 31, 62) for sign in (1, -1) for step in (0, 1)]
    rows = [{"label": n, "ids": rng.choice(edges, rng.integers(0, 90))} for n in range(600)]
    written(tmp_path / "set", rows, 3).commit()
    found = dataset.MindDataset(tmp_path / "set1", ["ids"], shuffle=False).create_tuple_iterator(output_numpy=True)
    assert [ids.tolist() for (ids,) in found] == [row["ids"].tolist() for row in rows]


@pytest.mark.parametrize("row", [{"label": 1}, {"label": 2**31, "ids": [1]}, {"label": 1, "ids": [0.5]}])
def test_a_row_that_does_not_fit_is_refused(tmp_path, row):
    with pytest.raises(ValueError, match="column"):
        written(tmp_path / "set", [row])


def test_nothing_is_replaced_before_the_commit(tmp_path):
    written(tmp_path / "set", [{"label": 1, "ids": [1]}]).commit()
    writer = written(tmp_path / "set", [])
    assert FileReader(tmp_path / "set").len() == 1
    del writer
    assert sorted(path.name for path in tmp_path.iterdir()) == ["set", "set.db"]
    careful = FileWriter(tmp_path / "set")
    careful.add_schema(SCHEMA)
    with pytest.raises(FileExistsError):
        careful.commit()


def test_a_cut_file_is_named(tmp_path):
    for name, read in (("rows.mindrecord", dataset.MindDataset), ("net.mindir", ms.load)):
        path = shutil.copy(FILES / name, tmp_path)
        Path(path).write_bytes(Path(path).read_bytes()[:-40])
        with pytest.raises(DataError, match=name):
            read(path)


def test_runs_and_trains_the_graph_that_mindspore_wrote():
    net, x = nn.GraphCell(ms.load(FILES / "net.mindir")), ops.ones((1, 1, 4, 4))
    np.testing.assert_allclose(net(x).asnumpy(), np.load(FILES / "net.npy"), rtol=1e-5)
    (grad,) = ms.grad(lambda: net(x)[0, 0], None, [net.parameters_dict()["5.bias"]])()
    assert grad[0] > 0
    with pytest.raises(ShapeError, match=r"net\.mindir"):
        net(IMAGES)


class Mixed(nn.Cell):
    def __init__(self):
        super().__init__()
        windows = nn.Conv2d(3, 4, 3, 2), nn.BatchNorm2d(4), nn.Conv2dTranspose(4, 4, 3, 2), nn.MaxPool2d(3, 2, "same")
        self.windows = nn.SequentialCell(*windows, nn.GELU(), nn.AvgPool2d(2, 1, "same"), nn.Dropout(p=0.5))
        self.lstm, self.attend = nn.LSTM(16, 4, bidirectional=True), nn.TransformerEncoderLayer(8, 2, 8)

    def construct(self, x):
        y = self.attend(self.lstm(self.windows(x).reshape(len(x), 4, 16).swapaxes(0, 1))[0])
        return y.mean(0), (ops.topk(y, 2)[1], ops.where(y > 0, y, 0.0)[::-1, :, 1::2])


def test_exports_give_the_models_numbers(tmp_path):
    net = Mixed()
    wanted = [y.asnumpy() for y in trees.leaves(net(IMAGES))]
    ms.export(net.set_train(), IMAGES, file_name=tmp_path / "net", file_format="MINDIR")
    first, (second, third) = nn.GraphCell(ms.load(tmp_path / "net.mindir"))(IMAGES)
    ms.export(net, IMAGES, file_name=tmp_path / "net", file_format="ONNX")
    by_onnx = InferenceSession(str(tmp_path / "net.onnx")).run(None, {"input_0": IMAGES.asnumpy()})
    for got, want in zip([first, second, third, *by_onnx], wanted * 2, strict=True):
        np.testing.assert_allclose(np.asarray(got), want, atol=1e-4)


def test_a_free_size_is_for_onnx_alone(tmp_path):
    net, free = nn.Dense(3, 2), ms.Tensor(shape=[None, 3], dtype=ms.float32)
    ms.onnx.export(net, free, file_name=tmp_path / "net", input_names=["x"])
    assert InferenceSession(str(tmp_path / "net.onnx")).run(None, {"x": np.ones((7, 3), "f")})[0].shape == (7, 2)
    with pytest.raises(UnsupportedError, match="fixed sizes"):
        ms.export(net, free, file_name=tmp_path / "net", file_format="MINDIR")
