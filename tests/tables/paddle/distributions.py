"""paddle.distribution."""

from paddle import distribution as D

d = D.Normal(T(2, 3), P(2, 3)); d.log_prob(T(2, 3)), d.probs(T(2, 3)), d.entropy(), d.mean, d.variance
d = D.Normal(T(3), P(3)); d.sample([2]), d.rsample([2]), d.sample([2], 5)  # random
d = D.Uniform(-P(3), P(3) + 1); d.log_prob(U(3)), d.probs(U(3)), d.entropy()  # no gradient
D.Uniform(C([0, 0]), C([1, 2])).log_prob(C([0, 1]))
D.Uniform(-P(3), P(3)).sample([2], seed=3)  # random
d = D.Categorical(P(2, 4)); d.log_prob(I(4, 3)), d.probs(I(4, 2, 1)), d.entropy()
D.Categorical(P(4)).probs(I(4, 2))
D.Categorical(T(2, 4)).sample([3])  # random
D.kl_divergence(D.Normal(T(3), P(3)), D.Normal(T(3), P(3)))
D.kl_divergence(D.Categorical(T(2, 3)), D.Categorical(T(2, 3)))
