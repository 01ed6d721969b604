"""torch.optim, torch.nn.utils, torch.utils, and what torch.cuda and torch.distributed say on one CPU."""
import torch
import torch.distributed as dist
import torch.utils.checkpoint
import torch.utils.dlpack
from torch import nn, optim
from torch.distributed.elastic.multiprocessing.errors import record
from torch.nn import utils
from torch.nn.modules import module
from torch.nn.modules.utils import consume_prefix_in_state_dict_if_present
from torch.nn.utils import parametrizations, parametrize, prune, rnn
from torch.optim import lr_scheduler, swa_utils
from torch.utils import data

def trained(kind, *options, **named):
    weight = nn.Parameter(torch.tensor([1.0, -2.0, 0.5]))
    optimizer = kind([weight], *options, **named)
    for _ in range(3):
        optimizer.zero_grad()
        (weight**2).sum().backward()
        optimizer.step()
    return weight, optimizer.defaults

def rates(kind, *options, **named):
    optimizer = optim.SGD([nn.Parameter(torch.ones(1))], 0.1, 0.9)
    scheduler, found = kind(optimizer, *options, **named), []
    for _ in range(5):
        optimizer.step()
        scheduler.step()
        found += scheduler.get_last_lr()
    return found

def with_gradient(grad):
    weight = nn.Parameter(torch.zeros_like(grad))
    weight.grad = grad.detach().clone()
    return weight

def state(layer, *inputs):
    return layer(*inputs), dict(layer.state_dict())

def averaged(**options):
    model = nn.Linear(2, 1)
    average = swa_utils.AveragedModel(model, **options)
    for _ in range(3):
        model.reset_parameters()
        average.update_parameters(model)
    return dict(average.state_dict())

def hooked(register, hook, x, **options):
    with register(hook, **options):
        return nn.Tanh()(x)

def normalizing(kind):
    layer = kind(3).train()
    layer(torch.arange(12.0).view(4, 3) ** 2)
    return layer.eval()

def inside(context, function):
    with context:
        return function()

trained(optim.SGD, 0.1, 0.9, 0, 0.01, True, foreach=False)
trained(optim.Adam, 0.1, (0.8, 0.9), 1e-3, 0.1, True, maximize=True), trained(optim.AdamW, 0.1, weight_decay=0.3)
trained(optim.Adamax, 0.1, (0.8, 0.9), 1e-3, 0.1, False), trained(optim.NAdam, 0.1), trained(optim.RAdam, 0.1, (0.8, 0.9), 1e-3, 0.1, True)
trained(optim.Adagrad, 0.1, 0.1, 0.1, 0.5, 1e-3, False), trained(optim.Adadelta, 0.5, 0.8, 1e-2, 0.1, False)
trained(optim.RMSprop, 0.1, 0.9, 1e-3, 0.1, 0.5, True, False, False, True), trained(optim.ASGD, 0.1, 0.1, 0.5, 1, 0.1, False, True), trained(optim.Rprop, 0.1)
rates(lr_scheduler.StepLR, 2, 0.5), rates(lr_scheduler.MultiStepLR, [1, 3]), rates(lr_scheduler.ExponentialLR, 0.5)
rates(lr_scheduler.LambdaLR, lambda n: 1 / (n + 1)), rates(lr_scheduler.MultiplicativeLR, lambda n: 0.5)
rates(lr_scheduler.ConstantLR, 0.5, 2), rates(lr_scheduler.LinearLR, 0.2, 0.8, 3), rates(lr_scheduler.PolynomialLR, 4, 2)
rates(lr_scheduler.CosineAnnealingLR, 3, 0.01), rates(lr_scheduler.CosineAnnealingWarmRestarts, 2, 2)
rates(lr_scheduler.CyclicLR, 0.01, 0.1, 2), rates(lr_scheduler.OneCycleLR, 0.5, 8), rates(swa_utils.SWALR, 0.01, 3)
averaged(avg_fn=swa_utils.get_ema_avg_fn(0.5)), averaged(avg_fn=swa_utils.get_swa_avg_fn())
averaged(multi_avg_fn=swa_utils.get_ema_multi_avg_fn(0.5)), averaged(multi_avg_fn=swa_utils.get_swa_multi_avg_fn())
layer = nn.BatchNorm1d(2); swa_utils.update_bn([T(3, 2), T(4, 2)], layer); dict(layer.state_dict())

