"""An optimizer written as model collections write theirs, accumulated gradients, hooks and Jacobians."""

import mindspore as ms
import numpy as np
from mindspore import boost, nn, ops
from mindspore.nn.optim.optimizer import opt_init_args_register

step = ops.MultitypeFuncGraph("step")


@step.register("Tensor", "Tensor", "Tensor", "Tensor", "Bool")
def _step(rate, decay, weight, grad, decayed):
    return ops.assign_sub(weight, rate * (grad + decay * weight if decayed else grad))


def halved(grad):
    return grad / 2


class Plain(nn.Optimizer):
    @opt_init_args_register
    def __init__(self, groups, rates):
        super().__init__(rates, groups)

    def construct(self, gradients):
        each = self.get_weight_decay(), self.parameters, self.flatten_gradients(gradients), self.decay_flags
        self.hyper_map(ops.partial(step, self.get_lr()), *each)
        self.assignadd(self.global_step, self.global_step_increase_tensor)
        return True


net, x = nn.Dense(2, 1, "ones", "ones"), ms.Tensor([[1.0, 2.0]])
optimizer = Plain([{"params": [net.weight], "weight_decay": 0.5}, {"params": [net.bias]}], [0.1, 0.2])
accumulate = boost.GradientAccumulation(2, optimizer)
for turn in range(4):
    accumulate(*ms.value_and_grad(lambda x: net(x).square().sum(), None, optimizer.parameters)(x * turn / 4))
    print(net.weight.asnumpy(), net.bias.asnumpy())
print(optimizer.learning_rate(ms.Tensor([1], ms.int32)))

point = ms.Tensor([1.0, 2.0])
point.register_hook(lambda grad: grad * 10)
print(ms.grad(lambda x: (x * x).sum())(point))
print(ms.grad(lambda x: ops.InsertGradientOf(halved)(x * x))(ms.Tensor(3.0)))
print(nn.ForwardValueAndGrad(nn.Tanh())(ms.Tensor([0.5])))


def both(x, y):
    return x * x * y, x + y


a, b = ms.Tensor([1.0, 2.0]), ms.Tensor([3.0, 5.0])
print(ms.jvp(both, (a, b), (b, a)))
print(ms.jacrev(both, (0, 1))(a, b))
print(ms.vmap(both, (1, None))(ms.Tensor(np.arange(6, dtype="float32").reshape(2, 3)), b))
