import pytest

import pangrad
from pangrad import distributed


def test_collectives_their_gradients_and_synchronized_batch_norm(pangrad_command):
    assert pangrad_command("run", "--ranks", 3, "collectives.py").stdout.count("checked") == 3


def test_a_process_alone_is_a_world_of_one():
    x = pangrad.tensor([1.0, 2.0])
    assert (distributed.rank(), distributed.size()) == (0, 1)
    assert distributed.all_reduce(x, "mean").tolist() == distributed.broadcast(x).tolist() == [1, 2]
    with pytest.raises(distributed.DistributedError, match="no rank 1"):
        distributed.broadcast(x, 1)


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("raise", 1, "KeyError: 'the cause'"),
        ("exit", 7, "rank 1 of 2 failed"),
        ("leave", 1, "Rank 1 has ended, but rank 0 waits for it in all_reduce"),
        ("stray", 1, "rank 1 called all_reduce (sum) of float32[3]"),
    ],
)
def test_one_ranks_fault_ends_the_job_with_its_cause(pangrad_command, fault, status, message):
    done = pangrad_command("run", "--ranks", 2, "faulty.py", fault, check=False)
    assert (done.returncode, done.stderr.count(message)) == (status, 1), done.stderr
    assert "went on" not in done.stdout


def test_ranks_that_mpi_does_not_see_never_run_alone(pangrad_command):
    done = pangrad_command("run", "faulty.py", check=False, SLURM_STEP_NUM_TASKS="4")
    assert done.returncode and "started 4 ranks, but MPI sees 1" in done.stderr
