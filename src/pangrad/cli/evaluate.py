"""Measure a run's model on its held-out images, or on others: metrics for each class, and the confusion matrix."""

from __future__ import annotations

import argparse
import dataclasses
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.cli.devices import add_device_option
from pangrad.cli.training_options import add_data_options, add_run_options, command_context, printable
from pangrad.core.errors import DataError
from pangrad.train import pictures
from pangrad.train.exposure import Exposure
from pangrad.train.metrics import F1, Precision, Recall
from pangrad.train.photo_lists import list_photos
from pangrad.train.photos import as_dataset, check_photos
from pangrad.train.reporting import json_line
from pangrad.train.runs import Run

_MOST_PRINTED_CLASSES = 20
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
        measured = run.evaluate(_other_images(run, options) if options.data else _held_out_images(run, options))
        report = _make_report(measured["loss"], measured["confusion"], run.classes)
        if options.json:
            print(json_line(report), end="")
        else:
            _print_report(report)
        if pictures.can_draw():
            picture = run.folder.path / "confusion.png"
            try:
                pictures.draw_confusion(picture, measured["confusion"], run.classes)
            except OSError as error:  # a run that can only be read is still worth measuring
                warnings.warn(f"Can't write {picture}: {error.strerror}.", stacklevel=1)
            else:
                if not options.json:
                    print(f"\nThe matrix is drawn in {picture}.")


def _held_out_images(run: Run, options: argparse.Namespace) -> Any:
    record = run.record
    source = dataclasses.replace(record.source, data_dir=options.data_dir or record.source.data_dir)
    problem = source.load(record.hparams, record.seed, Exposure.read(run.folder).inherited)
    if problem.identity() != record.data:
        raise DataError(
            "The data has changed since the run, so its held-out part may now include images that were trained on. "
            "Name the images to measure on with --data."
        )
    return problem.held_out


def _other_images(run: Run, options: argparse.Namespace) -> Any:
    parts = list_photos(Path(options.data), options.encoding, options.data_dir and Path(options.data_dir))
    channels, size = run.record.preprocessing.input_shape[:2]
    checked = check_photos([*parts.values()][-1], channels, size, options.skip_bad)
    learnt = frozenset().union(*Exposure.read(run.folder))
    if count := sum(not learnt.isdisjoint(item.pictures) for item in checked):
        warnings.warn(f"The model was trained on {count} of these {len(checked)} images.", stacklevel=1)
    return as_dataset(checked, run.classes)


def _make_report(loss: float, counts: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    columns = {"images": counts.sum(1), **{name: kind.per_class(counts) for name, kind in _SCORES.items()}}
    return {
        "images": counts.sum(),
        "loss": loss,
        "accuracy": counts.trace() / counts.sum(),
        "classes": [
            {"class": name, **{key: column[place] for key, column in columns.items()}}
            for place, name in enumerate(classes)
        ],
        "confusion": counts,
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
