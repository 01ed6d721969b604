"""A whole run of `pangrad train`: from names and hyperparameters to a folder with a model."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import math
import os
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pangrad import distributed, nn, ops
from pangrad.api.tensor import Tensor
from pangrad.core.device import CPU, Device
from pangrad.data import DataLoader
from pangrad.data.seeding import derive_seed
from pangrad.train.architectures import Architecture
from pangrad.train.callbacks import EarlyStopping, KeepBest
from pangrad.train.exposure import Exposure, learnt_by
from pangrad.train.fine_tuning import fit_head, imagenet_preprocessing, start_pretrained
from pangrad.train.folder import RunFolder
from pangrad.train.hparams import Hparams, make_optimizer, make_schedule, require_like
from pangrad.train.loop import Callback, Logs, Loop
from pangrad.train.metrics import Accuracy
from pangrad.train.photos import PhotoProblem
from pangrad.train.preprocessing import Preprocessing
from pangrad.train.problems import Problem
from pangrad.train.registry import MODELS, SettingError
from pangrad.train.reporting import EpochReport
from pangrad.train.runs import RunRecord, Source, final_weights
from pangrad.train.trainer import Trainer
from pangrad.train.weights import warm_start

_EXTENSION_RATE = 0.5  # of the first peak: a whole one would undo more than a few epochs win back


def describe_run(
    source: Source,
    problem: Problem,
    model: str,
    hparams: Hparams,
    seed: int,
    warm_start: str | None,
    pretrained: str | None = None,
) -> RunRecord:
    size = hparams.image_size or problem.image_size
    if pretrained is None:
        preprocessing = Preprocessing.measure(problem.train, problem.channels, size)
    else:
        preprocessing = imagenet_preprocessing(size)
    shapes = {"num_classes": len(problem.classes), "input_shape": preprocessing.input_shape}
    if fixed := shapes.keys() & hparams.model.keys():
        raise SettingError(f"model.{fixed.pop()} follows from the data, and can't be set.")
    for name, parameter in inspect.signature(MODELS[model]).parameters.items():
        require_like(f"model.{name}", hparams.model.get(name, parameter.default), parameter.default)
    architecture = Architecture(model, {**shapes, **hparams.model})
    classes = [str(name) for name in problem.classes]
    return RunRecord(
        source, problem.identity(), classes, preprocessing, architecture, hparams, seed, warm_start, pretrained
    )


def choose_split(folder: RunFolder, source: Source, first_weights: str | None) -> tuple[Source, frozenset[str]]:
    """The source, and the pictures that can't be held out. A run that is resumed keeps its own."""
    if folder.has_weights():
        by_pixels = RunRecord.read(folder.settings).source.copies_by_pixels
        return dataclasses.replace(source, copies_by_pixels=by_pixels), Exposure.read(folder).inherited
    is_warm = source.data is not None and first_weights is not None and os.path.exists(first_weights)
    return source, learnt_by(str(first_weights), source) if is_warm else frozenset()


def usual_hparams(folder: RunFolder, usual: Hparams) -> Hparams:
    """A run that is resumed keeps the defaults that it began with, whatever they have become."""
    if not folder.has_weights():
        return usual
    earlier = RunRecord.read(folder.settings)
    return dataclasses.replace(earlier.hparams, **{name: getattr(usual, name) for name in earlier.changed})


def _claim_folder(folder: RunFolder, record: RunRecord, exposure: Exposure) -> RunRecord:
    """Record a new run, or make sure that this is the one which the folder holds, and give that one's plan."""
    has_work = folder.has_weights()
    # A run.json or weights that some other program wrote are refused here, not overwritten.
    earlier = RunRecord.read(folder.settings) if has_work or folder.settings.exists() else record
    if has_work:
        if differences := earlier.differences(record):
            raise SettingError(
                f"{folder.path} holds a run with other settings: {'; '.join(differences)}. "
                f"Repeat them to resume, or choose another --output (--warm-start {folder.path} takes its weights)."
            )
        if folder.weights.exists() and not folder.has_progress():
            raise SettingError(
                f"{folder.path} holds a finished run, but no {folder.ending.name} to go on from. Training would "
                f"start again and replace it. Choose another --output (--warm-start {folder.path} takes its weights)."
            )
        record = dataclasses.replace(earlier, source=record.source)
    if exposure.trained or folder.pictures.exists():
        exposure.write(folder)
    record.write(folder.settings)
    return record


class Means(NamedTuple):
    """How a run is carried out, which may change each time that it is resumed."""

    workers: int = 0
    checkpoint_every: int | None = None
    sync_batch_norm: bool = True
    device: Device = CPU
    precision: str = "float32"


