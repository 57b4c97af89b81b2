"""Regions of operator times, given by constraints: which matter, and which points lie inside."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import le

from gems_lang.analysis.timing.linear import Form, value_at

_TESTED_AT_ONCE = 16
_CLEARANCE = 1e-4
_MOST_NODES = 2_000
_INFEASIBLE = 2


class UndecidedError(Exception):
    """The solver found no point, and did not prove that there is none."""


def undominated(forms: Iterable[Form]) -> list[Form]:
    """The constraints, less those that follow term by term from another or from times ≥ 0."""
    kept: list[Form] = []
    for form in sorted(set(forms), key=lambda form: (sum(form), form)):
        if min(form) < 0 and any(form[:-1]) and not any(all(map(le, k, form)) for k in kept):
            kept.append(form)
    return kept


def essential(forms: Iterable[Form]) -> list[Form]:
    """The constraints that touch their region. The others follow from these."""
    kept = undominated(forms)
    untested = list(kept) if len(kept) > 1 else []
    while untested:
        tested, untested = untested[:_TESTED_AT_ONCE], untested[_TESTED_AT_ONCE:]
        clear = _clear_of_region(tested, kept)
        kept = [form for form in kept if form not in clear]
    return kept


def _clear_of_region(tested: Sequence[Form], region: Sequence[Form]) -> set[Form]:
    """The forms that stay above 0 all over a region. One linear program minimises them all."""
    import numpy as np
    from scipy.optimize import milp
    from scipy.sparse import csc_array

    goals, walls = np.array(tested, float), np.array(region, float)
    blocks = csc_array(np.kron(np.eye(len(goals)), walls[:, :-1]))
    floors = np.tile(-walls[:, -1], len(goals))
    solved = milp(goals[:, :-1].ravel(), constraints=(blocks, floors, np.inf))
    if not solved.success:
        return set()
    lowest = (goals[:, :-1] * solved.x.reshape(len(goals), -1)).sum(axis=1) + goals[:, -1]
    return {form for form, value in zip(tested, lowest, strict=True) if value > _CLEARANCE}


def span_of(forms: Iterable[Form], times: Sequence[int], column: int) -> tuple[int, int | None]:
    """How far one time can move inside a region with the others fixed. None is no upper end."""
    lowest, ends = 0, []
    for form in forms:
        room = value_at(form, times)
        if form[column] > 0:
            lowest = max(lowest, times[column] - room // form[column])
        elif form[column] < 0:
            ends.append(times[column] + room // -form[column])
    return lowest, min(ends, default=None)


def lowest_in_box(form: Form, box: Sequence[tuple[int, int]]) -> int:
    """The least value of a form when each time has its own bounds."""
    return form[-1] + sum(f * ends[f < 0] for f, ends in zip(form[:-1], box, strict=True))


def point_in(forms: Sequence[Form], box: Sequence[tuple[int, int]]) -> tuple[int, ...] | None:
    """Whole times within a box that meet the constraints, or None if there are none."""
    import numpy as np
    from scipy.optimize import milp

    walls = np.array(forms, float)
    solved = milp(
        np.zeros(len(box)),
        integrality=1,
        bounds=tuple(zip(*box, strict=True)),
        constraints=(walls[:, :-1], -walls[:, -1], np.inf),
        options={"node_limit": _MOST_NODES},
    )
    if solved.status == _INFEASIBLE:
        return None
    if solved.x is None:
        raise UndecidedError
    point = tuple(round(ms) for ms in solved.x)
    if any(value_at(form, point) < 0 for form in forms):
        raise UndecidedError
    return point
