"""Rewiring, assignment, custom functions, modules, and gradients through what has state or draws."""
import nnabla as nn
import nnabla.functions as F
import nnabla.logger as logger
import nnabla.parametric_functions as PF
import nnabla.solvers as S
import numpy as np
from nnabla.function import PythonFunction

rng = np.random.RandomState(14)
V = nn.Variable.from_numpy_array
logger.info("to stderr")


def show(name, array):
    print(name, array.shape, " ".join(f"{v:.4f}" for v in array.ravel()[:10]))


def slope(y, x):
    y.forward()
    x.grad.zero()
    y.backward()
    return x.g


x, hole = V(rng.randn(2, 3), need_grad=True), nn.Variable((2, 3))
tail = F.sum(hole * hole)
hole.rewire_on(F.tanh(x))
show("rewired", slope(tail, x))
print("rank", F.sum(F.relu(x)).rank, "equal", x == x.get_unlinked_variable())

average = V(np.zeros((2, 3)), need_grad=True)
update = F.assign(average, 0.5 * average + 0.5 * x)
for _ in range(2):
    update.forward()
show("assigned", average.d)
show("sink", slope(F.sink(x * 2, F.sum(x * x)), x))

patched = F.identity(x)
patched[0, 1:] = 7
patched.forward()
show("item assignment", patched.d)
array = nn.NdArray.from_numpy_array(np.arange(4.0))
snapshot, half = F.identity(array), array[:2]
array[1:3] = -1
array *= 2
show("snapshots", np.concatenate([snapshot.data, half.data, array.data]))
flat = x.reshape((6,), unlink=True)
flat.d[0] = 3
show("shared by reshape", x.d)
show("before forward", F.reshape(x, (3, 2)).d)
F.mul_scalar(x.data, 2, outputs=[average.data])
show("outputs", average.d)

a, b = V(np.ones(2), need_grad=True), V(np.ones(2), need_grad=True)
slope(a + b, b)
a.grad.zero()
(a + b).backward()
a.g *= 5
show("gradients are separate", np.concatenate([a.g, b.g]))


class Cube(PythonFunction):
    @property
    def name(self):
        return "Cube"

    def min_outputs(self):
        return 1

    def grad_depends_output_data(self, i, o):
        return False

    def grad_depends_input_data(self, i, j):
        return True

    def setup_impl(self, inputs, outputs):
        outputs[0].reset_shape(inputs[0].shape, True)

    def forward_impl(self, inputs, outputs):
        outputs[0].d = inputs[0].d ** 3

    def backward_impl(self, inputs, outputs, propagate_down, accum):
        inputs[0].g = (inputs[0].g if accum[0] else 0) + 3 * inputs[0].d ** 2 * outputs[0].g


show("python function", slope(F.sum(Cube()(x * 0.5) * x), x))

dropped = F.dropout(x, 0.5)
(mask,) = nn.grad([dropped], [x])
for _ in range(3):
    nn.forward_all([dropped, mask])
    print("one draw", np.allclose(dropped.d, mask.d * x.d), np.allclose(slope(dropped, x) * x.d, dropped.d))
(through,) = nn.grad([F.sum(PF.batch_normalization(x) ** 3 * x)], [x])
through.forward()
show("through batch norm", through.d)
show("one update", nn.parameter.get_parameter("bn/mean").d)

carried = nn.Variable((100, 50))
carried.data.zero()
following = carried + F.broadcast(F.reshape(F.sum(x), (1, 1)), carried.shape)
carried.data = following.data
total = F.mean(following * 2)
for _ in range(2):
    total.forward()
    total.backward(clear_buffer=True)
    show("state that is carried over", total.d)


class Block(nn.Module):
    def __init__(self, width):
        self.width = width

    def call(self, h):
        return F.tanh(PF.batch_normalization(PF.affine(h, self.width), batch_stat=self.training))


class Net(nn.Module):
    def __init__(self):
        self.first, self.second = Block(4), Block(2)

    def call(self, h):
        return PF.affine(self.second(self.first(h)), 1, name="out")


net, rows = Net(), V(rng.randn(5, 3))
loss = F.mean(net(rows) ** 2)
print(*net.get_parameters())
solver = S.Sgd(0.1)
solver.set_parameters(net.get_parameters(grad_only=True))
loss.forward(function_post_hook=lambda function: print(function.name, end=" "))
solver.zero_grad()
loss.backward(clear_buffer=True)
solver.update()
net.save_parameters("net.h5")
twin = Net()
twin.load_parameters("net.h5")
twin.training = False
with nn.auto_forward():
    show("restored", twin(rows).d)
