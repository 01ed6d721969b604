"""Prints what each line of a table of expressions gives, briefly enough to read."""
import numpy as np
import paddle


def random(*shape):
    return paddle.to_tensor(np.random.RandomState(sum(shape)).randn(*shape).astype("float32"))


def fill(layer):
    for place, (name, p) in enumerate(sorted(layer.named_parameters(), key=lambda pair: pair[0])):
        if "_variance" not in name:
            p.set_value((np.random.RandomState(place).randn(*p.shape) * 0.4).astype("float32"))
    return layer


def digest(value):
    if paddle.is_tensor(value):
        flat = value.numpy().astype("float64").ravel()
        return f"{list(value.shape)} {str(value.dtype)[7:]} {flat @ np.linspace(1, 2, flat.size) / max(flat.size, 1):.4f}"
    if isinstance(value, (tuple, list)):
        return f"({', '.join(map(digest, value))})"
    return f"{value:.5f}" if isinstance(value, float) else str(value)


def show_all(table, names):
    for line in table.strip().splitlines():
        try:
            print(line[:40], "->", digest(eval(line, names)))
        except (TypeError, ValueError):
            print(line[:40], "raises")
