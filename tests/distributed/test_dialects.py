import json

import pytest


@pytest.mark.parametrize("program", [f"{name}_ranks.py" for name in ("nnabla", "paddle", "mindspore", "tensorflow")])
def test_two_ranks_learn_what_the_global_batches_teach(pangrad_command, program):
    assert pangrad_command("run", "--ranks", 2, program).stdout.count("checked") == 2


def test_torch_spawns_its_own_ranks(pangrad_command):
    printed = pangrad_command("run", "torch_spawned.py", "--normalize").stdout
    assert (printed.count("checked"), printed.count("joined")) == (2, 1)


def test_torchruns_command_line(pangrad_command):
    done = pangrad_command("run", "-m", "torch.distributed.run", "--nproc_per_node=2", "torch_launched.py")
    assert done.stdout.count("checked") == 2


@pytest.mark.parametrize(
    ("program", "environment"),
    [
        ("torch_launched.py", {"WORLD_SIZE": "4", "RANK": "0"}),
        ("paddle_ranks.py", {"PADDLE_TRAINERS_NUM": "4"}),
        (
            "tensorflow_ranks.py",
            {"TF_CONFIG": json.dumps({"cluster": {"chief": ["a:1"], "worker": ["b:1", "c:1", "d:1"]}})},
        ),
    ],
)
def test_another_launchers_cluster_is_told_the_command(pangrad_command, program, environment):
    done = pangrad_command("run", program, check=False, **environment)
    assert done.returncode and "pangrad run --ranks 4" in done.stderr
