"""`gems run --stream`: one line of JSON for each line of input, for another system's loop."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, BinaryIO

from gems_lang.cli.options import ExperimentChoice
from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.headers import Headers
from gems_lang.language.limits import MAX_LINE_BYTES
from gems_lang.language.program import Context, Parameters, Program, Times, unchecked
from gems_lang.language.reading.parsing import parse_part
from gems_lang.language.reading.sources import Passage
from gems_lang.machine.workload import backend_to_run, shared_machine
from gems_lang.plumbing.text import STDIN, decode, file_label
from gems_lang.scoring.scores import scores_in

_FILE = file_label(STDIN)
_KEPT = 32
_BLANK = Program(("WAIT-0",), (0,))


def serve(choice: ExperimentChoice) -> None:
    """Answer each line of standard input until it ends. No line stops the process."""
    session = _Session(choice)
    for number, line in enumerate(_lines(sys.stdin.buffer) if sys.stdin else (), 1):
        try:
            answer = session.answer(line, number)
        except GemsError as error:
            answer = _refusal(error, number)
        except Exception as error:  # A user's Python operator can raise anything.
            answer = {"error": repr(error), "line": number}
        sys.stdout.write(json.dumps(answer, allow_nan=False) + "\n")
        sys.stdout.flush()


def _lines(source: BinaryIO) -> Iterator[bytes | None]:
    """Each line as it arrives, or None for one that is too long to hold."""
    while line := source.readline(MAX_LINE_BYTES + 1):
        fits = len(line) <= MAX_LINE_BYTES or line.endswith(b"\n")
        while not fits and line and not line.endswith(b"\n"):
            line = source.readline(MAX_LINE_BYTES)
        yield line if fits else None


def _refusal(error: GemsError, number: int) -> dict[str, Any]:
    place = error.place
    if place is None or place.file == _FILE:
        return {"error": error.cause, "line": number, "column": place and place.column}
    return {"error": f"{place}: {error.cause}", "line": number, "column": None}


@dataclass(frozen=True)
class _LoadingOnce(ExperimentChoice):
    """A choice that reads each experiment's files once."""

    loaded: dict[Context | None, Experiment] = field(default_factory=dict)

    def load(self, context: Context | None = None) -> Experiment:
        if context not in self.loaded:
            if len(self.loaded) >= _KEPT:
                self.loaded.clear()
            self.loaded[context] = super().load(context)
        return self.loaded[context]


class _Session:
    """What lasts from line to line: the comments in force and their experiments."""

    def __init__(self, choice: ExperimentChoice) -> None:
        self._choice = _LoadingOnce(**vars(choice))
        self._choice.load()
        self._headers = Headers()
        self._prepared = lru_cache(_KEPT)(self._prepare)

    def answer(self, line: bytes | None, number: int) -> dict[str, Any]:
        if line is None:
            raise GemsError(f"this line is over the limit of {MAX_LINE_BYTES >> 20} MiB")
        headers, seen = self._headers, self._headers.count
        programs = parse_part(Passage(_FILE, decode(line), number), headers)
        if len(programs) > 1:
            cause = f"expected one model on a line, and found {len(programs)}"
            raise GemsError(cause, programs[1].place())
        if programs:
            return self._score(programs[0])
        if headers.count == seen:
            raise GemsError("there is no model on this line", Place(_FILE, number))
        bound, experiment = self._bound(headers.applied(_BLANK))
        origin = experiment.origin
        names = {key: getattr(origin, key) for key in ("experiment", "setting", "overrides")}
        return names | {"times": {}} | bound.own_values()

    def _score(self, program: Program) -> dict[str, Any]:
        bound, experiment = self._bound(program)
        programs = [unchecked(program.names, program.arities, bound, program.source)]
        machine = shared_machine(experiment, backend_to_run({experiment: programs}))
        return scores_in(machine, programs, machine.score(programs), None)[0].to_json()

    def _bound(self, model: Program) -> tuple[Program, Experiment]:
        return self._prepared(model.context, model.times, model.parameters)

    def _prepare(
        self, context: Context | None, times: Times, parameters: Parameters
    ) -> tuple[Program, Experiment]:
        """A blank model as the options bind it under some comments, and its experiment."""
        [bound] = self._choice.bind(
            [replace(_BLANK, context=context, times=times, parameters=parameters)]
        )
        return bound, experiment_for(bound)
