"""What the conformance cases can't ask of the original: its faults, which we refuse, and randomness."""

import functools
import http.server
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

import pangrad as pg
from pangrad.dialects import nnabla as nn
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla import parametric_functions as PF
from pangrad.dialects.nnabla import solvers as S
from pangrad.dialects.nnabla.utils.data_iterator import data_iterator_simple
from pangrad.dialects.nnabla.utils.download import download
from pangrad.dialects.nnabla.utils.nnp_graph import NnpLoader
from pangrad.dialects.nnabla.utils.save import save
from pangrad.formats import prototext

SMALL_NET = Path(__file__).parents[2] / "conformance/nnabla/files/small_net.nnp"
IMAGES = np.arange(2 * 3 * 4 * 4, dtype=np.float32).reshape(2, 3, 4, 4)


@pytest.fixture(autouse=True)
def fresh_parameters():
    with nn.parameter_scope("", {}):
        yield


def variable(values, need_grad=False):
    return nn.Variable.from_numpy_array(np.array(values, np.float32), need_grad=need_grad)


def value(y):
    y.forward()
    return y.d


def test_an_input_that_was_never_set_reads_as_zeros():
    for _ in range(3):
        assert not value(F.identity(nn.Variable((64, 64)))).any()
        nn.Variable((64, 64)).d = 7  # leaves used memory behind


def test_fill_allocates_nothing():
    array = nn.NdArray((1 << 20, 1 << 20))
    array.fill(3)
    array.zero()
    assert array.zeroing


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda x: PF.affine(PF.affine(x, 5), 2), pg.ShapeError, "affine/W.*pass name="),
        (lambda x: x + nn.Variable((3,)), pg.ShapeError, "equal ranks"),
        (lambda x: x * np.ones(3), TypeError, "from_numpy_array"),
        (lambda x: F.relu(x.d), TypeError, "from_numpy_array"),
        (lambda x: F.relu(x, slope=1), TypeError, "slope"),
        (lambda x: F.softmax_cross_entropy(x, nn.Variable((2,))), pg.ShapeError, r"labels of shape \(2, 1\)"),
        (lambda x: value(F.softmax_cross_entropy(x, variable([[3], [0]]))), IndexError, "3 is out of range"),
        (lambda x: x.apply(data=np.ones((2, 3))), TypeError, r"go in \.d"),
        (lambda x: x.backwards(), AttributeError, "nearest supported name.*backward"),
    ],
)
def test_mistakes_are_named(build, error, words):
    with pytest.raises(error, match=words):
        build(nn.Variable((2, 3)))


def test_a_refused_assignment_keeps_the_values():
    x = variable([1, 2])
    with pytest.raises(ValueError, match=r"shape \(3,\)"):
        x.d = np.zeros(3)
    assert x.d.tolist() == [1, 2]


def test_clear_buffer_frees_only_what_nothing_else_needs():
    x = nn.Variable((100, 100), need_grad=True)
    held = ((x + 1) * 2).apply(persistent=True) + 1
    y = F.sum(held * 3)
    _elsewhere = y.parent.inputs[0] * 2
    y.forward(clear_buffer=True)
    persistent, shared = held.parent.inputs[0], y.parent.inputs[0]
    freed = persistent.parent.inputs[0]
    assert [v.data.clear_called for v in (x, persistent, held, shared, y)] == [False] * 5
    assert held.d[0, 0] == 3
    with pytest.raises(pg.AutogradError, match="persistent=True"):
        freed.data.get_data("r")
    with pytest.raises(pg.AutogradError, match="clear_buffer"):
        y.backward()


def test_need_grad_may_change_between_forward_and_backward():
    x, w = variable(np.ones(50)), variable(np.ones(50), need_grad=True)
    y = F.dropout(x * w)
    y.forward()
    x.need_grad = True
    y.backward()
    np.testing.assert_array_equal(x.g, y.d)


def test_the_gradient_of_sort_follows_the_order():
    x = variable([3, 1, 2], need_grad=True)
    y = F.sort(x)
    y.forward()
    y.backward(np.array([10, 20, 30]))
    assert x.g.tolist() == [30, 10, 20]


