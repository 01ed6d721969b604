"""Long: a variational autoencoder of affine layers."""

import nnabla as nn
import nnabla.functions as F
import nnabla.parametric_functions as PF
import nnabla.solvers as S
import numpy as np

rng = np.random.RandomState(0)
images = (rng.rand(2000, 784) < rng.rand(10, 784)[rng.randint(0, 10, 2000)] ** 3).astype("float32")
x, noise = nn.Variable((100, 784)), nn.Variable((100, 50))
h = F.elu(PF.affine(F.elu(PF.affine(x, 500, name="fc1")), 500, name="fc2"))
mean, log_variance = PF.affine(h, 50, name="mean"), PF.affine(h, 50, name="variance")
z = mean + F.exp(0.5 * log_variance) * noise
logits = PF.affine(F.elu(PF.affine(F.elu(PF.affine(z, 500, name="fc3")), 500, name="fc4")), 784, name="fc5")
divergence = 0.5 * F.sum(mean**2 + F.exp(log_variance) - log_variance - 1, axis=1)
loss = F.mean(F.sum(F.sigmoid_cross_entropy(logits, x), axis=1) + divergence)
solver = S.Adam(3e-4)
solver.set_parameters(nn.get_parameters())
for _ in range(200):
    x.d, noise.d = images[rng.randint(0, 2000, 100)], rng.randn(100, 50)
    solver.zero_grad()
    loss.forward(clear_no_need_grad=True)
    loss.backward(clear_buffer=True)
    solver.update()
    print(loss.d)
