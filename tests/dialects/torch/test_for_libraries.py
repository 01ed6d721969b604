"""Parts that libraries use, for which the original gives no answer to record."""

import os

import pytest

from pangrad.dialects import torch
from pangrad.dialects.torch.utils import flop_counter, tensorboard
from pangrad.formats import events


def flops(function):
    with flop_counter.FlopCounterMode(display=False) as counter:
        function()
    return counter.get_total_flops()


def test_attention_counts_as_its_two_products():
    query, key, value = torch.ones(2, 3, 5, 8), torch.ones(2, 3, 7, 8), torch.ones(2, 3, 7, 4)
    fused = flops(lambda: torch.nn.functional.scaled_dot_product_attention(query, key, value))
    assert fused == flops(lambda: query @ key.mT @ value) == 2 * 2 * 3 * 5 * 7 * (8 + 4)


@pytest.mark.parametrize(("layer", "gates"), [("LSTM", 4), ("GRU", 3), ("RNN", 1)])
def test_a_recurrent_layer_counts_every_step(layer, gates):
    layer, x = getattr(torch.nn, layer)(6, 4), torch.ones(5, 2, 6)
    assert flops(lambda: layer(x)) == 2 * 5 * 2 * gates * 4 * (6 + 4)


def test_hyperparameters_are_a_run_of_their_own(tmp_path):
    with tensorboard.SummaryWriter(tmp_path) as writer:
        writer.add_hparams({"rate": 0.5, "absent": None}, {"loss": 2.0}, run_name="run")
        with pytest.raises(ValueError, match="'sizes' must be a number"):
            writer.add_hparams({"sizes": [1]}, {})
    (path,) = (tmp_path / "run").iterdir()
    experiment, start, end, loss = (value for event in events.read_events(path) for value in event.summary.value)
    # As TensorBoard's own classes serialize them.
    assert experiment.metadata.plugin_data.content == b'\x12\x14"\x08\n\x04rate \x03*\x08\n\x06\x12\x04loss'
    assert start.metadata.plugin_data.content == b"\x1a\x13\n\x11\n\x04rate\x12\t\x11\x00\x00\x00\x00\x00\x00\xe0?"
    assert (end.tag, loss.tag, loss.simple_value) == ("_hparams_/session_end_info", "loss", 2.0)
    assert torch.utils.tensorboard.summary.hparams({"rate": 0.5}, {"loss": 0})[0].value[0] == experiment


def test_start_processes_reports_a_failure():
    with pytest.raises(RuntimeError, match="Process 0 ended with exit code 1"):
        torch.multiprocessing.start_processes(lambda rank: os._exit(rank + 1), start_method="fork")