def test_depth_is_no_limit():
    x = y = variable([0], need_grad=True)
    for _ in range(1500):
        y = F.reshape(y, (1,))
    y.forward()
    y.backward()
    assert x.g.tolist() == [1]


def test_seeds_repeat_draws_and_each_forward_draws_anew():
    def draws(**options):
        y = F.randn(shape=(4,), **options)
        return [value(y).tolist() for _ in range(2)]

    nn.seed(313)
    first = draws()
    nn.seed(313)
    assert first == draws()
    assert first[0] != first[1]
    assert draws(seed=1) == draws(seed=1) != draws(seed=2)


@pytest.mark.parametrize(
    ("change", "outcomes"),
    [
        (F.random_flip, lambda image: [image, image[..., ::-1]]),
        (lambda x: F.random_crop(x, (4, 3)), lambda image: [image[..., :3], image[..., 1:]]),
        (
            lambda x: F.random_shift(x, (0, 1)),
            lambda image: [image[..., order] for order in ([0, 0, 1, 2], [0, 1, 2, 3], [1, 2, 3, 3])],
        ),
        (
            lambda x: F.random_shift(x, (1,), "constant", -1),
            lambda image: [
                np.pad(image, [(0, 0), (0, 0), (1, 1)], constant_values=-1)[..., i : i + 4] for i in range(3)
            ],
        ),
        (F.image_augmentation, lambda image: [image]),
        (lambda x: F.image_augmentation(x, flip_ud=True), lambda image: [image, image[:, ::-1]]),
    ],
)
def test_each_image_gets_one_of_the_outcomes_and_all_occur(change, outcomes):
    nn.seed(313)
    y, seen = change(variable(IMAGES)), set()
    for _ in range(15):
        for image, result in zip(IMAGES, value(y), strict=True):
            seen.add([np.allclose(result, outcome) for outcome in outcomes(image)].index(True))
    assert len(seen) == len(outcomes(IMAGES[0]))


def test_random_erase_fills_one_rectangle_in_all_channels():
    erased = value(F.random_erase(nn.Variable((1, 2, 20, 20)), 1.0, (0.25, 0.25), (1, 1), (5, 6))) != 0
    assert erased.sum((2, 3)).tolist() == [[100, 100]]
    assert erased.any((0, 1, 2)).sum() == 10


def test_shuffled_batches_that_span_epochs_lose_no_sample():
    batches = data_iterator_simple(lambda index: (index,), 5, 3, shuffle=True)
    epochs = np.concatenate([batches.next()[0] for _ in range(10)]).reshape(6, 5)
    assert (np.sort(epochs) == np.arange(5)).all()
    assert len(np.unique(epochs, axis=0)) > 1


@pytest.mark.parametrize(
    ("load", "error", "words"),
    [(lambda i: (1 / (1 - int(i)),), ZeroDivisionError, "zero"), (lambda i: (np.ones(i + 1),), pg.DataError, "x0")],
)
def test_a_failing_sample_reaches_the_caller(load, error, words):
    with pytest.raises(error, match=words):
        data_iterator_simple(load, 4, 2).next()


