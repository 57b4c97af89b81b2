"""Scores as plain text. Fitness never stands without the model's and the human figures."""

from __future__ import annotations

from gems_lang.plumbing.formatting import indented_table, ms, percent
from gems_lang.scoring.scores import ConditionScore, EffectScore, Score


def beside_people(condition: ConditionScore) -> str:
    """One condition's accuracy and time, each with the human figure."""
    return (
        f"accuracy {percent(condition.accuracy)} (human {percent(condition.human_accuracy)}), "
        f"time {ms(condition.response_time)} (human {ms(condition.human_response_time)})"
    )


def effect_line(effect: EffectScore) -> str:
    """An effect's size in the model and in people, and whether they agree."""
    show = ms if effect.measure == "response_time" else percent
    verdict = "matched" if effect.matched else "missed"
    human = f"human {show(effect.human)}" if effect.human else "no reliable effect in people"
    per = f" per {effect.per}" * bool(effect.per)
    return f"{effect.name}: {show(effect.model)}{per} ({human}), {verdict}"


def score_line(score: Score) -> str:
    """The fitness and size; and if there is only one condition, its figures."""
    head = f"total {score.fitness:.1f}, size {score.size}"
    if score.good is not None:
        head = (
            f"fitness {score.fitness:.4f}{'' if score.good else ' (not good)'}, size {score.size}"
        )
    return f"{head}, {beside_people(score.conditions[0])}" if len(score.conditions) == 1 else head


def score_lines(score: Score) -> list[str]:
    """A score in one line, followed by a table of its conditions and its effects if it has any."""
    if len(score.conditions) == 1:
        return [score_line(score)]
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
    effects = (f"  {effect_line(one)}" for one in score.effects)
    return [score_line(score), *indented_table(rows), *effects]
