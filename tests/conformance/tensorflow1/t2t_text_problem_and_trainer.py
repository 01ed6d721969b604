"""A problem of one's own, from its texts through subwords and training to beam search."""
import glob
import os

import numpy as np
import tensorflow as tf
from tensor2tensor import models
from tensor2tensor.data_generators import text_problems
from tensor2tensor.utils import decoding, registry, trainer_lib

WORDS = "red green blue light dark, very_pale Grün".split()
LINES = [" ".join(WORDS[(row * step) % 7] for step in (1, 3, 5)[: 1 + row % 3]) for row in range(14)]


@registry.register_problem
class Backwards(text_problems.Text2TextProblem):
    approx_vocab_size, is_generate_per_split = 48, True
    dataset_splits = [{"split": "train", "shards": 2}, {"split": "eval", "shards": 1}]

    def generate_samples(self, data_dir, tmp_dir, dataset_split):
        for line in LINES[5:6] * 8 if dataset_split == "train" else LINES:
            yield {"inputs": line, "targets": " ".join(line.split()[::-1])}

    def generate_text_for_vocab(self, data_dir, tmp_dir):
        return LINES

    def eval_metrics(self):
        return ["accuracy", "neg_log_perplexity"]


tf.flags.DEFINE_string("problem", "backwards", "The original reads this when it decodes.")
os.makedirs("data")
Backwards().generate_data("data", "tmp")
print(sorted(os.listdir("data")))
print(open(glob.glob("data/vocab*")[0], encoding="utf-8").read().split())

changes = "attention_dropout=0.0,relu_dropout=0.0,layer_prepostprocess_dropout=0.0,learning_rate_warmup_steps=50"
hparams = trainer_lib.create_hparams("transformer_test", changes + ",num_hidden_layers=1,symbol_modality_num_shards=2,batch_size=32,batch_shuffle_size=0")
config = trainer_lib.create_run_config("transformer", model_dir="run", no_data_parallelism=True)
settings = decoding.decode_hparams("beam_size=3,extra_length=3,return_beams=True,write_beam_scores=True")
experiment = trainer_lib.create_experiment(config, hparams, "transformer", "backwards", "data", 1, 10, decode_hparams=settings)
experiment.train()

# The same weights everywhere, and no history in the optimizer.
with tf.Graph().as_default(), tf.Session() as session:
    for name, shape in tf.train.list_variables("run"):
        value = stored = tf.train.load_variable("run", name)
        if name.startswith("transformer"):
            value = np.sin(sum(name.encode()) + np.arange(value.size) ** 2 * 0.37).reshape(shape) * 0.4 + ("scale" in name)
        elif "Adam" in name:
            value = np.zeros(shape)
        tf.Variable(value, name=name, dtype=stored.dtype)
    session.run(tf.global_variables_initializer())
    print(len([x for x in tf.global_variables() if "transformer" in x.name or "power" in x.name]))
    tf.train.Saver().save(session, "run/model.ckpt-1")

experiment.train(6)
results = experiment.evaluate()
print({key: round(float(value), 2) for key, value in sorted(results.items()) if key != "loss"})
with open("lines", "w", encoding="utf-8") as file:
    file.write("red blue\n" * 2)
decoding.decode_from_file(experiment.estimator, "lines", hparams, settings, "decoded")
print(open("decoded", encoding="utf-8").read())
