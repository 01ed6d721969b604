"""All that model files describe: networks, with the executors, monitors and data sets that use them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from types import SimpleNamespace

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._function import as_list
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import Context, context_scope
from pangrad.dialects.nnabla.ext_utils import get_extension_context
from pangrad.dialects.nnabla.parameter import restore
from pangrad.dialects.nnabla.utils._messages import Proto
from pangrad.dialects.nnabla.utils._networks import ProtoNetwork, ProtoVariable, initializer_of
from pangrad.dialects.nnabla.utils.data_iterator import DataIterator, data_iterator_cache, data_iterator_csv_dataset
from pangrad.formats.files import File, blaming, name_of
from pangrad.formats.nnp import read_model
from pangrad.formats.prototext import Message

__all__ = ["load"]


class Info:
    """The entries of the files, each kind by name."""

    def __init__(self, proto: Proto, context: Context, source: str, batch_size: int | None, with_data: bool) -> None:
        self.proto, self.default_context, self.batch_size, self._source = proto, context, batch_size, source
        self.global_config = SimpleNamespace(default_context=context)
        self.training_config = proto.training_config
        self.networks = {x.name: ProtoNetwork(x._message, source, batch_size) for x in proto.network}
        rng = np.random.RandomState(0)
        for network in self.networks.values():
            network.build(rng)
        self.datasets = {x.name: _dataset(x, seed, with_data) for seed, x in enumerate(proto.dataset)}
        self.executors = {x.name: _executor(x, self.networks[x.network_name]) for x in proto.executor}
        self.monitors = {x.name: _monitor(x, self.networks[x.network_name], self.datasets) for x in proto.monitor}

    @property
    def optimizers(self) -> dict[str, object]:
        if self.proto.optimizer:
            raise UnsupportedError(f"{self._source} has optimizers, which pangrad doesn't build. Make a solver.")
        return {}


@public
def load(
    filenames: File | Sequence[File], prepare_data_iterator: bool | None = True, batch_size: int | None = None,
    exclude_parameter: bool = False, parameter_only: bool = False, extension: str = ".nntxt",
    context: str | None = None,
) -> Info:  # fmt: skip
    """Read .nnp, .nntxt and parameter files into the current scope, and build their networks.

    `context` is "cpu", "cudnn" or "cudnn:1"; by default the files choose. `extension` is for open files.
    """
    files = as_list(filenames)
    definitions: Message = {}
    for file in files:
        described, parameters = read_model(file, extension)
        if not exclude_parameter:
            restore(parameters, name_of(file))
        for field, values in () if parameter_only else described.items():
            definitions.setdefault(field, []).extend(values)
    source, proto = " with ".join(map(name_of, files)), Proto(definitions)
    with blaming(source):
        chosen = _context(context, proto.global_config.default_context)
        if prepare_data_iterator is None:
            prepare_data_iterator = proto.training_config.max_epoch > 0
        with context_scope(chosen):
            return Info(proto, chosen, source, batch_size, prepare_data_iterator)


def _context(asked: str | None, stored: Proto) -> Context:
    if asked is None:
        on_gpu = any("cud" in backend for backend in (*stored.backends, stored.backend))
        asked = f"cudnn:{stored.device_id}" if on_gpu else "cpu"
    name, _, device_id = asked.partition(":")
    return get_extension_context(name, device_id=device_id or "0")


def _dataset(proto: Proto, seed: int, with_data: bool) -> SimpleNamespace:
    iterate = partial(_iterator, proto, np.random.RandomState(seed)) if with_data else None
    normalize = not proto.no_image_normalization
    return SimpleNamespace(uri=proto.uri, cache_dir=proto.cache_dir, normalize=normalize, data_iterator=iterate)


def _iterator(proto: Proto, rng: np.random.RandomState) -> DataIterator:
    """A cache that the file names is read. None is written, since a model file would choose the place."""
    cached = not proto.overwrite_cache and os.path.isdir(proto.cache_dir) and os.listdir(proto.cache_dir)
    iterate, uri = (data_iterator_cache, proto.cache_dir) if cached else (data_iterator_csv_dataset, proto.uri)
    return iterate(uri, proto.batch_size, proto.shuffle, rng, normalize=not proto.no_image_normalization)


def _fed(proto: Proto, network: ProtoNetwork) -> SimpleNamespace:
    """What executors and monitors share: a network, and where its inputs come from."""
    variables = network.declared
    return SimpleNamespace(
        proto=proto,
        network=network,
        dataset_assign={variables[x.variable_name]: x.data_name for x in proto.data_variable},
        generator_assign={variables[x.variable_name]: initializer_of(x, None) for x in proto.generator_variable},
    )


def _sink(variables: Sequence[ProtoVariable]) -> Variable:
    return F.sink(*(x.variable for x in variables))


def _executor(proto: Proto, network: ProtoNetwork) -> SimpleNamespace:
    executor, variables = _fed(proto, network), network.declared
    executor.num_evaluations = max(proto.num_evaluations, 1)
    for name in ("repeat_evaluation_type", "need_back_propagation", "no_image_normalization"):
        setattr(executor, name, getattr(proto, name))
    executor.output_assign = {variables[x.variable_name]: [x.type, x.data_name] for x in proto.output_variable}
    executor.parameters = {x: name for name, x in network.parameters.items()}
    executor.forward_target = _sink(list(executor.output_assign))
    if executor.need_back_propagation:
        executor.loss_variables = [variables[x.variable_name] for x in proto.loss_variable]
        executor.backward_target = _sink(executor.loss_variables)
    return executor


def _monitor(proto: Proto, network: ProtoNetwork, datasets: Mapping[str, SimpleNamespace]) -> SimpleNamespace:
    monitor = _fed(proto, network)
    monitor.data_iterators = {name: datasets[name].data_iterator for name in proto.dataset_name}
    monitor.monitor_variables = [network.declared[x.variable_name] for x in proto.monitor_variable]
    monitor.target = _sink(monitor.monitor_variables)
    return monitor
