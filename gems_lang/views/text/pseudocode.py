"""Programs as indented steps in plain words."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Operator
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.plumbing.formatting import printable
from gems_lang.scoring.scores import Given
from gems_lang.views.operators import experiment_to_show, indent, operators_of

_FOUND = "it is found"
_ANSWERS = {
    effects.COMPARE: "they are the same",
    effects.GREATER: "it does",
    effects.IS_ITEM: "it is",
    effects.SPOT: "it is",
    **dict.fromkeys([*effects.SCANS, effects.SEARCH], _FOUND),
}
_SPREAD = (effects.SEQUENCE, effects.BRANCH, effects.REPEAT_UNTIL)
_ANYTHING = "attention holds an item or a “yes”"
_LONGEST_PHRASE = 200

Part = int | str
"""A node's position, or a line of text."""


def pseudocode(model: ProgramLike, experiment: Given = None) -> str:
    """A model's steps, one to a line. An operator that the experiment lacks keeps its name."""
    program = as_program(model)
    operators = operators_of(program, experiment_to_show(program, experiment))
    lines = []
    waiting: list[tuple[Part, int]] = [(0, 0)]
    while waiting:
        part, level = waiting.pop()
        if isinstance(part, str):
            lines.append(indent(level, "    ") + printable(part, _LONGEST_PHRASE))
        else:
            inner = reversed(_parts(program, operators, part))
            waiting += [(piece, level + deeper) for piece, deeper in inner]
    return "\n".join(lines)


def _parts(
    program: Program, operators: Sequence[Operator | None], position: int
) -> list[tuple[Part, int]]:
    """What a node is written as, each part with the levels that it is set in by."""
    operator, children = operators[position], program.children(position)
    effect = operator.effect if operator else None
    if effect == effects.SEQUENCE:
        return [(child, 0) for child in children]
    if effect == effects.BRANCH:
        test, then, otherwise = children
        question = f"if {_condition(program, operators, test)}:"
        return [(test, 0), (question, 0), (then, 1), ("otherwise:", 0), (otherwise, 1)]
    if effect == effects.REPEAT_UNTIL:
        until = f"until {_condition(program, operators, children[0])}"
        return [("repeat:", 0), (children[0], 1), (until, 0)]
    phrase = (operator and operator.description) or program.names[position]
    if effect in (effects.FOR_EACH, effects.SEARCH):
        phrase += ", and each time"
    parts: list[tuple[Part, int]] = [(phrase + ":" * bool(children), 0)]
    for child in children:
        # Several lines at one level would read as several children.
        is_spread = len(children) > 1 and getattr(operators[child], "effect", None) in _SPREAD
        parts += [("do in order:", 1), (child, 2)] if is_spread else [(child, 1)]
    return parts


def _condition(program: Program, operators: Sequence[Operator | None], position: int) -> str:
    """What a test asks: the answer to its last step, if that step is a question."""
    while (operator := operators[position]) and operator.effect == effects.SEQUENCE:
        position = program.children(position)[-1]
    return _ANSWERS.get(operator.effect, _ANYTHING) if operator else "that is true"
