"""Parametric functions, whose first weights are NNabla's own, and the functions around graphs."""

import nnabla as nn
import numpy as np
from nnabla import ext_utils, initializer, monitor, parameter, random
from nnabla import functions as F
from nnabla import parametric_functions as PF
from nnabla.contrib import context
from nnabla.utils import communicator_util, data_iterator, data_source_implements, image_utils, nnp_graph, save
from nnabla_ext import cpu


def layer(function, *args, **options):
    """Its result, and the names of its parameters."""
    random.prng = np.random.RandomState(313)
    return function(*args, **options), list(nn.get_parameters(grad_only=False))


def within(block, function):
    with block:
        return function()


def doubled(x, fix_parameters=False):
    """NNabla adds to a layer's docstring."""
    return x * parameter.get_parameter_or_create("w", (1,), np.array([2.0], "float32"))


def sample(index):
    return (np.array([index]),)


def stored(x, y):
    network = {"name": "net", "batch_size": 2, "outputs": {"y": y}, "names": {"x": x}}
    save.save("a.nnp", {"networks": [network]})
    return nnp_graph.NnpLoader("a.nnp").get_network("net").outputs["y"].shape


layer(PF.affine, T(2, 3), 2, name="a")
layer(PF.binary_connect_affine, T(2, 3), 2)
layer(PF.binary_weight_affine, T(2, 3), 2)
layer(PF.fixed_point_quantized_affine, T(2, 3), 2, n_w=4)
layer(PF.pow2_quantized_affine, T(2, 3), 2, m_w=0)
layer(PF.min_max_quantize, T(2, 3) * 5, 0, 15)
layer(PF.min_max_quantized_affine, T(2, 3), 2, ql_max_w=15)
layer(PF.min_max_quantized_convolution, T(1, 2, 3, 3), 2, (2, 2), w_min_max=True)
layer(PF.svd_affine, T(2, 4), 3, 2)
layer(PF.svd_convolution, T(1, 2, 3, 3), 3, (2, 2), 2)
layer(PF.multi_head_attention, T(2, 2, 4), T(3, 2, 2), T(3, 2, 2), 2, add_attn_bias=True, key_padding_mask=C([[0, 0, 1], [0, 1, 1]]))
layer(PF.transformer_encode, T(3, 1, 4), 4, 2, 5, 0.0, F.tanh, T(3, 3))
layer(PF.transformer_decode, T(2, 1, 4), T(3, 1, 4), 4, 2, 5, 0.0)
layer(PF.transformer, T(3, 1, 4), T(2, 1, 4), 4, 2, 1, 1, 5, 0.0)
layer(PF.deformable_convolution, T(1, 2, 3, 3), 2, (3, 3), U(1, 18, 3, 3), pad=(1, 1))
layer(PF.embed, J(3, 2), 3, 2)
layer(PF.prelu, T(2, 3), shared=False)
layer(PF.batch_normalization, T(4, 2))
layer(PF.fused_batch_normalization, T(4, 2))
layer(PF.layer_normalization, T(2, 4))
layer(PF.instance_normalization, T(2, 2, 3))
layer(PF.group_normalization, T(2, 4, 2), 2)
layer(PF.spectral_norm, C([[1, 2], [0, 3]]))
layer(PF.weight_normalization, C([[1, 2], [0, 3]]), g_init=np.ones(2))
layer(PF.lstm_cell, T(2, 2), T(2, 3), T(2, 3), 3)
layer(PF.rnn, T(2, 1, 2), T(1, 1, 1, 2))
layer(PF.gru, T(2, 1, 2), T(1, 1, 1, 2))
layer(PF.lstm, T(2, 1, 2), T(1, 1, 1, 2), T(1, 1, 1, 2))
layer(PF.convolution, T(1, 2, 3, 3), 2, (2, 2), (1, 0))
layer(PF.deconvolution, T(1, 2, 3, 3), 2, (2, 2), (1, 0))
layer(PF.binary_connect_convolution, T(1, 2, 3, 3), 2, (2, 2), (1, 0))
layer(PF.binary_weight_convolution, T(1, 2, 3, 3), 2, (2, 2), (1, 0))
layer(PF.fixed_point_quantized_convolution, T(1, 2, 3, 3), 2, (2, 2), (1, 0))
layer(PF.pow2_quantized_convolution, T(1, 2, 3, 3), 2, (2, 2), (1, 0))
layer(PF.depthwise_convolution, T(1, 2, 3, 3), (2, 2))
layer(PF.depthwise_deconvolution, T(1, 2, 3, 3), (2, 2))
layer(PF.parametric_function_api("twice")(doubled), T(1), name="a")
x = T(3); nn.grad([F.sum(x**3)], [x])  # by value
x = F.exp(C([1, 2])); nn.forward_all([x]); x.d.copy()  # by value
within(nn.auto_forward(), nn.get_auto_forward)
nn.set_auto_forward(False); nn.get_auto_forward()
within(nn.no_grad(), lambda: PF.affine(nn.Variable((1, 2)), 1).need_grad)
within(nn.recompute(), lambda: F.exp(nn.Variable((2,))).shape)
within(nn.context_scope(cpu.context()), lambda: list(nn.get_current_context().backend))
nn.set_default_context(ext_utils.get_extension_context("cpu")); list(nn.get_current_context().backend)
"cpu" in ext_utils.list_extensions(), list(ext_utils.import_extension_module("cpu").context().backend)
cpu.synchronize(), cpu.device_synchronize(""), cpu.clear_memory_cache(), cpu.get_device_count(), cpu.get_devices()
within(nn.parameter_scope("a"), lambda: doubled(nn.Variable((1,)))); list(nn.get_current_parameter_scope()), parameter.get_parameter("a/w").d
parameter.set_parameter("b/v", nn.Variable((2,))); parameter.pop_parameter("b/v").shape, parameter.get_parameter("b/v")
doubled(nn.Variable((1,))); nn.save_parameters("a.h5"); nn.clear_parameters(); nn.load_parameters("a.h5"); nn.get_parameters()["w"].d
nn.seed(5); random.prng.rand(2)
random.set_parameter_seed(6); random.prng.rand(2)
nn.seed(5); nn.seed(7, set_parameter_seed=False); random.set_function_seed(1); random.prng.rand(2)
initializer.calc_normal_std_he_forward(2, 3), initializer.calc_normal_std_he_backward(2, 3, (2, 2))
initializer.calc_normal_std_glorot(2, 3), initializer.calc_uniform_lim_glorot(2, 3, (3,))
communicator_util.create_communicator(), communicator_util.current_communicator(), communicator_util.single_or_rankzero()
list(context.extension_context().backend)
monitor.tile_images(np.arange(12, dtype="float32").reshape(3, 1, 2, 2))
batches = data_iterator.data_iterator_simple(sample, 3, 2); batches.next(), batches.next()
data_iterator.data_iterator(data_source_implements.SimpleDataSource(sample, 3), 2, None, False, False).next()
image_utils.imsave("a.png", np.arange(18, dtype="uint8").reshape(2, 3, 3)); image_utils.imread("a.png")
image_utils.imresize(np.arange(6, dtype="uint8").reshape(2, 3), (6, 2), "nearest")
x = nn.Variable((2, 3)); stored(x, PF.affine(x, 4))

