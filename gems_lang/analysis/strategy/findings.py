"""What the good models of a search come to: simplified models, and the strategies that they use."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gems_lang.results import record_of
from gems_lang.scoring.scores import Score


@dataclass(frozen=True)
class SimplifiedModel:
    """A distinct simplified model, scored afresh, and the best of the `sources` that gave it.

    `strategy` is a finding's number. `setting` is "" unless several were searched.
    """

    score: Score
    evolved: Score
    sources: int
    strategy: int
    setting: str


@dataclass(frozen=True)
class Finding:
    """A strategy, numbered from 1, and the good model that stands for it.

    `best` is its fittest model, and `clearest` the one that is shown: the easiest to read of those
    that fit nearly as well. That is a simplified form of `evolved`, or `evolved` itself if no
    simplified form is good. `gist` and `attention` are of that model. `variant_of` is the number
    of the strategy from which this one differs only in detail, if there is one.
    `counts` gives the good models under each setting, and `runs` the runs that found any.
    """

    number: int
    description: str
    gist: str
    attention: str
    best: Score
    clearest: Score
    evolved: Score
    simplified: bool
    setting: str
    counts: Mapping[str, int]
    runs: Mapping[str, int]
    variant_of: int | None = None

    @property
    def count(self) -> int:
        return sum(self.counts.values())

    def _record(self) -> dict[str, Any]:
        return record_of(self) | {"count": self.count}


@dataclass(frozen=True)
class Findings:
    """Strategies and simplified models, best first.

    `labels` gives the strategy of each good model, setting by setting. `distinct` counts the
    models that were simplified (under "given"), and those left after each level and as "forms".
    """

    strategies: tuple[Finding, ...]
    models: tuple[SimplifiedModel, ...]
    labels: Mapping[str, tuple[int, ...]]
    distinct: Mapping[str, int]
    warnings: tuple[str, ...]

    @property
    def good(self) -> int:
        """How many good models were evolved."""
        return sum(map(len, self.labels.values()))
