"""Models at the stated limits, and just past them, as text."""

from itertools import cycle, islice

from gems_lang.language.limits import MAX_DEPTH, MAX_DISTINCT_OPERATORS, MAX_NODES, MAX_NUMBER

_ACTIONS = ("(INPUT-TARGET)", "(PUT-STM)", "(INPUT-LEFT)", "(COMPARE-1-2)", "(RESPOND-LEFT)")
_NO_TIME = "; gems: set=timings.input=0 set=timings.stm=0 set=timings.cognitive=0\n"
_DECIDES = "(WAIT-1500) (INPUT-LEFT) (PUT-STM) (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT))"


def sequence(children):
    return f"(PROGN {' '.join(children)})"


def wide(size):
    return sequence(islice(cycle(_ACTIONS), size - 1))


def varied(operators):
    return sequence(f"(WAIT-{ms})" for ms in range(operators - 1))


def nested(opening, closing, depth):
    return opening * depth + "(INPUT-TARGET)" + closing * depth


def bushy(depth):
    text = "(PROG2 (INPUT-TARGET) (PUT-STM))"
    for level in range(depth):
        text = f"({'IF' if level % 2 else 'PROG3'} {text} {text} {text})"
    return text


def deep(depth):
    return {
        "deep-test": nested("(IF ", " (WAIT-1) (NIL))", depth),
        "deep-else": nested("(IF (WAIT-0) (RESPOND-LEFT) ", ")", depth),
        "deep-sequence": nested("(PROG1 ", ")", depth),
        "deep-loop": nested("(DOTIMES-2 ", ")", depth),
    }


AT_THE_LIMITS = {
    "wide": wide(MAX_NODES),
    "wide-and-instant": sequence(["(WAIT-0)"] * (MAX_NODES - 2) + ["(NIL)"]),
    "varied": varied(MAX_DISTINCT_OPERATORS),
    **deep(MAX_DEPTH),
    "long-waits": sequence([f"(WAIT-{MAX_NUMBER})"] * 3),
    "long-loops": nested(f"(DOTIMES-{MAX_NUMBER} ", ")", 3),
    "instant-loop": f"(DOTIMES-{MAX_NUMBER} (DOTIMES-{MAX_NUMBER} (WAIT-0)))",
    "bushy": bushy(9),
    "wide-and-busy": _NO_TIME + sequence(["(INPUT-TARGET) (PUT-STM)"] * 49_000 + [_DECIDES]),
    "endless-tests": _NO_TIME + f"(DOTIMES-{MAX_NUMBER} (IF (INPUT-TARGET) (PUT-STM) (NIL)))",
    "many-trials": f"; gems: experiment=sternberg\n(DOTIMES-{MAX_NUMBER} (WAIT-0))",
    "wide-on-many-trials": "; gems: experiment=sternberg\n" + sequence(["(PUT-STM)"] * 99_999),
    "empty": "",
}

PAST_THE_LIMITS = {
    "wide": wide(MAX_NODES + 1),
    "varied": varied(MAX_DISTINCT_OPERATORS + 1),
    **deep(MAX_DEPTH + 1),
    "long-wait": f"(WAIT-{MAX_NUMBER + 1})",
    "long-loop": f"(DOTIMES-{MAX_NUMBER + 1} (NIL))",
}
