"""Tensor2Tensor and tensorflow_datasets."""

import os
import random

import tensorflow as tf
import tensorflow_datasets as tfds
from tensor2tensor import models
from tensor2tensor.data_generators import cifar, generator_utils, image_utils, mnist, problem, problem_hparams
from tensor2tensor.layers import common_hparams, common_layers
from tensor2tensor.models import basic, resnet, transformer
from tensor2tensor.utils import hparams_lib, metrics, registry, trainer_lib


def told(hparams):
    kept = "batch_size", "hidden_size", "num_hidden_layers", "learning_rate", "optimizer", "initializer", "dropout"
    own = "filter_size", "num_heads", "layer_sizes", "filter_sizes", "block_fn", "layer_preprocess_sequence"
    return [hparams.get(name) for name in kept + own]


def fresh(thing):
    """Under a name that nothing is registered by."""
    thing.__name__ = "Tried%d" % len(registry.list_problems() + registry.list_models() + registry.list_hparams())
    return thing


def plain():
    return hparams_lib.create_hparams("transformer_test", "layer_prepostprocess_dropout=0.0")


common_layers.shape_list(T(2, 3)), common_layers.flatten4d3d(T(1, 2, 2, 3)), common_layers.shift_right_3d(T(1, 3, 2))
common_layers.dense(T(2, 3), 2, kernel_initializer=tf.ones_initializer()), common_layers.layer_norm(T(2, 3), epsilon=0.1)
common_layers.layer_preprocess(T(1, 2, 16), plain()), common_layers.layer_postprocess(T(1, 2, 4), T(1, 2, 4), plain())
common_layers.weights_all(J(2, 4)), common_layers.weights_nonzero(J(2, 4)), common_layers.pad_with_zeros(T(1, 2, 3), J(3, 1, 4))
common_layers.padded_cross_entropy(T(2, 3, 4), J(4, 2, 3), 0.1)
metrics.padded_accuracy(T(2, 3, 4), J(4, 2, 3)), metrics.padded_accuracy_topk(T(2, 3, 4), J(4, 2, 3), 2), metrics.padded_accuracy_top5(T(1, 3, 8), J(8, 1, 3))  # no gradient
metrics.padded_sequence_accuracy(T(4, 1, 2), J(2, 4, 1)), metrics.padded_neg_log_perplexity(T(2, 3, 4), J(4, 2, 3))
image_utils.cifar_image_augmentation(T(32, 32, 3))  # random
told(common_hparams.basic_params1()), told(basic.basic_fc_small()), told(hparams_lib.copy_hparams(plain()))
told(transformer.transformer_base_v1()), told(transformer.transformer_base_v2()), told(transformer.transformer_base_v3()), told(transformer.transformer_base())
told(transformer.transformer_small()), told(transformer.transformer_tiny()), told(transformer.transformer_test())
told(resnet.resnet_base()), told(resnet.resnet_18()), told(resnet.resnet_34()), told(resnet.resnet_50()), told(resnet.resnet_101()), told(resnet.resnet_cifar_15()), told(resnet.resnet_cifar_32())
hparams = plain(); hparams_lib.add_problem_hparams(hparams, "image_mnist"); hparams.problem_hparams.vocab_size, problem_hparams.test_problem_hparams(3, 4).vocab_size
registry.problem("image_cifar10").num_classes, models.model("resnet").__name__, told(registry.hparams("basic_1")), registry.default_name(basic.BasicFcRelu)
made = registry.register_problem(fresh(type("Empty", (problem.Problem,), {}))); made.name in registry.list_problems()
made = registry.register_model(fresh(type("Empty", (basic.BasicFcRelu,), {}))); registry.model(made.REGISTERED_NAME) is made
made = registry.register_hparams(fresh(lambda: plain())); told(registry.hparams(made.__name__.lower()))
trainer_lib.set_random_seed(3); random.random(), np.random.rand()
paths = ["a-unshuffled-0", "a-unshuffled-1"]; generator_utils.generate_dataset_and_shuffle([{"x": [1]}] * 2, paths[:1], [{"x": [2]}], paths[1:]); sorted(os.listdir("."))
tfds.disable_progress_bar(); list(tfds.as_numpy(tf.data.Dataset.range(3))), "mnist" in tfds.list_builders()
# tfds.builder, tfds.load: tests/dialects/tensorflow/test_datasets_and_problems.py
# image_utils.image_generator: tests/conformance/tensorflow1/t2t_image_model.py
# metrics.create_eager_metrics: tests/conformance/tensorflow1/t2t_image_model.py
