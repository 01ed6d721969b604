"""What subclasses override, what shares a module's members, and the private names that projects import."""

import copy
import io

import torch
import torch.multiprocessing as mp
import torch.nn.functional as F
from torch import nn


def fill(x):
    x.fill_(7)


def overriding():
    class Masked(nn.Linear):
        def __getattr__(self, name):
            found = super().__getattr__(name)
            return found * 0 if name == "bias" else found

    layer = Masked(2, 2)
    print(layer(torch.zeros(2)).tolist(), copy.deepcopy(layer).bias.tolist(), list(layer.state_dict()))
    print([name for name, _ in nn.Sequential(layer)._named_members(lambda module: module._parameters.items())])

    wrapper, norm = nn.Module(), nn.BatchNorm1d(2)
    wrapper.__dict__.update(norm.__dict__)
    print(wrapper.double().running_mean.dtype, nn.Linear(1, 1).to(torch.complex64).weight.dtype)

    class Clashing(nn.Module):
        def __init__(self):
            super().__init__()
            self.encode, self.scale = nn.Tanh(), 2

        def encode(self, x):
            return self.scale * x

        def forward(self, x):
            return self.encode(x)

    compiled = torch.compile(Clashing(), backend="eager")
    compiled.scale = 3
    print(compiled._orig_mod(torch.ones(1)), compiled._orig_mod.eval().training, compiled.training)


def scripting():
    model, x = nn.Sequential(nn.Dropout(), nn.BatchNorm1d(2)), torch.randn(3, 2)
    scripted = torch.jit.script(model).eval()
    print(model.training, scripted.training)
    traced = torch.jit.trace(model.eval(), x)
    model.train()
    model[1].weight.data.mul_(2)
    print(scripted(x)[0].tolist(), traced(x)[0].tolist(), traced.train()(x)[0].tolist())
    print(torch.jit.freeze(scripted)(x).requires_grad, model[1].weight.requires_grad, list(traced.state_dict()))


def saved_then_changed():
    class Doubled(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            ctx.mark_dirty(x)
            return x.mul_(2)

        @staticmethod
        def backward(ctx, grad):
            return grad * ctx.saved_tensors[0]

    x = torch.ones(2, requires_grad=True)
    Doubled.apply(x * 3).sum().backward()
    print(x.grad)


def conjugates():
    x = torch.tensor([1 + 2j])
    print(x.conj().resolve_conj().mul_(2), x.conj_physical().mul_(3), (x * 2).conj().mul_(x), x)


def resumed_restarts():
    optimizer = torch.optim.SGD([{"params": torch.ones(1), "initial_lr": 1.0}], 1.0)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimizer, 2, 2, last_epoch=8)
    print([optimizer.step() or scheduler.step() or scheduler.get_last_lr() for _ in range(4)])


def plateau():
    class Backtracking(torch.optim.lr_scheduler.ReduceLROnPlateau):
        def _reduce_lr(self, epoch):
            print("back to the best weights after", epoch, self.num_bad_epochs)
            super()._reduce_lr(epoch)

    scheduler = Backtracking(torch.optim.SGD([torch.ones(1)], 1.0), patience=1)
    print([scheduler.step(loss) or scheduler.get_last_lr() for loss in (1, 2, 3, 4)])


def private_names():
    from torch import _VF
    from torch.autograd.function import InplaceFunction
    from torch.autograd.variable import Variable
    from torch.nn._reduction import legacy_get_enum
    from torch.nn.modules.module import _addindent
    from torch.nn.modules.transformer import _get_clones
    from torch.nn.modules.utils import _reverse_repeat_tuple
    from torch.onnx.operators import shape_as_tensor
    from torch.quantization import DeQuantStub, QuantStub
    from torch.serialization import default_restore_location
    from torch.utils.data._utils.collate import np_str_obj_array_pattern

    x = torch.ones(1, 1, 2, 2)
    print(repr(_addindent("a\nb", 2)), _reverse_repeat_tuple((1, 2), 2), len(_get_clones(nn.ReLU(), 2)))
    print(legacy_get_enum(False, None), F._Reduction.get_enum("none"), F.l1_loss(x, -x, reduction="elementwise_mean"))
    print(nn.ConvTranspose2d(1, 1, 3, 2)._output_padding(x, (6, 5), (2, 2), (0, 0), (3, 3), 2), shape_as_tensor(x))
    print(_VF.stack([x]).shape, DeQuantStub()(QuantStub()(x)) is x, InplaceFunction.__name__, Variable is not None)
    print(bool(np_str_obj_array_pattern.search("<U3")))
    torch.save(x, file := io.BytesIO())
    file.seek(0)
    print(torch.load(file, lambda storage, _: default_restore_location(storage, "cpu")).sum())
    print(__import__("torch.optim", fromlist=["anything"]).SGD.__name__)


if __name__ == "__main__":
    torch.manual_seed(0)
    for check in (overriding, scripting, saved_then_changed, conjugates, resumed_restarts, plateau, private_names):
        check()
    result = torch.zeros(2)
    process = mp.get_context("spawn").Process(target=fill, args=(result,))
    process.start()
    process.join()
    print(result)
