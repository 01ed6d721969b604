"""Short: a recurrent network over sentences of any length, as a dynamic graph."""

import nnabla as nn
import nnabla.functions as F
import nnabla.parametric_functions as PF
import nnabla.solvers as S
import numpy as np

nn.set_auto_forward(True)
rng = np.random.RandomState(0)
solver = S.Adam()
for _ in range(100):
    words = (rng.randint(0, 200, (32, 1)) + np.arange(rng.randint(8, 24))) % 200
    h, loss = F.constant(0, (32, 128)), 0
    for place in range(words.shape[1] - 1):
        word, following = (nn.Variable.from_numpy_array(x) for x in (words[:, place], words[:, place + 1, None]))
        h = F.tanh(PF.affine(F.concatenate(PF.embed(word, 200, 64), h), 128, name="cell"))
        loss = loss + F.mean(F.softmax_cross_entropy(PF.affine(h, 200, name="out"), following))
    loss = loss / place
    solver.set_parameters(nn.get_parameters(), reset=False, retain_state=True)
    solver.zero_grad()
    loss.backward(clear_buffer=True)
    solver.clip_grad_by_norm(5.0)
    solver.update()
    print(loss.d)
