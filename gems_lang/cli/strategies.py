"""`gems strategies`: group models by how they decide."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import typer

from gems_lang.analysis.strategy.groups import StrategyGroup, strategies
from gems_lang.cli import options, reading
from gems_lang.cli.call import Call
from gems_lang.language import headers
from gems_lang.language.printing import indented
from gems_lang.plumbing.formatting import counted
from gems_lang.rewriting.simplify import simplify
from gems_lang.scoring.scores import evaluate
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.scoring import score_lines

_MOST_PATTERNS = 3


def command(
    call: Call,
    files: options.Files,
    words: Annotated[
        bool, typer.Option("--pseudocode", help="Show each clearest model in plain words.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Group models by strategy, and describe each strategy in words."""
    models = call.choice.models(files)
    groups = strategies(models)
    if as_json:
        return options.print_json(groups.to_json())
    print(f"{counted(len(models), 'model')}, {counted(len(groups), 'strategy', 'strategies')}")
    for number, group in enumerate(groups, 1):
        share = f"{group.count / len(models):.1%}"
        print(f"\nStrategy {number}: {counted(group.count, 'model')} ({share})")
        print(*_lines(group, words), sep="\n")
    return None


def _lines(group: StrategyGroup, words: bool) -> Iterator[str]:
    yield reading.wrapped(group.description, "  ")
    yield "  Attention"
    for pattern, count in group.attention_patterns[:_MOST_PATTERNS]:
        yield reading.wrapped(pattern, f"  {count:>6,}  ")
    if rest := group.attention_patterns[_MOST_PATTERNS:]:
        others = counted(len(rest), "other pattern")
        yield f"  {sum(count for _, count in rest):>6,}  {others}"
    model = simplify(group.clearest)
    yield "  Best: " + "\n  ".join(score_lines(group.best))
    yield "  Clearest, simplified: " + "\n  ".join(score_lines(evaluate(model)))
    yield f"    {headers.context_comment(model.context, None, headers.format_for(model))}"
    yield from (f"    {comment}" for comment in headers.value_comments(model))
    yield from (f"    {line}" for line in (pseudocode if words else indented)(model).splitlines())
