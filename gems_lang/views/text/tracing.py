"""A model with its dead and masked nodes marked, and its trials step by step, as plain text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gems_lang.analysis.attention import attention
from gems_lang.analysis.roles import Role, roles
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language import headers
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted, percent
from gems_lang.scoring.scores import evaluate
from gems_lang.views.text.scoring import score_lines
from gems_lang.views.text.timeline import marked_lines, timeline_lines, timelines


def trace_lines(model: Program, trials: Sequence[int]) -> Iterator[str]:
    """`trials` are indices into those of the model's experiment."""
    marks, several = roles(model), len(experiment_for(model).conditions) > 1
    yield headers.context_comment(model.context, None, headers.format_for(model))
    yield from (f"; {line}" for line in score_lines(evaluate(model)))
    yield from headers.value_comments(model)
    yield from marked_lines(model, marks)
    yield (
        f"\n{counted(model.size, 'node')}: {marks.count(Role.DEAD):,} dead (never run), "
        f"{marks.count(Role.MASKED):,} masked (run, to no effect but their time)."
    )
    yield f"Attention: {attention(model).description}"
    for timeline in timelines(model, trials=trials):
        noise = f"; {timeline.noise}" if timeline.noise else ""
        among = f"{timeline.condition} trials" if several else "trials"
        yield (
            f"\nTrial {timeline.trial + 1}: {timeline.label}{noise} "
            f"(stands for {percent(timeline.share)} of {among})"
        )
        yield from timeline_lines(timeline)
