"""Print the likeliest classes of each image, which is prepared just as the run's own images were."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

import numpy as np

from pangrad.cli.devices import add_device_option
from pangrad.cli.training_options import add_run_options, command_context, printable
from pangrad.cli.values import positive
from pangrad.core.errors import DataError
from pangrad.formats.sheets import write_sheet
from pangrad.nn.quantization import quantize
from pangrad.train.given_images import expand_folders
from pangrad.train.photo_lists import Photo
from pangrad.train.photos import as_dataset, check_photos
from pangrad.train.registry import SettingError
from pangrad.train.reporting import json_line
from pangrad.train.runs import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_device_option(parser, "where to run the model (default: cpu)")
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="an image file, or a folder of them")
    parser.add_argument("--top", type=positive, default=3, metavar="N", help="classes to show for each (default: 3)")
    parser.add_argument("--csv", action="store_true", help="print the columns image, class and probability")
    parser.add_argument("--int8", action="store_true", help="hold the model's matrices of weights in 8 bits")
    parser.add_argument("--skip-bad", action="store_true", help="go on without the images that can't be read")


def main(options: argparse.Namespace) -> None:
    if options.csv and options.json:
        raise SettingError("Choose one of --csv and --json.")
    with command_context(options):
        run = Run(options.run, best=options.best, device=options.device)
        if options.int8:
            quantize(run.model)
        channels, size = run.record.preprocessing.input_shape[:2]
        photos = [Photo("", path) for path in expand_folders(options.images)]
        checked = check_photos(photos, channels, size, options.skip_bad)
        if not checked:
            raise DataError("There is no image that can be read.")
        rows = (row for scores, _ in run.log_probabilities(as_dataset(checked, [""])) for row in scores)
        tops = [_likeliest(row, run.classes, options.top) for row in rows]
    answers = [(item.photo.path, top, *next(iter(top.items()))) for item, top in zip(checked, tops, strict=True)]
    if options.json:
        entries = [
            {"image": path, "class": name, "probability": share, "top": top} for path, top, name, share in answers
        ]
        print(json_line(entries), end="")
    elif options.csv:
        lines = ((path, name, round(share, 6)) for path, _, name, share in answers)
        write_sheet(sys.stdout, ("image", "class", "probability"), lines)
    else:
        for path, top, _, _ in answers:
            print(printable(f"{path}: {', '.join(f'{name} {share:.1%}' for name, share in top.items())}"))


def _likeliest(log_probabilities: np.ndarray, classes: Sequence[str], count: int) -> dict[str, float]:
    places = np.argsort(-log_probabilities, kind="stable")[:count]
    return {classes[place]: float(np.exp(log_probabilities[place])) for place in places}