@pytest.mark.parametrize("name", ["empty.protobuf", "empty.h5", "empty.nnp", "weights.bin"])
def test_a_file_with_no_parameters_is_refused(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(pg.DataError, match=name):
        nn.load_parameters(tmp_path / name)


def test_a_file_that_does_not_fit_changes_nothing(tmp_path):
    nn.save_parameters(tmp_path / "a.h5", {"first": variable([1]), "second": variable([1, 2])})
    first = nn.parameter.get_parameter_or_create("first", (1,))
    nn.parameter.get_parameter_or_create("second", (3,))
    with pytest.raises(pg.ShapeError, match=r"a\.h5 holds second"):
        nn.load_parameters(tmp_path / "a.h5")
    assert first.d.tolist() == [0]


def test_states_of_another_solver_are_refused(tmp_path):
    adam, momentum = S.Adam(), S.Momentum()
    for solver in (adam, momentum):
        solver.set_parameters({"w": variable([1])})
    adam.save_states(tmp_path / "states.h5")
    with pytest.raises(pg.DataError, match="Momentum keeps"):
        momentum.load_states(tmp_path / "states.h5")


def edited(tmp_path, old, new):
    with zipfile.ZipFile(SMALL_NET) as source, zipfile.ZipFile(tmp_path / "edited.nnp", "w") as target:
        for member in source.namelist():
            content = source.read(member)
            target.writestr(member, content if member.endswith(".h5") else content.replace(old, new))
    return tmp_path / "edited.nnp"


@pytest.mark.parametrize(
    ("old", "new", "error", "words"),
    [
        (b'type: "Softmax"', b'type: "INQAffine"', pg.UnsupportedError, "INQAffine"),
        (b"group: 1", b"group: 1 novelty: 2", pg.UnsupportedError, "novelty of Convolution"),
        (b"0.1\n", b"0.2\n", pg.DataError, "version"),
        (b'input: "x"', b'input: "nobody"', pg.DataError, r"edited\.nnp.*nobody"),
        (b"executor {", b"executor {" + b"a {" * 5000, pg.DataError, "nested"),
        (b"executor {", b"executor { a {", pg.DataError, r"edited\.nnp"),
    ],
)
def test_a_bad_network_is_refused(tmp_path, old, new, error, words):
    with pytest.raises(error, match=words):
        NnpLoader(edited(tmp_path, old, new)).get_network("net")


def test_a_network_with_windows_line_ends_is_read(tmp_path):
    assert NnpLoader(edited(tmp_path, b"\n", b"\r\n")).get_network("net").outputs["y"].shape == (3, 3)


def test_a_network_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    (tmp_path / "old.nnp").write_text("old")
    with pytest.raises(pg.UnsupportedError, match="GatherNd"):
        save(tmp_path / "old.nnp", {"networks": [{"name": "n", "batch_size": 1, "outputs": {"y": variable([1])[[0]]}}]})
    assert (tmp_path / "old.nnp").read_text() == "old"


def test_prototext_keeps_any_name_and_number():
    message = {"name": ['é "q"\n\\'], "inner": [{"on": [True], "x": [-1, 1e-05, float("inf")]}, {}]}
    assert prototext.parse(prototext.write(message)) == message


def test_a_download_is_fetched_once_unless_it_may_be_overwritten(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        seen = []
        for content, overwrite in [(b"one", False), (b"two", False), (b"three", True)]:
            (tmp_path / "data.bin").write_bytes(content)
            with download(f"http://127.0.0.1:{server.server_port}/data.bin", allow_overwrite=overwrite) as file:
                seen.append(file.read())
        server.shutdown()
    assert seen == [b"one", b"one", b"three"]


@pytest.mark.parametrize("name", ["net.h5", "net.protobuf"])
def test_saving_no_parameters_leaves_a_file_that_has_some(tmp_path, name):
    nn.save_parameters(tmp_path / name, {"w": variable([1, 2])})
    before = (tmp_path / name).read_bytes()
    with pytest.raises(pg.DataError, match="no parameters"):
        nn.save_parameters(tmp_path / name, {})
    assert (tmp_path / name).read_bytes() == before


def test_a_network_is_not_saved_over_one_that_can_be_trained(tmp_path):
    path = tmp_path / "trainable.nnp"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("network.nntxt", 'network { name: "n" } optimizer { name: "o" network_name: "n" }')
    before, contents = (
        path.read_bytes(),
        {"networks": [{"name": "n", "batch_size": 1, "outputs": {"y": -variable([1])}}]},
    )
    with pytest.raises(pg.UnsupportedError, match="optimizer"):
        save(path, contents)
    assert path.read_bytes() == before
    with pytest.raises(pg.UnsupportedError, match="save_states"):
        save(tmp_path / "new.nnp", contents, include_solver_state=True)
