"""What a recovery study found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gems_lang.analysis.validation.controls import CLAIMED_SHARE
from gems_lang.analysis.validation.simulation import Sample
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted, listed
from gems_lang.results import record_of
from gems_lang.views.assessment.parts import legend
from gems_lang.views.document.blocks import Block, Code, Document, Group, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.workflows.steps.assessment import NO_GOOD, Assessment, Winner, table_of

SHUFFLED = "shuffled labels"
GRAINS = ("mechanism", "strategy")


@dataclass(frozen=True)
class Truth:
    """A known model, and what was discovered from each study that was simulated from it."""

    name: str
    program: Program
    mechanism: str
    strategy: int
    found: tuple[Winner, ...]


@dataclass(frozen=True)
class Shuffle:
    """What was discovered with shuffled labels. `claimed` are the measures with an effect."""

    fitted: Winner
    claimed: tuple[str, ...]


def _kind(one: Truth | Winner, grain: str, true: str = "") -> str:
    if isinstance(one, Winner) and not one.good:
        return NO_GOOD
    if grain != "mechanism":
        return f"strategy {one.strategy}"
    return true if isinstance(one, Winner) and true in one.equals else one.mechanism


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
            truth.name: dict(
                Counter(_kind(one, grain, truth.mechanism) for one in truth.found).most_common()
            )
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
        def row(one: Winner, truth: Truth | None, claimed: Sequence[str] = ()) -> dict[str, Any]:
            source: dict[str, Any] = {
                "study": one.name,
                "source": truth.name if truth else SHUFFLED,
            }
            source |= {f"true_{grain}": getattr(truth, grain, None) for grain in GRAINS}
            found = record_of(one, *GRAINS, "good") | {"fitness": one.score.fitness}
            rest = {"claimed": ", ".join(claimed), "program": str(one.score.program)}
            return source | found | rest | (one.fit.parameters if one.fit else {})

        rows = [row(one, truth) for truth in self.truths for one in truth.found]
        return table_of("Studies", rows + [row(s.fitted, None, s.claimed) for s in self.shuffles])

    def _record(self) -> dict[str, Any]:
        return {
            "recovered": {grain: self.recovered(grain) for grain in GRAINS},
            "confusion": {grain: self.confusion(grain) for grain in GRAINS},
            "false_claims": self.false_claims if self.shuffles else None,
            "known": self.truths,
            "shuffles": self.shuffles,
            "sample": {name: value for name, value in vars(self.sample).items() if name != "cells"},
        } | super()._record()

    def document(self) -> Document:
        exact = "A strategy also fixes the order of tests and responses, on every kind of trial."
        models = [Group(one.name, [Code(pseudocode(one.program), "steps")]) for one in self.truths]
        parts: dict[str, Sequence[Block]] = {
            "Recovery": [self._confusion("mechanism"), self._method(), self._control()],
            "Strategies": [exact, self._confusion("strategy"), legend(self.descriptions)],
            "Known models": models,
        }
        sections = [Section(*part) for part in parts.items()]
        return Document(f"Recovery in {self.experiment.name}", self.finding, sections)

    def _sentences(self) -> list[str]:
        right, truths = self.recovered(), self.truths
        counts = listed(f"{right[one.name]} of {len(one.found)} for {one.name}" for one in truths)
        tied = sum(
            truth.mechanism in {*one.rivals} - {*one.equals}
            for truth in truths
            for one in truth.found
        )
        claims = f"{self.false_claims} of {len(self.shuffles)}"
        return [
            f"In simulated studies, the true mechanism came back in {counts}.",
            f"In {tied} more, it was a rival that the data could not rule out." * bool(tied),
            "Some known models share a mechanism, so only the strategy can part them."
            * (len({one.mechanism for one in truths}) < len(truths)),
            f"With shuffled labels, an effect was claimed in {claims}." * bool(self.shuffles),
        ]

    def _method(self) -> str:
        sample = self.sample
        own = [one.name for one in self.truths if "spread" in dict(one.program.parameters)]
        own *= sample.own_spread
        times = (
            f"Times vary by {sample.trial_spread:.0%} between trials, "
            f"{sample.participant_spread:.0%} between people and {sample.condition_spread:.0%} "
            "between one person's conditions"
        )
        if len(own) == len(self.truths):
            times = "Times spread as each model was fitted"
        elif own:
            times += f", but for the fitted spread of {listed(own)}"
        return (
            f"Each study has {counted(sample.participants, 'participant')}, with "
            f"{'as many trials as the real ones, about ' if sample.cells else ''}"
            f"{counted(sample.trials, 'trial')} in each condition. {times}. Rates of error vary by "
            f"{sample.error_spread:.0%} between people."
        )

    def _confusion(self, grain: str) -> Table:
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
        note = f"Each column is a known model, and brackets mark its own {grain}."
        header = ("discovered", *(one.name for one in self.truths))
        return Table(f"Confusion by {grain}", header, rows, note)

    def _control(self) -> str:
        if not self.shuffles:
            return f"No control was run with the labels of {self.shuffled_source} shuffled. " + (
                "They show no effect for shuffling to remove." if self.finished else ""
            )
        return (
            f"The control shuffles the condition labels of {self.shuffled_source}. An effect "
            f"counts as claimed if the model's conditions differ by {CLAIMED_SHARE:.0%} or more of "
            "what they did before."
        )
