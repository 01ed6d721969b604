"""Layers and optimizers: what the release stored, and the examples in their docstrings."""

import doctest
import pickle
from pathlib import Path

import pytest

from pangrad import dialects, ops
from pangrad.dialects import torch
from pangrad.formats import events

STORED = Path(__file__).parents[2] / "formats/files/pickles_v1/torch_modules.pkl"


@pytest.fixture(autouse=True)
def installed():
    before = ops.random.default_generator()
    dialects.install("torch")
    yield
    dialects.uninstall()
    ops.random.set_default_generator(before)


def test_training_goes_on_from_a_pickle_of_the_release():
    stored = pickle.loads(STORED.read_bytes())
    model, criterion, scheduler, loader = pickle.loads(stored["objects"])
    model.load_state_dict(model.state_dict())
    assert model[7].activation is torch.nn.functional.relu
    with model[0].register_forward_hook(lambda *_: None):
        assert len(model[0]._forward_hooks) == 2
    for wanted in stored["losses"]:
        ((x,),) = loader
        scheduler.optimizer.zero_grad()
        loss = criterion(model(x)[0], torch.ones(2, 4, 2))
        loss.backward()
        scheduler.optimizer.step()
        scheduler.step()
        assert loss.item() == pytest.approx(wanted, rel=1e-4)


def test_data_parallel_without_a_gpu_calls_the_module():
    joined = torch.nn.parallel.data_parallel(torch.nn.PairwiseDistance(eps=0), (torch.ones(2, 4), torch.zeros(2, 4)))
    assert joined.tolist() == [2, 2]


def test_the_examples_in_docstrings_hold():
    runner = doctest.DocTestRunner()
    for module in (torch.nn, torch.optim, torch.optim.lr_scheduler, torch.utils.data):
        for name, value in vars(module).items():
            if isinstance(value, type) and value.__module__.startswith("torch."):
                names = {"torch": torch, "nn": torch.nn}
                runner.run(doctest.DocTestParser().get_doctest(value.__doc__ or "", names, name, None, None))
    assert runner.tries > 30 and not runner.failures


def test_a_torchscript_file_gives_its_weights_and_refuses_to_run():
    loaded = torch.jit.load(Path(__file__).parents[2] / "formats/files/traced.pt")
    body = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 1, bias=False), torch.nn.BatchNorm2d(2), torch.nn.BatchNorm2d(2))
    body.load_state_dict(loaded.body.state_dict())
    assert [name for name, _ in loaded.body.named_buffers()] == [name for name, _ in body.named_buffers()]
    assert len(list(loaded.rnn.parameters())) == 4
    with pytest.raises(NotImplementedError, match="can't run TorchScript"):
        loaded(torch.ones(1))


def test_the_summary_writer_logs_curves_and_embeddings(tmp_path):
    with torch.utils.tensorboard.SummaryWriter(tmp_path) as writer:
        writer.add_pr_curve("curve", torch.tensor([0, 1, 1, 0]), torch.tensor([0.1, 0.4, 0.9, 0.6]), num_thresholds=3)
        writer.add_embedding(torch.eye(2), ["a\tb", "c"], torch.ones(2, 1, 3, 3), 7, tag="../x")
    (value,) = list(events.read_events(next(tmp_path.glob("events.*"))))[-1].summary.value
    assert list(value.tensor.float_val) == [2, 1, 0, 2, 1, 0, 0, 1, 2, 0, 1, 2, 0.5, 0.5, 0, 1, 0.5, 0]
    folder = tmp_path / "00007/%2e.%2fx"
    assert (folder / "tensors.tsv").read_text() == "1.0\t0.0\n0.0\t1.0\n"
    assert (folder / "metadata.tsv").read_text() == "a b\nc\n"
    assert '"00007/%2e.%2fx/sprite.png" single_image_dim: 3' in (tmp_path / "projector_config.pbtxt").read_text()


def test_a_size_and_a_sparse_tensor_that_the_release_stored_load():
    files = STORED.parent
    assert torch.load(files / "torch_size.pth") == {"shape": torch.Size([2, 3])}
    sparse = pickle.loads((files / "torch_sparse.pkl").read_bytes())
    assert sparse.to_dense().tolist() == [[0, 1], [2, 0]]
    pruned = torch.load(files / "torch_pruned.pth", weights_only=False)
    assert torch.nn.utils.prune.is_pruned(pruned)
    assert pruned(torch.ones(2)).item() == 4
