"""Writing networks and their parameters."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._passes import Plan
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.logger import logger
from pangrad.dialects.nnabla.parameter import get_parameters, stored
from pangrad.dialects.nnabla.utils._messages import arguments_message
from pangrad.formats import prototext
from pangrad.formats.files import File, name_of, writing
from pangrad.formats.nnp import write_nnp

__all__ = ["save"]

Message = dict[str, Any]


@public
def save(
    filename: File,
    contents: Mapping[str, Any],
    include_params: bool = False,
    variable_batch_size: bool = True,
    extension: str = ".nnp",
    parameters: Mapping[str, Variable] | None = None,
    parameter_format: str = ".h5",
    include_solver_state: bool = False,
) -> None:
    """Write the "networks" and "executors" of `contents`: as .nnp with the parameters, or as .nntxt without."""
    if isinstance(filename, str | os.PathLike):
        extension = os.path.splitext(filename)[1]
    archive = extension.lower() == ".nnp"
    if not archive and (extension.lower() not in (".nntxt", ".prototxt") or include_params):
        raise UnsupportedError(f"{name_of(filename)}: pangrad saves networks as .nnp, or without parameters as .nntxt.")
    if others := sorted(contents.keys() - {"networks", "executors"}):
        raise UnsupportedError(f"Saving {' and '.join(others)} with a network is not supported by pangrad.")
    if include_solver_state or parameter_format != ".h5":
        raise UnsupportedError("pangrad saves a network's parameters as .h5, and solver states only by save_states.")
    parameters = get_parameters(grad_only=False) if parameters is None else parameters
    networks = {
        given["name"]: _network(given, parameters, variable_batch_size) for given in contents.get("networks", ())
    }
    executors = [_executor(given, networks) for given in contents.get("executors", ())]
    definitions = {"network": list(networks.values()), "executor": executors}
    if archive:
        write_nnp(filename, definitions, stored(parameters))
    else:
        with writing(filename) as file:
            file.write(prototext.write(definitions).encode())
    logger.info("Model file is saved as (%s): %s", extension, name_of(filename))


def _network(given: Mapping[str, Any], parameters: Mapping[str, Variable], variable_batch_size: bool) -> Message:
    batch_size, outputs = given["batch_size"], given["outputs"]
    weights = {param: name for name, param in parameters.items()}
    names = {**weights, **{x: name for name, x in {**given.get("names", {}), **outputs}.items()}}
    variables: dict[str, Message] = {}
    computed: dict[int, Variable] = {}

    def batched(shape: Sequence[int]) -> list[int]:
        return [-1, *shape[1:]] if variable_batch_size and tuple(shape[:1]) == (batch_size,) else list(shape)

    def declared(x: Variable | None, fallback: str) -> str:
        if x is None:
            return fallback
        if x.parent is not None and x in weights:  # a result that is kept in a parameter, such as rounded weights
            x = computed.setdefault(id(x), Variable(x.shape))
        name = names.setdefault(x, fallback)
        kind, shape = ("Parameter", x.shape) if x in weights else ("Buffer", batched(x.shape))
        variables.setdefault(name, {"name": name, "type": kind, "shape": {"dim": shape}})
        return name

    functions = []
    for number, function in enumerate(Plan(list(outputs.values())).functions):
        label = f"{function.name}_{number}"
        fields = arguments_message(function)
        inputs = [declared(x, f"{label}_in{place}") for place, x in enumerate(function.inputs)]
        for arguments in fields.values():
            if (
                "shape" in arguments
                and function.name not in ("OneHot", "ScatterNd")
                and not weights.keys() & function.inputs
            ):
                arguments["shape"] = {"dim": batched(function.outputs[0].shape)}
        results = [declared(x, f"{label}_out{place}") for place, x in enumerate(function.output_slots())]
        for name, shape in zip(results, function.shapes, strict=True):  # outputs that nothing uses
            variables.setdefault(name, {"name": name, "type": "Buffer", "shape": {"dim": batched(shape)}})
        functions.append({"name": label, "type": function.name, "input": inputs, "output": results, **fields})
    return {
        "name": given["name"],
        "batch_size": batch_size,
        "variable": list(variables.values()),
        "function": functions,
    }


def _executor(given: Mapping[str, Any], networks: Mapping[str, Message]) -> Message:
    if others := sorted(key for key in given.keys() - {"name", "network", "data", "output"} if given[key]):
        raise UnsupportedError(f"An executor with {' and '.join(others)} is not supported by pangrad.")
    if given["network"] not in networks:
        raise DataError(f"The executor {given['name']!r} names the network {given['network']!r}, which isn't saved.")
    kinds = {x["name"]: x["type"] for x in networks[given["network"]]["variable"]}
    for name in (*given["data"], *given["output"]):
        if name not in kinds:
            raise DataError(f"The executor {given['name']!r} names {name!r}, which is not a variable of its network.")
    return {
        "name": given["name"],
        "network_name": given["network"],
        "data_variable": [{"variable_name": name, "data_name": name} for name in given["data"]],
        "output_variable": [{"variable_name": name, "data_name": name} for name in given["output"]],
        "parameter_variable": [{"variable_name": name} for name, kind in kinds.items() if kind == "Parameter"],
    }
