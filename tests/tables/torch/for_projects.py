"""Older and lower names that public projects use."""
import pickle
import torch
import torch.utils.checkpoint
from torch._utils import _flatten_dense_tensors, _unflatten_dense_tensors
from torch.functional import F, Tensor, einsum
from torch.nn import grad
from torch.nn.parallel import replicate

class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(ctx, slope):
        return 2 * ctx.saved_variables[0] * slope

flat = _flatten_dense_tensors([T(2, 3), T(4), T(1, 1)]); flat, _unflatten_dense_tensors(flat, [torch.zeros(3, 2), torch.zeros(5)])
pickle.loads(torch.ByteTensor(torch.ByteStorage.from_buffer(pickle.dumps([1, "a"]))).numpy().tobytes())
torch.ShortStorage.from_buffer(bytes(range(8)), "big", 2, 2).tolist(), torch.IntStorage.from_buffer(bytes(range(8)), "little").tolist()
len(torch.FloatStorage(3)), torch.LongTensor(torch.LongStorage([4, 5])), isinstance(torch.ones(1).storage(), torch.FloatStorage), isinstance(torch.ones(1).storage(), torch.HalfStorage)
isinstance(F.relu(T(2)), Tensor), einsum("ij->j", T(2, 3)), F.Tensor is Tensor
x = T(2); x.is_conj(), torch.is_conj(x), x.is_neg(), torch.is_neg(x)
x = torch.complex(T(2), T(2)).conj(); x.is_conj(), x.conj().is_conj(), x.resolve_conj().is_conj(), x.imag.is_neg(), x.real.is_neg(), x.imag.resolve_neg().is_neg()  # eager
grad.conv1d_input((2, 4, 7), T(2, 2, 3), T(2, 2, 4), 2, 1, 1, 2), grad.conv1d_weight(T(2, 4, 7), (2, 2, 3), T(2, 2, 4), 2, 1, 1, 2)
grad.conv2d_input((1, 2, 6, 6), T(3, 2, 3, 3), T(1, 3, 2, 2), stride=2), grad.conv2d_weight(T(1, 2, 6, 6), (3, 2, 3, 3), T(1, 3, 2, 2), dilation=2)
grad.conv3d_input((1, 1, 3, 3, 3), T(2, 1, 2, 2, 2), T(1, 2, 2, 2, 2)), grad.conv3d_weight(T(1, 1, 3, 3, 3), (2, 1, 2, 2, 2), T(1, 2, 2, 2, 2))
torch.embedding(T(4, 2), I(4, 5)), torch.embedding(T(4, 2), I(4, 9), 1)
torch.batch_norm(T(4, 2, 3), T(2), T(2), None, None, True, 0.1, 1e-5, False), torch.instance_norm(T(2, 2, 3), T(2), T(2), None, None, True, 0.1, 1e-5, False)
torch.jit.wait(torch.jit.fork(torch.add, T(2), T(2), alpha=2)), issubclass(torch.jit.TracerWarning, Warning)
torch.jit.trace_module(torch.nn.Tanh(), {"forward": torch.ones(2)})(T(2))
torch.cuda.nvtx.range("step")(torch.sin) is not None
# torch.cuda.nvtx.mark, torch.cuda.nvtx.range_pop: tests/dialects/torch/test_core_behaviour.py
Square.apply(T(3)), torch.cuda._initialized, replicate(torch.nn.Tanh(), [])
# torch.nn.parallel.parallel_apply: tests/dialects/torch/test_core_behaviour.py
torch.nn.LSTM(2, 3, 2, bidirectional=True)._all_weights, torch.nn.GRU(2, 3, bias=False)._flat_weights_names
plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(torch.optim.SGD([torch.ones(1)]), patience=0, cooldown=1); [plateau.step(1) or plateau.in_cooldown for _ in range(3)]
torch.norm_except_dim(T(2, 3, 2)), torch.norm_except_dim(T(2, 3), 1, 1), torch.norm_except_dim(T(2, 3), 2, -1), torch.norm_except_dim(T(3))
torch._weight_norm(T(2, 3), T(2, 1)), torch._shape_as_tensor(torch.ones(2, 3)), torch.get_device(torch.ones(1))
[(x.requires_grad, x.is_leaf) for x in torch.utils.checkpoint.detach_variable((torch.ones(1, requires_grad=True) * 2, torch.ones(1)))]
torch.jit.optimize_for_inference(torch.jit.script(torch.nn.Dropout().eval()))(T(3))
# torch.serialization.default_restore_location: tests/conformance/torch/subclasses_and_twins.py
# torch.utils.collect_env.get_pretty_env_info: tests/dialects/torch/test_core_behaviour.py
torch.view_as_real(torch.conj_physical(torch.complex(T(2), T(2))))
