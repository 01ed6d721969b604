"""Gradients at zero and on bounds, floors in losses, borders, fused decay, and which arrays are shared."""
import nnabla as nn
import nnabla.functions as F
import nnabla.solvers as S
import numpy as np
from nnabla.utils.image_utils import imresize


def variable(values, need_grad=True):
    return nn.Variable.from_numpy_array(np.array(values, np.float32), need_grad=need_grad)


square, centre = np.arange(4).reshape(1, 1, 2, 2), variable(np.zeros((1, 1, 1, 2)), False)
for name, function, at in [
    ("hard_sigmoid", F.hard_sigmoid, [-2.5, 2.5, 3]),
    ("prod", F.prod, [0, 2, 3]),
    ("norm", lambda x: F.norm(x, 1), [0, 2]),
    ("round", F.round, [0.49999997, 2.5, -0.5]),
    ("binary", lambda p: F.binary_cross_entropy(p, variable([1, 0, 0, 1, 1], False)), [0, 1, 0, 1, 0.25]),
    ("categorical", lambda p: F.categorical_cross_entropy(p, variable([[0]], False)), [[0, 1]]),
    ("one pixel", lambda x: F.interpolate(x, output_size=(1, 1), half_pixel=True), square),
    ("between pixels", lambda x: F.warp_by_grid(x, centre, "nearest"), square),
]:
    x = variable(at)
    y = function(x)
    x.grad.zero()
    y.forward()
    y.backward()
    print(name, y.d.ravel().tolist(), x.g.ravel().tolist())

with nn.auto_forward():
    print(F.floor(variable([np.inf])).d.tolist(), F.matrix_diag(variable([np.inf, 1])).d.tolist())

for solver, start, decay in [
    (S.Lars(0.1), [0, 0], 0),
    (S.Lars(1.0, coefficient=1.0, eps=10.0), [10, 20], 0),
    (S.AdamW(0.1, wd=0.2), [1, 2], 0),
    (S.SgdW(0.1, wd=0.2), [1, 2], 0),
    (S.AdaBelief(0.1, wd=0.2, weight_decouple=True), [1, 2], 0.5),
]:
    w = variable(start)
    solver.set_parameters({"w": w})
    w.g = 1
    solver.weight_decay(decay)
    solver.update()
    solver.update()
    print(solver.name, w.d.tolist())

x = variable(np.arange(4))
folded, doubled = F.reshape(x, (2, 2)), x * 2
nn.forward_all([folded, doubled])
view = doubled.d
folded.d[0] = 9
doubled.forward()
print(x.d.tolist(), view.tolist())

hidden = variable(np.arange(5000)) * 2
F.sum(hidden * hidden).forward(clear_buffer=True)
print(hidden.d[-1])

print(imresize(np.uint8([[[200, 0, 0, 255], [0, 200, 0, 0]]]), (1, 1)).tolist())
