"""Tensor2Tensor's commands, one after another, on a problem in a folder of the user's."""

import subprocess
import sys

PROBLEM = """
from tensor2tensor.data_generators import text_problems
from tensor2tensor.utils import registry

@registry.register_problem
class Mood(text_problems.Text2ClassProblem):
    vocab_type, is_generate_per_split, num_classes = text_problems.VocabType.CHARACTER, False, 2
    dataset_splits = [{"split": "train", "shards": 2}, {"split": "eval", "shards": 1}]

    def class_labels(self, data_dir):
        return ["sad", "glad"]

    def generate_samples(self, data_dir, tmp_dir, dataset_split):
        return ({"inputs": ["ugh", "yippee"][n % 2], "label": n % 2} for n in range(24))
"""
COMMANDS = """
from tensor2tensor.bin import t2t_datagen, t2t_decoder, t2t_trainer

t2t_datagen.main()
t2t_trainer.main()  # through create_estimator
t2t_decoder.main()
"""
FLAGS = {
    "t2t_usr_dir": "own", "problem": "mood", "model": "transformer", "hparams_set": "transformer_test",
    "hparams": "num_hidden_layers=1,batch_size=64,learning_rate_schedule=constant,learning_rate_constant=0.01",
    "data_dir": "data", "tmp_dir": "tmp", "output_dir": "run", "train_steps": 40, "random_seed": 1,
    "decode_from_file": "lines", "decode_to_file": "moods",
}  # fmt: skip


def test_a_users_problem_is_generated_trained_and_decoded(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/__init__.py").write_text(PROBLEM)
    (tmp_path / "commands.py").write_text(COMMANDS)
    (tmp_path / "lines").write_bytes(b"\xef\xbb\xbfyippee\r\nugh\r\n")
    flags = [f"--{name}={value}" for name, value in FLAGS.items()]
    subprocess.run([sys.executable, "-m", "pangrad", "run", "--tf1", "commands.py", *flags], cwd=tmp_path, check=True)
    assert (tmp_path / "moods").read_text() == "glad\nsad\n"
