"""Text to a program whose operators are known, so that any name can be read as it is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from gems_lang.errors import GemsError, Place
from gems_lang.language.program import Program, unchecked

_ANY_NAME = r"""\|[^|\n]+\||'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|[^\s(),]+"""


def read_known(text: str, known: Iterable[str], stored: Callable[[str, int], str]) -> Program:
    """The one program in an S-expression or in call syntax.

    A `known` name may hold spaces and brackets. `stored` checks a name and its number of children.
    """
    spelt = [rf"{re.escape(name)}(?![^\s(),])" for name in sorted(known, key=len, reverse=True)]
    tokens = list(re.finditer("|".join([*spelt, _ANY_NAME, "[()]"]), text))

    def fault(cause: str, token: re.Match[str]) -> GemsError:
        return GemsError(cause, Place.at("<text>", text, token.start(), len(token[0])))

    if not tokens:
        raise GemsError("there is no program here")
    # A bracket follows its operator in call syntax, and comes before it in an S-expression.
    step = 1 if tokens[0][0] == "(" else -1
    heads = {at + step for at, token in enumerate(tokens) if token[0] == "("}
    words: list[re.Match[str]] = []
    arities: list[int] = []
    parents: list[int] = []
    for at, token in enumerate(tokens):
        if token[0] in ("(", ")"):
            if at in heads:
                raise fault("expected an operator's name beside each opening bracket", token)
            if token[0] == ")" and not parents:
                raise fault("this bracket closes nothing", token)
            del parents[len(parents) - (token[0] == ")") :]
            continue
        if parents:
            arities[parents[-1]] += 1
        elif words:
            raise fault("the program is complete before this", token)
        parents += [len(words)] * (at in heads)
        words.append(token)
        arities.append(0)
    if parents or len(tokens) in heads:
        raise fault("this bracket is never closed", words[parents[-1]] if parents else tokens[-1])
    names = []
    for word, arity in zip(words, arities, strict=True):
        barred = len(word[0]) > 2 and word[0][0] == word[0][-1] == "|"
        try:
            names.append(stored(word[0][1:-1] if barred else word[0], arity))
        except GemsError as error:
            raise fault(error.cause, word) from None
    return unchecked(tuple(names), tuple(arities)).within_limits()
