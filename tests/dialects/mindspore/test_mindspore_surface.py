"""What the tables can't show: refusals, old pickles, and the list of methods that type checkers read."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from pangrad.dialects import finder, kit
from pangrad.dialects import mindspore as ms
from pangrad.dialects.mindspore import ops
from pangrad.dialects.mindspore._declared_methods import DeclaredMethods

PICKLE = Path(__file__).parents[2] / "formats/files/pickles_v1/mindspore_objects.pkl"


@pytest.mark.parametrize(
    "loss", [ops.smooth_l1_loss, ops.kl_div, ops.binary_cross_entropy, ops.binary_cross_entropy_with_logits]
)
@pytest.mark.parametrize("shape", [(3, 1), (2, 3)])
def test_losses_that_do_not_broadcast_in_the_original_refuse_to(loss, shape):
    with pytest.raises(ValueError, match="shape"):
        loss(ops.ones(shape), ops.ones(3))


def test_type_checkers_are_told_of_every_declared_method():
    listed = set(DeclaredMethods.__annotations__)
    declared = {name for name, value in vars(ms.Tensor).items() if (how := kit.declaration_of(value)) and how.method}
    assert listed == declared


@pytest.fixture(scope="module")
def stored():
    """Cells, operators and other objects as pangrad's first release pickled them, with what they computed."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            return (
                getattr(finder.load(module), name)
                if module.startswith("mindspore")
                else super().find_class(module, name)
            )

    with PICKLE.open("rb") as file:
        return Unpickler(file).load()


def test_pickled_cells_and_operators_compute_as_they_did(stored):
    for source, (function, wanted) in stored["callables"].items():
        np.testing.assert_allclose(np.array(function(stored["input"])), wanted, 1e-4, 1e-6, err_msg=source)


def test_a_pickled_optimizer_and_scaler_go_on(stored):
    net, optimizer = stored["others"]["n"], stored["others"]["nn.Adam(n.trainable_params(),[.1,.2])"]
    optimizer([ops.ones_like(parameter) for parameter in net.trainable_params()])
    np.testing.assert_allclose(net.bias.asnumpy(), [-0.1], 1e-4)
    scaler = stored["others"]["ms.amp.DynamicLossScaler(8,2,1)"]
    scaler.adjust(False)
    assert float(scaler.scale_value) == 4
