"""Distributions that the first release pickled still open and work."""

import subprocess
import sys
from pathlib import Path

PROGRAM = """
import pickle, sys, paddle, torch
import torch.distributions as D

def stored(name):
    with open(f"{sys.argv[1]}/{name}_distributions.pkl", "rb") as file:
        return pickle.load(file)

x = torch.tensor([0.25, 0.75])
n = D.Normal(x, 2.0)
fresh = [
    n, D.Categorical(logits=x), D.Bernoulli(x), D.Beta(x, 2.0), D.Exponential(x), D.Chi2(x), D.LogNormal(x, 1.0),
    D.OneHotCategorical(x), D.Multinomial(3, x), D.MultivariateNormal(x, torch.eye(2)), D.Independent(n, 1),
    D.TransformedDistribution(n, [D.TanhTransform(), D.AffineTransform(1.0, 2.0)]),
    D.MixtureSameFamily(D.Categorical(x), n),
]
torch.manual_seed(0)
for old, new in zip(stored("torch"), fresh, strict=True):
    value = old.sample()
    assert type(old) is type(new) is type(pickle.loads(pickle.dumps(new)))
    torch.testing.assert_close(old.log_prob(value), new.log_prob(value))
p, P = paddle.to_tensor([0.25, 0.75]), paddle.distribution
for old, new in zip(stored("paddle"), [P.Normal(p, p), P.Uniform(0.0, p), P.Categorical(p)], strict=True):
    assert old.entropy().tolist() == new.entropy().tolist()
"""


def test_pickles_of_the_first_release_open(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    files = Path(__file__).parents[1] / "formats/files/pickles_v1"
    subprocess.run([sys.executable, "-m", "pangrad", "run", tmp_path / "program.py", files], check=True, timeout=120)
