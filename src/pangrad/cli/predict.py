"""Print the likeliest classes of each image, which is prepared just as the run's own images were."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Sequence

import numpy as np

from pangrad.cli.devices import add_device_option
from pangrad.cli.training_options import add_run_options, command_context, printable
from pangrad.cli.values import positive
from pangrad.core.errors import DataError
from pangrad.nn.quantization import quantize
from pangrad.train.photo_lists import Photo, photos_under
from pangrad.train.photos import as_dataset, check_photos
from pangrad.train.reporting import json_line
from pangrad.train.runs import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_device_option(parser, "where to run the model (default: cpu)")
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="an image file, or a folder of them")
    parser.add_argument("--top", type=positive, default=3, metavar="N", help="classes to show for each (default: 3)")
    parser.add_argument("--int8", action="store_true", help="hold the model's matrices of weights in 8 bits")
    parser.add_argument("--skip-bad", action="store_true", help="go on without the images that can't be read")


def main(options: argparse.Namespace) -> None:
    with command_context(options):
        run = Run(options.run, best=options.best, device=options.device)
        if options.int8:
            quantize(run.model)
        channels, size = run.record.preprocessing.input_shape[:2]
        photos = [Photo("", path) for path in _expand(options.images)]
        checked = check_photos(photos, channels, size, options.skip_bad)
        if not checked:
            raise DataError("There is no image that can be read.")
        probabilities = run.probabilities(as_dataset(checked, [""]))
    results = []
    for item, row in zip(checked, probabilities, strict=True):
        top = {run.classes[place]: float(row[place]) for place in np.argsort(-row, kind="stable")[: options.top]}
        if options.json:
            name, probability = next(iter(top.items()))
            results.append({"image": item.photo.path, "class": name, "probability": probability, "top": top})
        else:
            print(printable(f"{item.photo.path}: {', '.join(f'{name} {share:.1%}' for name, share in top.items())}"))
    if options.json:
        print(json_line(results), end="")


def _expand(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        found = photos_under(path) if os.path.isdir(path) else [path]
        if not found:
            raise DataError(f"The folder {path} holds no images.")
        yield from found
