"""Formulas and fitted times, as plain text and as LaTeX."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator

from gems_lang.analysis.timing.fitting import FittedValue, TimeFit
from gems_lang.analysis.timing.formulas import ConditionTiming, Timing, TrialTiming
from gems_lang.analysis.timing.linear import Formula, time_latex
from gems_lang.experiments.experiment import Trial
from gems_lang.plumbing.formatting import (
    PAGE_WIDTH,
    indented_table,
    ms,
    percent,
    printable,
)
from gems_lang.views.document.tables import latex_text
from gems_lang.views.plots.sensitivity import span_text
from gems_lang.views.text.scoring import score_lines


def _trial_name(trial: Trial) -> str:
    return printable(f"{trial.label} ({trial.noise})" if trial.noise else trial.label, 100)


def _classes(condition: ConditionTiming) -> Iterator[tuple[Formula, str]]:
    """Each formula of a condition's trials, and which trials have it."""
    groups: dict[Formula, list[TrialTiming]] = {}
    for one in condition.trials:
        groups.setdefault(one.formula, []).append(one)
    for formula, group in groups.items() if len(groups) > 1 else ():
        share = percent(sum(one.share for one in group))
        yield formula, f"{share} of trials, such as {_trial_name(group[0].trial)}"


def timing_lines(result: Timing) -> list[str]:
    """The formulas, the inequalities under which they hold, and each time's range."""

    def equation(formula: Formula) -> str:
        return f"{formula.text()} = {ms(float(formula.at(result.times)))}"

    lines, several = [f"Response time: {equation(result.mean)}"], len(result.conditions) > 1
    for condition in result.conditions:
        if several:
            lines.append(f"  {printable(condition.name)}: {equation(condition.formula)}")
        indent = "    " if several else "  "
        for formula, trials in _classes(condition):
            lines += [f"{indent}{trials}:", f"{indent}  {equation(formula)}"]
    if result.by_evidence:
        lines.append("No step fails here. The constant holds any residual, and a race's mean time.")
    if not result.inequalities:
        return [*lines, "", "This holds for all operator times."]
    reasons = [(str(one), printable(one.reason, 120)) for one in result.inequalities]
    ranges = [(r.name, f"{r.ms} ms", span_text(r.lowest, r.highest)) for r in result.ranges]
    return [
        *lines,
        "",
        "This holds while:",
        *indented_table(reasons, left=2),
        "",
        "Each time's range, with the others fixed:",
        *indented_table([("time", "now", "formulas hold for"), *ranges], left=3),
    ]


def _latex_text(text: str) -> str:
    return r"\text{" + latex_text(printable(text, 200)) + "}"


def _aligned(rows: Iterable[str]) -> list[str]:
    body = " \\\\\n".join(f"  {row}" for row in rows)
    return [r"\begin{align*}", body, r"\end{align*}"] if body else []


def timing_latex(result: Timing) -> str:
    """The formulas, inequalities and ranges as displays for LaTeX with amsmath."""
    rows, several = [rf"\mathrm{{RT}} &= {result.mean.latex}"], len(result.conditions) > 1
    for condition in result.conditions:
        name = rf"\mathrm{{RT}}_{{{_latex_text(condition.name)}}}" if several else r"\mathrm{RT}"
        rows += [f"{name} &= {condition.formula.latex}"] * several
        for formula, trials in _classes(condition):
            rows += [f"&{_latex_text(f'{trials}:')}", rf"&\quad {formula.latex}"]
    ranges = [
        rf"{r.lowest} &\le {time_latex(r.name)}" + rf" \le {r.highest}" * (r.highest is not None)
        for r in result.ranges
    ]
    inequalities = (f"&{one.latex}" for one in result.inequalities)
    parts = [*_aligned(rows), *["as long as"] * bool(result.inequalities), *_aligned(inequalities)]
    parts += ["With the other times fixed, this allows", *_aligned(ranges)]
    return "\n".join([r"\begingroup\allowdisplaybreaks", *parts, r"\endgroup"])


def _standing(one: FittedValue) -> str:
    if one.lowest == one.highest:
        return "fixed"
    edge = {one.lowest: ", at its lower bound", one.highest: ", at its upper bound"}
    return ("yes" if one.determined else "no") + edge.get(one.value, "")


def fit_lines(fit: TimeFit) -> list[str]:
    """The fitted values, the score that they give, and what the data do and do not determine."""
    rows = [("fitted", "before", "after", "bounds", "determined by the data")] + [
        (p.name, str(p.before), str(p.value), f"{p.lowest} to {p.highest}", _standing(p))
        for p in fit.parameters
    ]
    lines = [*score_lines(fit.score), f"Before fitting: fitness {fit.before.fitness:.4f}"]
    lines += indented_table(rows, left=5)
    if fit.identifiable:
        return lines
    names = ", ".join(fit.undetermined)
    verdict = f"Not identifiable: the data cannot tell these values of {names} from others."
    lines += textwrap.wrap(verdict + " They determine only:" * bool(fit.combinations), PAGE_WIDTH)
    return lines + [f"  {one.formula.text()} = {one.value:.6g}" for one in fit.combinations]
