"""Accuracy of `pangrad train --pretrained`, beside logistic regression on the same model's frozen features.

    python benchmarks/fine_tuning.py PHOTOS [--set KEY=VALUE ...]

PHOTOS holds `train` and `val`, each with a folder for each class. It needs scikit-learn, and downloads ResNet-18.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import pangrad
from pangrad.train.fine_tuning import PUBLISHED, imagenet_preprocessing
from pangrad.train.photo_lists import list_photos
from pangrad.train.photos import photo_problem
from pangrad.vision import models


def frozen_features(photos: Path, size: int) -> float:
    model = models.resnet18(weights=PUBLISHED["resnet18"]).eval()
    model.fc = pangrad.nn.Identity()
    problem, parts = photo_problem(list_photos(photos), size, 0, 0, False), []
    for images in (problem.train, problem.held_out):
        with pangrad.no_grad():
            loader = pangrad.data.DataLoader(imagenet_preprocessing(size).apply(images), 16)
            parts.append((np.concatenate([model(batch).numpy() for batch, _ in loader]), images.targets))
    return LogisticRegression(max_iter=1000).fit(*parts[0]).score(*parts[1])


def fine_tuned(photos: Path, seed: int, options: list[str]) -> float:
    with tempfile.TemporaryDirectory() as run:
        command = ["train", "--data", str(photos), "--model", "resnet18", "--pretrained", "--output", run]
        subprocess.run([sys.executable, "-m", "pangrad", *command, "--seed", str(seed), *options], check=True)
        return json.loads(Path(run, "metrics.jsonl").read_text().splitlines()[-1])["validation_accuracy"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    known, passed_on = parser.parse_known_args()
    scores = [fine_tuned(known.photos, seed, passed_on) for seed in range(3)]
    print("fine-tuned:", *(f"{score:.1%}" for score in scores), f"mean {np.mean(scores):.1%}")
    for size in (128, 224):
        print(f"logistic regression at {size} pixels: {frozen_features(known.photos, size):.1%}")
