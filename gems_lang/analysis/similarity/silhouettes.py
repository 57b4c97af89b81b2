"""The Silhouette Index: how far apart groups of programs lie, as text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gems_lang.analysis.similarity.segments import distance_blocks, vectors_of
from gems_lang.language.reading.parsing import Models, as_programs

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_STRIPE = 2500


@dataclass(frozen=True)
class Separation:
    """Silhouette Indices between named groups. An index that needs an empty group is None.

    `against_rest[i]` sets group i against all the others taken as one. `pairs[i][j]` sets it
    against group j, and is 1 on the diagonal by convention.
    """

    names: tuple[str, ...]
    sizes: tuple[int, ...]
    overall: float | None
    against_rest: tuple[float | None, ...]
    pairs: tuple[tuple[float | None, ...], ...]


def membership(labels: np.ndarray, count: int) -> np.ndarray:
    """A row for each label, with 1 in its group's column."""
    return (labels[:, None] == np.arange(count)).astype(float)


def distance_sums(vectors: csr_matrix, labels: np.ndarray, count: int) -> np.ndarray:
    """Each model's summed distance to the members of each of `count` groups."""
    members, sums = membership(labels, count), np.zeros((len(labels), count))
    # Each pair of stripes is measured once, and counts for both.
    for start in range(0, len(labels), _STRIPE):
        own, stop = slice(start, start + _STRIPE), start + _STRIPE
        for part, block in distance_blocks(vectors[start:], vectors[own]):
            rows = slice(start + part.start, start + part.stop)
            sums[rows] += block @ members[own]
            later = max(0, stop - rows.start)
            sums[own] += block[later:].T @ members[rows][later:]
    return sums


def mean_silhouette(sums: np.ndarray, labels: np.ndarray) -> float | None:
    """The Silhouette Index from `distance_sums`. A model alone in its group scores 0."""
    sizes = np.bincount(labels, minlength=sums.shape[1])
    if np.count_nonzero(sizes) < 2:
        return None
    own = np.arange(len(labels)), labels
    within = sums[own] / np.maximum(sizes[labels] - 1, 1)
    means = np.where(sizes > 0, sums / np.maximum(sizes, 1), np.inf)
    means[own] = np.inf
    between = means.min(axis=1)
    larger = np.maximum(within, between)
    counts = (sizes[labels] > 1) & (larger > 0)
    return float(((between - within)[counts] / larger[counts]).sum() / len(labels))


def _grouped_sums(groups: Iterable[Models]) -> tuple[np.ndarray, np.ndarray, list[int]]:
    lists = [as_programs(group) for group in groups]
    sizes = [len(group) for group in lists]
    labels = np.array([label for label, group in enumerate(lists) for _ in group], int)
    vectors = vectors_of(program for group in lists for program in group)
    return distance_sums(vectors, labels, len(lists)), labels, sizes


def separation(groups: Mapping[str, Models]) -> Separation:
    """Each group against all the others, and against each other one."""
    sums, labels, sizes = _grouped_sums(groups.values())
    indices = range(len(sizes))

    def versus(one: int, others: list[int]) -> float | None:
        if others == [one]:
            return 1.0 if sizes[one] else None
        taking_part = np.isin(labels, [one, *others])
        sides = np.column_stack([sums[:, one], sums[:, others].sum(axis=1)])
        return mean_silhouette(sides[taking_part], (labels[taking_part] != one).astype(int))

    return Separation(
        tuple(groups),
        tuple(sizes),
        mean_silhouette(sums, labels),
        tuple(versus(one, [other for other in indices if other != one]) for one in indices),
        tuple(tuple(versus(one, [other]) for other in indices) for one in indices),
    )
