"""HParams: named settings that keep their types."""

from __future__ import annotations

import json
import numbers
import re
from typing import TYPE_CHECKING, Any, Self

from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.train.registry import suggest

_SETTING = re.compile(r"\s*([A-Za-z][\w.]*)\s*=\s*(?:\[([^\]]*)\]|([^,\[]*))(?:$|,)")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_ACCEPTED = {int: numbers.Integral, float: numbers.Real}


class HParams:
    """Settings as attributes, each of which keeps the type of its first value."""

    def __init__(self, hparam_def: None = None, model_structure: object = None, **values: Any) -> None:
        only_default("HParams", hparam_def=hparam_def)
        self._model_structure = model_structure
        self._kinds: dict[str, type] = {}  # of a list, the type of its items
        for name, value in values.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        is_list = isinstance(value, list | tuple)
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._kinds[name] = type(value[0] if is_list else value)
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        kind, is_list = self._kinds[name], isinstance(value, list)
        if is_list != isinstance(getattr(self, name), list | tuple):
            raise ValueError(f"The hyperparameter {name} takes {'one value' if is_list else 'a list'}, not {value!r}.")
        setattr(self, name, [_cast(name, kind, x) for x in value] if is_list else _cast(name, kind, value))

    def del_hparam(self, name: str) -> None:
        if self._kinds.pop(name, None):
            delattr(self, name)

    def parse(self, values: str) -> Self:
        """`values` is like "hidden_size=8,layer_sizes=[2,2]"."""
        parsed: dict[str, object] = {}
        place = 0
        while place < len(values):
            if (found := _SETTING.match(values, place)) is None:
                raise ValueError(f"Malformed hyperparameter value: {values[place:]}")
            (name, items, text), place = found.groups(), found.end()
            if name not in self._kinds:
                raise ValueError(f"Unknown hyperparameter type for {name}. {suggest(name, self._kinds)}")
            if name in parsed:
                raise ValueError(f"Multiple assignments to variable {name!r} in {values}")
            words = [text] if items is None else items.replace(",", " ").split()
            read = [_parse(name, self._kinds[name], word) for word in words]
            parsed[name] = read[0] if items is None else read
        return self.override_from_dict(parsed)

    def override_from_dict(self, values_dict: dict[str, object]) -> Self:
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    set_from_map = override_from_dict

    def parse_json(self, values_json: str) -> Self:
        return self.override_from_dict(json.loads(values_json))

    def to_json(
        self, indent: int | None = None, separators: tuple[str, str] | None = None, sort_keys: bool = False
    ) -> str:
        values = {name: value for name, value in self.values().items() if not callable(value)}
        return json.dumps(values, indent=indent, separators=separators, sort_keys=sort_keys)

    def set_model_structure(self, model_structure: object) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> object:
        return self._model_structure

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._kinds}

    def get(self, key: str, default: object = None) -> Any:
        return getattr(self, key) if key in self else default

    if TYPE_CHECKING:  # any name may be a setting

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: object) -> None: ...

    def __contains__(self, key: str) -> bool:
        return key in self._kinds

    def __str__(self) -> str:
        return str(sorted(self.values().items()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self})"


def _cast(name: str, kind: type, value: object) -> object:
    if kind is type(None):
        return value
    if kind in (str, bytes) and isinstance(value, str | bytes):
        return value
    if not isinstance(value, _ACCEPTED.get(kind, kind)) or isinstance(value, bool) != (kind is bool):
        raise ValueError(f"Could not cast hparam {name!r} of type {kind.__name__} from value {value!r}.")
    return kind(value) if kind in _ACCEPTED else value


def _parse(name: str, kind: type, text: str) -> object:
    try:
        return _TRUTHS[text.lower()] if kind is bool else kind(text)
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"Could not parse hparam {name!r} of type {kind.__name__} with value {text!r}.") from None
