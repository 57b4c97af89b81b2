"""A recovery study in words and tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from gems_lang.analysis.validation.controls import CLAIMED_SHARE
from gems_lang.analysis.validation.recovery import Shuffle, Truth
from gems_lang.analysis.validation.simulation import Sample
from gems_lang.analysis.validation.winners import NO_GOOD
from gems_lang.experiments.experiment import Experiment
from gems_lang.plumbing.formatting import counted, listed
from gems_lang.views.document.blocks import Block, Document, Facts, Group, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.report.models import steps


def recovery_verdict(truths: Sequence[Truth], shuffles: Sequence[Shuffle]) -> str:
    """How often the truth came back, and how often an effect was claimed without one."""
    counts = (f"{one.recovered('mechanism')} of {len(one.found)} for {one.name}" for one in truths)
    tied = sum(
        truth.mechanism in {*one.rivals} - {*one.equals} for truth in truths for one in truth.found
    )
    claims = f"{sum(bool(one.claimed) for one in shuffles)} of {len(shuffles)}"
    sentences = [
        f"In simulated studies, the true mechanism came back in {listed(counts)}.",
        f"In {tied} more, it was a rival that the data could not rule out." * bool(tied),
        "Some known models share a mechanism, so only the strategy can part them."
        * (len({one.mechanism for one in truths}) < len(truths)),
        f"With shuffled labels, an effect was claimed in {claims}." * bool(shuffles),
    ]
    return " ".join(filter(None, sentences))


def control_text(source: str, was_run: bool, finished: bool) -> str:
    """What the control was, or why there was none. `source` says whose labels it shuffles."""
    if not was_run:
        why = " They show no effect for shuffling to remove." * finished
        return f"No control was run with the labels of {source} shuffled.{why}"
    return (
        f"The control shuffles the condition labels of {source}. An effect counts as claimed if "
        f"the model's conditions differ by {CLAIMED_SHARE:.0%} or more of what they did before. "
        "Conditions that the task sets apart, as where one can only guess, are kept apart."
    )


def recovery_document(
    experiment: Experiment,
    finding: str,
    truths: Sequence[Truth],
    sample: Sample,
    control: str,
    descriptions: Sequence[str],
) -> Document:
    """`control` is `control_text`'s, and `descriptions` are those of the strategies."""
    equals = any(
        truth.mechanism != one.mechanism and truth.mechanism in one.equals
        for truth in truths
        for one in truth.found
    )
    mechanisms: list[Block] = [
        _confusion(truths, "mechanism"),
        "A mechanism that predicts these data just as the true one does counts as it." * equals,
        _design(truths, sample),
        control,
    ]
    strategies: list[Block] = [
        "A strategy also fixes the order of tests and responses, on every kind of trial.",
        _confusion(truths, "strategy"),
        Facts({f"Strategy {number}": text for number, text in enumerate(descriptions, 1)}),
    ]
    models = [Group(f"{one.name}: {one.mechanism}", [steps(one.program)]) for one in truths]
    sections = [
        Section("Recovery", mechanisms),
        Section("Strategies", strategies),
        Section("Known models", models),
    ]
    return Document(f"Recovery in {experiment.name}", finding, sections)


def _design(truths: Sequence[Truth], sample: Sample) -> str:
    own = [one.name for one in truths if "spread" in dict(one.program.parameters)]
    own *= sample.own_spread
    times = (
        f"Times vary by {sample.trial_spread:.0%} between trials, "
        f"{sample.participant_spread:.0%} between people and {sample.condition_spread:.0%} "
        "between one person's conditions"
    )
    if len(own) == len(truths):
        times = "Times spread as each model was fitted"
    elif own:
        times += f", but for the fitted spread of {listed(own)}"
    return (
        f"Each study has {counted(sample.participants, 'participant')}, with "
        f"{'as many trials as the real ones, about ' if sample.cells else ''}"
        f"{counted(sample.trials, 'trial')} in each condition. {times}. Rates of error vary by "
        f"{sample.error_spread:.0%} between people."
    )


def _confusion(truths: Sequence[Truth], grain: str) -> Table:
    """Discovered kinds run down the side, since there can be many and their names are long."""
    counts = [one.confusion(grain) for one in truths]
    true = [one.kind(grain) for one in truths]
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
    note = f"Each column counts the studies of a known model, and brackets mark its own {grain}."
    header = ("discovered", *(one.name for one in truths))
    return Table(f"Confusion by {grain}", header, rows, note)
