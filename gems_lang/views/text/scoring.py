"""Scores as plain text. Fitness never stands without the model's and the human figures."""

from __future__ import annotations

from gems_lang.language.formatting import ms, percent, text_table
from gems_lang.scoring.scores import ConditionScore, EffectScore, Score


def _beside(condition: ConditionScore) -> str:
    return (
        f"accuracy {percent(condition.accuracy)} (human {percent(condition.human_accuracy)}), "
        f"time {ms(condition.response_time)} (human {ms(condition.human_response_time)})"
    )


def _effect(effect: EffectScore) -> str:
    show = ms if effect.measure == "response_time" else percent
    verdict = "matched" if effect.matched else "missed"
    human = f"human {show(effect.human)}" if effect.human else "no reliable effect in people"
    return f"{effect.name}: {show(effect.model)} ({human}), {verdict}"


def score_lines(score: Score) -> list[str]:
    """A score in one line, followed by a table of its conditions and its effects if it has any."""
    head = f"fitness {score.fitness:.4f}{'' if score.good else ' (not good)'}, size {score.size}"
    if len(score.conditions) == 1:
        return [f"{head}, {_beside(score.conditions[0])}"]
    rows = [("condition", "accuracy", "human", "time", "human")] + [
        (
            c.name,
            percent(c.accuracy),
            percent(c.human_accuracy),
            ms(c.response_time),
            ms(c.human_response_time),
        )
        for c in score.conditions
    ]
    return [head, *(f"  {line}" for line in [*text_table(rows), *map(_effect, score.effects)])]
