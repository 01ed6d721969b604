"""What NNabla can't show on a CPU, or gets wrong: converters held to the graphs that they start from, and the like."""

import csv
import io
import pickle
import random
import re
from pathlib import Path

import numpy as np
import pytest

import pangrad as pg
from pangrad.dialects import nnabla as nn
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla import monitor, solvers
from pangrad.dialects.nnabla import parametric_functions as PF
from pangrad.dialects.nnabla.communicators import Communicator
from pangrad.dialects.nnabla.experimental import graph_converters as GC
from pangrad.dialects.nnabla.experimental import parametric_function_classes as PFC
from pangrad.dialects.nnabla.utils import inspection, load, profiler
from pangrad.dialects.nnabla.utils.nnp_graph import NnpLoader


@pytest.fixture(autouse=True)
def afresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nn.clear_parameters()


def images(*shape):
    return nn.Variable.from_numpy_array(np.random.RandomState(0).randn(*shape))


def norm(h, name="norm"):
    return PF.batch_normalization(h, batch_stat=False, name=name)


def converted(y, *modifiers):
    """The new graph, which gives the old one's values with parameters that are far from their first ones."""
    rng = np.random.RandomState(1)
    for param in nn.get_parameters(grad_only=False).values():
        param.d = rng.uniform(0.5, 1.5, param.shape)
    new = GC.GraphConverter(modifiers).convert(y)
    nn.forward_all([y, new])
    return new


@pytest.mark.parametrize(
    ("build", "opposite", "folds"),
    [
        (lambda x: norm(PF.convolution(x, 6, (2, 2), group=2)), False, True),
        (lambda x: norm(PF.deconvolution(x, 6, (2, 2), group=2)), False, True),
        (lambda x: norm(PF.affine(x, 3, with_bias=False)), False, True),
        (lambda x: (h := PF.affine(x, 3)) + norm(h), False, False),
        (lambda x: norm(PF.affine(x, 3)) + norm(PF.affine(x, 3), "other"), False, True),
        (lambda x: PF.convolution(norm(x), 6, (2, 2), group=2), True, True),
        (lambda x: PF.deconvolution(norm(x), 2, (1, 1)), True, True),
        (lambda x: PF.affine(norm(x), 3), True, True),
        (lambda x: PF.convolution(norm(x), 2, (3, 3), pad=(1, 1)), True, False),
    ],
)
def test_folding_never_changes_the_result(build, opposite, folds):
    y = build(images(2, 4, 3, 3))
    new = converted(y, GC.BatchNormalizationFoldingModifier(opposite))
    np.testing.assert_allclose(new.d, y.d, rtol=1e-4, atol=1e-4)
    assert new.visit_check(lambda f: f.name == "BatchNormalization") != folds


def test_channels_go_last_and_come_back():
    x = images(2, 3, 4, 6)
    h = F.relu(norm(PF.convolution(x, 4, (3, 3), pad=(1, 1))))
    h = F.concatenate(h + F.constant(1, (1, 4, 1, 1)), F.softmax(h, 1), x, axis=1)
    y = PF.affine(F.max_pooling(PF.deconvolution(h, 2, (2, 2)), (2, 2)), 3)
    last = converted(y, modifier := GC.ChannelLastModifier([x]))
    assert modifier.inputs_cl[0].shape == (2, 4, 6, 3)
    assert not last.visit_check(lambda f: f.arguments.get("channel_last") is False)
    first = GC.GraphConverter([GC.ChannelFirstModifier(modifier.inputs_cl)]).convert(last)
    first.forward()
    np.testing.assert_allclose([last.d, first.d], [y.d, y.d], rtol=1e-4)


def test_a_variable_knows_only_the_functions_that_live_and_pickles_without_them():
    x = images(2)
    for _ in range(200):
        y = F.exp(x) * x
    assert [f.name for f in x.function_references] == ["Exp", y.parent.name]
    assert len(x._readers) < 100
    assert pickle.loads(pickle.dumps(x)).function_references == []


def test_a_module_of_classes_loads_all_or_nothing():
    saved, same, other = PFC.Module(), PFC.Module(), PFC.Module()
    for module, width in ((saved, 2), (same, 2), (other, 3)):
        module.table, module.up = PFC.Embed(4, 2), PFC.Deconv2d(2, width, (2, 2))
    saved.save_parameters("a.h5")
    same.load_parameters("a.h5")
    np.testing.assert_array_equal(same.up.W.d, saved.up.W.d)
    with pytest.raises(pg.DataError, match=r"a\.h5 has no parameter up/W"):
        other.load_parameters("a.h5")
    assert not np.array_equal(other.table.W.d, saved.table.W.d)


def test_synchronized_normalization_of_one_rank_is_the_plain_one():
    x, comm = images(4, 3, 2), Communicator()
    plain, alone = PF.batch_normalization(x), PF.sync_batch_normalization(x, comm, name="alone")
    state = [nn.Variable.from_numpy_array(np.full((1, 3, 1), value)) for value in (0.0, 1.0, 0.0, 1.0)]
    pooled = F._normalization._sync_batch_normalization(x, *state, comm, "world", [1], 0.9, 1e-5)
    nn.forward_all([plain, alone, pooled])
    np.testing.assert_allclose([alone.d, pooled.d], [plain.d, plain.d], atol=1e-5)
    np.testing.assert_allclose(state[3].d, nn.get_parameters(grad_only=False)["bn/var"].d, rtol=1e-5)


