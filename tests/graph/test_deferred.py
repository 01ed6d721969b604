import re
from pathlib import Path

import numpy as np
import pytest

import pangrad as pg
from pangrad import deferred, ops
from pangrad.graph.deferred import Node, call, placeholder, run

N = None


def reshaped(x, sizes):
    return pg.reshape(x, deferred.known_values(sizes))


@pytest.mark.parametrize(
    ("function", "shapes", "want"),
    [
        (pg.add, [(N, 1), (3,)], (N, 3)),
        (pg.add, [(N,), (3,)], (3,)),
        (pg.matmul, [(N, N), (4, 5)], (N, 5)),
        (lambda x: x.flatten(1), [(N, 4, 5)], (N, 20)),
        (lambda x: x[:, None, 1:], [(N, 4)], (N, 1, 3)),
        (lambda x: x.squeeze(0), [(N, 4)], (4,)),
        (lambda x: pg.tile(x, (2, 2)), [(N, 4)], (N, 8)),
        (lambda x: pg.var(x, axis=0), [(N, 4)], (4,)),
        (lambda x, w: ops.conv(x, w, stride=2), [(N, 3, N, 9), (8, 3, 3, 3)], (N, 8, N, 4)),
        (lambda x: ops.avg_pool(x, 2), [(N, 3, N, 8)], (N, 3, N, 4)),
        (lambda x: ops.dropout(x, 0.5), [(N, 3)], (N, 3)),
        (lambda x, rate: ops.dropout(x, rate.item()), [(2, 3), ()], (2, 3)),
        (lambda x: x[x[:, 0] > 0], [(5, 3)], (N, 3)),
        (pg.unique_values, [(5,)], (N,)),
        (lambda x, y: pg.tile(x, (2,)) + pg.tile(y * x, (2,)), [(N,), (3,)], (N,)),
        (pg.exp, [N], N),
        (pg.sum, [N], ()),
        (lambda x: x.reshape(-1, 3), [N], (N, 3)),
    ],
)
def test_shapes_are_known_at_build_time(function, shapes, want):
    assert call(function, *map(placeholder, shapes)).shape == want


def test_partly_known_sizes_reach_a_reshape():
    x = placeholder((N, N, 6))
    size = call(deferred.shape_of, x)
    y = call(reshaped, x, call(pg.stack, [size[0] * size[1], size[2] // 2, deferred.constant(2)]))
    assert y.shape == (N, 3, 2)
    assert run(y, {x: np.zeros((2, 5, 6))}).shape == (10, 3, 2)


def test_shapes_that_cannot_fit_fail_at_build_time():
    with pytest.raises(pg.ShapeError, match="3 columns meet 4 rows"):
        placeholder((N, 3)) @ placeholder((4, 5))


def test_building_neither_draws_nor_writes():
    total = pg.zeros(2)
    pg.manual_seed(1)
    want = ops.random.uniform(2).tolist()
    pg.manual_seed(1)
    y = call(lambda x: total.copy_(x + ops.random.uniform(2)), placeholder((2,)))
    assert total.tolist() == [0, 0]
    assert run(y, {y.node.inputs[0]: [0, 0]}).tolist() == want == total.tolist()
    assert call(lambda: ops.random.integers(0, 9, 2)).outline.values is None


def test_only_what_is_needed_runs_and_only_once():
    log = []

    def note(word):
        return Node(log.append, (word,), like=None, stateful=True).outputs()

    x, first, _ = placeholder(()), note("first"), note("never")
    with deferred.after(first):
        y = x + 1
        z = y * y
    assert run({"z": z, "both": [y, first]}, {x: 2})["z"].item() == 9
    assert log == ["first"]
    assert run(z, {y: 5}).item() == 25


def test_one_of_several_results_can_be_fed():
    x = placeholder((2,))
    a, b = x
    assert run(a + b, {x: [1, 2], b: 10}).item() == 11


@pytest.mark.parametrize(
    ("feed", "error", "words"),
    [(None, pg.DataError, "images.*must be fed"), ([1, 2], pg.ShapeError, r"float32\[\?, 2\].*\(2,\)")],
)
def test_bad_feeds(feed, error, words):
    x = placeholder((N, 2), name="images")
    with pytest.raises(error, match=words):
        run(-x, {} if feed is None else {x: feed})


def test_an_error_names_the_line_that_made_the_node():
    x = placeholder((N,))
    with pytest.raises(pg.ShapeError) as caught:
        run(x + pg.ones(3), {x: [1, 2]})
    assert re.search(r"node add, made at .*test_deferred.py:\d+", caught.value.__notes__[0])


def test_gradients_nest_and_know_what_is_unconnected():
    x, other = placeholder(()), placeholder(())
    same = call(lambda x: x, x)
    y = same * x * x + deferred.stop_gradient(other)
    first, by_same, none = deferred.gradients(y, [x, same, other])
    second = deferred.gradients(first, x)
    assert none is None
    assert [value.item() for value in run([first, by_same, second], {x: 2, other: 1})] == [12, 4, 12]


def test_cond_skips_the_other_branch_and_takes_gradients():
    log, x = [], placeholder(())

    def negative():
        Node(log.append, ("negative",), like=None, stateful=True)
        return {"y": -x}

    y = deferred.cond(x > 0, lambda: {"y": x * x}, negative)["y"]
    slope = deferred.gradients(y, x)
    assert (run(slope, {x: 3}).item(), log) == (6, [])
    assert (run(slope, {x: -3}).item(), log) == (-1, ["negative"])


def test_loops_take_gradients_and_may_grow():
    x, n = placeholder(()), placeholder((), pg.int64)
    _, power = deferred.while_loop(lambda i, p: i < n, lambda i, p: (i + 1, p * x), [0, 1.0])
    assert [value.item() for value in run([power, deferred.gradients(power, x)], {x: 2, n: 3})] == [8, 12]
    grow = (lambda v: call(deferred.shape_of, v)[0] < 5, lambda v: call(pg.concat, [v, v]), [pg.ones(1)])
    with pytest.raises(pg.ShapeError, match="shapes"):
        deferred.while_loop(*grow)
    assert run(deferred.while_loop(*grow, shapes=[(N,)]))[0].shape == (8,)


def test_a_gradient_inside_a_branch_reaches_outer_symbols():
    x = placeholder(())
    y = x * x
    assert run(deferred.cond(x > 0, lambda: deferred.gradients(y, x), lambda: x), {x: 4}).item() == 8


def test_a_traced_function_runs_now_or_as_a_node():
    square = deferred.trace(lambda x: (x * x, "label"), pg.zeros(()))
    x = pg.tensor(3.0, requires_grad=True)
    y, label = square(x)
    y.backward()
    assert (label, x.grad.item()) == ("label", 6)
    assert run(square.defer(deferred.constant(4.0))[0]).item() == 16


def test_depth_is_no_limit():
    x = y = placeholder(())
    for _ in range(2000):
        y = call(lambda value: value, y)
    assert run(deferred.gradients(y, x), {x: 1}).item() == 1


def test_drawing_quotes_names():
    drawing = deferred.to_dot(-placeholder((N,), name='a "b"'))
    assert r'0 [label="a \"b\"", shape=ellipse];' in drawing
    assert '0 -> 1 [label="float32[?]"];' in drawing


def test_the_manual_shows_what_its_example_prints(capsys):
    manual = (Path(__file__).parents[2] / "docs/deferred.md").read_text()
    code, output = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:2]
    exec(code, {})
    assert capsys.readouterr().out == output
