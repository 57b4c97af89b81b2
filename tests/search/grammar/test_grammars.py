import random
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gems_lang as gems
from gems_lang.search.grammar.productions import search_space
from gems_lang.search.options import SearchOptions
from gems_lang.search.run import SearchRun

THEORY = (Path(__file__).parents[3] / "examples/perceive-decide-respond.grammar").read_text()
DMTS = gems.experiment()
LEAVES = ["NIL", "PUT-STM", "INPUT-LEFT", "INPUT-TARGET", "WAIT-700", "RESPOND-LEFT", "COMPARE-1-2"]
BRANCHING = {"IF": 3, "PROG2": 2, "PROG3": 3, "DOTIMES-2": 1}


def under(text, task=DMTS, **changes):
    return replace(task, search=replace(task.search, grammar=text, grammar_name="g", **changes))


def individuals(task, search, seed=0, generations=6, population=150):
    run = SearchRun(task, SearchOptions(search, population, generations), seed)
    while not run.done:
        run.step()
        yield from map(run.population.program, range(len(run.population.models)))


@st.composite
def grammars(draw):
    rules = range(draw(st.integers(1, 4)))
    branching = st.sampled_from(sorted(BRANCHING)).flatmap(
        lambda name: st.tuples(st.just(name), *[st.sampled_from(rules)] * BRANCHING[name])
    )
    leaves = st.lists(st.tuples(st.sampled_from(LEAVES)), min_size=1, max_size=2)
    return [draw(leaves) + draw(st.lists(branching, max_size=3)) for _ in rules]


def derivable(program, position, rules, rule):
    children = program.children(position)
    return any(
        name == program.names[position]
        and all(
            derivable(program, child, rules, kind)
            for child, kind in zip(children, kinds, strict=True)
        )
        for name, *kinds in rules[rule]
    )


@pytest.mark.parametrize("search", ["phased", "archive"])
@settings(max_examples=25)
@given(grammars(), st.integers(3, 40))
def test_every_individual_stays_inside_the_grammar(search, rules, max_size):
    text = "\n".join(
        f"<r{index}> ::= "
        + " | ".join(f"({name} {' '.join(f'<r{k}>' for k in kinds)})" for name, *kinds in rule)
        for index, rule in enumerate(rules)
    )
    for program in set(individuals(under(text, max_size=max_size), search)):
        assert derivable(program, 0, rules, 0), program
        assert program.size <= max_size


@pytest.mark.parametrize("search", ["phased", "archive"])
def test_the_example_theory_is_imposed(search):
    for program in individuals(under(THEORY), search):
        assert program.names[0] == "PROG2"
        assert [name.split("-")[0] for name in program.names[-4:]] == [
            "IF",
            "COMPARE",
            "RESPOND",
            "RESPOND",
        ]
        assert sum(name.startswith("RESPOND") for name in program.names) == 2


def test_the_default_grammar_has_the_papers_operators():
    names = {p.operator.name for p in search_space(DMTS).productions}
    waits = {f"WAIT-{ms}" for ms in (25, 50, 100, 200, 1000, 1500)}
    controls = {"IF", "PROG2", "PROG3", "PROG4", "DOTIMES-2", "DOTIMES-3", "DOTIMES-5"}
    assert names == {*DMTS.operators, *waits, *controls}
    assert len(names) == 26
    fewer = {
        p.operator.name for p in search_space(gems.experiment("dmts", "no-cmp-1-2")).productions
    }
    assert names - fewer == {"COMPARE-1-2"}


def test_weights_set_how_often_a_choice_is_drawn():
    task = under("<m> ::= (NIL) [9] | <other>\n<other> ::= (PUT-STM) | (WAIT-5) [3]")
    drawn = [program.names[0] for program in individuals(task, "phased", 1, 0, 8000)]
    shares = [drawn.count(name) / 8000 for name in ("NIL", "PUT-STM", "WAIT-5")]
    assert shares == pytest.approx([0.9, 0.025, 0.075], abs=0.012)


@pytest.mark.parametrize(
    "text, message",
    [
        ("<m> ::= (INPUT-LFET)", "g:1:10: unknown operator INPUT-LFET. Did you mean INPUT-LEFT?"),
        ("<model> ::= (PROG1 <modle>)", "g:1:20: no rule defines <modle>. Did you mean <model>?"),
        ("<m> ::= (IF <m> <m>) | (NIL)", "IF takes 3 children and has 2"),
        ("<m> ::= (PROG1 <m>)", "can build no finished program"),
        ("<m> ::= <m> | (NIL)", "can stand for itself"),
        ("<m> ::= (NIL) [often]", "a weight is a number"),
        ("<m> ::= (NIL)\n<M> ::= (NIL)", "g:2:1: <m> is defined twice"),
        ("<m> ::= (LOOK-*)", "matches LOOK-*"),
        ("<m> ::= (NIL", "g:1:12: the file ends inside a rule"),
        ("", "ends early"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(gems.GemsError) as caught:
        search_space(under(text))
    assert message in str(caught.value)


def test_fuzzed_grammars_fail_only_with_a_place():
    draws, refused = random.Random(3), 0
    for _ in range(400):
        text = THEORY
        for _ in range(draws.randint(1, 3)):
            at = draws.randrange(len(text))
            text = (
                text[:at]
                + draws.choice(["", *"()<>[]|*;\n\0é", "::=", "1e999"])
                + text[at + draws.randint(0, 9) :]
            )
        try:
            search_space(under(text))
        except gems.GemsError as error:
            assert error.place.line and error.place.column
            refused += 1
    assert refused > 100
