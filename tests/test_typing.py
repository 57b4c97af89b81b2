"""What mypy makes of users' calls."""

import inspect
import os
import re
from pathlib import Path
from typing import get_type_hints

import pytest

import gems_lang as gems
from gems_lang.cli.search_options import SearchFlags

ROOT = Path(__file__).parents[1]
FUNCTIONS = [name for name in gems.__all__ if inspect.isfunction(getattr(gems, name))]
IN_MODULES = {
    "language.nodes": "Action Conditional Loop Operation Sequence Wait transform walk",
    "language.convert": "to_nested from_nested to_prefix from_prefix",
    "language.files": "format_models",
    "experiments.deriving": "human_trials with_humans with_conditions with_overrides",
    "rewriting.own_rules": "rule",
    "rewriting.reading": "read_rules parse_rules",
    "rewriting.simplify": "simplify_all merge_duplicates",
    "shrinking.shrink": "outputs trace roles",
    "interop.deap": "Evaluator from_tree to_tree shrink shrinking_offspring",
    "interop.gplearn": "from_program to_program shrink",
    "interop.sklearn": "SegmentVectorizer",
}
RIGHT = [
    *(f"import gems_lang.{module}" for module in IN_MODULES),
    "from gems_lang.language.nodes import Loop, Wait",
    'gems.simplify(Loop(2, gems.parse("(NIL)"))), gems.evaluate([Wait(5)]).fitness.mean()',
    'gems.discover("dmts", seed=1, search="phased", rules="own.rules", out="here").strategies',
    'gems.evolve(start=["(NIL)"], seconds=2, callback=lambda record: record.run > 1).models',
    'gems.validate(hold_out="trials", allow_code=True)',
]
WRONG = [
    'gems.discover(seed="1")',
    'gems.simplify("(NIL)", level="ful")',
    'gems.study(search="phasd")',
    "gems.evolve(population=2.5)",
    "gems.evolve().modles",
    'gems.validate(hold_out="people")',
    'gems.write([], "own.gems", style="indent")',
    'gems.draw("(NIL)", mark="ded")',
    'Loop("2", Wait(5))',
]


def test_mypy_rejects_every_misspelt_or_mistyped_keyword_and_choice(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    misspelt = [f"gems.{name}(*anything, sede=1)" for name in FUNCTIONS]
    for module, names in IN_MODULES.items():
        misspelt += [f"gems_lang.{module}.{name}(*anything, sede=1)" for name in names.split()]
    lines = ["import typing, gems_lang as gems", "anything: typing.Any", *RIGHT, *WRONG, *misspelt]
    script = tmp_path / "calls.py"
    script.write_text("\n".join(lines))
    monkeypatch.chdir(ROOT)
    monkeypatch.setitem(os.environ, "MYPYPATH", str(ROOT))
    out, *_ = api.run([str(script), "--follow-imports=silent"])
    refused = {lines[int(number) - 1] for number in re.findall(r"calls\.py:(\d+): error", out)}
    assert refused == {*WRONG, *misspelt}


def test_the_command_line_has_every_option_that_it_can_spell():
    others = gems.Options.__annotations__.keys() ^ get_type_hints(SearchFlags).keys()
    assert others == {"callback", "watcher", "allow_code"}
