"""The report of a search under the evidence objective: the chosen theory, and the ladder."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gems_lang.analysis.explanation.explain import TOLERANCE, Explanation
from gems_lang.analysis.explanation.phenomena import RELIABLE
from gems_lang.experiments.operators.obstacles import obstacles
from gems_lang.experiments.people.observed import observations
from gems_lang.plumbing.formatting import counted, sentence
from gems_lang.scoring.evidence.grids import condition_grid
from gems_lang.scoring.evidence.likelihood import CONTAMINANTS
from gems_lang.scoring.evidence.prediction import RESIDUAL
from gems_lang.scoring.evidence.ticks import ticks_of
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import evaluate
from gems_lang.search.theories.ladder import MARGIN, Ladder
from gems_lang.views.document.blocks import (
    Block,
    Columns,
    Document,
    Foldout,
    Group,
    Heading,
    Note,
    Picture,
    Section,
)
from gems_lang.views.evidence import theory
from gems_lang.views.evidence.ladder import (
    NO_MODEL,
    ladder_facts,
    ladder_in_brief,
    ladder_table,
    name_of,
    rival_name,
)
from gems_lang.views.evidence.pictures import pictures_section
from gems_lang.views.plots import distributions as plots
from gems_lang.views.plots.ladder import ladder_figure
from gems_lang.views.plots.likeness import Confusions, confusions_figure, likeness_figure
from gems_lang.views.report.fit import fit_blocks
from gems_lang.views.report.models import program_fold, side_by_side, steps_and_tree
from gems_lang.views.report.provenance import (
    SOFTWARE,
    Provenance,
    cautions,
    methods_section,
    repeat_section,
    validated,
)
from gems_lang.views.report.search import advice
from gems_lang.views.report.trials import trial_blocks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ABOUT_Z = (
    "The z of a miss sets a condition beside the others in the same people, so its standard error "
    "can be smaller than the ± here."
)
_CAPTIONS = {
    "distributions": "The distributions of correct responses (above the line) and of wrong ones "
    "(below).",
    "quantiles": "The times below which 10, 30, 50, 70 and 90% of the responses lie.",
    "speed-accuracy": "Accuracy against speed: each fifth of the responses, from the fastest to "
    "the slowest.",
    "delta": "Delta plot: each factor’s effect on correct responses, at the same five quantiles.",
}


def ladder_figures(
    ladder: Ladder, confusions: Confusions | None
) -> dict[str, Callable[[], Figure]]:
    """The makers of the report's figures, by name. They hold numbers, and no model."""
    experiment = ladder.best.experiment
    grid, people = condition_grid(experiment), observations(experiment)
    chances = ladder.best.behaviour.table(grid)[..., :-1]
    makers: dict[str, Callable[[], Figure]] = {}
    if people is not None and people.timed:
        if ticks := ticks_of(experiment):
            # A time that was recorded on a tick stands for the whole interval around it.
            shifts = np.random.default_rng(0).uniform(-0.5, 0.5, len(people.time))
            people = replace(people, time=people.time + ticks.period * shifts)
        data = plots.Distributions(experiment, grid.edges, chances, people)
        makers["distributions"] = partial(plots.distributions_figure, data)
        makers["quantiles"] = partial(plots.quantiles_figure, data)
        # With one key, whether a response is correct depends on the display alone.
        if (people.correct >= 0).any() and len(experiment.responses) > 1:
            makers["speed-accuracy"] = partial(plots.speed_accuracy_figure, data)
        if plots.factor_ends(data):
            makers["delta"] = partial(plots.delta_figure, data)
    if experiment.likeness:
        makers["likeness"] = partial(likeness_figure, experiment.likeness, confusions)
    if confusions:
        makers["confusions"] = partial(confusions_figure, confusions)
    rungs, rivals = ([(m.size, m.total) for m in own] for own in (ladder.rungs, ladder.rivals))
    return makers | {"ladder": partial(ladder_figure, rungs, ladder.chosen, rivals)}


