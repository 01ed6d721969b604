import numpy as np
import pytest

from pangrad.core.errors import DataError
from pangrad.dialects import mindspore as ms
from pangrad.dialects.mindspore import Tensor, nn


@pytest.mark.parametrize("label", [3, -1])
def test_a_label_out_of_range_raises_and_changes_nothing(label):
    net = nn.Dense(2, 3, "ones")
    optimizer = nn.Momentum(net.trainable_params(), 0.1, 0.9)
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.SoftmaxCrossEntropyWithLogits(True, "mean")), optimizer)
    with pytest.raises(IndexError, match=str(label)):
        step(ms.ops.ones((2, 2)), Tensor([0, label], ms.int32))
    assert (net.weight.asnumpy() == 1).all()
    assert optimizer.global_step.tolist() == [0]


def test_a_mismatched_checkpoint_names_the_file_and_the_parameter(tmp_path):
    ms.save_checkpoint(nn.Dense(2, 3, bias_init="ones"), tmp_path / "old")
    net = nn.Dense(4, 3)
    with pytest.raises(RuntimeError, match=r"old\.ckpt.*weight has shape \(3, 4\)"):
        ms.load_checkpoint(tmp_path / "old.ckpt", net)
    assert not net.bias.asnumpy().any()


def test_a_damaged_checkpoint_names_the_file(tmp_path):
    path = tmp_path / "cut.ckpt"
    ms.save_checkpoint(nn.Dense(2, 3), path)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(DataError, match=r"cut\.ckpt"):
        ms.load_checkpoint(path)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    path = tmp_path / "kept.ckpt"
    ms.save_checkpoint({"a": Tensor([1.0])}, path)
    with pytest.raises(TypeError, match="complex"):
        ms.save_checkpoint({"a": Tensor([2.0]), "b": Tensor(np.array([1j]))}, path)
    assert ms.load_checkpoint(path)["a"].tolist() == [1.0]


def test_an_absent_accelerator_warns_once(capsys, monkeypatch):
    monkeypatch.setattr("pangrad.dialects.kit.accelerators._absent_accelerators", set())
    for _ in range(2):
        ms.set_context(device_target="Ascend")
    assert capsys.readouterr().err.count("Ascend") == 1
    assert ms.get_context("device_target") == "CPU"


def test_a_csv_file_may_be_untidy_and_a_bad_cell_names_its_line(tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(b"\xef\xbb\xbfa,b\r\n\r\n1,x\r\n")
    rows = ms.dataset.CSVDataset(path, column_defaults=[0, ""]).create_dict_iterator()
    assert [(int(row["a"]), str(row["b"])) for row in rows] == [(1, "x")]
    with pytest.raises(DataError, match=r"table\.csv, line 3"):
        ms.dataset.CSVDataset(path, column_defaults=[0, 0])


@pytest.mark.parametrize(("saved", "extra"), [([], None), (nn.Dense(1, 1), {"weight": 3})])
def test_a_save_that_would_lose_the_weights_is_refused(tmp_path, saved, extra):
    path = tmp_path / "net.ckpt"
    ms.save_checkpoint(nn.Dense(1, 1, "ones"), path)
    with pytest.raises(ValueError, match=r"net\.ckpt"):
        ms.save_checkpoint(saved, path, append_dict=extra)
    assert ms.load_checkpoint(path)["weight"].tolist() == [[1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ms.grad(lambda x: x * x)(Tensor([1, 2])), "gradients of integers"),
        (lambda: ms.ops.slice(Tensor([1, 2]), (1,), (4,)), "doesn't fit"),
        (lambda: ms.ops.narrow(Tensor([1, 2]), 0, -1, 1), "doesn't hold"),
        (lambda: ms.dataset.vision.Crop((1, 1), 2)(np.zeros((2, 2))), "doesn't fit"),
        (lambda: list(ms.dataset.NumpySlicesDataset([1], sampler=[-1])), "row -1"),
        (lambda: list(ms.dataset.GeneratorDataset([1.5], ["a"], [ms.int32])), "column_types"),
        (lambda: ms.load_param_into_net(nn.PReLU(), {"w": Tensor([1], ms.float16)}, True), "Float16"),
    ],
)
def test_what_would_give_a_wrong_number_raises(call, message):
    with pytest.raises(Exception, match=message):
        call()
