"""Simplified models, each with the inputs and steps that gave it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.language.files import format_models
from gems_lang.language.nodes import sketch
from gems_lang.plumbing.formatting import counted, numbers_text
from gems_lang.rewriting.forms import SharedForm
from gems_lang.rewriting.rewriter import Rewritten
from gems_lang.rewriting.simplify import (
    Merged,
    Simplified,
)
from gems_lang.rewriting.steps import Stop
from gems_lang.scoring.scores import score_each
from gems_lang.views.text.scoring import score_lines

Results = Sequence[Simplified | Rewritten]
Groups = Sequence[Merged | SharedForm]

_UNVERIFIED = "Unverified: these models were rewritten by your rules alone, and were not run."
_MOST_EXPLAINED_NODES = 20_000_000


def simplified_file(groups: Groups, results: Results, explain: bool, unverified: bool) -> str:
    """A model file with each group's program, under comments that say where it came from."""
    programs = [group.program for group in groups]
    notes = [[_origin(group, results), *_waits(group)] for group in groups]
    for note, score in zip(notes, () if unverified else score_each(programs), strict=False):
        note += score_lines(score)
    for note, group in zip(notes, groups, strict=True):
        note += [_UNVERIFIED] if unverified and note is notes[0] else []
        for index in group.members if explain else ():
            note += ["", f"Model {index + 1}: {sketch(results[index].original.node)}"]
            steps = [f"{number}. {step}" for number, step in enumerate(results[index].steps, 1)]
            note += steps or ["No rule applies."]
    return format_models(programs, notes=map("\n".join, notes))


def _waits(group: Merged | SharedForm) -> list[str]:
    if isinstance(group, Merged) or not group.waits:
        return []
    return [f"Their waits: {'; '.join(map(str, group.waits))}"]


def _origin(group: Merged | SharedForm, results: Results) -> str:
    sizes = [results[index].original.size for index in group.members]
    span = counted(max(sizes), "node")
    span = span if min(sizes) == max(sizes) else f"{min(sizes)} to {span}"
    return f"From model{'s' * (len(sizes) > 1)} {numbers_text(group.members)} ({span})"


def simplified_records(
    groups: Groups, results: Results, explain: bool, unverified: bool
) -> list[dict[str, Any]]:
    """The same as JSON."""
    programs = [group.program for group in groups]
    records: list[dict[str, Any]] = [{"program": str(p), "size": p.size} for p in programs]
    for record, score in zip(records, () if unverified else score_each(programs), strict=False):
        record |= score.to_json()
    for record, group in zip(records, groups, strict=True):
        if context := group.program.context:
            record |= {"experiment": context.experiment, "setting": context.setting}
            record["overrides"] = context.overrides
        record |= {"verified": not unverified, "members": group.members}
        if isinstance(group, SharedForm):
            record["waits"] = [wait._asdict() for wait in group.waits]
        record["inputs"] = [_input(results[index], explain) for index in group.members]
    return records


def _input(result: Simplified | Rewritten, explain: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"original": str(result.original), "stop_reason": result.stop_reason}
    record["rejected"] = [rejection.to_json() for rejection in result.rejected]
    if explain:
        if sum(step.old.size + step.new.size for step in result.steps) > _MOST_EXPLAINED_NODES:
            cause = f"this model's steps hold over {_MOST_EXPLAINED_NODES:,} nodes, the limit."
            raise GemsError(
                f"{cause} Leave out --json to see them cut short.", result.original.place()
            )
        record["steps"] = [step.to_json() for step in result.steps]
    return record


def closing_lines(
    results: Results, distinct: int, forms: int | None, unverified: bool
) -> Iterator[str]:
    """Each refused rule once, each limit met, and the totals."""
    refusals = Counter(rejection.rule for one in results for rejection in one.rejected)
    for number, result in enumerate(results, 1):
        for rejection in result.rejected:
            if count := refusals.pop(rejection.rule, 0):
                yield f"Model {number}: {rejection}"
                yield f"That rule was refused on {counted(count, 'model')}."
    stops = Counter(result.stop_reason for result in results)
    for reason in stops.keys() - {Stop.FINISHED}:
        yield f"Stopped early on {counted(stops[reason], 'model')}: {reason}."
    if unverified:
        yield _UNVERIFIED
    summary = counted(len(results), "model")
    if results:
        before = sum(result.original.size for result in results) / len(results)
        after = sum(result.program.size for result in results) / len(results)
        summary += (
            f", {distinct:,} distinct after simplifying; mean size {before:.1f} to {after:.1f}"
        )
    yield summary + (f"; {counted(forms, 'form')}" if forms else "")
