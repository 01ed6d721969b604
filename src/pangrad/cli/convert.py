r"""Write the tensors of a checkpoint in another format, with the same names and values. No code from it is run.

The target's ending picks the format: .safetensors, .npz, .pth, .ckpt (MindSpore), .pdparams, .protobuf or .nnp
(NNabla), .index (TensorFlow), .weights.h5 or .keras. For .h5, add --to keras or --to nnabla.

  pangrad convert model.pth model.safetensors --only '^net\.' --rename '^net\.' '' --dtype float16
"""

from __future__ import annotations

import argparse
import os
import sys

from pangrad.cli.inspect import listed
from pangrad.core.errors import DataError
from pangrad.formats import weights
from pangrad.formats.weights.tensorflow import find_prefix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="any checkpoint that `pangrad inspect` reads")
    parser.add_argument("target", metavar="TARGET", help="the file to write; one that exists is replaced")
    parser.add_argument("--to", choices=weights.FAMILIES, help="whose format to write, if the ending doesn't say")
    parser.add_argument("--only", metavar="PATTERN", help="keep the names in which this regular expression is found")
    parser.add_argument(
        "--rename",
        nargs=2,
        action="append",
        default=[],
        metavar=("PATTERN", "REPLACEMENT"),
        help="substitute in each name; may be repeated",
    )
    parser.add_argument(
        "--dtype", choices=["float16", "bfloat16", "float32", "float64"], help="convert the floating-point tensors"
    )


def main(options: argparse.Namespace) -> None:
    format = weights.format_for(options.target, options.to)
    _, contents = weights.read_weights(options.source)
    written = f"{options.target.removesuffix('.index')}.index" if format.family == "tensorflow" else options.target
    read = f"{prefix}.index" if (prefix := find_prefix(options.source)) else options.source
    if os.path.exists(written) and os.path.samefile(read, written):
        raise DataError(
            f"{options.target} is the source itself, and only its tensors would be kept. Choose a new name."
        )
    arrays = weights.edit(contents.arrays, only=options.only, rename=options.rename, dtype=options.dtype)
    weights.write_weights(options.target, arrays, format)
    print(f"Wrote {len(arrays)} tensor{'s' * (len(arrays) != 1)} to {options.target} ({format.title}).")
    if contents.others:
        print(f"Left out, as they are not numeric tensors: {listed(contents.others)}", file=sys.stderr)
