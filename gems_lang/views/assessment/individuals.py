"""Individual fits in words and tables."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.analysis.validation.individuals import KEY, Person, by_mechanism
from gems_lang.analysis.validation.winners import NO_GOOD
from gems_lang.experiments.experiment import Experiment
from gems_lang.plumbing.formatting import counted
from gems_lang.views.assessment.parts import miss_cells, winner_fold
from gems_lang.views.document.blocks import Document, Section
from gems_lang.views.document.tables import Table

_CAUTION = (
    "One person's trials are few, so a real effect may go unseen, and noise alone can change the "
    "model. Before reading these groups as kinds of people, see how often a known model comes back "
    "from that many trials: gems recover --participants 1."
)


def individuals_verdict(people: Sequence[Person]) -> str:
    """How many people are fitted, by what, and how surely."""
    groups = by_mechanism(people)
    unfitted = len(groups.pop(NO_GOOD, ()))
    shares = [f"{name} ({len(own):,})" for name, own in groups.items()]
    unsure = sum(one.good and bool(one.fitted.rivals) for one in people)
    sentences = [
        f"Of {counted(len(people), 'participant')}, a good model was found for "
        f"{len(people) - unfitted:,}{f', and none for {unfitted:,}' * bool(unfitted)}.",
        f"The commonest mechanism is {shares[0]}." if shares else "",
        f"For {unsure:,}, their own trials cannot rule out another mechanism." * bool(unsure),
    ]
    return " ".join(filter(None, sentences))


def individuals_document(
    experiment: Experiment, finding: str, people: Sequence[Person], descriptions: Sequence[str]
) -> Document:
    """`descriptions` are those of the strategies."""
    counts = [(name, len(own)) for name, own in by_mechanism(people).items()]
    groups = Table("By mechanism", ("mechanism", "people"), counts)
    folds = [
        winner_fold(f"Participant {one.participant}", one.fitted, one.fitted.score, descriptions)
        for one in people
    ]
    sections = [
        Section("Who is fitted by what", [groups, _CAUTION]),
        Section("Each participant", [_people_table(experiment, people), *folds]),
    ]
    return Document(f"Individual fits of {experiment.name}", finding, sections)


def _people_table(experiment: Experiment, people: Sequence[Person]) -> Table:
    fitted = dict.fromkeys(name for one in people for name in one.parameters)
    names = [name for name in fitted if name in experiment.timings]
    rows = []
    for one in people:
        kind = one.fitted.mechanism if one.good else f"none (closest: {one.fitted.mechanism})"
        times = (f"{one.parameters[n]:,.0f} ms" if n in one.parameters else "–" for n in names)
        rows.append((one.participant, kind, *times, *miss_cells(one.error)))
    timed = (f"{name} time" for name in names)
    header = ("participant", "fitted by", *timed, "miss in accuracy", "miss in time")
    note = "A miss is the root mean square over conditions."
    if all(one.participant == str(one.number) for one in people):
        note += f" People are known by number here; {KEY} has their labels."
    return Table("Each model beside its participant", header, rows, note, left=2)
