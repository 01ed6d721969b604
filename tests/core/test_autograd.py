import gc
import threading
import weakref

import numpy as np
import pytest

import pangrad
from pangrad import AutogradError, autograd, ops


def leaf(values=(1.0, 2.0, 3.0)):
    return pangrad.tensor(values, requires_grad=True)


def test_gradients_accumulate_and_share_no_memory():
    x, y = leaf(), leaf()
    (x + y).sum().backward()
    (x * x).sum().backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([3, 5, 7], [1, 1, 1])


def test_gradient_has_the_dtype_of_its_leaf():
    x = leaf()
    (x * pangrad.ones((2, 3), dtype=pangrad.float64)).sum().backward()
    assert (x.grad.dtype, x.grad.tolist()) == (pangrad.float32, [2, 2, 2])


def test_seed_is_neither_kept_nor_changed():
    x, seed = leaf(), pangrad.ones(3)
    x.backward(seed)
    x.backward(seed)
    assert (x.grad.tolist(), seed.tolist()) == ([2, 2, 2], [1, 1, 1])


def test_second_pass_needs_a_retained_graph():
    x = leaf()
    y = (x * x).sum()
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(AutogradError, match="second time"):
        y.backward()
    assert x.grad.tolist() == [4, 8, 12]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: (leaf() * 2).backward(), "single number"),
        (lambda: pangrad.ones(1).backward(), "no history"),
        (lambda: leaf().copy_(1), "no_grad"),
        (lambda: leaf()[1:].copy_(1), "no_grad"),
        (lambda: (leaf() * 2).requires_grad_(False), "Only a leaf"),
        (lambda: autograd.gradients(leaf().sum(), leaf()), "allow_unused"),
        (lambda: pangrad.tensor([1], requires_grad=True), "floating-point"),
        (lambda: leaf().backward(pangrad.ones(2)), r"shape \(2,\)"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(pangrad.PangradError, match=message):
        mistake()


def test_no_grad_as_context_decorator_and_generator():
    x = leaf()

    @pangrad.no_grad()
    def doubles():
        yield x * 2

    with pangrad.no_grad():
        assert not (x * 2).requires_grad and not x[1:].requires_grad
        with pangrad.enable_grad():
            assert (x * 2).requires_grad
    assert not pangrad.no_grad()(lambda: x * 2)().requires_grad
    for double in doubles():
        assert not double.requires_grad and pangrad.is_grad_enabled()


def test_no_grad_holds_for_one_thread():
    seen = []
    with pangrad.no_grad():
        thread = threading.Thread(target=lambda: seen.append(pangrad.is_grad_enabled()))
        thread.start()
        thread.join()
    assert seen == [True]


def test_functional_gradients_nest():
    def cube(x):
        return x**3

    x = pangrad.tensor(2.0)
    assert pangrad.grad(pangrad.grad(pangrad.grad(cube)))(x).item() == 6
    assert pangrad.grad(lambda x: x * pangrad.grad(lambda y: x * y)(x))(x).item() == 4
    assert not x.requires_grad


def test_value_and_grad_follows_the_form_of_its_arguments():
    def function(tree, scale):
        return (tree["used"][0] * scale).sum(), "aux"

    tree = {"used": [pangrad.ones(2)], "unused": pangrad.ones(1)}
    (value, aux), (to_tree, to_scale) = pangrad.value_and_grad(function, (0, 1), has_aux=True)(
        tree, pangrad.tensor(3.0)
    )
    assert (value.item(), value.requires_grad, aux, to_scale.item()) == (6, False, "aux", 2)
    assert (to_tree["used"][0].tolist(), to_tree["unused"].tolist()) == ([3, 3], [0])


def test_hooks_run_in_order_on_the_whole_gradient_until_removed():
    x, seen = leaf(), []
    y = x * 1
    doubling = y.register_hook(lambda grad: grad * 2)
    y.register_hook(lambda grad: seen.append(grad.tolist()))
    y.retain_grad()
    (y + y).sum().backward(retain_graph=True)
    assert seen == [y.grad.tolist()] == [x.grad.tolist()] == [[4, 4, 4]]
    doubling.remove()
    y.sum().backward()
    assert x.grad.tolist() == [5, 5, 5]


def test_hook_that_writes_to_its_gradient_spoils_no_other():
    x, y = leaf(), leaf()
    y.register_hook(lambda grad: grad.copy_(0))
    (x + y).sum().backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([1, 1, 1], [0, 0, 0])


class Powers(autograd.Function):
    @staticmethod
    def forward(ctx, x, factor):
        ctx.save_for_backward(x)
        ctx.factor = factor
        return x * x * factor, x * x * x, x.argmax()

    @staticmethod
    def backward(ctx, to_square, to_cube, to_place):
        (x,) = ctx.saved_tensors
        return to_square * 2 * x * ctx.factor + to_cube * 3 * x * x, None


def test_custom_function_with_several_outputs_to_second_order():
    x = leaf()
    square, cube, place = Powers.apply(x, 5)
    assert not place.requires_grad
    assert autograd.gradients(square.sum(), x, retain_graph=True)[0].tolist() == [10, 20, 30]
    (first,) = autograd.gradients(cube.sum(), x, create_graph=True)
    assert autograd.gradients(first.sum(), x)[0].tolist() == [6, 12, 18]


def test_custom_function_that_returns_its_input_leaves_it_a_leaf():
    class Reverse(autograd.Function):
        forward = staticmethod(lambda ctx, x: x)
        backward = staticmethod(lambda ctx, grad: -grad)

    x = leaf()
    Reverse.apply(x).sum().backward()
    assert x.is_leaf and x.grad.tolist() == [-1, -1, -1]


@pytest.mark.parametrize(("returned", "message"), [((), "0 gradients"), ((pangrad.ones(2),), r"shape \(2,\)")])
def test_custom_gradients_are_checked(returned, message):
    class Wrong(autograd.Function):
        forward = staticmethod(lambda ctx, x: x * 1)
        backward = staticmethod(lambda ctx, grad: returned)

    with pytest.raises(pangrad.PangradError, match=message):
        Wrong.apply(leaf()).sum().backward()


WRITES = {
    "whole": lambda x: x.copy_(0),
    "operator": lambda x: x.__iadd__(1),
    "view": lambda x: x[1:].copy_(0),
    "indices": lambda x: x.__setitem__([0], 5),
    "detached": lambda x: x.detach().copy_(0),
    "update": lambda x: ops.update(lambda x: (x + 1,), [(x,)]),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("consume", [pangrad.sin, lambda x: Powers.apply(x, 1)[0]], ids=["op", "custom"])
def test_overwritten_operand_is_noticed(write, consume):
    x = leaf()
    saved = x * 1
    result = consume(saved).sum()
    WRITES[write](saved)
    with pytest.raises(AutogradError, match="modified by an in-place"):
        result.backward()
    assert x.grad is None


@pytest.mark.parametrize("write", WRITES)
def test_overwritten_result_is_noticed(write):
    saved = leaf().exp()
    result = saved.sum()
    WRITES[write](saved)
    with pytest.raises(AutogradError, match="gradient of exp"):
        result.backward()


def write_seen_by_an_older_view(x):
    column = x[:, 1]
    x *= x
    return column


def write_through_views_of_views(x):
    x.T[::-1][0] += x.sum(1) ** 2
    return x


def shift_over_itself(x):
    x[:, 1:] = x[:, :-1]
    return x


def fill_a_constant(x):
    table = (x > 9) * np.zeros((2, 3))
    row = table[1]
    table[:, 1:] = x[:, :2] ** 2
    return row


def write_by_mask_and_indices(x):
    x[x > 1.2] = 0.5
    x[[1, 0], [0, 2]] = x[0, :2] * 3
    return x


def write_to_a_piece(x):
    first, second = x
    first += second * 2
    return x


@pytest.mark.parametrize("wrap", [lambda function: function, pangrad.jit], ids=["eager", "recorded"])
@pytest.mark.parametrize(
    "program",
    [
        write_seen_by_an_older_view,
        write_through_views_of_views,
        shift_over_itself,
        fill_a_constant,
        write_by_mask_and_indices,
        write_to_a_piece,
    ],
)
def test_gradients_follow_writes(program, wrap):
    def loss(x):
        return (program(x * 1) ** 3).sum()

    x, step = np.linspace(0.5, 1.5, 6).reshape(2, 3), 1e-6
    want = [(loss(x + move) - loss(x - move)) / (2 * step) for move in np.eye(6).reshape(6, 2, 3) * step]
    value, grad = wrap(pangrad.value_and_grad(loss))(pangrad.tensor(x))
    assert value.item() == pytest.approx(loss(x))
    np.testing.assert_allclose(grad.flatten(), want, 1e-6, 1e-6)


def test_write_to_one_row_counts_against_the_whole_storage():
    with pytest.raises(AutogradError, match="in-place"):
        result = (rows := leaf([[1.0], [2.0]]) * 1)[0].exp() * rows[1]
        rows[0] = 0
        result.backward()


def test_deep_graph_needs_no_recursion():
    x = y = leaf(0.0)
    for _ in range(20_000):
        y = y + x
    y.backward()
    del y
    assert x.grad.item() == 20_001


def test_graph_is_freed_without_the_cycle_collector():
    gc.disable()
    try:
        y = leaf().exp()
        storage = weakref.ref(y._storage)
        del y
        assert storage() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("grad", "error"), [(np.ones(3, np.float32), pangrad.DTypeError), (pangrad.ones(2), pangrad.ShapeError)]
)
def test_only_a_fitting_tensor_becomes_a_gradient(grad, error):
    x = leaf()
    x.grad = kept = pangrad.ones(3)
    with pytest.raises(error):
        x.grad = grad
    assert x.grad is kept
    del x.grad
    assert x.grad is None
