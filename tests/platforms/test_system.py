"""What differs from system to system: threads, spawned workers, paths, locks and consoles. These run on every one."""

import json
import os
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pangrad as pg
from pangrad.data import DataLoader, TensorDataset
from pangrad.formats.folders import atomic_files

ODD_NAME = "rün 猫 1"


def run(*arguments, **settings):
    environment = os.environ | {"PANGRAD_THREADS": "3"} | settings
    done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True, timeout=1800)
    return done.returncode, (done.stdout + done.stderr).decode("utf-8", "replace")


def test_a_short_job_reaches_its_accuracy_in_any_folder_and_console(tmp_path):
    folder, console = tmp_path / ODD_NAME, {"PYTHONIOENCODING": "cp1252"}
    job = ["train", "--problem", "digits", "--model", "mlp", "--epochs", 6, "--seed", 0, "--output", folder]
    status, output = run("-m", "pangrad", *job, **console)
    assert status == 0, output
    last = json.loads((folder / "metrics.jsonl").read_text("utf-8").splitlines()[-1])
    assert last["test_accuracy"] > 0.9
    status, output = run("-m", "pangrad", "evaluate", folder, "--json", **console)
    assert status == 0, output
    assert json.loads(output)["accuracy"] == pytest.approx(last["test_accuracy"])


def test_many_more_threads_than_cores_finish_each_step_with_the_same_bits():
    program = """if True:
        import pangrad as pg
        from pangrad import nn, optim
        for threads in (1, 12):
            pg.set_num_threads(threads)
            pg.manual_seed(0)
            model = nn.Sequential(nn.Linear(64, 128), nn.Tanh(), nn.Linear(128, 128), nn.Tanh(), nn.Linear(128, 8))
            optimizer, x = optim.SGD(model.parameters(), lr=0.1), pg.random.normal((128, 64))

            @pg.jit
            def step():
                optimizer.zero_grad()
                loss = nn.functional.cross_entropy(model(x), pg.arange(128) % 8)
                loss.backward()
                optimizer.step()
                return loss.detach()

            print([step().item() for _ in range(100)][-1])
    """
    status, output = run("-c", program, PANGRAD_THREADS="12")
    assert status == 0, output
    alone, together = output.split()
    assert alone == together


def test_spawned_workers_give_the_batches_in_order():
    values = np.arange(40_000, dtype=np.float32).reshape(4, -1)
    loader = DataLoader(TensorDataset(pg.asarray(values)), batch_size=2, num_workers=2, multiprocessing_context="spawn")
    np.testing.assert_array_equal(np.concatenate([batch.numpy() for (batch,) in loader]), values)


@pytest.mark.parametrize("suffix", [".safetensors", ".npz", ".pt"])
def test_a_file_that_was_loaded_can_be_replaced_and_deleted(suffix, tmp_path):
    """Windows refuses both while the file is open or mapped."""
    path = tmp_path / (ODD_NAME + suffix)
    pg.save({"x": pg.ones((300, 1000))}, path)
    old = pg.load(path)
    pg.save({"x": old["x"] + 1}, path)
    new = pg.load(path)
    path.unlink()
    assert (pg.mean(old["x"]).item(), pg.mean(new["x"]).item()) == (1, 2)


def test_threads_that_save_to_one_folder_take_turns(tmp_path):
    def save(text):
        with atomic_files(tmp_path) as draft:
            for name in "ab":
                (draft / name).write_text(text)
                time.sleep(0.02)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(save, "123"))
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()


def test_a_pytorch_program_spawns_workers_that_use_its_own_classes(tmp_path):
    program = tmp_path / f"{ODD_NAME}.py"
    text = """
        import torch

        class Squares(torch.utils.data.Dataset):
            def __len__(self):
                return 4

            def __getitem__(self, place):
                return torch.tensor(place) ** 2  # 平方

        if __name__ == "__main__":
            print(*torch.utils.data.DataLoader(Squares(), 2, num_workers=1, multiprocessing_context="spawn"))
    """
    program.write_text(textwrap.dedent(text), encoding="utf-8", newline="\r\n")
    status, output = run("-m", "pangrad", "run", program)
    assert (status, output.strip()) == (0, "tensor([0, 1]) tensor([4, 9])")
