"""Gradients, settings, schedules, checkpoints and the other functions around the operators."""

import mindspore as ms
import numpy as np
from mindspore import amp, dataset, log, nn, train
from mindspore.common.initializer import initializer
from mindspore.dataset import config, text, vision
from PIL import Image


def noise():
    return np.random.RandomState(0).randint(0, 256, (6, 8, 3)).astype(np.uint8)


def product(x, y):
    return x * x * y, x + y


def scaled_by(weight):
    return lambda x: x * weight


def measured(metric, *inputs):
    metric.clear()
    metric.update(*inputs)
    return metric.eval()


def scales(manager, overflows):
    return [(manager.update_loss_scale(overflow), float(manager.get_loss_scale()))[1] for overflow in overflows]


def adjusted(scaler, finite):
    return [(scaler.adjust(ms.Tensor(x)), float(scaler.scale_value))[1] for x in finite]


def column(name):
    return dataset.NumpySlicesDataset({name: [1, 2]}, shuffle=False)


def picture():
    Image.fromarray(np.arange(18, dtype="uint8").reshape(2, 3, 3)).save("a.png")
    return "a.png"


def dense():
    return nn.Dense(2, 1, "ones", "zeros")


ms.tensor([1, 2]), ms.from_numpy(np.ones(2, "float32"))
str(ms.pytype_to_dtype(np.int16)), ms.dtype_to_nptype(ms.float16).__name__
ms.grad(product, (0, 1))(C([1, 2]), C([3, 4]))
ms.value_and_grad(product, 1, has_aux=True)(C([1, 2]), C([3, 4]))
ms.grad(ms.ops.mul, 0, sens_param=True)(C([1, 2]), C([3, 4]), C([1, 10]))
ms.get_grad(ms.grad(product, (0, 1), return_ids=True)(C([1]), C([3])), 1)
y, pull = ms.vjp(product, C([1, 2]), C([3, 4])); y, pull(C([1, 2]), C([0, 1]))
y, pull, rest = ms.vjp(product, C([1, 2]), C([3, 4]), has_aux=True); y, rest, pull(C([1, 2]))
w = ms.Parameter(C([2, 3]), "w"); ms.vjp(scaled_by(w), C([1, 2]), weights=[w])[1](C([1, 10]))
ms.constexpr(product)(2, 3)
ms.mutable(3)
ms.jit_class(type("Plain", (), {})).__name__
ms.set_seed(3); ms.get_seed()
config.set_seed(4); config.get_seed()
config.set_num_parallel_workers(1), config.set_prefetch_size(4), config.set_enable_shared_mem(False)
ms.set_context(mode=ms.PYNATIVE_MODE); ms.get_context("mode"), ms.get_context("device_target")
ms.set_auto_parallel_context(gradients_mean=True); ms.get_auto_parallel_context("gradients_mean")
ms.reset_auto_parallel_context(); ms.get_auto_parallel_context("gradients_mean")
log.debug("%s", 1), log.info("%s", 1), log.warning("%s", 1), log.error("%s", 1), log.critical("%s", 1)
initializer("ones", (2,), ms.float16).asnumpy(), initializer(2.5, (1, 2)).asnumpy()
nn.piecewise_constant_lr([2, 3], [0.1, 0.2])
nn.exponential_decay_lr(0.1, 0.5, 6, 2, 2)
nn.natural_exp_decay_lr(0.1, 0.5, 8, 2, 2, True)
nn.inverse_decay_lr(0.1, 0.5, 6, 2, 2)
nn.cosine_decay_lr(0.01, 0.1, 6, 2, 2)
nn.polynomial_decay_lr(0.1, 0.01, 8, 2, 2, 0.5, True)
nn.warmup_lr(0.1, 6, 1, 3)
measured(train.get_metric_fn("acc"), U(9, 3), J(3, 9))  # by value
measured(train.TopKCategoricalAccuracy(2), U(9, 3), J(3, 9))  # by value
measured(train.Precision(), U(9, 3), J(3, 9))  # by value
measured(train.Recall(), U(9, 3), J(3, 9))  # by value
measured(train.Fbeta(2.0), U(9, 3), J(3, 9))  # by value
measured(train.ConfusionMatrix(3, "target"), U(9, 3), J(3, 9))  # by value
amp.all_finite((C([1, 2]), C([inf])))
amp.auto_mixed_precision(dense(), "O0")(C([[1, 2]]))
net = dense(); step = amp.build_train_network(net, nn.SGD(net.trainable_params()), nn.MSELoss()); step(C([[1, 2]]), C([[1]])), net.weight.value()  # by value
scales(amp.DynamicLossScaleManager(4, 2, 2), [False, False, False, True, True, True, True, False, False])
adjusted(amp.DynamicLossScaler(4, 2, 2), [True, True, True, False, False, False, False, True, True])
ms.save_checkpoint(dense(), "a.ckpt"); net = nn.Dense(2, 1); ms.load_param_into_net(net, ms.load_checkpoint("a.ckpt")), net.weight.value()
list(dataset.zip((column("a"), column("b"))).create_dict_iterator(output_numpy=True))
text.to_str(np.array([b"ab"])).tolist()
vision.read_image(picture())
vision.read_file(picture())[:4]
ms.jit(ms.ops.mul)(C([1, 2]), C([3, 4]))
config.set_num_parallel_workers(2); config.get_num_parallel_workers()
config.set_prefetch_size(2); config.get_prefetch_size()
config.set_enable_shared_mem(False); config.get_enable_shared_mem()
config.set_auto_num_workers(False); config.get_auto_num_workers()
config.set_auto_offload(False); config.get_auto_offload()
config.set_autotune_interval(2); config.get_autotune_interval()
config.set_callback_timeout(2); config.get_callback_timeout()
config.set_enable_watchdog(False); config.get_enable_watchdog()
config.set_fast_recovery(False); config.get_fast_recovery()
config.set_monitor_sampling_interval(2); config.get_monitor_sampling_interval()
config.set_multiprocessing_timeout_interval(2); config.get_multiprocessing_timeout_interval()
config.set_numa_enable(False); config.get_numa_enable()
config.set_enable_autotune(False); config.get_enable_autotune()
ms.recompute(nn.Tanh(), T(2))
ms.dtype_to_pytype(ms.float16).__name__, ms.dtype_to_pytype(ms.bool_).__name__
ms.manual_seed(7); ms.initial_seed()
ms.set_deterministic(False), ms.set_recursion_limit(1000)
text.to_bytes(np.array(["né"]))[0].hex()
vision.Decode()(vision.encode_png(noise())), vision.Decode()(vision.encode_jpeg(noise())).shape
vision.Resize((9, 4))(noise()), vision.Resize((3, 4))(noise()), vision.Resize(15)(noise()[..., 0].copy())
vision.AdjustSaturation(0.3)(noise()), vision.AutoContrast()(noise() // 3), vision.AutoContrast(5.0, [3])(noise() // 3)
vision.Solarize((20, 99))(noise()), vision.Posterize(3)(noise()), vision.PadToSize((9, 9), (1, 0), 5)(noise())

# These need a file of source, a fresh process or several ranks.
# ms.lazy_inline, ms.set_device: tests/dialects/mindspore/test_mindspore_without_cpu_kernels.py
# mindspore.communication.init: tests/dialects/mindspore/test_mindspore_without_cpu_kernels.py
# mindspore.communication.release: tests/dialects/mindspore/test_mindspore_without_cpu_kernels.py
# mindspore.communication.create_group: tests/dialects/mindspore/test_mindspore_without_cpu_kernels.py
# mindspore.communication.get_rank: tests/dialects/mindspore/test_mindspore_without_cpu_kernels.py
# mindspore.communication.get_local_rank: tests/dialects/mindspore/test_mindspore_without_cpu_kernels.py
# mindspore.communication.get_group_size: tests/dialects/mindspore/test_mindspore_without_cpu_kernels.py
# ms.jvp, ms.jacrev, ms.vmap: tests/dialects/mindspore/test_mindspore_rarer_names.py
# vision.write_png, vision.write_jpeg, vision.write_file: tests/dialects/mindspore/test_mindspore_rarer_names.py
# ms.runtime.synchronize, ms.runtime.launch_blocking, ms.runtime.empty_cache: tests/dialects/mindspore/test_mindspore_rarer_names.py
# ms.runtime.set_memory, ms.runtime.set_cpu_affinity, ms.runtime.dispatch_threads_num: tests/dialects/mindspore/test_mindspore_rarer_names.py
# ms.profiler.schedule, ms.profiler.tensorboard_trace_handler, nn.utils.no_init_parameters: tests/dialects/mindspore/test_mindspore_rarer_names.py
# ms.data_sink, ms.boost.gradient_accumulation_op, ms.boost.gradient_clear_op: tests/dialects/mindspore/test_mindspore_rarer_names.py
# nn.opt_init_args_register: tests/dialects/mindspore/test_mindspore_rarer_names.py
# ms.export, ms.load, ms.onnx.export: tests/dialects/mindspore/test_mindspore_files.py
# ms.device_context.gpu.op_precision.conv_allow_tf32, ms.device_context.gpu.op_precision.matmul_allow_tf32: tests/cuda/on_gpu/test_tensor_float32.py
