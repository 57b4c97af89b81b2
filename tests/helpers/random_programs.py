"""Seeded random programs for any experiment, each drawn with a `random.Random`."""

from gems_lang.experiments import effects as fx
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import parse

FAMILIES = ["WAIT-0", "WAIT-25", "WAIT-50", "WAIT-200", "WAIT-1000", "WAIT-INPUT", "WAIT-SYNTAX"]
FAMILIES += ["IF", "IF", "IF", "PROG1", "PROG2", "PROG3", "PROG4", "PROG6"]
FAMILIES += ["DOTIMES-1", "DOTIMES-2", "DOTIMES-5"]
_FEW_FAMILIES = ["IF", "PROG2", "PROG3", "PROG4", "DOTIMES-2", "DOTIMES-5"]
_WAITS = ["WAIT-50", "WAIT-200", "WAIT-1000", "WAIT-STM"]
_TESTS = (fx.COMPARE, fx.IS_ITEM, fx.GREATER, fx.SCAN_ALL, fx.SCAN_TO_MATCH, fx.RECALL)


def random_program(experiment, random, depth=4):
    """Any program, long waits and timeouts included."""
    operators = [operator_named(experiment, name) for name in [*experiment.operators, *FAMILIES]]
    leaves = [op for op in operators if not op.arity]
    branching = [op for op in operators if op.arity]
    nodes, pending = [], [0]
    while pending:
        level = pending.pop()
        ends = level >= depth or random.random() < 0.15 * level
        nodes.append(random.choice(leaves if ends else branching))
        pending += [level + 1] * nodes[-1].arity
    names, arities = tuple(op.name for op in nodes), tuple(op.arity for op in nodes)
    return Program(names, arities, context=experiment.context)


def varied_program(experiment, random, size=14):
    """A program of about this size, in which every kind of effect is equally likely."""
    kinds = {}
    for name in [*experiment.operators, *_FEW_FAMILIES, *_WAITS]:
        operator = operator_named(experiment, name)
        kinds.setdefault(operator.effect, []).append(operator)
    leaves = [kind for kind in kinds.values() if not kind[0].arity]
    branches = [kind for kind in kinds.values() if kind[0].arity]
    names, arities, missing = ["PROG4"], [4], 4
    while missing:
        grows = len(names) + missing < size and random.random() < 0.45
        operator = random.choice(random.choice(branches if grows else leaves))
        names.append(operator.name)
        arities.append(operator.arity)
        missing += operator.arity - 1
    return Program(tuple(names), tuple(arities))


def deciding_program(experiment, random):
    """A program that stores the stimuli first, so that its tests often split trials."""
    operators = list(experiment.operators.values())
    loops = ["DOTIMES-2", "DOTIMES-3", *(op.name for op in operators if op.arity)]

    singles = any(op.effect == fx.LOOK for op in operators)

    def one_of(*effects):
        return f"({random.choice([op.name for op in operators if op.effect in effects])})"

    def leaf():
        wait = f"(WAIT-{random.choice([0, 10, 50, 100, 100, 200, 300, 500, 1000])})"
        other = f"({random.choice([op.name for op in operators if not op.arity])})"
        answer = one_of(fx.RESPOND, fx.RESPOND_WITH)
        return random.choice(
            [one_of(fx.LOOK) if singles else other, "(PUT-STM)", answer, wait, other, other]
        )

    def part(depth):
        kind = random.random()
        if depth == 0 or kind < 0.35:
            return leaf()
        if kind < 0.6:
            test = f"(PROG2 {part(depth - 1)} {one_of(*_TESTS)})"
            return f"(IF {test} {part(depth - 1)} {part(depth - 1)})"
        if kind < 0.72:
            return f"({random.choice(loops)} {part(depth - 1)})"
        return f"(PROGN {' '.join(part(depth - 1) for _ in range(random.randint(1, 4)))})"

    start, clock = [], 0
    for index, (onset, _) in enumerate(experiment.conditions[0].windows):
        look = next(
            op for op in operators if op.effect in (fx.LOOK, fx.FOR_EACH) and op.stimulus == index
        )
        if random.random() < 0.85:
            start.append(f"(WAIT-{max(0, onset - clock - random.choice([0, 0, 50, 100]))})")
            start.append(f"({look.name} (PUT-STM))" if look.arity else f"({look.name}) (PUT-STM)")
            clock = max(clock, onset) + 150
    text = f"(PROGN {' '.join(start)} {part(3)} {part(2)} {part(1)})"
    return parse(text).with_context(experiment.context)
