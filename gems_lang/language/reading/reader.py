"""Reading through the Lark grammars: any syntax in, programs, comments and faults out."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lark import Token, UnexpectedToken

from gems_lang.errors import GemsError
from gems_lang.language.families import built_in_arity, checked_name
from gems_lang.language.limits import MAX_NODES, MAX_SHARED_NODES, TOO_LARGE, broken_limit
from gems_lang.language.names import INFIX
from gems_lang.language.program import Program, unchecked
from gems_lang.language.reading.brackets import Unbalanced, top_level_forms
from gems_lang.language.reading.data import Datum, parser
from gems_lang.language.reading.sources import Comment, Passage, Written

_MIXED = (
    "this is an S-expression, but the file starts with a bare name, as call syntax does. "
    "Use one syntax, and start a title or remark with ;"
)
_EXPANDS = f"shared structure adds more than {MAX_SHARED_NODES:,} nodes, the limit for one file"
_WORDS = "these words are not a program. Put a program in brackets, and start a remark with ;"


@dataclass
class Reader:
    """Reads the passages of one file, in one syntax."""

    passage: Passage
    syntax: str
    arities: Mapping[str, int]

    def __post_init__(self) -> None:
        self._nodes_left = MAX_SHARED_NODES + len(self.passage.text)

    def items(
        self, passage: Passage, hand_back: bool
    ) -> Generator[Program | Comment | GemsError, None, Passage | None]:
        """What the passage holds, in order.

        With `hand_back`, stops at the first later form that starts a line, and returns the rest.
        """
        self.passage = passage
        word_line = wordy_line = None
        forms: Iterator[Any] = top_level_forms(parser(self.syntax).lex(passage.text))
        for index, form in enumerate(forms):
            if isinstance(form, Unbalanced):
                yield self.fault(*form)
            elif hand_back and index and form[0].column == 1:
                return passage.part(passage.text[form[0].start_pos :], form[0].line, 1)
            elif form[0].type == "NAME" and form[0].line == word_line:
                if wordy_line != word_line:
                    yield self.fault(_WORDS, form[0])
                wordy_line = word_line
            else:
                word_line = form[0].line if form[0].type == "NAME" else None
                yield from self._form_items(form)
            if self._nodes_left < 0:
                break
        return None

    def fault(self, cause: str, token: Any) -> GemsError:
        """An error that points at a token."""
        return self.passage.fault(cause, token.start_pos, len(token))

    def is_record(self, datum: Datum) -> bool:
        """Whether a datum holds a whole model without being a list, as only JSON's can."""
        return False

    def model(self, root: Datum) -> Program:
        return self.program(root)

    def program(self, root: Datum) -> Program:
        """The program that a datum spells."""
        if root.size > MAX_NODES:
            raise self.fault(TOO_LARGE, root.token)
        names, arities, tokens = [], [], []
        waiting: list[tuple[Datum, Any]] = [(root, None)]
        while waiting:
            datum, reference = waiting.pop()
            reference = reference or (datum.token if datum.shared else None)
            head, *children = datum.elements() if datum.items else [datum]
            tokens.append(reference or head.token)
            if len(children) > 1 and (sign := children[0].name) in INFIX and self.syntax != "calls":
                advice = f"this looks like a formula, a {sign} b. Put the sign first: ({sign} a b)"
                raise self.fault(advice, reference or children[0].token)
            try:
                names.append(self._name(head, children))
            except GemsError as error:
                # A fault in a child, such as Lisp's "...", explains a wrong number of children.
                culprit = next((item for item in (head, *children) if item.fault), head)
                raise self.fault(culprit.fault or error.cause, reference or culprit.token) from None
            arities.append(len(children))
            waiting += [(child, reference) for child in reversed(children)]
        marks = [(token.start_pos, token.start_pos + len(token)) for token in tokens]
        source = Written.cut(self.passage, marks, tokens[0].line, tokens[0].column)
        program = unchecked(tuple(names), tuple(arities), source=source)
        if cause := broken_limit(program.names, program.arities):
            raise self.fault(cause, root.token)
        return program

    def _name(self, head: Datum, children: list[Datum]) -> str:
        if head.name is not None:
            return checked_name(head.name, len(children), self.arities)
        if head.items:
            raise GemsError("an operator's name must come first in a bracket, not another bracket")
        raise GemsError("empty brackets are not a program. The operator NIL is written (NIL)")

    def _form_items(self, form: list[Any]) -> Iterator[Program | Comment | GemsError]:
        parts = [token for token in form if token.type == "COMMENT"]
        if len(parts) < len(form):
            try:
                parts += self._roots(self._parse(form))
            except GemsError as error:
                yield error
        parts.sort(key=lambda part: (part.token if isinstance(part, Datum) else part).start_pos)
        for part in parts:
            if isinstance(part, Token):
                yield self._comment(part)
                continue
            try:
                yield self.model(part)
            except GemsError as error:
                yield error

    def _roots(self, datum: Datum) -> list[Datum]:
        """The programs of a top-level form: itself, or its elements if it is a list of them."""
        first = datum.items[0] if datum.items else datum
        is_list = datum.items is not None and (first.items is not None or self.is_record(first))
        roots = datum.elements() if is_list else [datum]
        self._nodes_left -= sum(root.size for root in roots if root.size <= MAX_NODES)
        if self._nodes_left < 0:
            raise self.fault(_EXPANDS, datum.token)
        return roots

    def _parse(self, form: list[Any]) -> Datum:
        if self.syntax == "calls" and form[0].type == "OPEN":
            raise self.fault(_MIXED, form[0])
        state = parser(self.syntax).parse_interactive("")
        labels: dict[str, list[Datum]] = {}
        try:
            for token in _with_spaced_names(form) if self.syntax == "calls" else form:
                if token.type == "LABEL":
                    token.value = labels[token[1:-1]] = []
                elif token.type == "REFERENCE":
                    token.value = labels.get(token[1:-1])
                if token.type != "COMMENT":
                    state.feed_token(token)
            return state.feed_eof(token)
        except UnexpectedToken as error:
            hint = ". Is a comma missing before it?" if "_COMMA" in error.expected else ""
            raise self.fault(f"{token[:40]!r} is not expected here{hint}", token) from None

    def _comment(self, token: Any) -> Comment:
        before = self.passage.text[token.start_pos - token.column + 1 : token.start_pos]
        passage = self.passage.part(token.value, token.line, token.column)
        return Comment(passage, not before.strip().strip("([\ufeff"))


def _with_spaced_names(form: list[Any]) -> list[Any]:
    """Tokens with the words of one argument joined, for gplearn's `neg(sepal length (cm))`.

    Inside one of our own operators, two words lack a comma instead.
    """
    joined: list[Any] = []
    foreign: list[bool] = []
    in_unit = False
    for token in form:
        last = joined[-1] if joined else token
        follows = foreign[-1:] == [True] and last.type == "NAME" and last.line == token.line
        if in_unit and token.type == "CLOSE":
            in_unit = False
        elif follows and (token.type == "NAME" or (token.endswith(" (") and not in_unit)):
            joined[-1] = last.update(value=f"{last.value}_{token.rstrip(' (')}")
            in_unit |= token.type == "CALL"
        else:
            joined.append(token)
            if token.type == "CALL":
                head = token.rstrip("( \t").upper().rstrip("_").replace("_", "-")
                foreign.append(built_in_arity(head) is None and head != "PROGN")
            elif token.type == "CLOSE":
                del foreign[-1:]
    return joined
