"""A user's module, for `--import`."""

import numpy as np

from pangrad import nn
from pangrad.train import Problem, register_hparams, register_model, register_problem


@register_problem
def stripes(data_dir):
    """upright or level stripes"""
    noise = np.random.default_rng(0).integers(0, 255, (40, 8, 1), np.uint8).repeat(8, 2)
    samples = [(image.T if place % 2 else image, place % 2) for place, image in enumerate(noise)]
    return Problem(samples[:32], samples[32:], ["level", "upright"], channels=1, image_size=8)


@register_model("linear")
def linear_model(num_classes, input_shape, bias=True):
    return nn.Sequential(nn.Flatten(), nn.Linear(int(np.prod(input_shape)), num_classes, bias))


@register_hparams
def quick():
    return {"epochs": 3, "batch_size": 6, "image_size": 8, "learning_rate": 0.02, "flip": True, "shift": 0.125}
