"""What a type checker tells a user of pangrad."""

import re
from pathlib import Path

from mypy import api

ROOT = Path(__file__).parents[1]
PROGRAM = """
import pangrad
from PIL import Image
from pangrad import data, nn, ops, optim, train
from pangrad.vision.transforms import functional
from pangrad.dialects import mindspore, nnabla, paddle, torch
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.nnabla import parametric_functions

x = pangrad.ones(3)
reveal_type(pangrad.zeros(3) @ x)  # pangrad.api.tensor.Tensor
reveal_type(pangrad.exp(2 * x).sum(axis=0))  # pangrad.api.tensor.Tensor
x.no_such_method()  # attr-defined
pangrad.no_such(x)  # attr-defined
ops.exp(x, 1, 2)  # call-overload
pangrad.sum(x, dim=0)  # call-arg
nn.Linear(3, "4")  # arg-type
reveal_type(nn.functional.cross_entropy(nn.functional.relu(x), x))  # pangrad.api.tensor.Tensor
reveal_type(functional.resize(Image.new("L", (4, 4)), 2))  # PIL.Image.Image
reveal_type(next(iter(data.Pipeline(["a"]).shuffle().map(len).take(1))))  # int
model, rows = nn.Linear(3, 2), data.random_split(data.TensorDataset(x, x), [2, 1])[0]
trainer = train.Trainer(model, nn.CrossEntropyLoss(), optim.Adam(model.parameters()))
trainer.fit(data.DataLoader(rows, 2, shuffle=True))[0]["train_loss"] + sum(y for _, y in data.DataLoader(rows))
train.Trainer(model, nn.functional.mse_loss, optim.Adam)  # arg-type
tf.no_such(x)  # attr-defined
torch.no_such(x)  # attr-defined
torch.zeros(3).no_such_method()  # attr-defined
reveal_type(torch.zeros(3).size(0) + torch.zeros(3).shape[0])  # int
reveal_type(torch.where(torch.ones(3) > 0, 1, 0).max())  # pangrad.dialects.torch._tensor.Tensor
torch.nn.utils.rnn.pad_sequence, torch.utils.data.DataLoader, torch.optim.lr_scheduler.StepLR
paddle.no_such(x)  # attr-defined
reveal_type(paddle.jit.to_static(paddle.nn.ReLU()))  # pangrad.dialects.paddle.nn._activations.ReLU
reveal_type(paddle.ones([2]).exp().sum(0))  # pangrad.dialects.paddle._tensor.Tensor
paddle.ones([2]).no_such_method()  # attr-defined
parametric_functions.affine(nnabla.Variable((1, 2)), 3, name="first")
parametric_functions.affine(nnabla.Variable((1, 2)), "3")  # arg-type
mindspore.no_such(x)  # attr-defined
nnabla.no_such(x)  # attr-defined
"""


def test_mistakes_are_caught_and_results_are_known(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)  # for the settings, and the cache that `make lint` has filled
    monkeypatch.setenv("MYPYPATH", str(ROOT / "src"))
    (program := tmp_path / "program.py").write_text(PROGRAM)
    report, _, _ = api.run([str(program)])
    said = re.findall(r'program.py:(\d+): (?:error: .*\[(.+)\]|note: Revealed type is "(.+)")$', report, re.MULTILINE)
    lines = enumerate(PROGRAM.splitlines(), 1)
    wanted = {number: line.partition("  # ")[2] for number, line in lines if "  # " in line}
    assert {int(number): code or revealed for number, code, revealed in said} == wanted
