"""Train an image classifier on a registered problem, or on your own photos.

  pangrad train --data photos --output runs/first
  pangrad train --data photos --model resnet18 --pretrained --output runs/better
  pangrad train --problem fashion_mnist --data-dir DIR --model lenet5 --epochs 5 --output runs/fashion

Run the same command again to resume, or with more --epochs to go on.
`pangrad list` shows the problems, models and hyperparameters.
"""

from __future__ import annotations

import argparse
import dataclasses
import functools
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pangrad import distributed
from pangrad.cli.devices import add_device_option, device_of_rank
from pangrad.cli.ranks import add_ranks_option, as_rank
from pangrad.cli.training_options import add_data_options, add_import_option, command_context
from pangrad.cli.values import positive
from pangrad.core.device import as_device
from pangrad.train import pictures
from pangrad.train.experiments import Means, choose_split, describe_run, run_training, usual_hparams
from pangrad.train.fine_tuning import choose_weights
from pangrad.train.folder import RunFolder
from pangrad.train.hparams import Hparams, changed_names, named_hparams, parse_assignments
from pangrad.train.preprocessing import fit_image
from pangrad.train.problems import Problem
from pangrad.train.registry import MODELS, PROBLEMS, SettingError
from pangrad.train.runs import Run, Source
from pangrad.train.trainer import PRECISIONS, require_precision


def add_arguments(parser: argparse.ArgumentParser) -> None:
    path: dict[str, Any] = {"type": os.path.abspath, "metavar": "PATH"}
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--problem", metavar="NAME", help="a registered problem")
    what.add_argument("--data", **path, help="a folder with a subfolder for each class, or a label list")
    parser.add_argument("--validation-data", **path, help="images to validate on, in place of a share of --data")
    add_data_options(parser)
    parser.add_argument("--output", required=True, metavar="RUN", help="the folder for everything that the run writes")
    parser.add_argument("--model", default="convnet", metavar="NAME", help="a registered model (default: convnet)")
    parser.add_argument("--hparams", metavar="NAME", help="a registered hyperparameter set")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a hyperparameter, or model.ARGUMENT"
    )
    parser.add_argument("--epochs", type=positive, metavar="N", help="short for --set epochs=N")
    parser.add_argument("--seed", type=int, default=0, help="for the weights, order and augmentation (default: 0)")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--warm-start", **path, help="start from the weights that fit, of a run or a safetensors file")
    summary = "fine-tune ImageNet weights: the model's usual ones, or those of a Hugging Face name, folder or file"
    start.add_argument("--pretrained", nargs="?", const="", metavar="SOURCE", help=summary)
    parser.add_argument(
        "--checkpoint-every", type=positive, metavar="STEPS", help="save this often, besides each epoch"
    )
    parser.add_argument("--workers", type=int, default=0, metavar="N", help="processes that load batches (default: 0)")
    add_device_option(parser, "where to train (default: cpu)")
    parser.add_argument(
        "--precision", choices=PRECISIONS, default="float32", help="bfloat16 is mixed precision, on a GPU"
    )
    add_ranks_option(parser)
    parser.add_argument(
        "--local-batch-norm",
        action="store_true",
        help="normalize by each rank's own share of a batch, which is quicker",
    )
    add_import_option(parser)


def main(options: argparse.Namespace) -> None:
    require_precision(options.precision, as_device(options.device))  # before any ranks start or any file is written
    with as_rank(options), command_context(options):
        device = device_of_rank(options.device)
        usual_name = "fine_tune" if options.pretrained is not None else "photos" if options.data else "default"
        usual = named_hparams(usual_name)
        source, folder = _choose_source(options), RunFolder(options.output)
        is_usual = options.hparams in (None, usual_name)
        hparams = _changed(usual_hparams(folder, usual) if is_usual else named_hparams(options.hparams), options)
        pretrained = None if options.pretrained is None else choose_weights(options.model, options.pretrained)
        with folder.locked():
            choose = functools.partial(choose_split, folder, source, options.warm_start or pretrained)
            source, inherited = distributed.world().on_first_rank(choose)
            problem = _load_in_turn(functools.partial(source.load, hparams, options.seed, inherited))
            record = describe_run(source, problem, options.model, hparams, options.seed, options.warm_start, pretrained)
            record = dataclasses.replace(record, changed=changed_names(hparams, usual))
            counts = f"{len(problem.train)} training and {len(problem.held_out)} {problem.held_out_name} images"
            if distributed.rank() == 0:
                print(f"{options.model} on {counts} in {len(problem.classes)} classes", flush=True)
            means = Means(
                options.workers, options.checkpoint_every, not options.local_batch_norm, device, options.precision
            )
            history = run_training(folder, record, problem, inherited, means)
            if distributed.rank():
                return
            if pictures.can_draw():
                pictures.draw_curves(folder.path / "curves.png", history)
                _draw_samples(Run(folder.path, device=device), problem)
        name = problem.held_out_name
        if len(history) < hparams.epochs:
            print(f"Stopped after epoch {len(history)}: {hparams.patience} epochs brought no better {name} accuracy.")
        print(f"Final {name} accuracy {history[-1][f'{name}_accuracy']:.2%}. The weights are in {folder.weights}.")


def _load_in_turn(load: Callable[[], Problem]) -> Problem:
    """The first rank goes first, so that it alone downloads and warns."""
    if distributed.rank() == 0:
        problem = load()
        distributed.barrier()
        return problem
    distributed.barrier()
    with warnings.catch_warnings(action="ignore"):
        return load()


def _changed(hparams: Hparams, options: argparse.Namespace) -> Hparams:
    changes = parse_assignments(options.set)
    if options.epochs is not None and changes.setdefault("epochs", options.epochs) != options.epochs:
        raise SettingError("--epochs and --set epochs disagree. Give one of them.")
    return hparams.updated(changes)


def _choose_source(options: argparse.Namespace) -> Source:
    """Names are checked first, since reading the data may take long."""
    MODELS.require(options.model)
    if options.workers < 0:
        raise SettingError(f"--workers must not be negative, but is {options.workers}.")
    for data in filter(None, (options.data, options.validation_data)):
        if Path(options.output).resolve().is_relative_to(Path(data).resolve()):
            raise SettingError(f"--output lies inside {data}, where it would be taken for a class. Put it elsewhere.")
    if options.problem is not None:
        PROBLEMS.require(options.problem)
        if options.validation_data:
            raise SettingError("--validation-data goes with --data. A problem has its own held-out images.")
    return Source(
        options.problem, options.data, options.validation_data, options.data_dir, options.encoding, options.skip_bad
    )


def _draw_samples(run: Run, problem: Problem) -> None:
    channels, size = run.record.preprocessing.input_shape[:2]
    places = np.linspace(0, len(problem.held_out) - 1, min(pictures.MOST_SAMPLES, len(problem.held_out)), dtype=int)
    samples = [problem.held_out[place] for place in places.tolist()]
    samples = [(fit_image(image, channels, size), int(label)) for image, label in samples]
    guesses = [
        pictures.Guess(run.classes[label], run.classes[row.argmax()], float(row.max()))
        for (_, label), row in zip(samples, run.probabilities(samples), strict=True)
    ]
    pictures.draw_guesses(run.folder.path / "predictions.png", [image for image, _ in samples], guesses)