def _effects(explanation: Explanation) -> list[Block]:
    if not explanation.effects:
        return ["No effect was declared, and people’s data show no reliable one."]
    words = (
        "These are the declared effects, and any others that people show reliably, or in which "
        f"they reliably contradict the model (p < {RELIABLE}). Each is traced to its cause by "
        "taking the model’s mechanisms away one at a time."
    )
    note = (
        "An effect is shown if the model’s lies within people’s interval, or within "
        f"{TOLERANCE:.0%} of theirs; a declared one has its own tolerance. Brackets hold 95% "
        "intervals, and points are percentage points. What comes from an unexplained delay or "
        "from declared noise is described by the model, not explained. A cause that works against "
        "an effect has a negative share."
    )
    return [words, theory.effects_table(explanation), Note(note)]


def _fit(model: Fitted, explanation: Explanation, figures: Collection[str]) -> list[Block]:
    drawn = [Picture(name, caption) for name, caption in _CAPTIONS.items() if name in figures]
    words = (
        "In these plots lines are the model’s exact predictions, and bars and points are people’s "
        "pooled trials, with ± 1 standard error."
    )
    return [
        *fit_blocks(replace(evaluate(model.program), effects=())),
        Note(sentence(next(theory.assumptions(model)))),
        Note(_ABOUT_Z) if explanation.misfits else None,
        words if drawn else "Without people’s trial times there are no distributions to compare.",
        *drawn[:2],
        Columns([[one] for one in drawn[2:]]) if drawn[2:] else None,
    ]


def _model(model: Fitted, explanation: Explanation, made: Provenance) -> list[Block]:
    timed = [one for one in explanation.effects if one.measure == "response_time" and one.weights]
    sides = next((one.weights for one in timed if one.causes), ())
    residual = round(model.behaviour.values[RESIDUAL])
    race = ", and the race takes its mean time" * bool(model.behaviour.paths.race.any())
    note = (
        f"These trials have no failure and no spread{race}. A step whose time is not among the "
        "estimates has an assumed length: the data determine only the sum."
    )
    return [
        steps_and_tree(model.program),
        theory.estimates_table(model),
        Heading("Example trials"),
        *trial_blocks(evaluate(model.program), sides, residual, note),
        program_fold(model.program, made.context, "chosen.gems"),
    ]


def _others(ladder: Ladder, made: Provenance) -> list[Block]:
    """The chosen model beside each rival and each other rung, nearest first."""
    order = sorted(range(len(ladder.rungs)), key=lambda index: abs(index - ladder.chosen + 0.1))
    others = {f"Rival {number}": one for number, one in enumerate(ladder.rivals, 1)}
    others |= {f"Rung {index + 1}": ladder.rungs[index] for index in order[1:]}
    blocks: list[Block] = []
    for name, one in others.items():
        pair = side_by_side(("The chosen model", name), ladder.best.program, one.program)
        file = f"{name.lower().replace(' ', '-')}.gems"
        own: list[Block] = [pair, Note(" ".join(theory.main_estimates(one)))]
        own.append(program_fold(one.program, made.context, file))
        title = f"{name}: {name_of(one)}"
        blocks.append(Foldout(title, own) if blocks else Group(title, own))
    return ["The chosen model beside the others. What differs is marked.", *blocks] * bool(blocks)


def search_methods(made: Provenance) -> list[str]:
    """How models were found, fitted and compared, in sentences."""
    experiment = made.experiment
    basis = "a normal likelihood of the condition means"
    if people := observations(experiment):
        what = "outcome and response time" if people.timed else "outcome"
        basis = f"the likelihood of each trial’s {what}, with {CONTAMINANTS:.1%} contaminants"
    return [
        f"Candidate models of the task “{experiment.name}” were programs of elementary steps, "
        f"searched with {SOFTWARE} ({made.evaluations:,} proposed in "
        f"{counted(made.runs, 'run')}{'' if made.finished else ' before it was stopped'}, seed "
        f"{made.seed}). The most promising were fitted by maximum likelihood to "
        f"{theory.data_text(experiment)}, using {basis}. At most one step could fail on a "
        "trial.",
        "Models were compared by their negative log likelihood, plus half the logarithm of the "
        "number of trials for each free parameter, plus the logarithm of the number of "
        "operators for each node. A more complex model was chosen only if it won by more "
        f"than {MARGIN:g} nats, with unexplained delays charged extra and declared effects "
        "required.",
    ]


