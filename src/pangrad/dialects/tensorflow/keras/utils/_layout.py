"""Places for the boxes of a graph without cycles, in rows, and routes for its arrows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Point = tuple[float, float]
_GAP, _SWEEPS = 0.25, 8  # in inches


class Layout(NamedTuple):
    """Points are (across, along): arrows run along."""

    centres: list[Point]
    routes: list[list[Point]]


def _ranks(count: int, edges: Sequence[tuple[int, int]]) -> list[int]:
    """Each box comes after its sources, which have lower numbers. One without any stands just before its first use."""
    ranks = [0] * count
    for source, target in sorted(edges, key=lambda edge: edge[1]):
        ranks[target] = max(ranks[target], ranks[source] + 1)
    for start in {source for source, _ in edges} - {target for _, target in edges}:
        ranks[start] = min(ranks[target] for source, target in edges if source == start) - 1
    return ranks


def _spread(wishes: list[float], widths: list[float]) -> list[float]:
    """The middles, in this order, that are nearest to the wishes and don't overlap."""
    least = np.cumsum([0, *((a + b) / 2 + _GAP for a, b in itertools.pairwise(widths))])
    groups: list[list[float]] = []  # those that touch, and so move together
    for shift in wishes - least:
        groups.append([shift])
        while len(groups) > 1 and sum(groups[-2]) / len(groups[-2]) > sum(groups[-1]) / len(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    return list(least + [sum(group) / len(group) for group in groups for _ in group])


def arranged(sizes: Sequence[Point], edges: Sequence[tuple[int, int]]) -> Layout:
    """An arrow that skips rows has an empty box in each, which keeps the others out of its way."""
    ranks, sizes, chains = _ranks(len(sizes), edges), list(sizes), []
    count = len(sizes)
    for source, target in edges:
        skipped = range(ranks[source] + 1, ranks[target])
        chains.append([source, *range(len(sizes), len(sizes) + len(skipped)), target])
        ranks, sizes = ranks + list(skipped), sizes + [(0.0, 0.0)] * len(skipped)
    rows: list[list[int]] = [[] for _ in range(max(ranks) + 1)]
    neighbours: list[tuple[list[int], list[int]]] = [([], []) for _ in sizes]
    for box, rank in enumerate(ranks):
        rows[rank].append(box)
    for before, after in (pair for chain in chains for pair in itertools.pairwise(chain)):
        neighbours[after][0].append(before)
        neighbours[before][1].append(after)
    across = [0.0] * len(sizes)
    for sweep in range(_SWEEPS + 1):
        for row in rows[:: -1 if sweep % 2 else 1]:
            others = {box: neighbours[box][sweep % 2] or [box] for box in row}
            wishes = {box: sum(across[x] for x in others[box]) / len(others[box]) for box in row}
            row.sort(key=wishes.__getitem__)
            for box, middle in zip(row, _spread([wishes[x] for x in row], [sizes[x][0] for x in row]), strict=True):
                across[box] = middle
    depths = [max(sizes[box][1] for box in row) for row in rows]
    along = np.cumsum([depth + 1.6 * _GAP for depth in depths]) - np.array(depths) / 2

    def ends(box: int) -> list[Point]:
        depth = sizes[box][1] if box < count else depths[ranks[box]]
        return [(across[box], along[ranks[box]] + side * depth / 2) for side in (-1, 1)]

    routes = [[point for box in chain for point in ends(box)][1:-1] for chain in chains]
    return Layout([(across[box], along[ranks[box]]) for box in range(count)], routes)