def test_the_tracer_finds_where_a_gradient_stops_being_finite():
    y = F.sum(F.log(F.abs(images(3).apply(need_grad=True) * 0) + 1e-45) * 1e30)
    with pytest.raises(ValueError, match="gradient of input 0 of the function 'Log'"):  # noqa: SIM117
        with inspection.NanInfTracer().trace() as tracer:
            y.forward(function_post_hook=tracer.forward_post_hook)
            y.backward(function_post_hook=tracer.backward_post_hook)


def test_the_profilers_write_a_row_for_each_function():
    loss, solver = F.mean(PF.affine(images(2, 3), 2, name="=cmd")), solvers.Sgd()
    solver.set_parameters(nn.get_parameters())
    whole, text = profiler.GraphProfiler(loss, 0, "cpu", solver, n_run=2), io.StringIO()
    whole.run()
    profiler.GraphProfilerCsvWriter(whole, text).write()
    rows = list(csv.reader(io.StringIO(text.getvalue())))
    assert [row[:2] for row in rows[7:9]] == [["'=cmd/affine", "Affine"], ["", "Mean"]]
    assert rows[-1][0] == "training_n_run"
    timer = inspection.TimeProfiler("cpu", 0)
    for _ in range(3):
        with timer.scope("forward"):
            loss.forward(function_pre_hook=timer.pre_hook, function_post_hook=timer.post_hook)
        timer.calc_elapsed_time()
    timer.to_csv("times")
    rows = list(csv.DictReader(Path("times/profile_detail.csv").read_text().splitlines()))
    assert [(row["scope"], row["num_forward"]) for row in rows] == [("Affine_0", "2"), ("Mean_0", "2")]


def test_monitors_are_drawn_on_the_current_axes():
    from matplotlib import pyplot

    Path("a.txt").write_text("9 60 10 60\n\n19 120 10 180\n")
    figure = pyplot.figure()
    monitor.plot_series("a.txt", {"label": "loss"})
    monitor.plot_time_elapsed("a.txt", elapsed=True, unit="m")
    assert [line.get_xydata().tolist() for line in figure.gca().lines] == [[[9, 60], [19, 120]], [[9, 1], [19, 3]]]
    pyplot.close(figure)
    Path("a.txt").write_text("9 60\n19\n")
    with pytest.raises(pg.DataError, match=r"a\.txt, line 2"):
        monitor.plot_series("a.txt")


RUNNING_SUM = """network {
  name: "sum" batch_size: 1 repeat_info { id: "t" times: 3 }
  variable { name: "x" type: "Buffer" shape { dim: -1 dim: 3 } }
  variable { name: "start" type: "Parameter" shape { dim: 1 } initializer { type: "Constant" multiplier: 10 } }
  variable { name: "step" type: "Buffer" repeat_id: "t" shape { dim: -1 } }
  variable { name: "last" type: "Buffer" repeat_id: "t" shape { dim: -1 } }
  variable { name: "next" type: "Buffer" repeat_id: "t" shape { dim: -1 } }
  variable { name: "y" type: "Buffer" shape { dim: -1 dim: 3 } }
  function { name: "In" type: "RecurrentInput" repeat_id: "t" input: "x" output: "step" recurrent_param { axis: 1 } }
  function { name: "Delay" type: "Delay" repeat_id: "t" input: "next" input: "start" output: "last" }
  function { name: "Add" type: "Add2" repeat_id: "t" input: "step" input: "last" output: "next" }
  function { name: "Out" type: "RecurrentOutput" input: "next" output: "y" recurrent_param { repeat_id: "t" axis: 1 } }
}
executor { name: "run" network_name: "sum" output_variable { variable_name: "y" } }"""


def test_a_recurrent_loop_is_written_out():
    Path("sum.nntxt").write_text(RUNNING_SUM)
    network = NnpLoader("sum.nntxt").get_network("sum")
    network.inputs["x"].d = [[1, 2, 3]]
    network.outputs["y"].forward()
    assert network.outputs["y"].d.tolist() == [[11, 13, 16]]


def test_a_damaged_network_is_built_or_named():
    words, rng, refusals = re.findall(r"\S+", RUNNING_SUM), random.Random(0), []
    for _ in range(300):
        damaged = list(words)
        damaged[rng.randrange(len(words))] = rng.choice([rng.choice(words), "", "-7", "99999999999", "1.5", '"x"'])
        Path("sum.nntxt").write_text(" ".join(damaged))
        nn.clear_parameters()
        try:
            load.load("sum.nntxt")
        except pg.PangradError as error:
            refusals.append(str(error))
    assert len(refusals) > 150
    assert [message for message in refusals if "sum.nntxt" not in message] == []
