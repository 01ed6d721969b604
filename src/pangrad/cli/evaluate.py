"""Measure a run's model on its held-out images, or on others: scores for each class, and its mistakes."""

from __future__ import annotations

import argparse
import dataclasses
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pangrad.cli.devices import add_device_option
from pangrad.cli.training_options import add_data_options, add_run_options, command_context, printable
from pangrad.core.errors import DataError
from pangrad.formats.atomic import atomic_write
from pangrad.formats.sheets import write_sheet
from pangrad.train import pictures
from pangrad.train.exposure import Exposure
from pangrad.train.metrics import F1, Precision, Recall
from pangrad.train.photo_lists import list_photos
from pangrad.train.photos import as_dataset, check_photos
from pangrad.train.preprocessing import Labelled, fit_image
from pangrad.train.reporting import json_line
from pangrad.train.runs import Run
from pangrad.train.verdicts import Verdicts

_MOST_PRINTED_CLASSES = 20
_MOST_MATRIX_CLASSES = 2000  # the square of more would swamp the JSON
_SCORES = {"precision": Precision, "recall": Recall, "f1": F1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_device_option(parser, "where to run the model (default: cpu)")
    summary = "other labelled images: a folder with a subfolder for each class, or a label list"
    parser.add_argument("--data", type=os.path.abspath, metavar="PATH", help=summary)
    add_data_options(parser)


def main(options: argparse.Namespace) -> None:
    with command_context(options):
        run = Run(options.run, best=options.best, device=options.device)
        images = _other_images(run, options) if options.data else _held_out_images(run, options)
        verdicts = Verdicts.of(run, images.dataset)
        report = _make_report(verdicts, images.trained_on)
        if options.json:
            print(json_line(report), end="")
        else:
            _print_report(report)
        try:
            notes = list(_write_files(run, images, verdicts))
        except OSError as error:  # a run that can only be read is still worth measuring
            warnings.warn(f"Can't write in {run.folder.path}: {error.strerror}.", stacklevel=1)
        else:
            if not options.json:
                print("", *notes, sep="\n")


class _Images(NamedTuple):
    dataset: Labelled
    names: list[str]
    trained_on: int = 0


def _held_out_images(run: Run, options: argparse.Namespace) -> _Images:
    record = run.record
    source = dataclasses.replace(record.source, data_dir=options.data_dir or record.source.data_dir)
    problem = source.load(record.hparams, record.seed, Exposure.read(run.folder).inherited)
    if problem.identity() != record.data:
        raise DataError(
            "The data has changed since the run, so its held-out part may now include images that were trained on. "
            "Name the images to measure on with --data."
        )
    return _Images(problem.held_out, problem.held_out_names())


def _other_images(run: Run, options: argparse.Namespace) -> _Images:
    parts = list_photos(Path(options.data), options.encoding, options.data_dir and Path(options.data_dir))
    channels, size = run.record.preprocessing.input_shape[:2]
    checked = check_photos([*parts.values()][-1], channels, size, options.skip_bad)
    if not checked:
        raise DataError("There is no image that can be read.")
    learnt = frozenset().union(*Exposure.read(run.folder))
    if count := sum(not learnt.isdisjoint(item.pictures) for item in checked):
        cause = f"The model was trained on {count} of these {len(checked)} images"
        warnings.warn(f"{cause}, so it will do worse on new ones than these scores say.", stacklevel=1)
    return _Images(as_dataset(checked, run.classes), [item.photo.path for item in checked], count)


def _write_files(run: Run, images: _Images, verdicts: Verdicts) -> Iterator[str]:
    """Gives a sentence about each."""
    sheet, worst, matrix = (run.folder.path / name for name in ("mistakes.csv", "mistakes.png", "confusion.png"))
    mistakes, classes = verdicts.mistakes(), run.classes
    guesses = [
        pictures.Guess(classes[verdicts.labels[i]], classes[verdicts.predicted[i]], float(verdicts.probability[i]))
        for i in mistakes
    ]
    with atomic_write(sheet, "w") as file:
        rows = (
            (images.names[i], *guess[:2], round(guess.probability, 6))
            for i, guess in zip(mistakes, guesses, strict=True)
        )
        write_sheet(file, ("image", "label", "predicted", "probability"), rows)
    yield f"{sheet} lists the {len(mistakes)} mistakes, the surest first." if mistakes else "There were no mistakes."
    worst.unlink(missing_ok=True)  # of an earlier evaluation
    if not pictures.can_draw():
        return
    if shown := mistakes[: pictures.MOST_SAMPLES]:
        channels, size = run.record.preprocessing.input_shape[:2]
        seen = [fit_image(images.dataset[place][0], channels, size) for place in shown]
        pictures.draw_guesses(worst, seen, guesses[: len(shown)])
        yield f"The worst are shown in {worst}."
    among = verdicts.most_confused(pictures.MOST_CLASSES)
    totals, names = verdicts.by_class(verdicts.labels)[among], [classes[number] for number in among]
    pictures.draw_confusion(matrix, verdicts.confusion(among), totals, names, len(classes))
    yield f"The matrix is drawn in {matrix}."


def _make_report(verdicts: Verdicts, trained_on: int) -> dict[str, Any]:
    outcomes, classes = verdicts.outcomes(), verdicts.classes
    columns = {
        "images": verdicts.by_class(verdicts.labels),
        **{key: kind.score(outcomes) for key, kind in _SCORES.items()},
    }
    return {
        "images": len(verdicts.labels),
        "trained_on": trained_on,
        "loss": verdicts.loss.mean(dtype=np.float64),
        "accuracy": np.mean(verdicts.labels == verdicts.predicted),
        "classes": [
            {"class": name, **{key: column[place] for key, column in columns.items()}}
            for place, name in enumerate(classes)
        ],
        "confusion": verdicts.confusion(range(len(classes))) if len(classes) <= _MOST_MATRIX_CLASSES else None,
    }


def _print_report(report: dict[str, Any]) -> None:
    print(f"accuracy {report['accuracy']:.2%}, loss {report['loss']:.4f}, on {report['images']} images\n")
    names = [printable(row["class"]) for row in report["classes"]]
    width = max(map(len, ["class", *names]))
    print(f"{'class':<{width}}", *(f"{key:>9}" for key in (*_SCORES, "images")))
    for name, row in zip(names, report["classes"], strict=True):
        print(f"{name:<{width}}", *(f"{row[key]:9.3f}" for key in _SCORES), f"{row['images']:9}")
    if len(names) > _MOST_PRINTED_CLASSES:
        return
    counts = report["confusion"]
    cell = max(len(str(counts.max())), 3)
    print("\nRows are true classes, and columns predicted ones.")
    print(" " * (width + 4), *(f"{'#' + str(place):>{cell}}" for place in range(len(names))))
    for place, (name, row) in enumerate(zip(names, counts, strict=True)):
        print(f"#{place:<2} {name:<{width}}", *(f"{count or '.':>{cell}}" for count in row))
