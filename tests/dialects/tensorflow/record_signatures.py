"""Rewrite `_graphdef/signatures.txt` from TensorFlow's registry, for the ops of the table.

python tests/dialects/tensorflow/record_signatures.py PYTHON_WITH_TENSORFLOW
"""

import subprocess
import sys
from pathlib import Path


def described(kind):
    import tensorflow as tf
    from tensorflow.python.framework import op_def_registry

    def argument(each):
        held = each.type_attr or each.type_list_attr or tf.as_dtype(each.type).name
        return f"{each.number_attr}{'*' * bool(each.number_attr or each.type_list_attr)}{'&' * each.is_ref}{held}"

    op = op_def_registry.get(kind)
    words = [kind, *map(argument, op.input_arg), "->", *(f"{each.name}:{argument(each)}" for each in op.output_arg)]
    return " ".join([*words, "|", *(f"{each.name}:{each.type}" for each in op.attr), *["stateful"] * op.is_stateful])


if __name__ == "__main__" and sys.argv[1] == "--describe":
    print(*map(described, sys.argv[2:]), sep="\n")
elif __name__ == "__main__":
    from pangrad.dialects.tensorflow._graphdef import nodes, signatures

    lines = subprocess.check_output([sys.argv[1], "-E", __file__, "--describe", *sorted(nodes.OPS)])
    Path(signatures.__file__).with_suffix(".txt").write_bytes(lines)
