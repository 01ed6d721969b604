"""Short: a first lesson. Logistic regression and then a small network, on 8x8 digits from an iterator."""

import nnabla as nn
import nnabla.functions as F
import nnabla.parametric_functions as PF
import nnabla.solvers as S
import numpy as np
from nnabla.utils.data_iterator import data_iterator_simple

rng = np.random.RandomState(0)
labels = rng.randint(0, 10, (1797, 1))
images = (rng.randn(10, 1, 8, 8)[labels[:, 0]] + 2 * rng.randn(1797, 1, 8, 8)).astype("float32")
batches = data_iterator_simple(lambda i: (images[i], labels[i]), len(images), 64, shuffle=True)
x, t = nn.Variable((64, 1, 8, 8)), nn.Variable((64, 1))
for hidden in ((), (64, 32)):
    nn.clear_parameters()
    h = x
    for layer, width in enumerate(hidden):
        h = F.tanh(PF.affine(h, width, name=f"hidden{layer}"))
    loss = F.mean(F.softmax_cross_entropy(PF.affine(h, 10), t))
    solver = S.Sgd(0.01)
    solver.set_parameters(nn.get_parameters())
    for step in range(1000):
        x.d, t.d = batches.next()
        loss.forward()
        solver.zero_grad()
        loss.backward()
        solver.weight_decay(1e-5)
        solver.update()
        if step % 10 == 0:
            print(loss.d)