w = with_gradient(T(5)); utils.clip_grad_norm_([w], 0.5, 1), w.grad  # no gradient
w = with_gradient(T(5)); utils.clip_grad_value_(w, 0.5), w.grad  # no gradient
w = with_gradient(T(5)); utils.clip_grads_with_norm_([w], 0.5, utils.get_total_norm([w.grad], inf)), w.grad  # no gradient
layer = nn.Linear(2, 2); utils.vector_to_parameters(T(6), layer.parameters()); utils.parameters_to_vector(layer.parameters())  # no gradient
utils.skip_init(nn.Linear, 2, 3).weight.shape, torch.rand(2)
layer = utils.weight_norm(nn.Linear(3, 2)); state(layer, T(3)), dict(utils.remove_weight_norm(layer).state_dict())
layer = utils.spectral_norm(nn.Linear(3, 2)); state(layer, T(3)), dict(utils.remove_spectral_norm(layer).state_dict())
state(parametrizations.weight_norm(nn.Linear(3, 2), dim=1), T(3)), state(parametrizations.spectral_norm(nn.Linear(3, 2)), T(3))
layer = parametrize.register_parametrization(nn.Linear(3, 2), "weight", nn.Tanh()); inside(parametrize.cached(), lambda: state(layer, T(3))), parametrize.is_parametrized(layer, "bias"), parametrize.type_before_parametrizations(layer).__name__
layer = parametrize.register_parametrization(nn.Linear(3, 2), "bias", nn.Tanh()); state(parametrize.remove_parametrizations(layer, "bias"), T(3))
state(utils.fuse_conv_bn_eval(nn.Conv1d(2, 3, 1).eval(), normalizing(nn.BatchNorm1d)), T(2, 2))
state(utils.fuse_linear_bn_eval(nn.Linear(2, 3).eval(), normalizing(nn.BatchNorm1d)), T(2, 2))
layer = prune.l1_unstructured(nn.Linear(3, 2), "weight", 0.5); state(layer, T(3)), prune.is_pruned(layer), dict(prune.remove(layer, "weight").state_dict())  # by value
state(prune.identity(nn.Linear(3, 2), "bias"), T(3)), state(prune.custom_from_mask(nn.Linear(3, 2), "weight", B(2, 3)), T(3))
state(prune.ln_structured(nn.Linear(3, 2), "weight", 1, 2, 1), T(3))  # by value
state(prune.random_unstructured(nn.Linear(3, 2), "weight", 2), T(3)), state(prune.random_structured(nn.Linear(3, 4), "weight", 0.5, 0), T(3))  # by value
layer = nn.Linear(3, 2); prune.global_unstructured([(layer, "weight"), (layer, "bias")], prune.L1Unstructured, amount=3); state(layer, T(3))  # by value

packed = rnn.pack_padded_sequence(T(3, 4, 2), [2, 4, 1], True, False); packed, rnn.pad_packed_sequence(packed, padding_value=7, total_length=5)  # by value
packed = rnn.pack_sequence([T(3), T(2)]); packed, rnn.unpack_sequence(packed)  # by value
rnn.pad_sequence([T(1, 2), T(3, 2)], True, -1, "left"), rnn.invert_permutation(C([2, 0, 1], "int64"))
rnn.unpad_sequence(T(3, 2) * 1, C([1, 3], "int64"))  # by value

hooked(module.register_module_forward_pre_hook, lambda layer, args: 2 * args[0], T(3))
hooked(module.register_module_forward_hook, lambda layer, args, kwargs, y: y + args[0], T(3), with_kwargs=True)
hooked(module.register_module_full_backward_pre_hook, lambda layer, grads: (2 * grads[0],), T(3))
hooked(module.register_module_full_backward_hook, lambda layer, grads, _: (3 * grads[0],), T(3))
values = {"module.a": 1, "b": 2}; consume_prefix_in_state_dict_if_present(values, "module."); values
nn.parameter.is_lazy(nn.LazyLinear(2).weight), nn.parameter.is_lazy(nn.Linear(1, 1).weight)
inside(nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH), lambda: nn.functional.scaled_dot_product_attention(T(2, 3), T(4, 3), T(4, 2)))
nn.DataParallel(nn.Linear(3, 2))(T(2, 3))
# torch.nn.parallel.data_parallel: tests/dialects/torch/test_modules.py

