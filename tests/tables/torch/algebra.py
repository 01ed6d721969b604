"""Linear algebra, Fourier transforms, derivatives of functions, and the settings of the process."""

import pickle

import torch
from torch import fft, func, linalg, overrides
from torch.autograd import functional

def definite(x):
    return x @ x.mT + torch.eye(x.size(-1))

def cubes(x, y):
    return (x**3 * y).sum()

def setting(put, get, value):
    before = get()
    put(value)
    found = get()
    put(before)
    return found

class Double(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu")
    def forward(ctx, x):
        return 2 * x
    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    @torch.autograd.function.once_differentiable
    def backward(ctx, grad):
        return 3 * grad

class Marked(torch.Tensor):
    pass

def forked():
    with torch.random.fork_rng():
        inside = torch.rand(2)
    return inside, torch.rand(2)

def allowed():
    with torch.serialization.safe_globals([Marked]):
        return Marked in torch.serialization.get_safe_globals()

def under_autocast(a, b):
    with torch.autocast("cpu"):
        return torch.is_autocast_enabled("cpu"), torch.addmm(b, a, b).dtype, torch.trace(a.bfloat16()).dtype

linalg.det(T(3, 3)), linalg.slogdet(T(2, 2, 2)), linalg.inv(definite(T(2, 2)))
torch.det(T(2, 2)), torch.slogdet(T(2, 2)), torch.logdet(definite(T(2, 2))), torch.inverse(definite(T(2, 2)))
linalg.matrix_power(T(2, 2), 3), torch.matrix_power(definite(T(2, 2)), -2)
linalg.matrix_exp(T(2, 2)), torch.matrix_exp(T(2, 2))  # by value
linalg.cholesky(definite(T(3, 3)), upper=True), linalg.cholesky_ex(definite(T(2, 2)))
linalg.cholesky_ex(C([[1, 2], [2, 1]])).info  # by value
L = linalg.cholesky(definite(T(3, 3))); torch.cholesky_solve(T(3, 2), L), torch.cholesky_inverse(L.mT, upper=True)
torch.cholesky(definite(T(2, 2)), True)
linalg.eig(definite(T(2, 2))).eigenvalues.real.sort().values, linalg.eigvals(T(3, 3)).abs().sort().values  # no gradient
w, v = linalg.eigh(definite(T(3, 3))); w, v.abs(), linalg.eigvalsh(definite(T(2, 2)), "U")
linalg.qr(T(3, 2)), linalg.qr(T(3, 2).detach(), "r").R
torch.qr(T(3, 2))
u, s, vh = linalg.svd(T(3, 2), False); u.abs(), s, vh.abs(), linalg.svdvals(T(2, 3)), torch.svd(T(2, 3)).V.abs()
linalg.solve(definite(T(2, 2)), T(2)), linalg.solve(definite(T(2, 2)), T(3, 2), left=False)
linalg.solve_triangular(P(3, 3), T(3, 2), upper=True, unitriangular=True), linalg.solve_triangular(P(2, 2), T(3, 2), upper=False, left=False)
linalg.pinv(T(3, 2)), torch.pinverse(T(2, 3)), linalg.matrix_rank(T(3, 1) @ T(1, 3), atol=1e-4)
linalg.lstsq(T(4, 2), T(4, 1), driver="gelsd")  # no gradient, by value
linalg.vector_norm(T(2, 3), 3, 1, True), linalg.matrix_norm(T(2, 3), 1), linalg.norm(T(2, 3), "nuc"), linalg.norm(T(2, 3), inf, 1)
linalg.cond(definite(T(2, 2))), linalg.cond(C([[1, 2], [3, 5]]), 1), linalg.cond(definite(T(2, 2)), -2)
linalg.cross(T(2, 3), T(1, 3)), torch.cross(T(3, 2), T(3, 2), 0), linalg.vecdot(T(2, 3), T(3)), linalg.diagonal(T(2, 2, 3), offset=1)
linalg.multi_dot([T(2, 3), T(3, 2), T(2)]), torch.chain_matmul(T(1, 2), T(2, 2)), linalg.matmul(T(2), T(2))
torch.view_as_real(fft.fft(T(2, 3), n=4)), torch.view_as_real(fft.ifft(T(3, 2), dim=0, norm="ortho").clone())
torch.view_as_real(fft.rfft(T(5))), fft.irfft(T(3), 5), fft.hfft(T(3)), fft.ihfft(T(4)).clone().imag
fft.fft2(T(2, 3)).imag, fft.ifft2(T(2, 3), norm="forward").real, fft.rfft2(T(2, 4), s=(3, 3)).real, fft.irfft2(T(2, 3))
fft.fftn(T(2, 2, 2), dim=(0, 2)).real, fft.ifftn(T(2, 3)).imag, fft.rfftn(T(2, 3)).imag, fft.irfftn(T(2, 3), s=(2, 5))
fft.fftfreq(5, 0.5), fft.rfftfreq(4), fft.fftshift(T(2, 3), 1), fft.ifftshift(T(5))
torch.stft(T(2, 12), 4, 3, 3, P(3), normalized=True, return_complex=True).real
torch.stft(T(9), 4, window=C([1, 2, 2, 1]), pad_mode="replicate", onesided=False, return_complex=False)
x = T(3); torch.autograd.grad((x**3).sum(), x, create_graph=True)  # by value
x = T(3).detach().requires_grad_(); torch.autograd.backward([x * x], [torch.ones(3)]); x.sum().backward(); x.grad
x = T(2).detach().requires_grad_(); y = x * 2; y.retain_grad(); y.register_hook(lambda grad: grad * 5); y.sum().backward(); x.grad, y.grad, y.detach_().is_leaf
Double.apply(T(3))
torch.autograd.gradcheck(torch.sin, T(2).detach().double().requires_grad_()), torch.autograd.gradgradcheck(torch.sin, T(2).detach().double().requires_grad_())  # by value
functional.vjp(torch.sin, T(2), T(2)), functional.jvp(torch.mul, (T(2), T(2)), (T(2), T(2)))  # no gradient
functional.jacobian(torch.outer, (T(2), T(1))), functional.hessian(cubes, (T(2), T(2)))  # no gradient
functional.vhp(cubes, (T(2), T(2)), (T(2), T(2))), functional.hvp(cubes, (T(2), T(2)), (T(2), T(2)))  # no gradient
func.vmap(torch.dot, (1, None))(T(2, 3), T(2)), torch.vmap(lambda d: {"y": d["x"] * 2}, out_dims=1)({"x": T(2, 3)})
func.grad(cubes, (0, 1))(T(2), T(2)), func.grad_and_value(cubes)(T(2), T(2))  # no gradient
func.jacrev(lambda x: (x * x, x.sum()))(T(2)), func.jacfwd(torch.outer, 1)(T(2), T(2)), func.hessian(cubes)(T(2), T(2))  # no gradient
func.jvp(lambda x: (x.sin(), x), (T(2),), (T(2),), has_aux=True), func.vjp(torch.mul, T(2), T(2))[1](T(2))  # no gradient
func.functional_call(torch.nn.Linear(2, 1), {"weight": T(1, 2), "bias": T(1)}, T(3, 2), strict=True)
torch.is_grad_enabled(), torch.is_anomaly_enabled(), torch.get_default_dtype(), torch.get_default_device()
under_autocast(T(2, 2), T(2, 2)), torch.get_autocast_dtype("cpu"), torch.get_autocast_gpu_dtype(), torch.amp.is_autocast_available("cpu")  # by value
setting(torch.set_default_dtype, torch.get_default_dtype, torch.float64), setting(torch.set_default_device, torch.get_default_device, "meta"), torch.set_default_device(None)
torch.set_default_tensor_type(torch.DoubleTensor); x = torch.ones(1); torch.set_default_tensor_type("torch.FloatTensor"); x
setting(torch.use_deterministic_algorithms, torch.are_deterministic_algorithms_enabled, True)
setting(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision, "high"), setting(torch.set_num_threads, torch.get_num_threads, 1)
torch.set_printoptions(precision=2); text = repr(T(2).detach()); torch.set_printoptions(profile="default"); text  # by value
torch.manual_seed(5); state = torch.get_rng_state(); x = torch.rand(2); torch.set_rng_state(state); x, torch.rand(2), torch.initial_seed(), forked()
torch.seed() == torch.initial_seed()
torch.save({"x": T(2, 3).t()}, "x.pt"); torch.load("x.pt"), pickle.loads(pickle.dumps(T(2)))  # no gradient, by value
torch.serialization.add_safe_globals([Double]); torch.serialization.clear_safe_globals(); allowed(), Double in torch.serialization.get_safe_globals()
torch.testing.assert_close([T(2)], [T(2)], rtol=0, atol=9), torch.testing.assert_allclose(C([1]), [1.00001])  # by value
torch.compile(torch.sin, backend="eager")(T(2)), torch.compiler.disable(torch.cos)(T(2)), torch.compiler.is_compiling(), torch.compiler.reset()
torch.jit.trace(torch.nn.Tanh(), T(2))(T(2)), torch.jit.annotate(int, 3), torch.jit.is_scripting(), torch.onnx.is_in_onnx_export()
m = torch.nn.ReLU().eval(); torch.jit.freeze(torch.jit.script(m))(T(3)), torch.jit.export(cubes) is cubes, torch.jit.ignore(cubes) is cubes
setting(torch.hub.set_dir, torch.hub.get_dir, "weights"), torch.multiprocessing.set_sharing_strategy("file_descriptor")
x = T(2).as_subclass(Marked); overrides.has_torch_function([1, x]), overrides.has_torch_function_unary(1), overrides.has_torch_function_variadic(1, x), overrides.is_tensor_like(x)
x = T(2).as_subclass(Marked); overrides.handle_torch_function(torch.sin, [x], x), overrides.wrap_torch_function(lambda x: [x])(lambda x: x.cos())(x)
overrides.resolve_name(torch.Tensor.add), overrides.resolve_name(linalg.det), overrides.is_tensor_method_or_property(torch.Tensor.add), torch.Tensor.grad.__get__ in overrides.get_default_nowrap_functions()
torch.cpu.is_available(), torch.cpu.device_count(), torch.cpu.synchronize(), torch.accelerator.current_accelerator()
torch.xpu.is_available(), torch.xpu.device_count(), torch.xpu.memory_allocated(), torch.xpu.manual_seed(1), torch.xpu.seed(), torch.xpu.empty_cache()
torch.xpu.get_rng_state_all(), torch.xpu.set_rng_state_all([]), torch.backends.mps.is_available(), torch.backends.cuda.is_built()
torch.backends.cudnn.version(), torch.backends.cudnn.is_available(), torch.backends.cudnn.flags() is None, torch.backends.cuda.enable_flash_sdp(True)
# torch.xpu.synchronize, torch.xpu.set_device, torch.xpu.current_device, torch.jit.save, torch.jit.load: tests/dialects/torch/test_core_behaviour.py
# torch.set_flush_denormal, torch.set_num_interop_threads, torch.get_num_interop_threads: tests/dialects/torch/test_core_behaviour.py
# torch.hub.download_url_to_file, torch.hub.load_state_dict_from_url: tests/dialects/torch/test_core_behaviour.py
# torch.multiprocessing.spawn: tests/distributed/programs/torch_spawned.py
# torch.onnx.export: tests/export/test_onnx.py
