"""Clusters of similar programs, and the map on which similar programs lie close together."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gems_lang.analysis.similarity.segments import distance_blocks, distances, vectors_of
from gems_lang.analysis.similarity.silhouettes import distance_sums, mean_silhouette, membership
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import Models, as_programs
from gems_lang.results import Result

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

EXCEPTION = -1
SAMPLE = 2_500
"""The most models whose distances are all held at once. Further ones are placed beside those."""

_MOST_CUTS = 100
_SMALLEST_SHARE = 0.02
_MARGIN = 0.05
_MOST_SOLVED_IN_FULL = 300
_NEGLIGIBLE = 1e-10
# A cut that scores less than this parts the models hardly better than chance.
_LEAST_SILHOUETTE = 0.1


@dataclass(frozen=True)
class Cluster:
    """Indices of similar models, and of the medoid: the one nearest to the rest on average."""

    members: tuple[int, ...]
    medoid: int

    @property
    def count(self) -> int:
        return len(self.members)


@dataclass(frozen=True)
class Clustering(Result):
    """Models in clusters, largest first. `labels[i]` is model i's cluster, or EXCEPTION.

    `silhouette` leaves the exceptions out, and is None with fewer than two clusters.
    `points` are the models' places on the map.
    """

    models: tuple[Program, ...]
    clusters: tuple[Cluster, ...]
    labels: tuple[int, ...]
    silhouette: float | None
    points: tuple[tuple[float, float], ...]

    @property
    def exceptions(self) -> tuple[int, ...]:
        """The indices of the models that belong to no cluster."""
        return tuple(index for index, label in enumerate(self.labels) if label == EXCEPTION)

    @property
    def groups(self) -> dict[str, list[Program]]:
        """The models of each cluster by its name, and last the exceptions."""
        named = {f"Cluster {n}": own.members for n, own in enumerate(self.clusters, 1)}
        named |= {"Exceptions": self.exceptions} if self.exceptions else {}
        return {name: [self.models[index] for index in own] for name, own in named.items()}

    def _record(self) -> dict[str, Any]:
        """The clusters as `gems cluster --json` prints them."""
        clusters = [
            {"count": own.count, "program": self.models[own.medoid]} | vars(own)
            for own in self.clusters
        ]
        return {
            "models": len(self.models),
            "clusters": clusters,
            "exceptions": self.exceptions,
            "silhouette": self.silhouette,
            "labels": [None if label == EXCEPTION else label for label in self.labels],
            "map": self.points,
        }

    def _rows(self) -> dict[str, Any]:
        medoids = {cluster.medoid for cluster in self.clusters}
        return {
            "program": list(map(str, self.models)),
            "cluster": self.labels,
            "medoid": [index in medoids for index in range(len(self.models))],
            "x": [x for x, _ in self.points],
            "y": [y for _, y in self.points],
        }


@dataclass(frozen=True)
class _Space:
    """Models sorted by their text, so that no result depends on the order that they came in."""

    order: np.ndarray
    vectors: csr_matrix
    sample: np.ndarray
    distances: np.ndarray

    @classmethod
    def of(cls, programs: list[Program]) -> _Space:
        order = sorted(range(len(programs)), key=lambda index: programs[index].names)
        vectors = vectors_of(programs[index] for index in order)
        sample = np.sort(np.random.default_rng(0).permutation(len(order))[:SAMPLE])
        return cls(np.array(order, int), vectors, sample, distances(vectors[sample]))

    def as_given(self, values: np.ndarray) -> np.ndarray:
        return values[self.order.argsort()]


def cluster(models: Models) -> Clustering:
    """Group programs by average linkage, cut for a high Silhouette Index and few exceptions.

    The models of groups that hold under 2% of all, or only one, are exceptions.
    """
    programs = as_programs(models)
    space = _Space.of(programs)
    labels = _ranked(_extended(space, _best_cut(space.distances)))
    inside, count = np.flatnonzero(labels != EXCEPTION), labels.max(initial=EXCEPTION) + 1
    sums = distance_sums(space.vectors[inside], labels[inside], count)
    clusters = []
    for label in range(count):
        own = labels[inside] == label
        members = space.order[inside[own]].tolist()
        # Of models equally near the rest, the smallest is the easiest to read.
        ranks = np.lexsort(([programs[i].size for i in members], sums[own, label].round(9)))
        clusters.append(Cluster(tuple(sorted(members)), members[ranks[0]]))
    return Clustering(
        tuple(programs),
        tuple(clusters),
        tuple(space.as_given(labels).tolist()),
        mean_silhouette(sums, labels[inside]),
        tuple(map(tuple, space.as_given(_scaled(space)).tolist())),
    )


def _scaled(space: _Space) -> np.ndarray:
    """Classical scaling of the sample, whose axes place every model. It uses up the distances."""
    points = np.zeros((len(space.order), 2))
    if not space.distances.any():
        return points
    products = np.square(space.distances, out=space.distances)
    means = products.mean(axis=0)
    products -= means
    products -= (means - means.mean())[:, None]
    products /= -2
    values, vectors = _two_largest(products)
    lengths = np.sqrt(np.where(values > _NEGLIGIBLE * values[0], values, np.inf))
    signs = np.sign(vectors[abs(vectors).argmax(axis=0), [0, 1]])
    axes = vectors * signs / lengths
    for part, block in distance_blocks(space.vectors, space.vectors[space.sample]):
        block **= 2
        block -= means
        points[part] = (block @ axes - np.outer(block.mean(axis=1), axes.sum(axis=0))) / -2
    return points.round(12)


def _two_largest(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A symmetric matrix's two largest eigenvalues, and their vectors.

    Solvers that find only some can fail when many are equal. That happens with
    models that differ in one operator alone.
    """
    from scipy.sparse.linalg import ArpackError, eigsh

    found = None
    if len(matrix) > _MOST_SOLVED_IN_FULL:
        start = np.random.default_rng(0).uniform(-1, 1, len(matrix))
        with suppress(ArpackError):
            found = eigsh(matrix, 2, which="LA", v0=start)
    values, vectors = found or np.linalg.eigh(matrix)
    order = values.argsort()[:-3:-1]
    return values[order], vectors[:, order]


