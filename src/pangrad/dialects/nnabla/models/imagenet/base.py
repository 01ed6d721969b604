"""What the ImageNet classifiers share: each is a training network in an .nnp file, cut down for the caller."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from importlib.resources import files

from pangrad.core.errors import DataError, ShapeError, UnsupportedError
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.models.utils import get_model_home, get_model_url_base
from pangrad.dialects.nnabla.utils.download import download
from pangrad.dialects.nnabla.utils.nnp_graph import NnpLoader, NnpNetwork, NnpNetworkPass

__all__ = ["ImageNetBase"]


class ImageNetBase:
    """A subclass calls `_load_nnp`, and says what its file calls things."""

    _KEY_VARIABLE: Mapping[str, str] = {}  # the variable for each value of `use_up_to`
    _side = 224
    _network = "Training"
    _input = "InputX"
    _augmentation = "ImageAugmentationX"
    _global_pooling: str | None = "AveragePooling"
    _pools_by_type = False
    _dropouts: tuple[str, ...] = ()
    _towers: Mapping[str, str] = {}  # auxiliary classifiers: the first function of each, and its scores

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self._input_shape()

    @cached_property
    def category_names(self) -> list[str]:
        return files("pangrad.vision").joinpath("models/imagenet_classes.txt").read_text("utf-8").splitlines()

    def __call__(
        self, input_var: Variable | None = None, use_from: None = None, use_up_to: str = "classifier",
        training: bool = False, force_global_pooling: bool = False, check_global_pooling: bool = True,
        returns_net: bool = False, verbose: int = 0, with_aux_tower: bool = False,
    ) -> Variable | list[Variable] | NnpNetwork:  # fmt: skip
        """Build the network on images whose pixels run from 0 to 255, as far as `use_up_to`, such as "pool".

        Unless it is for `training`, it has fixed parameters, no dropout and the stored statistics.
        """
        if use_from is not None:
            raise UnsupportedError("use_from is reserved, in NNabla too.")
        if with_aux_tower and not (training and self._towers):
            raise ValueError("Only GoogLeNet and InceptionV3 have auxiliary towers, and only for training.")
        input_var, callback = self.get_input_var(input_var), NnpNetworkPass(verbose)
        callback.set_variable(self._input, input_var)
        for name in (self._augmentation, *(() if training else self._dropouts)):
            callback.remove_and_rewire(name)
        if self._global_pooling:
            pooling = force_global_pooling, check_global_pooling, self._global_pooling, self._pools_by_type
            self.configure_global_average_pooling(callback, *pooling)
        callback.set_batch_normalization_batch_stat_all(training)
        if not training:
            callback.fix_parameters()
        self.use_up_to(use_up_to, callback)
        ends = [*(self._towers.values() if with_aux_tower else ()), self._KEY_VARIABLE[use_up_to]]
        callback.use_up_to(*ends, *(() if with_aux_tower else self._towers))
        callback.drop_function(*(() if with_aux_tower else self._towers))
        network = self.nnp.get_network(self._network, input_var.shape[0], callback)
        if missing := [name for name in ends if name not in network.variables]:
            raise DataError(f"{self.nnp._source} is not {type(self).__name__}'s file: it has no {missing[0]}.")
        outputs = [network.variables[name] for name in ends]
        return network if returns_net else outputs if with_aux_tower else outputs[0]

    def use_up_to(self, key: str, callback: NnpNetworkPass, **variable_format_dict: object) -> None:
        if key not in self._KEY_VARIABLE:
            raise ValueError(f"{type(self).__name__} can be used up to {list(self._KEY_VARIABLE)}, not {key!r}.")
        callback.use_up_to(self._KEY_VARIABLE[key].format(**variable_format_dict))

    def get_input_var(self, input_var: Variable | None) -> Variable:
        if input_var is None:
            return Variable((1, *self.input_shape))
        if input_var.ndim != 4 or input_var.shape[1] != 3:
            raise ShapeError(f"{type(self).__name__} takes images (batch, 3, height, width), not {input_var.shape}.")
        return input_var

    def configure_global_average_pooling(
        self, callback: NnpNetworkPass, force_global_pooling: bool, check_global_pooling: bool, name: str,
        by_type: bool = False,
    ) -> None:  # fmt: skip
        if force_global_pooling:
            callback.force_average_pooling_global(name, by_type)
        elif check_global_pooling:
            callback.check_average_pooling_global(name, by_type)

    def _input_shape(self) -> tuple[int, ...]:
        return 3, self._side, self._side

    def _load_nnp(self, rel_name: str, rel_url: str) -> None:
        path = os.path.join(get_model_home(), "imagenet", rel_name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        download(f"{get_model_url_base().rstrip('/')}/imagenet/{rel_url}", path, open_file=False)
        print(f"Loading {path}.")
        self.nnp = NnpLoader(path)

    def _load_named(self, name: str) -> None:
        self._load_nnp(f"{name}.nnp", f"{name}/{name}.nnp")