def _methods(ladder: Ladder, explanation: Explanation, made: Provenance) -> Section:
    model = ladder.best
    missed = [one.name for one in explanation.missed]
    rivals = [rival_name(one, model) for one in ladder.rivals]
    return methods_section(
        made,
        [
            *search_methods(made),
            *map(sentence, theory.assumptions(model)),
            f"The chosen model ({counted(model.size, 'node')}, "
            f"{counted(len(model.estimates), 'free parameter')}, log likelihood "
            f"{theory.signed(model.log_likelihood)}) involves {name_of(model)}.",
            theory.explained_text(explanation),
            f"It departs from people in these effects: {'; '.join(missed)}." * bool(missed),
            f"The data could not tell it from these rivals: {'; '.join(rivals)}." * bool(rivals),
        ],
    )


def ladder_document(
    made: Provenance,
    ladder: Ladder,
    explanation: Explanation,
    confusions: Confusions | None,
    figures: Collection[str],
) -> Document:
    """`explanation` is that of the chosen model, and `figures` names those that are drawn."""
    model, experiment = ladder.best, ladder.best.experiment
    lead = (
        f"This is the best of {made.evaluations:,} programs tried, fitted to "
        f"{theory.data_text(experiment)}. Brackets hold 95% intervals. {theory.NATS}"
    )
    how = (
        "The first rung is the simplest model that does the task, and each later one is clearly "
        "better. A model’s total is its misfit (negative log likelihood) plus a charge for its "
        "size and parameters, in nats; lower is better. A higher "
        f"rung is chosen only if it wins by {MARGIN:g} nats, and not through a few people alone; "
        "an unexplained delay is charged extra."
    )
    curve: Block = Picture("ladder", "The ladder. The scale is logarithmic above 10 nats.")
    if len(ladder.rungs) == 1:
        how += " Here no more complex model was clearly better than the first."
        curve = curve if ladder.rivals else None
    tied = len(ladder.rivals) + 1
    rank = f"One of {tied} accounts that tie" if ladder.rivals else "The best account found"
    facts = ladder_facts(ladder, explanation, validated(made))
    misses = explanation.missed or explanation.misfits
    notices = [*cautions(made), *advice(obstacles(experiment) if misses else [])]
    sections = [
        Section("Summary", [theory.warning(explanation), *notices, lead, facts]),
        Section("Ladder", [how, curve, ladder_table(ladder)]),
        Section("Effects", _effects(explanation)),
        Section("Fit", _fit(model, explanation, figures)),
        Section("The model", _model(model, explanation, made)),
        Section("Side by side", _others(ladder, made)),
        pictures_section(experiment.likeness, confusions),
        _methods(ladder, explanation, made),
        repeat_section(made),
    ]
    return Document(
        f"{rank}: {theory.headline(explanation.mechanisms)}",
        experiment.description or f"The task {experiment.name}",
        sections,
        ladder_in_brief(ladder, explanation, validated(made), notices),
    )


def no_ladder_document(made: Provenance) -> Document:
    """The report of a search that found no model."""
    experiment = made.experiment
    tried = f"This search tried {counted(made.evaluations, 'program')}."
    blocks = [*cautions(made), f"{NO_MODEL} {tried}", *advice(obstacles(experiment))]
    sections = [Section("Summary", blocks), repeat_section(made)]
    return Document(f"No model of {experiment.name}", experiment.description, sections)
