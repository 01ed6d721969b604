"""Rarer optimizers, layers, hooks and transforms of functions."""
import io
from functools import partial
import torch
from torch import func, nn, optim
from torch.nn.utils import parametrizations

def packed(function, *inputs):
    with torch.autograd.graph.saved_tensors_hooks(lambda x: x.detach().clone(), lambda x: x):
        return function(*inputs)

def kept_as_is(function, *inputs):
    with torch.autograd.graph.saved_tensors_hooks(lambda x: [x.detach()], lambda box: box[0]):
        return function(*inputs)

class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x, None)
        return x**3

    @staticmethod
    def backward(ctx, grad):
        return 3 * ctx.saved_tensors[0] ** 2 * grad

def trained(kind, shape, **options):
    torch.manual_seed(0)
    weight = nn.Parameter(torch.randn(shape))
    optimizer, goal = kind([weight], **options), torch.randn(shape)
    for _ in range(3):
        optimizer.zero_grad()
        (weight - goal).square().sum().backward()
        optimizer.step()
    return weight, optimizer.state_dict()

def trained_complex(kind):
    torch.manual_seed(0)
    weight, x = nn.Parameter(torch.rand(2, 3, dtype=torch.cfloat)), torch.randn(2, 4)
    optimizer = kind([weight], lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        (torch.fft.irfft(torch.einsum("bi,bi->bi", torch.fft.rfft(x), weight)) - x).square().sum().backward()
        nn.utils.clip_grad_norm_([weight], 2.0)
        optimizer.step()
    return weight.detach()

def seeded(kind, *args, **options):
    torch.manual_seed(0)
    return kind(*args, **options)

def turned(shape, *args, **options):
    layer = parametrizations.orthogonal(seeded(nn.Linear, *shape), "weight", *args, **options)
    (layer.weight * torch.randn(layer.weight.shape)).sum().backward()
    optim.SGD(layer.parameters(), 0.1).step()
    return layer.weight, list(layer.state_dict())

def hooked(x):
    weight, seen = nn.Parameter(torch.ones(2)), []
    weight.register_post_accumulate_grad_hook(lambda leaf: seen.append(leaf.grad.clone()))
    for _ in range(2):
        (weight * x).sum().backward()
    return seen

def reloaded(value):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()))

def twice(x):
    if torch.overrides.has_torch_function((x,)):
        return torch.overrides.handle_torch_function(twice, (x,), x)
    return x + x

class Noting(torch.Tensor):
    names = []
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        cls.names.append(function.__name__)
        return torch.overrides.redispatch_function(function, types, args, kwargs)

def with_state_hooks():
    optimizer, seen = optim.SGD([nn.Parameter(torch.ones(1))]), []
    optimizer.register_state_dict_pre_hook(lambda _: seen.append("listing"))
    optimizer.register_state_dict_post_hook(lambda _, state: {**state, "extra": 1})
    optimizer.register_load_state_dict_pre_hook(lambda _, state: seen.append(state.pop("extra")))
    optimizer.register_load_state_dict_post_hook(lambda _: seen.append("loaded"))
    optimizer.load_state_dict(optimizer.state_dict())
    return seen

trained(optim.Adafactor, (2, 3, 2), weight_decay=0.1), trained(optim.Adafactor, (3,), maximize=True), with_state_hooks()
trained(optim.Muon, (4, 3), lr=0.1), trained(optim.Muon, (2, 4), lr=0.1, nesterov=False, adjust_lr_fn="match_rms_adamw")  # loose
layer = seeded(nn.AdaptiveLogSoftmaxWithLoss, 8, 7, [2, 5], 2.0); x = T(5, 8); layer(x, I(7, 5)), layer.log_prob(x), layer.predict(x), list(layer.state_dict())  # by value
seeded(nn.LinearCrossEntropyLoss, 3, 4, out_features=(2,), bias=True)(T(5, 3), I(4, 5, 2)), nn.functional.linear_cross_entropy(T(2, 3), T(4, 3), I(4, 2))  # by value
turned((3, 3)), turned((4, 2)), turned((2, 3), "cayley"), turned((2, 3), use_trivialization=False)
nn.utils.fuse_conv_bn_weights(T(2, 1, 2, 2), None, T(2), P(2), 0.01, T(2), T(2))  # no gradient
hooked(T(2)), reloaded({"shape": torch.Size([2, 3])})["shape"].numel()  # no gradient, by value
x = T(3).requires_grad_(); torch.autograd.grad(x.sin(), x, torch.eye(3), is_grads_batched=True)  # no gradient, by value
x = T(3).requires_grad_(); y = x.sin(); torch.vmap(lambda seed: torch.autograd.grad(y, x, seed))(torch.eye(3))  # no gradient, by value
value, slope = func.linearize(torch.sin, T(3)); value, slope(T(3))  # no gradient, by value
func.stack_module_state([seeded(nn.BatchNorm1d, 2), seeded(nn.BatchNorm1d, 2)]), list(func.replace_all_batch_norm_modules_(nn.BatchNorm1d(2)).state_dict())
Noting.names.clear(); twice(torch.ones(1).as_subclass(Noting)); list(Noting.names)
first, second = torch.futures.Future(), torch.futures.Future(); both = torch.futures.collect_all([first, second.then(lambda x: x.value() + 1)]); second.set_result(2); early = both.done(); first.set_result(1); early, torch.futures.wait_all(both.wait())
bool(torch.backends.cuda.sdp_kernel(enable_math=True).__enter__()), torch.backends.cuda.flash_sdp_enabled()
[trained_complex(kind) for kind in (optim.Adam, optim.AdamW, optim.NAdam, optim.RMSprop, optim.Adagrad, optim.Adamax, optim.Rprop, partial(optim.SGD, momentum=0.9))]
packed(seeded(lambda: nn.Sequential(nn.Conv2d(16, 16, 3), nn.BatchNorm2d(16), nn.ReLU(True), nn.MaxPool2d(2))), T(2, 16, 6, 6))
packed(seeded(nn.LSTM, 3, 4), T(5, 2, 3))[0], packed(seeded(nn.TransformerEncoderLayer, 4, 2, 8, 0.0), T(3, 2, 4))
kept_as_is(lambda x, y: (x + 1).mul_(y).tanh_(), T(3), T(3)), packed(Cube.apply, T(3))
x = torch.tensor(2.0, requires_grad=True); slope, = torch.autograd.grad(packed(lambda x: Cube.apply(x) * x.exp(), x), x, create_graph=True); torch.autograd.grad(slope, x)
x = torch.ones(2, requires_grad=True); hooks = torch.autograd.graph.saved_tensors_hooks(lambda x: None, lambda _: torch.full((2,), 5.0)); hooks.__enter__(); y = Cube.apply(x) + x.sin(); hooks.__exit__(None, None, None); torch.autograd.grad(y.sum(), x)
