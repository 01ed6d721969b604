import json

import numpy as np
import pytest
from scipy import stats

import pangrad
from pangrad import ops, random

N = 4000
DRAWS = {
    "uniform": lambda **options: random.uniform(N, -1, 3, **options),
    "normal": lambda **options: random.normal(N, 1, 2, **options),
    "integers": lambda **options: random.integers(0, 4, N, **options),
    "permutation": lambda **options: random.permutation(N, **options),
    "bernoulli": lambda **options: random.bernoulli(pangrad.full(N, 0.25), **options),
    "categorical": lambda **options: random.categorical(pangrad.tensor([1.0, 0.0, 3.0]), N, **options),
    "single": lambda **options: random.categorical(pangrad.tensor([[1.0, 0.0, 3.0]] * N), **options),
    "dropout": lambda **options: ops.dropout(pangrad.ones(N), 0.75, **options),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_seed_and_saved_state_repeat_the_draws(draw):
    pangrad.manual_seed(7)
    first = draw().tolist()
    state = json.dumps(random.default_generator().get_state())
    second = draw().tolist()
    assert first != second
    generator = random.Generator(7)
    assert pangrad.jit(lambda: draw(generator=generator))().tolist() == first
    generator = random.Generator()
    generator.set_state(json.loads(state))
    assert draw(generator=generator).tolist() == second


@pytest.mark.parametrize(("name", "law"), [("uniform", stats.uniform(-1, 4)), ("normal", stats.norm(1, 2))])
def test_continuous_laws(name, law):
    assert stats.kstest(DRAWS[name](generator=random.Generator(0)).numpy(), law.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("integers", dict.fromkeys(range(4), 0.25)),
        ("bernoulli", {0: 0.75, 1: 0.25}),
        ("categorical", {0: 0.25, 2: 0.75}),
        ("single", {0: 0.25, 2: 0.75}),
        ("dropout", {0: 0.75, 4: 0.25}),
    ],
)
def test_discrete_laws(name, law):
    values, counts = np.unique(DRAWS[name](generator=random.Generator(0)).numpy(), return_counts=True)
    assert values.tolist() == list(law)
    assert stats.chisquare(counts, np.array(list(law.values())) * N).pvalue > 0.001


@pytest.mark.parametrize("dtype", [pangrad.float16, pangrad.bfloat16], ids=str)
def test_uniform_never_rounds_up_to_one(dtype):
    assert random.uniform(50_000, dtype=dtype, generator=random.Generator(0)).max() < 1


@pytest.mark.parametrize("weights", [[-1.0, 2.0], [0.0, 0.0], [np.nan, 1.0]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="Weights"):
        random.categorical(pangrad.tensor(weights))
