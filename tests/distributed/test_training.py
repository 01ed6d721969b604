import json

import numpy as np
from PIL import Image

from pangrad.distributed.shares import Share
from pangrad.formats.checkpoints import read_checkpoint


def assert_same_run(folder, reference, tolerance=1e-5):
    weights, wanted = (read_checkpoint(run / "model.safetensors") for run in (folder, reference))
    assert weights.keys() == wanted.keys()
    for name in wanted:
        np.testing.assert_allclose(weights[name], wanted[name], atol=tolerance, err_msg=name)
    logs = [[*map(json.loads, (run / "metrics.jsonl").read_text().splitlines())] for run in (folder, reference)]
    for epoch, wanted_epoch in zip(*logs, strict=True):
        np.testing.assert_allclose([epoch[key] for key in wanted_epoch], [*wanted_epoch.values()], atol=tolerance)


def test_shares_cover_each_batch_once():
    for total in range(1, 40):
        for ranks in range(1, 9):
            weights = np.zeros(total)
            for share in (Share.of(total, rank, ranks) for rank in range(ranks)):
                weights[share.start : share.stop] += share.weight / share.rows
            np.testing.assert_allclose(weights, 1 / total)


def test_ranks_learn_what_one_process_does_even_if_killed_and_resumed(pangrad_command, tmp_path):
    pangrad_command("run", "fitting.py", "alone")

    def newest():
        return max((tmp_path / "broken" / "checkpoints").iterdir()).stem

    killed = pangrad_command("run", "--ranks", 2, "fitting.py", "broken", 3, "SIGKILL", check=False)
    assert killed.returncode and newest() == "step-000000002"
    stopped = pangrad_command("run", "--ranks", 2, "fitting.py", "broken", 7, "SIGTERM", check=False)
    assert (stopped.returncode, newest()) == (143, "step-000000007")
    pangrad_command("run", "--ranks", 3, "fitting.py", "broken")
    assert_same_run(tmp_path / "broken", tmp_path / "alone")


def test_any_loss_is_that_of_the_whole_batch(pangrad_command):
    alone, two = (json.loads(pangrad_command("run", *ranks, "uneven.py").stdout) for ranks in ((), ("--ranks", 2)))
    np.testing.assert_allclose(two, alone, atol=1e-5)


def test_ranks_with_different_data_are_refused(pangrad_command):
    printed = pangrad_command("run", "--ranks", 2, "uneven.py", "differing").stdout
    assert [printed.count(f"different {what}") for what in ("subsets", "orders", "batches")] == [2, 2, 2]


def test_the_train_command(pangrad_command, tmp_path):
    random = np.random.default_rng(0)
    for number in range(24):
        folder = tmp_path / "photos" / "ab"[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 255, (9, 9, 3), np.uint8)).save(folder / f"{number}.png")
    settings = [word for setting in ("image_size=8", "batch_size=9", "optimizer=sgd") for word in ("--set", setting)]
    train = ("train", "--data", "photos", "--model", "mlp", "--epochs", 2, *settings)
    alone = pangrad_command(*train, "--output", "alone")
    two = pangrad_command(*train, "--output", "two", "--ranks", 2, "--workers", 1)
    assert_same_run(tmp_path / "two", tmp_path / "alone", 1e-4)
    assert len(list((tmp_path / "two" / "events").iterdir())) == 1
    assert len(two.stdout.splitlines()) == len(alone.stdout.splitlines())
