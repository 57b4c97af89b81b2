"""`gems trace`: step through trials, and mark dead and masked nodes."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated, Any

import typer

from gems_lang.analysis.attention import attention
from gems_lang.analysis.roles import roles
from gems_lang.cli import options, reading
from gems_lang.cli.call import Call
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.program import Program
from gems_lang.scoring.scores import evaluate
from gems_lang.views.text.timeline import timelines
from gems_lang.views.text.tracing import trace_lines


def command(
    call: Call,
    file: options.File,
    number: Annotated[
        int | None,
        typer.Option("--model", metavar="N", help="Which model, from 1. Default: the first."),
    ] = None,
    trials: Annotated[
        list[int] | None,
        typer.Option(
            "--trial",
            metavar="N",
            help="Which class of trials, from 1. Repeatable. Default: one for each correct answer.",
        ),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every class of trials.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Step through a model's trials, and mark its dead and masked nodes."""
    models = call.choice.models([file])
    if not models and number is None:
        options.say("0 models")
        return options.print_json(None) if as_json else None
    [index] = reading.numbered([1 if number is None else number], len(models), "model")
    model = models[index]
    if number is None and len(models) > 1:
        options.say(f"Showing the first of {len(models):,} models. Choose another with --model.")
    total = len(experiment_for(model).trials)
    chosen = reading.numbered(trials, total, "trial") if trials or every or as_json else _few(model)
    if as_json:
        return options.print_json(_document(model, chosen))
    print(*trace_lines(model, chosen), sep="\n")
    if len(chosen) < total and not trials:
        options.say(
            f"{len(chosen)} of {total:,} classes of trials. See more with --trial or --all."
        )
    return None


def _few(model: Program) -> list[int]:
    """The commonest class of trials for each correct response."""
    trials = experiment_for(model).trials
    ranked = sorted(enumerate(trials), key=lambda own: (own[1].condition, -own[1].weight))
    return sorted({trial.correct: index for index, trial in reversed(ranked)}.values())


def _document(model: Program, chosen: list[int]) -> dict[str, Any]:
    nodes = zip(model.names, roles(model), strict=True)
    return evaluate(model).to_json() | {
        "nodes": [{"operator": name, "role": role} for name, role in nodes],
        "attention": asdict(attention(model)),
        "trials": [timeline.to_json() for timeline in timelines(model, trials=chosen)],
    }
