"""A network with a loop and initializers, as the published models have: edited by passes, and read by utils.load."""

import contextlib
import os
import zipfile

os.environ["HOME"] = os.getcwd()

import nnabla as nn
import numpy as np
from nnabla.models.imagenet import ResNet18
from nnabla.models.utils import get_model_home, get_model_url_base
from nnabla.utils import load
from nnabla.utils.nnp_graph import NnpLoader, NnpNetworkPass

LOOP = 'repeat_id: "RepeatStart_4"'
ONES = "{ dim: 1 dim: 1 }"


def variable(name, shape, more=""):
    sizes = " ".join(f"dim: {size}" for size in shape)
    kind = "Parameter" if "initializer" in more else "Buffer"
    return f'variable {{ name: "{name}" type: "{kind}" shape {{ {sizes} }} {more} }}\n'


def parameter(name, shape, kind, multiplier=1, more=""):
    return variable(name, shape, f'initializer {{ type: "{kind}" multiplier: {multiplier} }} {more}')


def function(name, kind, inputs, shape, arguments="", more=""):
    listed = " ".join(f'input: "{x}"' for x in inputs)
    text = f'function {{ name: "{name}" type: "{kind}" {listed} output: "{name}" {arguments} {more} }}\n'
    return variable(name, shape, more) + text


def network(turns):
    image, maps = (-1, 3, 4, 4), (-1, 2, 4, 4)
    convolution = f"convolution_param {{ pad {ONES} stride {ONES} dilation {ONES} group: 1 base_axis: 1 }}"
    window = "kernel { dim: 4 dim: 4 } stride { dim: 4 dim: 4 } pad { dim: 0 dim: 0 } ignore_border: true"
    repeat = f"repeat_param {{ {LOOP} times: {turns} }}"
    statistics = {"beta": 0.1, "gamma": 2, "mean": 0.2, "var": 3}
    parts = [
        f'name: "Training" batch_size: 2 repeat_info {{ id: "RepeatStart_4" times: {turns} }}\n',
        variable("InputX", image) + variable("Label", (-1, 1)),
        function("ImageAugmentationX", "MulScalar", ["InputX"], image, "mul_scalar_param { val: 100 }"),
        parameter("first/W", (2, 3, 3, 3), "UniformConvolutionGlorot"),
        function("First", "Convolution", ["ImageAugmentationX", "first/W"], maps, convolution),
        *(parameter(f"bn/{name}", (1, 2, 1, 1), "Constant", value) for name, value in statistics.items()),
        function(
            "Norm", "BatchNormalization", ["First", *(f"bn/{name}" for name in statistics)], maps,
            "batch_normalization_param { axes: 1 decay_rate: 0.9 eps: 0.0001 batch_stat: true }",
        ),
        function("RepeatStart_4", "RepeatStart", ["Norm", "ReLU_25"], maps, repeat, LOOP),
        parameter("inner{RepeatStart_4}/W", (2, 2, 3, 3), "NormalConvolutionHeForward", 0.5, LOOP),
        function("Inner", "Convolution", ["RepeatStart_4", "inner{RepeatStart_4}/W"], maps, convolution, LOOP),
        function("Add2_7", "Add2", ["Inner", "RepeatStart_4"], maps, "", LOOP),
        function("ReLU_25", "ReLU", ["Add2_7"], maps, "", LOOP),
        function("RepeatEnd_4", "RepeatEnd", ["ReLU_25"], maps, repeat),
        function("AveragePooling", "AveragePooling", ["RepeatEnd_4"], (-1, 2, 1, 1), f"average_pooling_param {{ {window} }}"),
        parameter("last/W", (2, 3), "NormalAffineGlorot"),
        function("Affine", "Affine", ["AveragePooling", "last/W"], (-1, 3), "affine_param { base_axis: 1 }"),
        function("Loss", "SoftmaxCrossEntropy", ["Affine", "Label"], (-1, 1), "softmax_cross_entropy_param { axis: 1 }"),
    ]  # fmt: skip
    return f"network {{ {''.join(parts)} }}\n"


def result(y):
    y.forward()
    return y.shape, y.need_grad, y.d.ravel()[:6].round(4)


x = nn.Variable.from_numpy_array(np.random.RandomState(0).randn(3, 3, 4, 4))
with open("looped.nntxt", "w") as file:
    file.write(network(2))
loader = NnpLoader("looped.nntxt")
whole = loader.get_network("Training")
print(list(whole.inputs), list(whole.outputs), sorted(nn.get_parameters(grad_only=False)))

edits = NnpNetworkPass()
edits.set_variable("InputX", x)
edits.use_up_to("Affine")
edits.set_batch_normalization_batch_stat_all(False)


@edits.on_generate_function_by_name("ImageAugmentationX")
def halve(f):
    print(f.name, f.proto.type, f.proto.mul_scalar_param.val, f.inputs[0].name)
    f.proto.mul_scalar_param.val = 0.5
    return f


cut = loader.get_network("Training", 3, edits)
print(list(cut.inputs), list(cut.outputs), result(cut.outputs["Affine"]))
edits = NnpNetworkPass()
edits.drop_function("ImageAugmentationX", "Loss")
edits.fix_parameters()
dropped = loader.get_network("Training", 1, edits)
print(list(dropped.inputs), list(dropped.outputs), dropped.outputs["Affine"].need_grad)

nn.clear_parameters()
os.makedirs(os.path.join(get_model_home(), "imagenet"))
with zipfile.ZipFile(os.path.join(get_model_home(), "imagenet", "Resnet-18.nnp"), "w") as archive:
    archive.writestr("nnp_version.txt", "0.1\n")
    archive.writestr("network.nntxt", network(1))
with open(os.devnull, "w") as quiet, contextlib.redirect_stdout(quiet):
    model = ResNet18()
print(model.input_shape, len(model.category_names), get_model_url_base())
for end in ("classifier", "pool", "lastconv", "lastconv+relu"):
    print(end, result(model(x, use_up_to=end)))
print(result(model(x, training=True)), "last/W" in nn.get_parameters())
larger = nn.Variable.from_numpy_array(np.random.RandomState(0).randn(1, 3, 6, 6))
print(model(larger, use_up_to="pool", force_global_pooling=True).shape)

nn.clear_parameters()
with open("labels.csv", "w") as file:
    file.write("y\n2\n0\n1\n")
with open("uses.nntxt", "w") as file:
    file.write("""
        training_config { max_epoch: 3 }
        dataset { name: "labels" uri: "labels.csv" batch_size: 2 }
        monitor { name: "error" network_name: "Training" dataset_name: "labels" monitor_variable { variable_name: "Loss" } }
        executor {
          name: "run" network_name: "Training" data_variable { variable_name: "InputX" data_name: "x" }
          output_variable { variable_name: "Affine" data_name: "y" }
        }""")
info = load.load(["looped.nntxt", "uses.nntxt"], batch_size=3)
executor = info.executors["run"]
for given, name in executor.dataset_assign.items():
    given.variable_instance.d = x.d
    print(given.name, name)
executor.forward_target.forward()
print([(y.name, y.variable_instance.d.round(4), use) for y, use in executor.output_assign.items()])
print(info.training_config.max_epoch, list(info.global_config.default_context.backend), list(info.optimizers))
print([y.name for y in info.monitors["error"].monitor_variables], executor.network.batch_size)
with info.datasets["labels"].data_iterator() as labels:
    print(labels.next())