# These need a server or a GPU.
# nnabla.utils.download.download: tests/dialects/nnabla/test_nnabla_surroundings.py
# nnabla.utils.download.get_data_home: tests/dialects/nnabla/test_nnabla_surroundings.py
# nnabla_ext.cuda.context: tests/dialects/nnabla/test_nnabla_surroundings.py
# nnabla_ext.cuda.synchronize: tests/dialects/nnabla/test_nnabla_surroundings.py
# nnabla_ext.cuda.device_synchronize: tests/dialects/nnabla/test_nnabla_surroundings.py
# nnabla_ext.cuda.clear_memory_cache: tests/dialects/nnabla/test_nnabla_surroundings.py
# nnabla_ext.cuda.get_device_count: tests/dialects/nnabla/test_nnabla_surroundings.py
# nnabla_ext.cuda.get_devices, nnabla_ext.cudnn.context: tests/dialects/nnabla/test_nnabla_surroundings.py

# These need files or Matplotlib.
# nnabla.utils.data_iterator.data_iterator_csv_dataset: tests/conformance/nnabla/csv_and_cached_data_sets.py
# nnabla.utils.data_iterator.data_iterator_cache: tests/conformance/nnabla/csv_and_cached_data_sets.py
# nnabla.utils.data_iterator.data_iterator_concat_datasets: tests/conformance/nnabla/csv_and_cached_data_sets.py
# nnabla.utils.data_source_loader.load: tests/conformance/nnabla/csv_and_cached_data_sets.py
# nnabla.utils.data_source_loader.load_csv: tests/conformance/nnabla/csv_and_cached_data_sets.py
# nnabla.utils.data_source_loader.load_image: tests/conformance/nnabla/csv_and_cached_data_sets.py
# nnabla.utils.data_source_loader.load_npy: tests/conformance/nnabla/csv_and_cached_data_sets.py
# nnabla.utils.data_source_loader.load_wav: tests/conformance/nnabla/csv_and_cached_data_sets.py
# nnabla.utils.load.load: tests/conformance/nnabla/network_passes_and_models.py
# nnabla.models.utils.get_model_home: tests/conformance/nnabla/network_passes_and_models.py
# nnabla.models.utils.get_model_url_base: tests/conformance/nnabla/network_passes_and_models.py
# nnabla.utils.inspection.pprint: tests/conformance/nnabla/converters_and_workers.py
# nnabla.monitor.plot_series, nnabla.monitor.plot_time_elapsed: tests/dialects/nnabla/test_nnabla_tools.py
# nnabla.functions.sync_batch_normalization: tests/dialects/nnabla/test_nnabla_tools.py
# nnabla.parametric_functions.sync_batch_normalization: tests/dialects/nnabla/test_nnabla_tools.py
