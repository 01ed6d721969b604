"""Tensor2Tensor's own models, with weights set by name: their variables, losses, metrics and decoding."""
# recorded with: tensorflow 1.15.5
# with: tensor2tensor 1.15.7
import zlib

import numpy as np
import tensorflow as tf
from tensor2tensor.utils import t2t_model  # first, before anything is registered
from tensor2tensor import problems
from tensor2tensor.data_generators import problem_hparams
from tensor2tensor.models import basic, resnet, transformer
from tensor2tensor.utils import metrics, trainer_lib

tf.enable_eager_execution()
Modes = tf.estimator.ModeKeys
rng = np.random.RandomState(3)


def exercise(model, features):
    model.set_mode(Modes.EVAL)  # so that no moving average sees the random weights
    with tf.GradientTape() as tape:
        model(features)
    names = []
    for variable in tape.watched_variables():
        names.append("%s %s" % (variable.name, variable.shape))
        variable.assign(0.4 * np.random.RandomState(zlib.crc32(names[-1].encode())).randn(*variable.shape.as_list()))
    print(model.name, len(names), min(names), "names", hex(zlib.crc32(" ".join(sorted(names)).encode())))
    model.set_mode(Modes.TRAIN)
    loss, pairs = tf.contrib.eager.implicit_value_and_gradients(lambda: model(features)[1]["training"])()
    print("loss %.4f, gradient %.3f" % (loss, tf.global_norm([gradient for gradient, _ in pairs])))
    model.set_mode(Modes.EVAL)
    logits, losses = model(features)
    print(logits.shape, sorted(losses), "%.4f" % losses["training"])
    accumulate, result = metrics.create_eager_metrics(["accuracy", "accuracy_per_sequence", "neg_log_perplexity"])
    accumulate(logits, features["targets"])
    print(["%s %.4f" % pair for pair in sorted(result().items())])
    model.set_mode(Modes.PREDICT)
    return model.infer({"inputs": features["inputs"]}, decode_length=0)


sequences = {
    "inputs": tf.reshape([[4, 7, 1], [5, 1, 0]], [2, 3, 1, 1]),
    "targets": tf.reshape([[8, 1, 0], [2, 3, 1]], [2, 3, 1, 1]),
}
settings = "num_hidden_layers=1,symbol_modality_num_shards=2,attention_dropout=0,relu_dropout=0"
hparams = trainer_lib.create_hparams("transformer_test", settings + ",layer_prepostprocess_dropout=0")
decoded = exercise(transformer.Transformer(hparams, Modes.TRAIN, problem_hparams.test_problem_hparams(9, 9)), sequences)
print(decoded["outputs"].numpy(), np.round(decoded["scores"].numpy(), 3))

pictures = {
    "inputs": tf.constant(rng.randn(4, 9, 9, 3), tf.float32),
    "targets": tf.constant(rng.randint(0, 10, (4, 1, 1, 1))),
}
for cls, name, settings in [
    (resnet.Resnet, "resnet_cifar_15", "layer_sizes=[2,1,1],filter_sizes=[4,4,4,4],use_nchw=false"),
    (resnet.Resnet, "resnet_50", "layer_sizes=[2,1,1,1],filter_sizes=[2,2,2,2,2],use_nchw=false"),
    (basic.BasicFcRelu, "basic_fc_small", "hidden_size=8"),
]:
    hparams = trainer_lib.create_hparams(name, settings)
    trainer_lib.add_problem_hparams(hparams, problems.problem("image_cifar10"))
    print(exercise(cls(hparams, Modes.TRAIN), pictures)["outputs"].shape)
