"""What TensorBoard's HParams page reads: a run's settings, and the names of the metrics to compare runs by."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from pangrad.formats import events
from pangrad.formats.messages import Field, message_class

Setting = float | str

_MESSAGES = {
    "PluginData": [Field(2, "experiment", "Experiment"), Field(3, "start", "Start"), Field(4, "end", "End")],
    "Experiment": [Field(4, "settings", "Setting", "repeated"), Field(5, "metrics", "Metric", "repeated")],
    "Setting": [Field(1, "name", "string"), Field(4, "type", "int32"), Field(5, "choices", "Values")],
    "Metric": [Field(1, "name", "MetricName")],
    "MetricName": [Field(2, "tag", "string")],
    "Start": [Field(1, "settings", "Value", key="string")],
    "End": [Field(1, "status", "int32")],
    "Values": [Field(1, "values", "Value", "repeated")],
    "Value": [Field(2, "number", "double"), Field(3, "text", "string")],
}
_TEXT, _NUMBER = 1, 3
_SUCCESS = 1


@cache
def _plugin_data_class() -> Any:
    return message_class("PluginData", _MESSAGES)


def summaries(
    settings: Mapping[str, Setting], metrics: Iterable[str], choices: Mapping[str, Sequence[Setting]]
) -> tuple[Any, Any, Any]:
    """The experiment's description, and the run's start and end. `choices` has the values that a setting may take."""
    described = [
        {"name": name, "type": _TEXT if isinstance(value, str) else _NUMBER}
        | ({"choices": {"values": list(map(_value, choices[name]))}} if name in choices else {})
        for name, value in settings.items()
    ]
    return (
        _summary("experiment", experiment={"settings": described, "metrics": [{"name": {"tag": x}} for x in metrics]}),
        _summary("session_start_info", start={"settings": {name: _value(x) for name, x in settings.items()}}),
        _summary("session_end_info", end={"status": _SUCCESS}),
    )


def _value(setting: Setting) -> dict[str, Setting]:
    return {"text": setting} if isinstance(setting, str) else {"number": float(setting)}


def _summary(name: str, **fields: object) -> Any:
    data = {"plugin_name": "hparams", "content": _plugin_data_class()(**fields).SerializeToString()}
    return events.summary_class()(value=[{"tag": f"_hparams_/{name}", "metadata": {"plugin_data": data}}])
