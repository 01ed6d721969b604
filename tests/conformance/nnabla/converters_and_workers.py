"""nnabla.experimental: graph converters, training by hooks, loss scaling and layers as classes."""

import nnabla as nn
import nnabla.experimental.graph_converters as GC
import nnabla.functions as F
import nnabla.parametric_functions as PF
import nnabla.solvers as S
import numpy as np
from nnabla.experimental.framework import Trainer, Worker
from nnabla.experimental.mixed_precision_training import DynamicLossScalingUpdater
from nnabla.experimental.parametric_function_class.affine import Linear
from nnabla.experimental.parametric_function_class.batch_normalization import BatchNorm2d
from nnabla.experimental.parametric_function_class.convolution import Conv2d
from nnabla.experimental.parametric_function_class.module import Module
from nnabla.utils.inspection import NanInfTracer, pprint

rng = np.random.RandomState(0)
x = nn.Variable.from_numpy_array(rng.randn(2, 3, 4, 4))


def model(training):
    h = PF.convolution(x, 4, (3, 3), pad=(1, 1), with_bias=False, name="a")
    h = F.relu(PF.batch_normalization(h, batch_stat=training, name="a"))
    h = F.dropout(h) if training else h
    return PF.affine(F.max_pooling(F.concatenate(h, h * 2, axis=1), (2, 2)), 3)


def show(title, y):
    names = []
    y.visit(lambda f: names.append(f.info.type_name))
    y.forward()
    print(title, names, y.need_grad, y.d.round(4))


class Softer(GC.FunctionModifier):
    def modify(self, f, inputs):
        if f.info.type_name == "ReLU":
            print(sorted(user.name for user in f.outputs[0].function_references))
            return F.tanh(inputs[0])


y = model(False)
for name, param in nn.get_parameters(grad_only=False).items():
    param.d = rng.uniform(0.5, 1.5, param.shape) if "/bn/" in name else rng.randn(*param.shape) / 4
show("own", GC.GraphConverter([Softer()]).convert(y))
show("test mode", GC.GraphConverter([GC.TestModeModifier(["Dropout"])]).convert(model(True)))
other = nn.Variable.from_numpy_array(rng.randn(1, 3, 4, 4))
for modifier in (
    GC.BatchNormalizationFoldingModifier(),
    GC.BatchNormalizationSelfFoldingModifier(),
    GC.IdentityModifier({x: other}),
    GC.NoGradModifier(),
    GC.PruningModifier(1.7),
):
    show("converted", GC.GraphConverter([modifier]).convert(y))
show("untouched", y)
pprint(F.sum(F.tanh(x)))

logarithm, tracer = F.exp(F.log(x)), NanInfTracer()
logarithm.forward(function_post_hook=tracer.forward_post_hook)
try:
    tracer.check()
except ValueError as error:
    print("'Log'" in str(error))


class Net(Module):
    def __init__(self):
        self.conv, self.norm, self.last = Conv2d(3, 2, (3, 3), rng=rng), BatchNorm2d(2), Linear(8, 1, rng=rng)

    def __call__(self, x):
        return self.last(self.norm(self.conv(x)))


class Fitting(Worker):
    _comm = None

    def _graph_init(self):
        self.net = Net()
        self._loss = F.mean(self.net(x) ** 2)

    def _solver_init(self):
        self._solver = S.Sgd(0.05)
        self._solver.set_parameters(self.net.get_parameters())

    def _loss_forward_callback_on_finish(self, i, e, ag):
        print(i, e, ag, self._loss.d.round(4))

    def _eval_graph_forward(self, e, vi):
        print("evaluating", e, vi)


Trainer(worker := Fitting(None, 2, 2)).train()
print(list(worker.net.get_parameters(grad_only=False)))
inputs = iter([1, 1, 1, 1, 1, np.inf, 1, 1, 1, 1, 1, 1])
weight, given = nn.Variable.from_numpy_array(np.ones(1), need_grad=True), nn.Variable((1,))
solver = S.Sgd(0.1)
solver.set_parameters({"weight": weight})
updater = DynamicLossScalingUpdater(solver, weight * given, lambda: given.data.fill(next(inputs)), N=1, weight_decay=1)
for _ in range(10):
    updater.update()
    print(updater.scale, weight.d.round(4))
