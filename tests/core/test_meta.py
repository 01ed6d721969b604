import copy

import pytest

import pangrad as pg
from pangrad import nn
from pangrad.ops import sampling


@pytest.mark.parametrize("run", [lambda function: function, pg.jit], ids=["eager", "recorded"])
def test_a_step_of_terabytes_gives_its_shapes(run):
    weight = pg.zeros((10**6, 10**6), device="meta").requires_grad_()
    run(lambda: pg.sum(pg.tanh(pg.ones((3, 10**6), device="meta") @ weight.T)[1:]).backward())()
    assert (weight.grad.shape, str(weight.grad.device)) == ((10**6, 10**6), "meta")


@pytest.mark.parametrize("use", [lambda x: x.item(), lambda x: x.to_device("cpu"), lambda x: x + pg.ones(1)])
def test_values_are_refused(use):
    with pytest.raises(pg.DeviceError, match="meta"):
        use(pg.ones(1).to_device("meta"))


HUGE = (10**6, 10**6)
MAKERS = {
    "arange": lambda: pg.arange(0, 3 * 10**12, 3).reshape(HUGE),
    "linspace": lambda: pg.linspace(0, 1, 10**12).reshape(HUGE),
    "eye": lambda: pg.eye(10**6),
    "tril": lambda: pg.tril(pg.ones(HUGE)),
    "uniform": lambda: pg.random.uniform(HUGE),
    "normal": lambda: pg.random.normal(HUGE),
    "integers": lambda: pg.random.integers(0, 5, HUGE),
    "permutation": lambda: pg.random.permutation(10**12).reshape(HUGE),
    "bernoulli": lambda: pg.random.bernoulli(pg.ones(HUGE)),
    "categorical": lambda: pg.random.categorical(pg.ones((10**6, 3)), 10**6),
    "poisson": lambda: sampling.poisson(pg.ones(HUGE)),
    "binomial": lambda: sampling.binomial(pg.ones(HUGE), pg.ones(())),
    "gamma": lambda: sampling.gamma(pg.ones(HUGE)),
    "dropout": lambda: nn.Dropout()(pg.ones(HUGE)),
    "alpha_dropout": lambda: nn.AlphaDropout()(pg.ones(HUGE)),
    "rrelu": lambda: nn.RReLU()(pg.ones(HUGE)),
    "Linear": lambda: nn.Linear(*HUGE).weight,
    "Embedding": lambda: nn.Embedding(*HUGE, padding_idx=0).weight,
    "ones_": lambda: nn.init.ones_(pg.empty(HUGE)),
    "eye_": lambda: nn.init.eye_(pg.empty(HUGE)),
    "dirac_": lambda: nn.init.dirac_(pg.empty((*HUGE, 1))).reshape(HUGE),
    "trunc_normal_": lambda: nn.init.trunc_normal_(pg.empty(HUGE)),
    "kaiming_normal_": lambda: nn.init.kaiming_normal_(pg.empty(HUGE)),
    "orthogonal_": lambda: nn.init.orthogonal_(pg.empty(HUGE)),
    "sparse_": lambda: nn.init.sparse_(pg.empty(HUGE), 0.5),
}


@pytest.mark.parametrize("name", MAKERS)
def test_nothing_is_allocated_or_drawn(name):
    before = pg.random.default_generator().get_state()
    with pg.on_device("meta"):
        made = MAKERS[name]()
    assert (made.shape, str(made.device)) == (HUGE, "meta")
    assert pg.random.default_generator().get_state() == before


@pytest.mark.parametrize("bounds", [(5,), (2, 11, 3), (0, 1, 0.3), (5, 0, -2), (3, 1)])
def test_a_range_has_the_length_and_type_that_it_has_with_values(bounds):
    blank, real = pg.arange(*bounds, device="meta"), pg.arange(*bounds)
    assert (blank.shape, blank.dtype) == (real.shape, real.dtype)


def test_a_tensor_prints_its_shape():
    assert repr(pg.zeros((2, 3), device="meta")) == "tensor(..., shape=(2, 3), device='meta')"


def test_a_module_gets_its_values_by_loading_them():
    trained = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4)).eval()
    blank = copy.deepcopy(copy.deepcopy(trained).to("meta"))
    assert repr(blank) == repr(trained)
    assert blank(pg.ones((5, 3), device="meta")).shape == (5, 4)
    weight = blank[0].weight
    blank.load_state_dict(trained.state_dict())
    assert blank[0].weight is weight
    assert blank(pg.ones((5, 3))).tolist() == trained(pg.ones((5, 3))).tolist()
    blank(pg.ones((5, 3))).sum().backward()
    assert str(weight.grad.device) == "cpu"