def _best_cut(apart: np.ndarray) -> np.ndarray:
    """The labels at the best cut of the linkage tree. If none is any good, there is one cluster."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    count = len(apart)
    best, best_score = np.zeros(count, int), _LEAST_SILHOUETTE
    if count < 3:
        return best
    tree = linkage(squareform(apart, checks=False), "average")
    children, heights = tree[:, :2].astype(int), tree[:, 2]
    fewest = max(0, count - _MOST_CUTS)
    # Every cut joins groups of the finest one, so the distances are summed only once.
    tops = _tops(children[:fewest], count)
    nodes, finest = np.unique(tops, return_inverse=True)
    fine_sums, cuts = apart @ membership(finest, len(nodes)), []
    for merges in range(fewest + 1, count - 1):
        nodes = np.where(np.isin(nodes, children[merges - 1]), count + merges - 1, nodes)
        if heights[merges] != heights[merges - 1]:
            cuts.append(np.unique(nodes, return_inverse=True)[1])
    for joined in reversed(cuts):
        groups = joined[finest]
        large = np.bincount(groups) >= max(2, _SMALLEST_SHARE * count)
        # The small groups count as one, after the others.
        columns = np.where(large, large.cumsum() - 1, large.sum())[joined]
        if large.any():
            score = _cut_score(fine_sums @ membership(columns, large.sum() + 1), columns[finest])
            if score > best_score:
                best, best_score = np.where(large[groups], groups, EXCEPTION), score
    return best


def _tops(merges: np.ndarray, count: int) -> list[int]:
    """The node of a linkage tree that each model is under after its first merges."""
    tops = list(range(count + len(merges)))
    for step, (left, right) in reversed(list(enumerate(merges.tolist()))):
        tops[left] = tops[right] = tops[count + step]
    return tops[:count]


def _cut_score(sums: np.ndarray, labels: np.ndarray) -> float:
    """The clusters' Silhouette Index, less a charge for exceptions: shedding members aids it.

    `sums` holds each model's summed distance to each cluster, and last to the exceptions.
    """
    inside = labels < sums.shape[1] - 1
    if sums.shape[1] == 2:
        within = sums[inside, 0].sum() / (inside.sum() * (inside.sum() - 1))
        # A lone cluster has only the exceptions to stand apart from. It is the last resort.
        between = sums[inside, 1].sum() / (inside.sum() * (~inside).sum())
        return float(np.nextafter(_LEAST_SILHOUETTE, 1)) if between > 2 * within else 0.0
    silhouette = mean_silhouette(sums[inside, :-1], labels[inside]) or 0.0
    return silhouette * float(inside.mean()) ** 2


def _extended(space: _Space, sampled: np.ndarray) -> np.ndarray:
    """Labels for all models.

    One outside the sample joins the nearest cluster, unless it is well beyond the furthest member.
    """
    labels = np.full(len(space.order), EXCEPTION)
    labels[space.sample] = sampled
    rest = np.setdiff1d(np.arange(len(labels)), space.sample)
    members = membership(sampled, sampled.max(initial=0) + 1)
    present = np.flatnonzero(members.any(axis=0))
    members = members[:, present]
    sizes = members.sum(axis=0)
    furthest = (space.distances @ members * members).max(axis=0, initial=0)
    reach = _MARGIN + furthest / np.maximum(sizes - 1, 1)
    for part, block in distance_blocks(space.vectors[rest], space.vectors[space.sample]):
        means = block @ members / sizes
        nearest = means.argmin(axis=1)
        joined = np.where(means.min(axis=1) <= reach[nearest], present[nearest], EXCEPTION)
        # A model with the same segments as a sampled one goes wherever that one went.
        labels[rest[part]] = np.where(block.min(axis=1), joined, sampled[block.argmin(axis=1)])
    return labels


def _ranked(labels: np.ndarray) -> np.ndarray:
    """The same clusters, numbered from the largest."""
    sizes = np.bincount(labels[labels != EXCEPTION])
    ranks = np.argsort(-sizes, kind="stable").argsort()
    return np.append(ranks, EXCEPTION)[labels]
