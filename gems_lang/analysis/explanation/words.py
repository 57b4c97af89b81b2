"""A fitted model in a psychologist's words: the names of its mechanisms, and what it does."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gems_lang.analysis.explanation.causes import (
    DELAY,
    FAILURE_NAMES,
    NOISE,
    has_noise,
    time_name,
    varying_times,
)
from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Operator
from gems_lang.plumbing.formatting import listed, sentence
from gems_lang.scoring.evidence.paths import Paths, wait_name
from gems_lang.scoring.evidence.totals import Behaviour

_TIMED = {
    "switch": "conflict between responses",
    "priming": "priming of the response",
    "shift": "a shift of attention",
}
_MECHANISMS = {
    effects.SCAN_ALL: "an exhaustive scan of memory",
    effects.SCAN_TO_MATCH: "a self-terminating scan of memory from the newest item",
    effects.SCAN_FROM_FIRST: "a self-terminating scan of memory from the oldest item",
    effects.SEARCH: "a serial, self-terminating search",
    effects.SPOT: "detection at a glance",
    effects.WITHHOLD: "a response that is prepared and then cancelled",
    effects.RACE: "a race of evidence to a threshold",
    effects.RACE_TWO: "a race driven by the difference of two numbers",
    **dict.fromkeys(effects.LIKENESS_RACES, "a race driven by likeness"),
}
_DEFAULT = "a default response, prepared in advance"
_PARALLEL = "a parallel match against memory"
# These failures are theories of memory or search. The others only give the errors a source.
_THEORIES = ("fade-time", "fade-load", "interference", "give-up")
_SCANS = {
    effects.SCAN_ALL: "with every item in memory in turn, even after a match",
    effects.SCAN_TO_MATCH: "with the items in memory one by one, newest first, until one matches",
    effects.SCAN_FROM_FIRST: "with the items in memory one by one, oldest first, until one matches",
}
_UNTIL = "until one response reaches its threshold"
_MOST_NODES = 60


def mechanisms(behaviour: Behaviour) -> list[str]:
    """What makes a model a theory, most telling first. A plain one has nothing."""
    paths, values = behaviour.paths, behaviour.values
    names = [
        _PARALLEL if op.effect in effects.SCANS and not op.item_time else _MECHANISMS[op.effect]
        for op in paths.operators
        if op.effect in _MECHANISMS
    ]
    if len(np.unique(paths.level[paths.race > 0])) > 1:
        names.append("a threshold that depends on what is shown")
    varying = varying_times(behaviour)
    timed = _TIMED | ({"switch": _DEFAULT} if _Teller(paths).only_replaces_a_default() else {})
    names += [timed[name] for name in varying if name in timed]
    # A wrong response that is prepared first shows in errors, even if changing it takes no time.
    changes = paths.forms[paths.flawless, paths.columns.index("switch")]
    names += [timed["switch"]] * bool(values["early-stop"] and np.ptp(changes))
    causes = {time_name(name, paths) for name in varying}
    if "going through the items" in causes and _MECHANISMS[effects.SEARCH] not in names:
        names.append("a look at every item in turn")
    names += ["extra steps on some trials"] * ("extra steps" in causes)
    names += [DELAY] * (DELAY in causes)
    names += [FAILURE_NAMES[name] for name in _THEORIES if values.get(name)]
    names += [NOISE] * has_noise(behaviour)
    return list(dict.fromkeys(names))


def sentences(behaviour: Behaviour) -> list[str]:
    """What a model does on a trial when no step fails."""
    if behaviour.paths.program.size > _MOST_NODES:
        return ["The model is too long to put into a few sentences; read its steps."]
    clauses = list(_Teller(behaviour.paths).tell(0))
    subjects = ["the model", *["it"] * len(clauses)]
    return [
        sentence(clause.removeprefix("^") if clause.startswith("^") else f"{subject} {clause}")
        for subject, clause in zip(subjects, clauses, strict=False)
    ] or ["The model does nothing."]


class _Teller:
    """Walks a program, and keeps track in words of what is attended, stored, asked and prepared.

    A clause follows "it", unless it starts with ^ and has its own subject. `prepared` is a
    response, or 0 for one that depends on the trial.
    """

    def __init__(self, paths: Paths) -> None:
        self.paths, self.operators, self.program = paths, paths.operators, paths.program
        self.labels = [one.label for one in paths.experiment.stimuli]
        self.attended, self.question = "what it attends to", "it sees anything"
        self.stored: list[str] = []
        self.prepared: int | None = None

    def tell(self, at: int) -> Iterator[str]:
        op, children = self.operators[at], self.program.children(at)
        if op.effect == effects.SEQUENCE:
            for child in children:
                yield from self.tell(child)
        elif op.effect == effects.BRANCH:
            yield from self._branch(*children)
        elif children:
            yield self._loop(op, children[0])
        elif (
            op.effect in effects.RACES
            or effects.EFFECTS[op.effect].writes == effects.WRITES_RESPONSE
        ):
            yield self._response(at, op)
            self.prepared = op.response
        elif clause := self._step(at, op):
            yield clause

    def _joined(self, at: int) -> str:
        parts, has_subject = [], False
        for clause in self.tell(at):
            is_whole = clause.startswith("^")
            parts.append(clause[1:] if is_whole else "it " * (not has_subject) + clause)
            has_subject = not is_whole
        return listed(parts) if parts else ""

    def _branch(self, test: int, then: int, otherwise: int) -> Iterator[str]:
        yield from self.tell(test)
        question, before = self.question, (self.attended, self.prepared)
        yes, prepared = self._joined(then), self.prepared
        self.attended, self.prepared = before
        no = self._joined(otherwise)
        self.prepared = prepared if prepared == self.prepared else 0
        if yes:
            yield f"^if {question}, {yes}" + f"; otherwise {no}" * bool(no)
        elif no:
            yield f"^unless {question}, {no}"

    def _loop(self, op: Operator, body: int) -> str:
        if op.effect not in (effects.FOR_EACH, effects.SEARCH):
            how = f"{op.count} times" if op.effect == effects.LOOP else "until the result is true"
            return f"repeats this {how}: {self._joined(body) or 'a look'}"
        items, self.attended = self.labels[op.stimulus], "the item"
        inside = self.operators[body : body + self.program.spans[body]]
        does = self._joined(body)
        if op.effect == effects.FOR_EACH and [one.effect for one in inside] == [effects.STORE]:
            return f"holds {items} in memory"
        each = f" (for each, {does})" * bool(does)
        if op.effect == effects.FOR_EACH:
            return f"goes through all of {items} one by one{each}"
        clause = f"goes through {items} one by one{each}, and stops as soon as {self.question}"
        self.question = "it finds one"
        return clause

    def _response(self, at: int, op: Operator) -> str:
        responses, source = self.paths.experiment.responses, self.attended
        if op.effect in effects.RACES:
            held = self.stored[-1] if self.stored else "what it holds"
            evidence = {
                effects.RACE: f"from {source}",
                effects.RACE_TWO: f"on whether {source} is larger than {held}",
                effects.RACE_ALIKE: f"on how like {held} {source} is",
                effects.RACE_TO_LIKEST: f"for the place whose item is most like {source}",
                effects.RACE_TO_UNLIKEST: f"for the place whose item is least like {source}",
            }[op.effect]
            return f"gathers noisy evidence {evidence}, {_UNTIL}"
        if op.effect == effects.WITHHOLD:
            return "cancels that response" if self.prepared is not None else "makes no response"
        is_early = self._may_be_replaced(at)
        if op.effect == effects.RESPOND:
            name = f"“{responses[op.response - 1]}”"
            verb = {None: "answers", op.response: "keeps to"}.get(self.prepared, "switches to")
            return f"prepares {name} in advance" if is_early else f"{verb} {name}"
        source = "the place that it attends to" if op.effect == effects.RESPOND_HERE else source
        if is_early and self.prepared is None:
            return f"first prepares the response that goes with {source}"
        if self.prepared is not None:
            return f"^{source} then confirms or replaces that response"
        return f"gives the response that goes with {source}"

    def only_replaces_a_default(self) -> bool:
        """Whether the one response that may be replaced is the same on every trial. Then nothing
        on screen is in conflict."""
        early = [
            at
            for at, op in enumerate(self.operators)
            if effects.EFFECTS[op.effect].writes == effects.WRITES_RESPONSE
            and self._may_be_replaced(at)
        ]
        if len(early) != 1 or self.operators[early[0]].effect != effects.RESPOND:
            return False
        branches = (at for at, op in enumerate(self.operators) if op.effect == effects.BRANCH)
        arms = ((self.program.children(at)[1], at + self.program.spans[at]) for at in branches)
        return not any(start <= early[0] < end for start, end in arms)

    def _may_be_replaced(self, at: int) -> bool:
        """Whether a later response can run on the same trial."""
        program, skipped = self.program, set()
        for node in (n for n in range(at) if self.operators[n].effect == effects.BRANCH):
            _, then, otherwise = program.children(node)
            if then <= at < otherwise:
                skipped |= set(range(otherwise, node + program.spans[node]))
        later = (self.operators[n] for n in range(at + 1, program.size) if n not in skipped)
        return any(effects.EFFECTS[op.effect].writes == effects.WRITES_RESPONSE for op in later)

    def _step(self, at: int, op: Operator) -> str | None:
        """A step that only looks or asks has no clause: the one that uses it names it."""
        effect, source = op.effect, self.attended
        if effect == effects.LOOK:
            self.attended = self.labels[op.stimulus]
            self.question = f"it sees something at {self.attended}"
        elif effect == effects.LOOK_THERE:
            self.attended, self.question = "what is there", "it sees something there"
            return f"moves its attention to where {source} points"
        elif effect == effects.LOOK_AT_ONSET:
            self.attended, self.question = "what has appeared", "something has appeared"
            return "looks wherever something appears"
        elif effect == effects.STORE:
            self.stored.append(source)
            return f"holds {source} in memory"
        elif effect == effects.RECALL:
            self.attended = f"{self._slot(op.slots[0])} in memory"
        elif effect in (effects.COMPARE, effects.GREATER):
            relation = "matches" if effect == effects.COMPARE else "exceeds"
            self.question = f"{self._slot(op.slots[0])} {relation} {self._slot(op.slots[1])}"
        elif effect in (effects.IS_ITEM, effects.SPOT):
            items = listed((f"“{item}”" for item, _ in op.mapping[:4]), "or")
            items += " or the like" * (len(op.mapping) > 4)
            self.question = f"{source} is {items}"
            if effect == effects.SPOT:
                self.question = "it is"
                return f"sees at a glance whether {items} is among {self.labels[op.stimulus]}"
        elif effect in effects.SCANS:
            self.question = "there is a match"
            how = _SCANS[effect] if op.item_time else "with all of memory at once"
            return f"compares {source} {how}"
        elif effect == effects.SET_THRESHOLD:
            return f"uses threshold {op.count + 1}"
        elif effect == effects.WAIT and op.time:
            return self._wait(at, op)
        elif effect == effects.CUSTOM:
            self.attended, self.question = "the result", "the result is true"
            return f"takes the step “{op.description or op.name}”"
        return None

    def _wait(self, at: int, op: Operator) -> str:
        paths = self.paths
        pause = f"pauses for {paths.experiment.milliseconds(op.time):,} ms"
        if wait_name(at) not in paths.columns:
            return pause
        counts = paths.forms[paths.flawless, paths.columns.index(wait_name(at))]
        return f"{pause} ({DELAY})" if np.ptp(counts) else pause

    def _slot(self, slot: int) -> str:
        return self.stored[-slot] if slot <= len(self.stored) else f"memory slot {slot}"
