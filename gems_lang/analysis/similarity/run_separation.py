"""How much of the separation between settings is only separation between runs.

A run's models are relatives, so any two runs lie apart, whatever their settings.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from gems_lang.analysis.similarity.silhouettes import separation
from gems_lang.language.program import Program

# Every pair of runs is compared, so a long study has only each setting's first runs taken.
_MOST_RUNS = 100


@dataclass(frozen=True)
class RunSeparation:
    """Silhouette Indices of pairs of single runs, of the `runs` of a setting that are compared.

    In `repeats` both runs have this setting. In `others`, the second has another.
    """

    runs: int
    repeats: tuple[float, ...]
    others: tuple[float, ...]


def mean_of(indices: Iterable[float]) -> float | None:
    values = list(indices)
    return fmean(values) if values else None


def run_separation(settings: Mapping[str, Sequence[Sequence[Program]]]) -> dict[str, RunSeparation]:
    """Compare runs, each given as its models. A run with no models takes no part."""
    most = max(2, _MOST_RUNS // max(1, len(settings)))
    runs = [(name, run) for name, own in settings.items() for run in [*filter(None, own)][:most]]
    pairs = separation({str(index): run for index, (_, run) in enumerate(runs)}).pairs
    repeats: dict[str, list[float]] = {name: [] for name in settings}
    others: dict[str, list[float]] = {name: [] for name in settings}
    for one, other in combinations(range(len(runs)), 2):
        names = {runs[one][0], runs[other][0]}
        for name in names:
            (repeats if len(names) == 1 else others)[name].append(pairs[one][other] or 0.0)
    taken = [name for name, _ in runs]
    return {
        name: RunSeparation(taken.count(name), tuple(repeats[name]), tuple(others[name]))
        for name in settings
    }
