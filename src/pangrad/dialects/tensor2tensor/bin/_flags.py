"""The flags that the commands share."""

from __future__ import annotations

import os
import sys

from absl import flags

from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.utils import decoding, registry, trainer_lib, usr_dir

FLAGS = tf.flags.FLAGS

flags.DEFINE_string("problem", None, "The name of the problem.")
flags.DEFINE_string("model", None, "The name of the model.")
flags.DEFINE_string("hparams_set", None, "The name of the set of hyperparameters.")
flags.DEFINE_string("hparams", "", "Changes to that set, such as hidden_size=64,dropout=0.1.")
flags.DEFINE_string("t2t_usr_dir", None, "A package that registers problems, models or hyperparameters.")
flags.DEFINE_string("data_dir", None, "The folder of the problem's records and vocabulary.")
flags.DEFINE_string("tmp_dir", "/tmp/t2t_datagen", "The folder of the files from which records are made.")
flags.DEFINE_string("output_dir", "", "The folder of the checkpoints.")
flags.DEFINE_integer("random_seed", None, "The seed of all random numbers.")
flags.DEFINE_bool("generate_data", False, "Make the records before training.")
flags.DEFINE_enum(
    "schedule",
    "continuous_train_and_eval",
    ["train", "evaluate", "train_and_evaluate", "continuous_train_and_eval"],
    "What to do.",
)
flags.DEFINE_integer("train_steps", 250000, "The step at which training ends.")
flags.DEFINE_integer("eval_steps", 100, "The most batches in an evaluation.")
flags.DEFINE_integer("local_eval_frequency", 1000, "The steps between checkpoints.")
flags.DEFINE_integer("eval_throttle_seconds", 600, "The least time between evaluations.")
flags.DEFINE_integer("keep_checkpoint_max", 20, "How many checkpoints are kept.")
flags.DEFINE_integer("worker_gpu", 1, "How many GPUs to use: at most 1.")
flags.DEFINE_string("decode_hparams", "", "Settings of decoding, such as beam_size=4,alpha=0.6.")
flags.DEFINE_string("decode_from_file", None, "The file of the lines to decode.")
flags.DEFINE_string("decode_to_file", None, "The file for the results.")
flags.DEFINE_string("checkpoint_path", None, "The checkpoint to decode with; by default, the latest.")


def start(*required: str) -> None:
    if missing := [f"--{name}" for name in required if not getattr(FLAGS, name)]:
        sys.exit(f"Please give {', '.join(missing)}.")
    tf.logging.set_verbosity(tf.logging.INFO)
    usr_dir.import_usr_dir(FLAGS.t2t_usr_dir)
    if FLAGS.random_seed is not None:
        trainer_lib.set_random_seed(FLAGS.random_seed)


def generate_data() -> None:
    data_dir, tmp_dir = map(os.path.expanduser, (FLAGS.data_dir, FLAGS.tmp_dir))
    for folder in (data_dir, tmp_dir):
        os.makedirs(folder, exist_ok=True)
    for name in FLAGS.problem.split(","):
        registry.problem(name).generate_data(data_dir, tmp_dir)


def experiment(hparams: HParams) -> trainer_lib.T2TExperiment:
    config = trainer_lib.create_run_config(
        FLAGS.model, model_dir=os.path.expanduser(FLAGS.output_dir), save_checkpoints_steps=FLAGS.local_eval_frequency,
        keep_checkpoint_max=FLAGS.keep_checkpoint_max, num_gpus=FLAGS.worker_gpu, random_seed=FLAGS.random_seed,
    )  # fmt: skip
    return trainer_lib.create_experiment(
        config, hparams, FLAGS.model, FLAGS.problem, os.path.expanduser(FLAGS.data_dir), FLAGS.train_steps,
        FLAGS.eval_steps, eval_throttle_seconds=FLAGS.eval_throttle_seconds,
        decode_hparams=decoding.decode_hparams(FLAGS.decode_hparams),
    )  # fmt: skip
