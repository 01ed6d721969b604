"""What libraries rely on in a module: register_parameter, the tables of hooks, the meta device and function modes."""
import copy
import warnings

import torch
from torch import nn
from torch.utils.hooks import RemovableHandle

plain = nn.Module.register_parameter


def on_meta(module, name, param):
    plain(module, name, param)
    if param is not None:
        module._parameters[name] = nn.Parameter(param.to("meta"), param.requires_grad)


nn.Module.register_parameter = on_meta
model = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.LSTM(3, 2))
nn.Module.register_parameter = plain
print({p.device.type for p in model.parameters()}, model[0].weight.is_meta, model[1].running_var.device)
values = {name: torch.ones(x.shape, dtype=x.dtype) for name, x in model.state_dict().items()}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    model.load_state_dict(values)
print(len(caught), model[0].weight.is_meta)
model.load_state_dict(values, assign=True)
print(model[0].weight.data_ptr() == values["0.weight"].data_ptr(), model(torch.ones(4, 2))[0].shape)
print(nn.BatchNorm1d(2, device="meta").to_empty(device="cpu").num_batches_tracked.device)

layer = nn.Linear(1, 1)
layer.scale = 3
layer.scale = nn.Parameter(torch.ones(1))
layer.weight = nn.Parameter(torch.ones(1, 1))
print(list(layer._parameters), layer.scale.tolist(), vars(nn.Parameter(layer.scale.data)))


class Collection(nn.ModuleDict):
    def update(self, *args):
        print("updated")


print(len(Collection()))


def doubled(module, args, kwargs, output):
    return 2 * output


layer, x = nn.ReLU(), torch.ones(1)
handle = layer.register_forward_hook(doubled, with_kwargs=True)
print(isinstance(handle, RemovableHandle), layer._forward_hooks[handle.id] is doubled, handle.id in layer._forward_hooks_with_kwargs)
twin, twin_handle = copy.deepcopy((layer, handle))
print(layer(x), twin(x))
twin_handle.remove()
print(layer(x), twin(x), len(twin._forward_hooks_with_kwargs))
twin._forward_pre_hooks[7] = lambda module, args: args[0] + 4
print(twin(x))
twin.register_forward_pre_hook(lambda module, args: args[0] * 10, prepend=True)
print(twin(x))


class Watching(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func.__name__ in ("kaiming_uniform_", "uniform_", "linear", "conv1d", "batch_norm", "multi_head_attention_forward"):
            print(func.__name__)
        return func(*args, **(kwargs or {}))


attention, x = nn.MultiheadAttention(2, 1, batch_first=True), torch.ones(2, 2, 2)
with Watching():
    nn.Sequential(nn.Linear(2, 2), nn.Conv1d(2, 2, 1, bias=False), nn.BatchNorm1d(2))(x)
    attention(x, x, x)
print(isinstance(nn.ReLU6(), nn.Hardtanh), isinstance(nn.ZeroPad2d(1), nn.ConstantPad2d), isinstance(nn.MaxPool1d(1), nn.modules.pooling._MaxPoolNd))