def run_training(
    folder: RunFolder, record: RunRecord, problem: Problem, inherited: frozenset[str], means: Means
) -> list[Logs]:
    """Start, resume or extend the run in a locked folder, and return each epoch's logs."""
    world, epochs = distributed.world(), record.hparams.epochs
    _seed_everything(record.seed)
    model = _build_model(record)
    exposure = Exposure(inherited, problem.trained_pictures if isinstance(problem, PhotoProblem) else frozenset())
    record = world.on_first_rank(functools.partial(_claim_folder, folder, record, exposure))
    if distributed.rank() == 0 and not folder.has_progress():  # the other ranks get the first one's weights
        _set_first_weights(model, record, problem, means.device)
    history = _follow_schedule(folder, record, problem, model, means, announce=epochs == record.hparams.epochs)
    if epochs > record.hparams.epochs == len(history):
        longer = dataclasses.replace(record.hparams, epochs=epochs)
        changed = sorted({*record.changed, "epochs"})
        record = dataclasses.replace(record, hparams=longer, changed=changed, extended_after=len(history))
        world.on_first_rank(functools.partial(record.write, folder.settings))
        history = _follow_schedule(folder, record, problem, model, means, announce=True)
    return history


def _set_first_weights(model: nn.Module, record: RunRecord, problem: Problem, device: Device) -> None:
    hparams = record.hparams
    if record.warm_start is not None:
        _start_warm(model, Path(record.warm_start))
    if record.pretrained is not None:
        start_pretrained(model, record.pretrained)
        print(f"Starting from {record.pretrained}, with a new last layer.", flush=True)
        if hparams.head_first:
            images, weights = record.preprocessing.apply(problem.train), _class_weights(problem, hparams.balance)
            fit_head(model.to(device), images, problem.training_labels(), weights, hparams.batch_size)


def _class_weights(problem: Problem, balance: float) -> Tensor | None:
    if not balance:
        return None
    counts = np.bincount(problem.training_labels(), minlength=len(problem.classes)).clip(1)
    return ops.asarray(((counts.mean() / counts) ** balance).astype(np.float32))


def _follow_schedule(
    folder: RunFolder, record: RunRecord, problem: Problem, model: nn.Module, means: Means, *, announce: bool
) -> list[Logs]:
    """Train to the end of the record's epochs, and tidy the folder."""
    hparams = record.hparams
    augmented = record.preprocessing.apply(problem.train, flip=hparams.flip, shift=hparams.shift)
    loader = functools.partial(
        DataLoader,
        batch_size=hparams.batch_size,
        seed=record.seed,
        num_workers=means.workers,
        pin_memory=means.device is not CPU,
    )
    # Batch normalization can't learn from a last batch of one image. Shuffling leaves out another in each epoch.
    train: DataLoader[object] = loader(
        augmented, shuffle=True, drop_last=len(augmented) % hparams.batch_size == 1 < len(augmented)
    )
    if record.extended_after and hparams.schedule != "constant":
        hparams = dataclasses.replace(hparams, learning_rate=hparams.learning_rate * _EXTENSION_RATE)
    optimizer = make_optimizer(hparams, model.parameters())
    steps = (hparams.epochs - record.extended_after) * math.ceil(len(train) / hparams.accumulate)
    monitor = f"{problem.held_out_name}_accuracy"
    callbacks: list[Callback] = [EpochReport(), KeepBest(model, monitor, path=folder.best_weights)]
    callbacks += [_ResumeNotice()] if announce else []
    callbacks += [EarlyStopping(monitor, hparams.patience)] if hparams.patience else []
    trainer = Trainer(
        model,
        nn.CrossEntropyLoss(_class_weights(problem, hparams.balance), label_smoothing=hparams.label_smoothing),
        optimizer,
        schedule=make_schedule(hparams, optimizer, steps),
        metrics={"accuracy": Accuracy()},
        callbacks=callbacks,
        accumulate=hparams.accumulate,
        max_grad_norm=hparams.max_grad_norm or None,
        sync_batch_norm=means.sync_batch_norm,
        device=means.device,
        precision=means.precision,
    )
    history = trainer.fit(
        train,
        hparams.epochs,
        validation=loader(record.preprocessing.apply(problem.held_out)),
        validation_name=problem.held_out_name,
        output=folder,
        checkpoint_every=means.checkpoint_every,
    )
    distributed.world().on_first_rank(functools.partial(folder.tidy, keep_optimizer=trainer.schedule is None))
    return history


def _seed_everything(seed: int) -> None:
    """A user's model may draw from NumPy's or Python's stream too."""
    ops.random.manual_seed(seed)
    random.seed(seed)
    np.random.seed(derive_seed(seed) % 2**32)


def _build_model(record: RunRecord) -> nn.Module:
    try:
        model = record.architecture.build()
    except ValueError as error:
        if isinstance(error, SettingError) or not record.hparams.model:
            raise
        raise SettingError(f"Can't build {record.architecture.name} with {record.hparams.model}: {error}") from error
    if not isinstance(model, nn.Module):
        raise SettingError(f"The model {record.architecture.name} must be an nn.Module, but is {type(model)}.")
    return model


def _start_warm(model: nn.Module, path: Path) -> None:
    loaded, skipped = warm_start(model, final_weights(RunFolder(path)) if path.is_dir() else path)
    print(f"Took {len(loaded)} tensors from {path}.")
    for name, cause in skipped.items():
        print(f"  {name} starts afresh: it {cause}.")


class _ResumeNotice(Callback):
    def on_run_begin(self, loop: Loop) -> None:
        if loop.step and distributed.rank() == 0:
            print(f"Resuming after step {loop.step}, with {loop.epoch} of {loop.epochs} epochs done.", flush=True)
