"""Long: a residual network with batch normalization, on 32x32 images."""

import nnabla as nn
import nnabla.functions as F
import nnabla.parametric_functions as PF
import nnabla.solvers as S
import numpy as np


def convolved(x, maps, name, stride=1, side=3):
    h = PF.convolution(x, maps, (side, side), (side // 2,) * 2, (stride,) * 2, with_bias=False, name=name)
    return PF.batch_normalization(h, name=name)


rng = np.random.RandomState(0)
x, t = nn.Variable((32, 3, 32, 32)), nn.Variable((32, 1))
h = F.relu(convolved(x, 16, "stem"))
for block, (maps, stride) in enumerate([(16, 1), (32, 2), (32, 1), (64, 2), (64, 1)]):
    with nn.parameter_scope(f"block{block}"):
        shortcut = h if stride == 1 else convolved(h, maps, "shortcut", stride, 1)
        h = F.relu(convolved(F.relu(convolved(h, maps, "first", stride)), maps, "second") + shortcut)
loss = F.mean(F.softmax_cross_entropy(PF.affine(F.global_average_pooling(h), 10), t))
solver = S.Momentum(0.05)
solver.set_parameters(nn.get_parameters())
patterns = rng.randn(10, 3, 32, 32)
for _ in range(40):
    labels = rng.randint(0, 10, 32)
    x.d, t.d = patterns[labels] + rng.randn(*x.shape), labels[:, None]
    loss.forward(clear_no_need_grad=True)
    solver.zero_grad()
    loss.backward(clear_buffer=True)
    solver.weight_decay(1e-4)
    solver.update()
    print(loss.d)
