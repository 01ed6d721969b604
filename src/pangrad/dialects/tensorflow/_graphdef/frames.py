"""The loops of 1.x, which are cycles of nodes in a frame, as While ops on functions."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._graphdef.references import producer, tensor_name
from pangrad.formats.tensorflow import protos

_ENTERS, _EXITS, _SWITCHES = ("Enter", "RefEnter"), ("Exit", "RefExit"), ("Switch", "RefSwitch")


def with_functional_loops(graph_def: Message) -> Message:
    """The nodes inside the loops are no longer the graph's own."""
    if not any(node.op in _ENTERS for node in graph_def.node):
        return graph_def
    result = protos.GraphDef(library=graph_def.library, versions=graph_def.versions)
    frames = _Frames(graph_def.node, result.library.function)
    for name in list(frames.entries):
        frames.replace(name)
    result.node.extend(frames.nodes.values())
    return result


class _Frames:
    def __init__(self, nodes: Iterable[Message], functions: Any) -> None:
        self.nodes, self._functions = {node.name: node for node in nodes}, functions
        self.entries: dict[bytes, list[Message]] = defaultdict(list)
        self._users: dict[str, list[Message]] = defaultdict(list)
        for node in self.nodes.values():
            if node.op in _ENTERS:
                self.entries[node.attr["frame_name"].s].append(node)
            for name in dict.fromkeys(map(producer, node.input)):
                self._users[name].append(node)

    def _user(self, node: Message, kinds: tuple[str, ...]) -> Message:
        return next((each for each in self._users[node.name] if each.op in kinds), None)

    def _members(self, entries: list[Message]) -> set[str]:
        """The nodes of a frame. Any frame inside it is replaced first."""
        found, pending = set[str](), [node.name for node in entries]
        own = set(pending)
        while pending:
            name = pending.pop()
            node = self.nodes.get(name)
            if node is not None and node.op in _ENTERS and name not in own:
                self.replace(node.attr["frame_name"].s)
                return self._members(entries)
            if node is not None and name not in found:
                found.add(name)
                pending += () if node.op in _EXITS else (each.name for each in self._users[name])
        return found

    def replace(self, frame: bytes) -> None:
        if not (entries := self.entries.pop(frame, None)):
            return
        members = self._members(entries)
        if any(node.name.rpartition("/")[2].startswith("b_count") for node in entries):
            self._leave_out(members)
            return
        constants = [node for node in entries if node.attr["is_constant"].b]
        started = [node for node in entries if not node.attr["is_constant"].b]
        merges = [self._user(node, ("Merge", "RefMerge")) for node in started]
        switches = [merge and self._user(merge, _SWITCHES) for merge in merges]
        if not any(switches) or not all(merges):
            raise ValueError(f"the loop {frame.decode(errors='replace')} lacks a Merge or a Switch")
        passed = {f"{node.name}:0": f"argument_{place}" for place, node in enumerate(constants, len(started))}
        for place, (merge, switch) in enumerate(zip(merges, switches, strict=True)):
            passed |= dict.fromkeys([f"{merge.name}:0", *([f"{switch.name}:1"] if switch else ())], f"argument_{place}")
        condition = self.nodes[producer(next(filter(None, switches)).input[1])].input[0]
        updates = [self.nodes[producer(merge.input[1])].input[0] for merge in merges]

        loop = protos.NodeDef(name=f"{started[0].name}/While", op="While")
        loop.input[:] = [node.input[0] for node in started + constants]
        loop.input.extend(dict.fromkeys(each for node in entries for each in node.input[1:]))
        loop.attr["cond"].func.name = self._function([condition], passed, len(entries))
        loop.attr["body"].func.name = self._function([*updates, *(x.name for x in constants)], passed, len(entries))
        exits = [switch and self._user(switch, _EXITS) for switch in switches]
        for name in members:
            del self.nodes[name]
        self._add(loop)
        for place, leaving in enumerate(exits):
            if leaving is not None:
                self._add(protos.NodeDef(name=leaving.name, op="Identity", input=[f"{loop.name}:{place}"]))

    def _leave_out(self, members: set[str]) -> None:
        """A loop's gradient. Its results become an op that pangrad lacks, which stops only the runs that need them."""
        for name in members:
            if self.nodes.pop(name).op in _EXITS:
                self._add(protos.NodeDef(name=name, op="WhileGradient"))

    def _add(self, node: Message) -> None:
        self.nodes[node.name] = node
        for name in dict.fromkeys(map(producer, node.input)):
            self._users[name].append(node)

    def _function(self, results: list[str], passed: Mapping[str, str], count: int) -> str:
        """Add one that computes `results` from the tensors that are `passed`, and give its name."""
        function, borders = self._functions.add(), set(map(producer, passed))
        function.signature.name = f"loop_{os.urandom(8).hex()}"
        function.signature.input_arg.extend(getattr(protos, "OpDef.ArgDef")(name=f"argument_{n}") for n in range(count))

        def renamed(reference: str) -> str:
            return passed.get(tensor_name(reference), reference)

        pending, seen = [*map(producer, results)], set(borders)
        while pending:
            if (name := pending.pop()) not in seen:
                seen.add(name)
                inputs = [x for x in self.nodes[name].input if x[0] != "^" or producer(x) not in borders]
                function.node_def.append(self.nodes[name])
                function.node_def[-1].input[:] = map(renamed, inputs)
                pending += map(producer, inputs)
        for place, reference in enumerate(results):
            function.signature.output_arg.add(name=f"result_{place}")
            function.ret[f"result_{place}"] = renamed(reference)
        return str(function.signature.name)
