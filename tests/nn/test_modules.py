"""The module tree: registration, state, copies, hooks and summaries."""

import copy
import pickle
import weakref

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn
from pangrad.nn import tree


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))
        self.head = nn.Linear(2, 2, bias=False)
        self.head.weight = self.body[0].weight
        self.register_buffer("scratch", pg.zeros(2), persistent=False)

    def forward(self, x):
        return self.head(self.body(x))


def test_a_tied_weight_is_one_parameter_but_two_entries_of_the_state():
    model = Tied()
    assert list(dict(model.named_parameters())) == ["body.0.weight", "body.0.bias", "body.1.weight", "body.1.bias"]
    assert list(model.state_dict())[-3:] == ["body.1.running_var", "body.1.num_batches_tracked", "head.weight"]
    assert "scratch" in dict(model.named_buffers())
    assert "scratch" not in model.state_dict()


def test_attributes_and_registries_stay_in_step():
    model = Tied()
    model._modules["head"] = replacement = nn.ReLU()
    assert model.head is replacement
    model.head = nn.Parameter([1.0])
    assert (list(model._modules), list(model._parameters)) == (["body"], ["head"])
    with pytest.raises(TypeError, match="must be a Parameter or None"):
        model.head = pg.ones(1)
    model._parameters.pop("head")
    del model.body
    assert not hasattr(model, "head")
    assert not list(model.parameters())


def test_forgetting_the_base_constructor_is_explained():
    with pytest.raises(AttributeError, match=r"must call super\(\).__init__\(\)"):
        Tied.__new__(Tied).layer = nn.ReLU()


def test_a_dropped_model_is_freed_without_the_cycle_collector():
    body = weakref.ref(Tied().body)
    assert body() is None


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_independent_and_keeps_its_ties(duplicate):
    model = Tied()
    twin = duplicate(model)
    assert twin.head.weight is twin.body[0].weight is not model.head.weight
    assert twin.head.weight.tolist() == model.head.weight.tolist()
    twin._modules["head"] = None
    assert twin.head is None
    assert model.head is not None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.update({"head.weight": np.ones(2)}), r"head.weight has shape \(2, 2\)"),
        (lambda state: state.pop("head.weight"), "no value is given for head.weight"),
        (lambda state: state.update(extra=np.ones(1)), "no place for extra"),
    ],
)
def test_a_state_that_does_not_fit_changes_nothing(change, message):
    model, state = Tied(), Tied().state_dict()
    before = model.body[0].bias.tolist()
    change(state)
    with pytest.raises(pg.PangradError, match=message):
        model.load_state_dict(state)
    assert model.body[0].bias.tolist() == before


def test_loading_and_converting_keep_the_parameters_that_an_optimizer_holds():
    model = Tied()
    bias = model.body[0].bias
    missing, unexpected = model.load_state_dict({"body.0.bias": np.array([1.0, 2.0]), "other": 1}, strict=False)
    model.to(dtype=pg.float64)
    assert ("head.weight" in missing, unexpected) == (True, ["other"])
    assert model.body[0].bias is bias
    assert (bias.tolist(), bias.dtype, model.body[1].num_batches_tracked.dtype) == ([1, 2], pg.float64, pg.int64)


def test_hooks_replace_arguments_outputs_and_gradients_until_removed():
    layer, x = nn.Identity(), pg.tensor([1.0], requires_grad=True)
    with (
        layer.register_forward_pre_hook(lambda _, args: args[0] * 2),
        layer.register_forward_hook(lambda _, args, output: output + 1),
        layer.register_full_backward_pre_hook(lambda _, grads: (grads[0] * 5,)),
        layer.register_full_backward_hook(lambda _, to_inputs, to_outputs: (to_inputs[0] + to_outputs[0],)),
    ):
        y = layer(x)
    y.sum().backward()
    assert (y.item(), x.grad.item()) == (3, 20)
    assert layer(x) is x


def test_a_hook_can_ask_to_run_after_a_failure():
    layer, seen = nn.Module(), []
    layer.register_forward_hook(lambda *_: seen.append("plain"))
    layer.register_forward_hook(lambda *_: seen.append("always"), always_call=True)
    with pytest.raises(NotImplementedError):
        layer()
    assert seen == ["always"]


def test_appending_to_a_slice_loses_no_layer():
    layers = [nn.ReLU(), nn.Tanh(), nn.GELU()]
    assert list(nn.Sequential(*layers)[1:].append(layers[0])) == [*layers[1:], layers[0]]


def test_the_tree_serves_another_public_surface():
    class Cell(tree.BaseModule):
        def __init__(self):
            super().__init__()
            self.parameters = nn.Linear(2, 3)

        def forward(self, x):
            return self.parameters(x)

    cell = Cell()
    tree.set_training(cell, False)
    assert not [name for name in dir(tree.BaseModule) if not name.startswith("_")]
    assert list(tree.state(cell)) == ["parameters.weight", "parameters.bias"]
    assert nn.summary(cell, pg.ones((5, 2))).rows[0].output_shape == (5, 3)
    assert not cell.parameters.training


def test_a_summary_leaves_the_model_as_it_was():
    model = Tied()
    model.body[1].requires_grad_(False)
    assert str(nn.summary(model, pg.ones((5, 2)))).splitlines() == [
        "Layer   Type         Output shape  Parameters",
        "---------------------------------------------",
        "body.0  Linear       (5, 2)                 6",
        "body.1  BatchNorm1d  (5, 2)                 4",
        "head    Linear       (5, 2)                 4",
        "---------------------------------------------",
        "10 parameters, 6 trainable",
    ]
    assert (model.training, model.body[1].num_batches_tracked.item(), model.head._forward_hooks) == (True, 0, {})


def test_a_layer_says_that_it_needs_a_tensor():
    with pytest.raises(TypeError, match="Linear needs a tensor, but got ndarray"):
        nn.Sequential(nn.Linear(2, 2))(np.ones((1, 2), np.float32))
