"""A ladder of fitted models in brief: its rungs, its chosen model and that model's rivals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gems_lang.analysis.explanation.explain import Explanation, additions, gains
from gems_lang.analysis.explanation.words import mechanisms
from gems_lang.plumbing.formatting import listed, sentence
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import evaluate
from gems_lang.search.theories.ladder import MARGIN, Ladder, standing
from gems_lang.views.document.blocks import Block, Code, Facts, Group
from gems_lang.views.document.tables import Table
from gems_lang.views.evidence import theory
from gems_lang.views.report.fit import fit_text
from gems_lang.views.report.models import steps

NO_MODEL = "No model that does this task was found. A larger budget may find one."

_MOST_GAINS = 2
_MOST_CONDITIONS = 12


def name_of(model: Fitted) -> str:
    """A model by its mechanisms."""
    return theory.theory_name(mechanisms(model.behaviour))


def _why(ladder: Ladder) -> str:
    """Why the chosen rung is not that with the lowest total, if it is not."""
    chosen, lowest = ladder.best, min(ladder.rungs, key=lambda one: one.total)
    if lowest is chosen:
        return ""
    if lowest.shows < chosen.shows:
        reason = "it misses a declared effect"
    elif chosen.total - lowest.total <= MARGIN:
        reason = f"by less than {MARGIN:g} nats"
    elif standing(lowest) >= standing(chosen) - MARGIN:
        reason = "not once its delays and changes of mind are charged for"
    else:
        reason = "its gain does not hold across people"
    return f"Rung {ladder.rungs.index(lowest) + 1} has a lower total, but {reason}."


def ladder_table(ladder: Ladder) -> Table:
    """Each rung, what it adds to the one below, and what that buys."""
    rows, best = [], min(one.total for one in (*ladder.rungs, *ladder.rivals))
    for index, one in enumerate(ladder.rungs):
        adds, buys = theory.headline(mechanisms(one.behaviour)), "doing the task"
        if index:
            pair = one.behaviour, ladder.rungs[index - 1].behaviour
            dropped = [name for name in mechanisms(pair[1]) if name not in mechanisms(pair[0])]
            instead = f", in place of {listed(dropped)}" if dropped else ""
            adds = listed(additions(*pair)) + instead
            buys = "; ".join(gains(*pair)[:_MOST_GAINS])
        rung = f"{index + 1}{' (chosen)' * (index == ladder.chosen)}"
        rows.append((rung, adds, buys, one.size, len(one.estimates), f"{one.total - best:,.1f}"))
    header = ("rung", "adds", "which buys", "size", "parameters", "nats behind")
    return Table("The ladder", header, rows, _why(ladder), left=3)


def rival_name(rival: Fitted, chosen: Fitted) -> str:
    """A rival, by how it differs from the chosen model."""
    ours, theirs = (mechanisms(one.behaviour) for one in (chosen, rival))
    if own := [name for name in theirs if name not in ours]:
        return theory.theory_name(own) + " as well" * (set(ours) <= set(theirs) and bool(ours))
    lacks = [name for name in ours if name not in theirs]
    return f"the same without {listed(lacks)}" if lacks else "the same with its time in other steps"


def _rivals(ladder: Ladder) -> list[str]:
    if not ladder.rivals:
        return [f"None: the search found no other mechanism within {MARGIN:g} nats of this one."]
    return [
        sentence(
            f"{rival_name(one, ladder.best)} ({abs(gap):.1f} nats "
            f"{'ahead' if gap < 0 else 'behind'})"
        )
        for one in ladder.rivals
        for gap in [round(one.total - ladder.best.total, 1)]
    ]


def ladder_facts(ladder: Ladder, explanation: Explanation, validation: str = "") -> Facts:
    """The answers about the chosen model that a reader wants first."""
    facts = theory.theory_facts(ladder.best, explanation)
    return Facts(facts | {"Rivals that tie": _rivals(ladder), "Validation": validation})


def ladder_in_brief(
    ladder: Ladder, explanation: Explanation, validation: str = "", cautions: Sequence[Block] = ()
) -> list[Block]:
    """What the terminal shows. `explanation` is that of the chosen model."""
    model = ladder.best
    score = replace(evaluate(model.program), effects=())
    basis = f"Fitted to {theory.data_text(model.experiment)}. Brackets hold 95% intervals."
    return [
        theory.warning(explanation),
        *cautions,
        Group(f"Chosen: {theory.headline(explanation.mechanisms)}", [steps(model.program), basis]),
        ladder_facts(ladder, explanation, validation),
        theory.effects_table(explanation),
        Code(fit_text(score)) if len(score.conditions) <= _MOST_CONDITIONS else None,
        ladder_table(ladder),
    ]
