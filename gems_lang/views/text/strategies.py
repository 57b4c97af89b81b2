"""Groups of models that share a strategy, as plain text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gems_lang.analysis.strategy.groups import StrategyGroup
from gems_lang.language import headers
from gems_lang.language.printing import indented
from gems_lang.plumbing.formatting import counted, wrapped
from gems_lang.rewriting.simplify import simplify
from gems_lang.scoring.scores import evaluate
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.scoring import score_lines

_MOST_PATTERNS = 3


def strategy_lines(groups: Sequence[StrategyGroup], words: bool) -> Iterator[str]:
    """Each group with its clearest model: in `words`, or else as a program."""
    total = sum(group.count for group in groups)
    yield f"{counted(total, 'model')}, {counted(len(groups), 'strategy', 'strategies')}"
    for number, group in enumerate(groups, 1):
        yield f"\nStrategy {number}: {counted(group.count, 'model')} ({group.count / total:.1%})"
        yield from _lines(group, words)


def _lines(group: StrategyGroup, words: bool) -> Iterator[str]:
    yield wrapped(group.description, "  ")
    yield "  Attention"
    for pattern, count in group.attention_patterns[:_MOST_PATTERNS]:
        yield wrapped(pattern, f"  {count:>6,}  ")
    if rest := group.attention_patterns[_MOST_PATTERNS:]:
        others = counted(len(rest), "other pattern")
        yield f"  {sum(count for _, count in rest):>6,}  {others}"
    model = simplify(group.clearest)
    yield "  Best: " + "\n  ".join(score_lines(group.best))
    yield "  Clearest, simplified: " + "\n  ".join(score_lines(evaluate(model)))
    yield f"    {headers.context_comment(model.context, None, headers.format_for(model))}"
    yield from (f"    {comment}" for comment in headers.value_comments(model))
    yield from (f"    {line}" for line in (pseudocode if words else indented)(model).splitlines())
