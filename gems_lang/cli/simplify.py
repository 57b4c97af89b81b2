"""`gems simplify`: smaller models with the same behaviour and strategy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.cli.reading import models_to_read, numbers_text
from gems_lang.errors import GemsError
from gems_lang.language.files import format_models
from gems_lang.language.nodes import sketch
from gems_lang.plumbing.formatting import counted
from gems_lang.rewriting.forms import SharedForm, group_by_form
from gems_lang.rewriting.reading import read_rules
from gems_lang.rewriting.rewriter import Rewritten, rewrite
from gems_lang.rewriting.simplify import (
    Merged,
    Simplified,
    checked_level,
    merge_duplicates,
    simplify_all,
)
from gems_lang.rewriting.steps import Stop
from gems_lang.scoring.scores import score_each
from gems_lang.views.text.scoring import score_lines

Results = Sequence[Simplified | Rewritten]
Groups = Sequence[Merged | SharedForm]

_UNVERIFIED = "Unverified: these models were rewritten by your rules alone, and were not run."
_MOST_EXPLAINED_NODES = 20_000_000
# Fewer models are done before another process could start.
_WORTH_SHARING = 1500


def command(
    call: Call,
    files: options.Files,
    level: Annotated[
        str,
        typer.Option(
            metavar="dead|mask|full",
            help="Remove dead code; also turn masked operators into waits; or rewrite fully.",
        ),
    ] = "full",
    explain: Annotated[bool, typer.Option("--explain", help="Show every step.")] = False,
    keep_duplicates: Annotated[
        bool, typer.Option("--keep-duplicates", help="Give one result for each input, in order.")
    ] = False,
    forms: Annotated[
        bool,
        typer.Option(
            "--forms", help="Give one result for all that differ only in the lengths of waits."
        ),
    ] = False,
    rule_files: options.RulesOption = None,
    unverified: Annotated[
        bool,
        typer.Option(
            "--unverified", help="Apply only your rules, unchecked, to programs of any operators."
        ),
    ] = False,
    as_json: options.JsonOption = False,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Simplify models, keeping their behaviour and strategy, and merge those that coincide."""
    chosen = checked_level(level)
    if unverified and not rule_files:
        raise GemsError("--unverified applies only your own rules. Name them with --rules FILE.")
    if forms and (keep_duplicates or unverified):
        other = "--unverified" if unverified else "--keep-duplicates"
        raise GemsError(f"--forms merges models and scores them, so it cannot go with {other}.")
    options.check_stdin_once([*files, *(rule_files or ())])
    rules = [rule for file in rule_files or () for rule in read_rules(file)]
    results: Results
    if unverified:
        results = [rewrite(model, rules) for model in models_to_read(call.choice, files, True)]
    elif len(models := call.choice.models(files)) < _WORTH_SHARING and jobs is scheduler is None:
        results = simplify_all(models, None, chosen, rules, explain=explain)
    else:
        from gems_lang.cli.progress import TerminalWatcher
        from gems_lang.runs.session import open_workers
        from gems_lang.workflows.simplify import simplify_on

        with open_workers(jobs, scheduler, TerminalWatcher()) as workers:
            results = simplify_on(workers, models, chosen, rules, explain)
    distinct = merge_duplicates(results)
    groups: Groups = _one_each(results) if keep_duplicates else distinct
    if forms:
        groups = group_by_form([result.program for result in results])
    (_print_json if as_json else _print_models)(groups, results, explain, unverified)
    _report(results, len(distinct), len(groups) if forms else None, unverified)


def _one_each(results: Results) -> list[Merged]:
    return [Merged(one.program, (index,), (one.original,)) for index, one in enumerate(results)]


def _print_models(groups: Groups, results: Results, explain: bool, unverified: bool) -> None:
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
    print(format_models(programs, notes=map("\n".join, notes)), end="")


def _waits(group: Merged | SharedForm) -> list[str]:
    if isinstance(group, Merged) or not group.waits:
        return []
    return [f"Their waits: {'; '.join(map(str, group.waits))}"]


def _origin(group: Merged | SharedForm, results: Results) -> str:
    sizes = [results[index].original.size for index in group.members]
    span = counted(max(sizes), "node")
    span = span if min(sizes) == max(sizes) else f"{min(sizes)} to {span}"
    return f"From model{'s' * (len(sizes) > 1)} {numbers_text(group.members)} ({span})"


def _print_json(groups: Groups, results: Results, explain: bool, unverified: bool) -> None:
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
    options.print_json(records)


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


def _report(results: Results, distinct: int, forms: int | None, unverified: bool) -> None:
    """Each refused rule once, each limit met, and the totals."""
    refusals = Counter(rejection.rule for one in results for rejection in one.rejected)
    for number, result in enumerate(results, 1):
        for rejection in result.rejected:
            if count := refusals.pop(rejection.rule, 0):
                options.say(f"Model {number}: {rejection}")
                options.say(f"That rule was refused on {counted(count, 'model')}.")
    stops = Counter(result.stop_reason for result in results)
    for reason in stops.keys() - {Stop.FINISHED}:
        options.say(f"Stopped early on {counted(stops[reason], 'model')}: {reason}.")
    if unverified:
        options.say(_UNVERIFIED)
    summary = counted(len(results), "model")
    if results:
        before = sum(result.original.size for result in results) / len(results)
        after = sum(result.program.size for result in results) / len(results)
        summary += (
            f", {distinct:,} distinct after simplifying; mean size {before:.1f} to {after:.1f}"
        )
    options.say(summary + (f"; {counted(forms, 'form')}" if forms else ""))
