"""Exported models give pangrad's outputs in ONNX Runtime, at sizes that the exporter never saw."""

import io

import numpy as np
import onnx
import onnxruntime
import pytest

import pangrad
from pangrad import nn, ops
from pangrad.dialects import torch
from pangrad.export import to_onnx
from pangrad.graph.tracing import trace
from pangrad.nn import functional
from pangrad.ops import resampling
from pangrad.vision import models


def normal(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def run(proto, *arrays):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    return session.run(None, {given.name: x for given, x in zip(session.get_inputs(), arrays, strict=True)})


def assert_agree(proto, function, *arrays, cls=pangrad):
    wanted = trace(function, [cls.tensor(x) for x in arrays]).outputs  # the references, which need no compiling
    for got, want in zip(run(proto, *arrays), wanted, strict=True):
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        np.testing.assert_allclose(got, want.array, rtol=1e-4, atol=1e-5)


class Tagger(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.embed, self.head = nn.Embedding(11, 6), nn.Linear(10, 3)
        self.rnn = kind(6, 5, num_layers=2, bidirectional=True, batch_first=True)

    def forward(self, ids):
        return self.head(self.rnn(self.embed(ids))[0][:, -1])


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.position = nn.Embedding(11, 8), nn.Embedding(9, 8)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, activation="gelu")

    def forward(self, ids):
        length = ids.shape[1]
        future = pangrad.triu(pangrad.ones((length, length), dtype=pangrad.bool), k=1)
        x = self.embed(ids) + self.position(pangrad.arange(length))
        return self.layer(x, src_mask=future, src_key_padding_mask=ids == 0)


def resnet():
    model = models.CifarResNet(8, 10, 3, 4)
    for name, x in model.named_buffers():
        if "running" in name:
            ops.write(x, pangrad.random.uniform(x.shape, 0.5, 1.5))
    return model


def ids(*shape):
    values = np.random.default_rng(1).integers(0, 11, shape)
    values[:, 0] = 1
    return values


NETWORKS = {
    "lenet5": (models.LeNet5, lambda n: normal(n, 1, 32, 32), "Conv"),
    "resnet": (resnet, lambda n: normal(n, 3, 8, 8), "BatchNormalization"),
    "lstm": (lambda: Tagger(nn.LSTM), lambda n: ids(n, 4), "LSTM"),
    "gru": (lambda: Tagger(nn.GRU), lambda n: ids(n, 4), "Sigmoid"),
    "transformer": (Encoder, lambda n: ids(n, 6), "LayerNormalization"),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_network_at_other_batch_sizes(name, tmp_path):
    build, inputs, operator = NETWORKS[name]
    model = build()
    to_onnx(model, inputs(1), tmp_path / "model.onnx")
    assert model.training
    proto = onnx.load(tmp_path / "model.onnx")
    assert operator in {node.op_type for node in proto.graph.node}
    assert proto.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "batch"
    for batch in (1, 7):
        assert_agree(proto, model.eval(), inputs(batch))
    with pangrad.no_grad():
        np.testing.assert_allclose(run(proto, inputs(7))[0], model(pangrad.tensor(inputs(7))).numpy(), atol=1e-4)


@pytest.mark.parametrize("name", ["lstm", "transformer"])
def test_free_length(name):
    model = NETWORKS[name][0]().eval()
    proto = to_onnx(model, ids(2, 6), free_axes={"input": {0: "batch", 1: "length"}})
    for shape in ((1, 1), (4, 9)):
        assert_agree(proto, model, ids(*shape))


def test_free_image_size():
    model = resnet().eval()
    proto = to_onnx(model, normal(1, 3, 12, 12), free_axes={"input": {0: "batch", 2: "height", 3: "width"}})
    assert_agree(proto, model, normal(4, 3, 17, 9))


def writes(x):
    y = pangrad.empty((x.shape[0], 5))
    row = y[:, 1]
    y[:, 3] = 7
    y[:, 1:3] = x[:, 0, 0, :2]
    y[:, 2] += 1
    y[:, pangrad.tensor([0, 4])] = x[:, 1, 1, :2]
    x *= 2
    return y, row + 0, x


def masked_lstm(x):
    steps = x.reshape((-1, 15, 8)).swapaxes(0, 1)
    state = pangrad.zeros((x.shape[0], 2))
    return ops.lstm(steps, (state, state), pangrad.tensor(normal(8, 2)), mask=steps[..., 0] > 0, reverse=True)


LIMITS = {"values": 300}
KERNEL = normal(4, 2, 3, 2)
FUNCTIONS = {  # of a batch of shape (4, 5, 6)
    "views": lambda x: (x[:, ::-2, None, 1, -4:], x.reshape((x.shape[0] * 2, -1)), x[x.shape[0] - 1], x.mT.mT),
    "windows": lambda x: (pangrad.sliding_windows(x, 2, 2, 2), pangrad.diagonal(x, offset=1), pangrad.tile(x, (2, 1))),
    "joins": lambda x: (pangrad.stack([x, x], axis=1), pangrad.concat([x, x > 0]), pangrad.roll(x, 2, axis=-1)),
    "pads": lambda x: [pangrad.pad(x, [(0, 0), (0, 0), (1, 2), (2, 0)], mode=m) for m in ("constant", "reflect")],
    "sums": lambda x: (x.sum(), pangrad.var(x, axis=0), pangrad.max(x, axis=(1, 2)), pangrad.any(x > 2, axis=1)),
    "places": lambda x: (
        pangrad.argmax(x),
        pangrad.argmin(x, axis=1),
        *pangrad.top_k(x, 2),
        ops.cumulative_sum(x, axis=2),
    ),
    "picks": lambda x: (x[pangrad.arange(x.shape[0]), -1, pangrad.argmax(x[:, 0, 0], axis=1) % 5], x / x.shape[0]),
    "one_hot": lambda x: pangrad.one_hot(pangrad.argmax(x, axis=1), 4),
    "floats": lambda x: [f(x) for f in (ops.expm1, ops.trunc, ops.round, ops.sign, functional.elu, functional.mish)],
    "logarithms": lambda x: (ops.log1p(abs(x)), ops.log2(abs(x)), ops.logaddexp(x, 1.0), x % -0.7, x // 0.7, x**3),
    "integers": lambda x: [f((x * 9).astype(pangrad.int64), -4) for f in (ops.floor_divide, ops.remainder, ops.fmod)],
    "booleans": lambda x: (ops.where(x > 0, x > 1, x < -1), (x > 0) < (x > 1), (x > 0) ^ (x != 1), ops.isnan(x)),
    "convolutions": lambda x: (
        ops.conv(x, pangrad.tensor(KERNEL), stride=2, padding="same", groups=2),
        ops.conv(x, pangrad.tensor(KERNEL), dilation=2, padding=1, groups=2),
        ops.conv_transpose(x, pangrad.tensor(KERNEL), stride=2, padding=1, output_padding=1),
        ops.conv_transpose(x, pangrad.tensor(KERNEL), stride=2, padding="same"),
    ),
    "pools": lambda x: (
        ops.max_pool(x, 2, ceil_mode=True),
        ops.avg_pool(x, 3, stride=2, padding=1, count_padding=False, ceil_mode=True),
        resampling.adaptive_avg_pool(x, (3, 4)),
        resampling.adaptive_max_pool(x, (1, 1)),
    ),
    "resizing": lambda x: [resampling.resize(x, (10, 7), method) for method in ("nearest", "linear", "cubic")],
    "norms": lambda x: (*ops.standardize(x, (0, 2)), functional.group_norm(x, 2, x[0, :, 0, 0]), ops.log_softmax(x)),
    "attention": lambda x: (ops.attend(x, x, x, causal=True), ops.attend(x, x, x, mask=x[..., :5] > 1)),
    "writes": writes,
    "masked_lstm": masked_lstm,
}


@pytest.mark.parametrize("opset", [13, 21])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name, opset):
    assert_agree(to_onnx(FUNCTIONS[name], normal(2, 4, 5, 6), opset=opset), FUNCTIONS[name], normal(4, 4, 5, 6))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: pangrad.cumulative_prod(x, axis=1), "export CumulativeProduct"),
        (lambda x: pangrad.atan2(x, x), "ONNX has no atan2"),
        (lambda x: x if x.sum() > 0 else -x, r"reads values .* __bool__, called at .*test_onnx.py:\d+"),
        (lambda x: x[x > 0], "reads values"),
        (lambda x: x + pangrad.random.normal((3,)), "random"),
        (lambda x: functional.dropout(x, 0.5), "at random"),
        (lambda x: pangrad.stack([row * 2 for row in x]), "a loop over it"),
        (lambda x: x.reshape((2, 3)), "fails with the sizes {'batch': 3}"),
        (lambda x: x * x.shape[0] ** 0.5, "changes with a free axis"),
        (lambda x: x[: x.shape[0] // 2], "no multiple of a free size"),
        (lambda x: x * 2 if x.shape[0] > 4096 else x, r"when 'batch' is 4097 \(see .*test_onnx.py:\d+"),
        (lambda x: x * 2 if len(x) == 1 else x, "when 'batch' is 1 "),
        (lambda x: x * 2 if x.shape[0] * 3 >= LIMITS["values"] else x, "when 'batch' is 100 "),
        (lambda x: x + 1 if x.shape[0] % 8 else x, "when 'batch' is 8 "),
        (lambda x: x / min(x.shape[0], 64), "when 'batch' is 65 "),
        (lambda x: pangrad.concat([x[at : at + 64].mean(0) for at in range(0, len(x), 64)]), "when 'batch' is 65 "),
        (lambda x: x * 2 if x.shape[0] > 10_000_000_000 else x + 1, "too large to try"),
        (lambda x: 3, "returns no tensor"),
    ],
)
def test_refusal_names_the_cause_and_keeps_the_file(function, message, tmp_path):
    (tmp_path / "model.onnx").write_text("earlier")
    with pytest.raises(pangrad.UnsupportedError, match=message):
        to_onnx(function, normal(2, 3), tmp_path / "model.onnx")
    assert (tmp_path / "model.onnx").read_text() == "earlier"


def test_a_decision_that_changes_no_answer_is_exported():
    def function(x):
        assert len(x) < 10**9
        if x.shape[0] > 10**10:
            raise ValueError("too long")
        if x.shape[0] > 64:
            return x + x
        return x * 2

    assert_agree(to_onnx(function, normal(2, 3)), function, normal(70, 3))


def test_a_split_that_only_larger_sizes_would_show_is_refused():
    with pytest.raises(pangrad.UnsupportedError, match="when 'batch' is 65 "):
        to_onnx(lambda x: torch.cat([part - part.mean() for part in x.split(64)]), torch.zeros(2, 3))


def test_eager_writes_agree_with_traced_ones():
    got = run(to_onnx(writes, normal(2, 4, 5, 6)), normal(4, 4, 5, 6))
    for ours, eager in zip(got, writes(pangrad.tensor(normal(4, 4, 5, 6))), strict=True):
        np.testing.assert_array_equal(ours, eager.numpy())


def test_a_loop_over_a_fixed_axis_is_unrolled():
    def function(x):
        return pangrad.stack([row * place for place, row in enumerate(x)])

    assert_agree(to_onnx(function, normal(2, 3), free_axes={}), function, normal(2, 3) + 1)


class TorchModel(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = torch.nn.LSTM(3, 4), torch.nn.Linear(4, 2)

    def forward(self, x, state, gain=1.0):
        y, (hidden, _) = self.lstm(x, state)
        return self.head(y.view(x.size(0), x.size(1), -1).relu_()) * gain, hidden


def test_torch_onnx_export():
    model, file = TorchModel(), io.BytesIO()
    example = (torch.zeros(6, 1, 3), (torch.zeros(1, 1, 4), torch.zeros(1, 1, 4)), {"gain": 2.0})
    axes = {"x": {0: "time", 1: "n"}, "h": [1], "c": {1: "rows"}, "y": {0: "time", 1: "n"}}
    torch.onnx.export(model, example, file, input_names=["x", "h", "c"], output_names=["y"], dynamic_axes=axes)
    proto = onnx.load_from_string(file.getvalue())
    assert [x.name for x in proto.graph.output] == ["y", "output_1"]
    assert "head.bias" in [x.name for x in proto.graph.initializer]
    arrays = normal(2, 4, 3), normal(1, 4, 4), normal(1, 4, 4) + 1
    assert_agree(proto, lambda x, h, c: model(x, (h, c), 2.0), *arrays, cls=torch)


def test_torch_onnx_export_keeps_sizes_fixed_unless_asked(tmp_path):
    model, x = torch.nn.Linear(3, 2), torch.zeros(4, 3)
    with pytest.warns(UserWarning, match="opset 13"):
        torch.onnx.export(model, x, tmp_path / "fixed.onnx", opset_version=11)
    assert onnx.load(tmp_path / "fixed.onnx").graph.input[0].type.tensor_type.shape.dim[0].dim_value == 4
    torch.onnx.export(model, (x,), dynamic_shapes=({0: "batch"},), dynamo=True).save(tmp_path / "free.onnx")
    assert_agree(onnx.load(tmp_path / "free.onnx"), model, normal(7, 3), cls=torch)


def upsampled(mode, **options):
    return lambda x: functional.interpolate(x, scale_factor=2, mode=mode, **options)


@pytest.mark.parametrize(
    ("function", "kinds"),
    [
        (functional.relu6, {"Clip"}),
        (functional.leaky_relu, {"LeakyRelu"}),
        (functional.elu, {"Elu"}),
        (functional.selu, {"Selu"}),
        (functional.hardswish, {"HardSigmoid", "Mul"}),
        (functional.gelu, {"Div", "Erf", "Add", "Mul"}),
        (nn.AdaptiveAvgPool2d(1), {"GlobalAveragePool"}),
        (upsampled("bilinear"), {"Resize"}),
        (upsampled("bilinear", align_corners=True), {"Resize"}),
        (nn.MaxPool2d(2, 4, padding=1, dilation=5, ceil_mode=True), {"MaxPool", "Pad"}),
        (nn.ConvTranspose2d(3, 2, 2, dilation=3, output_padding=2), {"ConvTranspose", "Pad", "Add"}),
    ],
)
def test_layers_become_operators_that_runtimes_take_and_fuse(function, kinds):
    proto = to_onnx(function, 4 * normal(2, 3, 9, 6))
    assert {node.op_type for node in proto.graph.node} - {"Identity"} == kinds
    assert_agree(proto, function, 4 * normal(3, 3, 9, 6))


def test_floor_division_does_not_round_its_quotient_up():
    values = np.float32([1, -1, 0.1, 0.3, 7, -2.5, 0, np.inf])
    a, b = (x.ravel() for x in np.meshgrid(values[:-1], values))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(run(to_onnx(ops.floor_divide, (a, b)), a, b)[0], a // b)
