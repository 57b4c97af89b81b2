"""What a recovery study found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gems_lang.analysis.validation.controls import CLAIMED_SHARE
from gems_lang.analysis.validation.simulation import Sample
from gems_lang.analysis.wording import listed
from gems_lang.language.formatting import counted
from gems_lang.language.program import Program
from gems_lang.views.document.blocks import Block, Document, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.report.assessment import legend
from gems_lang.workflows.assessment import MECHANISM_NOTE, NO_GOOD, Assessment, Fitted

SHUFFLED = "shuffled labels"
GRAINS = ("mechanism", "strategy")


@dataclass(frozen=True)
class Truth:
    """A known model, and what was discovered from each study that was simulated from it."""

    name: str
    program: Program
    mechanism: str
    strategy: int
    found: tuple[Fitted, ...]


@dataclass(frozen=True)
class Shuffle:
    """What was discovered with shuffled labels. `patterns` passed as reliable by chance."""

    fitted: Fitted
    patterns: tuple[str, ...]
    claimed: tuple[str, ...]


def _kind(one: Truth | Fitted, grain: str) -> str:
    if isinstance(one, Fitted) and not one.score.good:
        return NO_GOOD
    return one.mechanism if grain == "mechanism" else f"strategy {one.strategy}"


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Assessment):
    """`shuffled_source` says whose labels the control shuffled."""

    truths: tuple[Truth, ...]
    sample: Sample
    shuffles: tuple[Shuffle, ...]
    shuffled_source: str

    def confusion(self, grain: str = "mechanism") -> dict[str, dict[str, int]]:
        """For each known model, how often each "mechanism" or "strategy" was discovered."""
        return {
            truth.name: dict(Counter(_kind(one, grain) for one in truth.found).most_common())
            for truth in self.truths
        }

    def recovered(self, grain: str = "mechanism") -> dict[str, int]:
        """For each known model, how often its own "mechanism" or "strategy" came back."""
        counts = self.confusion(grain)
        return {one.name: counts[one.name].get(_kind(one, grain), 0) for one in self.truths}

    @property
    def false_claims(self) -> int:
        """How many of the shuffled studies ended in a claim of an effect."""
        return sum(bool(one.claimed) for one in self.shuffles)

    def table(self) -> Table:
        studies: list[tuple[tuple[Any, ...], Fitted, str]] = [
            ((truth.name, truth.mechanism, truth.strategy), one, "")
            for truth in self.truths
            for one in truth.found
        ]
        studies += [((SHUFFLED, None, None), s.fitted, ", ".join(s.claimed)) for s in self.shuffles]
        rows = [
            (
                one.name,
                *source,
                one.mechanism,
                one.strategy,
                one.score.good,
                one.score.fitness,
                claimed,
                str(one.score.program),
            )
            for source, one, claimed in studies
        ]
        header = ["study", "source", "true_mechanism", "true_strategy", *GRAINS, "good", "fitness"]
        return Table("Studies", [*header, "claimed", "program"], rows)

    def _record(self) -> dict[str, Any]:
        known = [
            vars(one) | {"program": str(one.program), "found": one.found} for one in self.truths
        ]
        shuffles = self.shuffles
        return {
            "recovered": {grain: self.recovered(grain) for grain in GRAINS},
            "confusion": {grain: self.confusion(grain) for grain in GRAINS},
            "false_claims": self.false_claims if self.shuffles else None,
            "known": known,
            "shuffles": shuffles,
            "sample": {name: value for name, value in vars(self.sample).items() if name != "cells"},
        } | super()._record()

    def document(self) -> Document:
        exact = "A strategy also fixes the order of tests and responses, on every kind of trial."
        tables = self._confusion("mechanism", MECHANISM_NOTE), self._confusion("strategy", exact)
        models = [(one.name, str(one.program)) for one in self.truths]
        parts: dict[str, Sequence[Block]] = {
            "Recovery": [self._method(), *tables, self._control()],
            "Strategies": [legend(self.descriptions)],
            "Known models": [Table("Known models", ("name", "program"), models, left=2)],
        }
        sections = [Section(*part) for part in parts.items()]
        return Document(f"Recovery in {self.experiment.name}", self._finding(), sections)

    def _finding(self) -> str:
        def counts(grain: str) -> str:
            right = self.recovered(grain)
            return listed(f"{right[t.name]} of {len(t.found)} for {t.name}" for t in self.truths)

        text = (
            f"In simulated studies, the true mechanism came back in {counts('mechanism')}. "
            f"The exact strategy came back in {counts('strategy')}."
        )
        if len({one.mechanism for one in self.truths}) < len(self.truths):
            text += " Some known models share a mechanism, so only the strategy can part them."
        if self.shuffles:
            text += f" With shuffled labels, an effect was claimed in {self.false_claims} of "
            text += f"{len(self.shuffles)}."
        return text + self.caveat

    def _method(self) -> str:
        sample = self.sample
        return (
            f"Each study has {counted(sample.participants, 'participant')}, with "
            f"{'as many trials as the real ones, about ' if sample.cells else ''}"
            f"{counted(sample.trials, 'trial')} in each condition. Times vary by "
            f"{sample.trial_spread:.0%} between trials, {sample.participant_spread:.0%} between "
            f"people and {sample.condition_spread:.0%} between one person's conditions; rates of "
            f"error vary by {sample.error_spread:.0%} between people. What counts as discovered is "
            "the search's fittest model, if that is good."
        )

    def _confusion(self, grain: str, note: str) -> Table:
        """Discovered kinds run down the side, since there can be many and their names are long."""
        counts = self.confusion(grain).values()
        true = [_kind(one, grain) for one in self.truths]
        others = [kind for kind, _ in sum(map(Counter, counts), Counter()).most_common()]
        kinds = sorted(dict.fromkeys([*true, *others]), key=lambda kind: kind == NO_GOOD)
        rows = [
            (
                kind,
                *(
                    f"[{own.get(kind, 0)}]" if kind == right else f"{own.get(kind, '·')}"
                    for own, right in zip(counts, true, strict=True)
                ),
            )
            for kind in kinds
        ]
        note = f"Each column is a known model, and brackets mark its own {grain}. {note}"
        header = ("discovered", *(one.name for one in self.truths))
        return Table(f"Confusion by {grain}", header, rows, note)

    def _control(self) -> str:
        if not self.shuffles:
            return f"No control was run with the labels of {self.shuffled_source} shuffled. " + (
                "They show no effect for shuffling to remove." if self.finished else ""
            )
        chance = sum(bool(one.patterns) for one in self.shuffles)
        good = sum(bool(one.fitted.score.good) for one in self.shuffles)
        return (
            f"The control shuffles the condition labels of {self.shuffled_source}. Of "
            f"{counted(len(self.shuffles), 'shuffle')}, a pattern passed as reliable by chance in "
            f"{chance}, a good model was found in {good}, and an effect was claimed in "
            f"{self.false_claims}. An effect counts as claimed if the fittest model is good, and "
            f"either matches a chance effect or shows {CLAIMED_SHARE:.0%} or more of the real one."
        )
