"""tf.distributions."""

import tensorflow as tf


def unknown_batch(x):
    return tf.placeholder_with_default(x, [None, *x.shape.as_list()[1:]])


d = tf.distributions.Normal(T(2, 3), P(3), True); d.log_prob(T(3)), d.prob(0.5), d.entropy(), d.mean(), d.stddev()
tf.distributions.Normal(T(3), 2.0).sample([2], seed=1)  # random
d = tf.distributions.Normal(unknown_batch(T(2, 3)), 2.0); x = d.log_prob(T(3)); x, d.entropy(), str(x.shape.as_list())  # by value
d = tf.distributions.Categorical(T(2, 4)); d.log_prob(J(4, 2)), d.prob(I(4, 3, 2)), d.entropy(), d.probs
d = tf.distributions.Categorical(probs=tf.nn.softmax(T(4)), validate_args=True); d.log_prob(1), d.logits
d = tf.distributions.Categorical(unknown_batch(T(2, 4))); x = d.log_prob(unknown_batch(J(4, 2))); x, d.entropy(), str(x.shape.as_list())  # by value
tf.distributions.Categorical(T(2, 4), dtype=tf.int64).sample(3)  # random
d = tf.distributions.Bernoulli(T(3)); d.log_prob(J(2, 2, 3)), d.entropy(), d.probs
d = tf.distributions.Bernoulli(probs=U(3)); d.prob([1, 0, 1]), d.entropy(), d.logits
tf.distributions.Bernoulli(T(3)).sample([2])  # random
tf.distributions.kl_divergence(tf.distributions.Normal(T(3), P(3)), tf.distributions.Normal(0.0, 1.0), False)
tf.distributions.kl_divergence(tf.distributions.Categorical(T(2, 3)), tf.distributions.Categorical(T(2, 3)))
tf.distributions.Bernoulli(T(3)).kl_divergence(tf.distributions.Bernoulli(probs=U(3)))
