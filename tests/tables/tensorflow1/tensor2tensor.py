"""Tensor2Tensor and tensorflow_datasets."""

import os
import random

import tensorflow as tf
import tensorflow_datasets as tfds
from tensor2tensor import models
from tensor2tensor.data_generators import cifar, generator_utils, image_utils, mnist, problem, problem_hparams
from tensor2tensor.data_generators import text_encoder, text_problems, tokenizer
from tensor2tensor.layers import common_hparams, common_layers
from tensor2tensor.models import basic, resnet, transformer
from tensor2tensor.utils import hparams_lib, metrics, registry, trainer_lib
from tensor2tensor.utils import decoding, learning_rate, optimize, usr_dir


def told(hparams):
    kept = "batch_size", "hidden_size", "num_hidden_layers", "learning_rate", "optimizer", "initializer", "dropout"
    own = "filter_size", "num_heads", "layer_sizes", "filter_sizes", "block_fn", "layer_preprocess_sequence"
    return [hparams.get(name) for name in kept + own]


def fresh(thing):
    """Under a name that nothing is registered by."""
    thing.__name__ = "Tried%d" % len(registry.list_problems() + registry.list_models() + registry.list_hparams())
    return thing


def lines(name, text):
    with open(name, "w") as file:
        file.write(text)
    return name


def rates(*hparams):
    with tf.Graph().as_default(), tf.Session() as session:
        rate, step = learning_rate.learning_rate_schedule(trainer_lib.create_hparams(*hparams)), tf.train.get_global_step()
        return [(step.load(at), float(session.run(rate)) * 1000)[1] for at in (50, 90000)]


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

tokenizer.encode(" Dude - that's so_cool 2 ² "), tokenizer.decode(["a", "b", ", ", "c"]), tokenizer.encode("")
e = text_encoder.SubwordTextEncoder.build_from_generator(["a_b \\ abab abc", "abab ab\n"] * 3, 40); e.store_to_file("v"); e = text_encoder.SubwordTextEncoder("v"); e.vocab_size, e.encode("abab é_"), e.decode(e.encode("abab é_\\ x") + [1, 0], True)
e = text_encoder.TokenTextEncoder(None, True, ["a", "b", "?"], "?"); e.encode("a z b"), e.decode([2, 9]), text_encoder.ByteTextEncoder().decode([1] + text_encoder.ByteTextEncoder().encode("é")), text_encoder.ClassLabelEncoder(["x", "y"]).decode(1)
generator_utils.get_or_generate_vocab_inner(".", "v", 30, ["aa ab"]).all_subtoken_strings
generator_utils.generate_files(({"x": [n]} for n in range(9)), ["a-unshuffled", "b-unshuffled"], 5); generator_utils.shuffle_dataset(["a-unshuffled", "b-unshuffled"]); [len(list(tf.python_io.tf_record_iterator(x))) for x in sorted(os.listdir("."))]
list(text_problems.text2text_txt_iterator(lines("a", " x \ny"), lines("b", "1\n0\n"))), list(text_problems.text2class_txt_iterator("a", "b")), list(text_problems.text2self_txt_iterator("a")), list(text_problems.txt_line_iterator("a"))
list(text_problems.text2text_generate_encoded(text_problems.text2text_txt_tab_iterator(lines("a", "x\ty\nz")), text_encoder.ByteTextEncoder()))
rates("transformer_base"), rates("transformer_base_v1"), rates("basic_1"), rates("basic_1", "learning_rate_decay_scheme=cosine"), rates("basic_1", "learning_rate_schedule=exp_decay*rsqrt_normalized_decay,learning_rate_decay_rate=0.5")
w = tf.Variable([1.0, 2.0]); step = optimize.optimize(tf.reduce_sum(w * [3, 4]), tf.constant(0.1), trainer_lib.create_hparams("basic_1", "optimizer=momentum,weight_decay=0.1")); s = tf.Session(); s.run(tf.global_variables_initializer()); s.run(step); s.run(w)
usr_dir.import_usr_dir(None)
# trainer_lib.create_run_config, trainer_lib.create_experiment, decoding.decode_hparams, decoding.decode_from_file: tests/conformance/tensorflow1/t2t_text_problem_and_trainer.py
# trainer_lib.create_estimator, tensor2tensor.bin.t2t_datagen.main, tensor2tensor.bin.t2t_trainer.main, tensor2tensor.bin.t2t_decoder.main: tests/dialects/tensorflow/test_t2t_commands.py