torch.utils.checkpoint.checkpoint(lambda x, y: (x * y).sin(), T(3), y=T(3), use_reentrant=False)
torch.utils.checkpoint.checkpoint_sequential([nn.Tanh(), nn.Dropout(), nn.Linear(3, 2)], 2, T(2, 3), use_reentrant=False)
torch.utils.dlpack.from_dlpack(torch.utils.dlpack.to_dlpack(T(3)))  # no gradient, by value
data.default_collate([{"x": T(2), "n": 1}, {"x": T(2), "n": 2}]), data.default_convert([np.ones(2), "a"]), data.get_worker_info()  # by value
[part.indices for part in data.random_split(range(7), [0.3, 0.7], torch.Generator().manual_seed(1))]

torch.cuda.is_available(), torch.cuda.is_initialized(), torch.cuda.device_count(), torch.cuda.empty_cache()
torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated(), torch.cuda.memory_reserved(), torch.cuda.max_memory_reserved()
torch.cuda.manual_seed(1), torch.cuda.manual_seed_all(1), torch.cuda.seed(), torch.cuda.seed_all(), torch.cuda.get_rng_state_all(), torch.cuda.set_rng_state_all([])
torch.cuda.set_stream(None), inside(torch.cuda.stream(None), lambda: 1)
dist.is_available(), dist.is_initialized(), dist.is_torchelastic_launched(), dist.get_default_backend_for_device("cpu"), record(lambda: 3)()

# torch.cuda.current_device, torch.cuda.set_device, torch.cuda.synchronize, torch.cuda.current_stream: tests/cuda/on_gpu/test_torch.py
# torch.cuda.default_stream, torch.cuda.get_device_capability, torch.cuda.get_device_name, torch.cuda.get_device_properties: tests/cuda/on_gpu/test_torch.py
# torch.cuda.get_rng_state, torch.cuda.set_rng_state, torch.cuda.init, torch.cuda.initial_seed: tests/cuda/on_gpu/test_torch.py
# torch.cuda.ipc_collect, torch.cuda.is_bf16_supported, torch.cuda.is_current_stream_capturing, torch.cuda.mem_get_info: tests/cuda/on_gpu/test_torch.py
# torch.cuda.memory_stats, torch.cuda.memory_summary, torch.cuda.reset_peak_memory_stats: tests/cuda/on_gpu/test_torch.py
# dist.init_process_group, dist.destroy_process_group, dist.new_group, dist.get_world_size: tests/distributed/programs/torch_spawned.py
# dist.all_reduce, dist.all_gather, dist.scatter, dist.gather: tests/distributed/programs/torch_spawned.py
# dist.all_to_all_single, dist.send, dist.recv, dist.broadcast_object_list: tests/distributed/programs/torch_spawned.py
# dist.reduce, dist.broadcast, dist.all_gather_into_tensor, dist.reduce_scatter: tests/distributed/programs/torch_launched.py
# dist.reduce_scatter_tensor, dist.all_to_all, dist.isend, dist.irecv: tests/distributed/programs/torch_launched.py
# dist.batch_isend_irecv, dist.all_gather_object, dist.gather_object, dist.scatter_object_list: tests/distributed/programs/torch_launched.py
# dist.get_backend, dist.is_nccl_available, dist.barrier, dist.monitored_barrier: tests/distributed/programs/torch_launched.py
# dist.get_rank, dist.get_process_group_ranks, dist.get_global_rank, dist.get_group_rank: tests/distributed/programs/torch_launched.py
# dist.nn.all_reduce, dist.nn.all_gather, dist.nn.broadcast: tests/distributed/programs/torch_launched.py
# torch.profiler.schedule, torch.profiler.tensorboard_trace_handler: tests/conformance/torch/profiler_and_pruning_classes.py
torch.profiler.kineto_available(), torch.profiler.ProfilerActivity.CPU in torch.profiler.supported_activities()
# torch.ao.quantization.quantize_dynamic: tests/conformance/native/quantize_any_dialect.py
# torch.library.custom_op, torch.library.define, torch.library.impl, torch.library.register_autograd: tests/conformance/torch/library_protocols.py
# torch.library.register_fake, torch.library.impl_abstract, torch.library.register_kernel, torch.jit.isinstance: tests/conformance/torch/library_protocols.py
# torch.compiler.allow_in_graph, torch.compiler.assume_constant_result, torch.fx.wrap, torch.get_device_module: tests/conformance/torch/library_protocols.py
# torch.get_deterministic_debug_mode, torch.utils.checkpoint.get_device_states, torch.utils.checkpoint.set_device_states: tests/conformance/torch/library_protocols.py
