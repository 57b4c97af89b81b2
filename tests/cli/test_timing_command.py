import subprocess
import sys
from pathlib import Path

import command
import pytest
from command import gems
from readable_models import FIGURE_5, FIRST, SCANNER


def test_json_means_give_the_scored_times():
    scores = gems("run", FIGURE_5, "--json", "--setting", "timings-1").json
    formulas = gems("timing", FIGURE_5, "--json", "--setting", "timings-1").json
    for formula, score in zip(formulas, scores, strict=True):
        assert eval(formula["mean"], formula["times"]) == score["response_time"]
        assert all(eval(text, formula["times"]) for text in formula["inequalities"])


def test_text_shows_formulas_inequalities_and_ranges():
    out = gems("timing", "-", "-e", "sternberg", "--sensitivity", stdin=SCANNER).out
    assert "size-2: input + output + cognitive + syntax + 2*scan + 400 = " in out
    assert "6*input + 5*stm + 2*syntax <= 1200" in out
    assert "formulas hold for" in out and "stays good for" in out


def test_users_text_stays_text_in_latex():
    names = 'conditions={"50% $x_1"={}, other={}}'
    out = gems("timing", "-", "--latex", "--set", names, stdin=str(FIRST)).out
    assert r"\text{50\% \$x\_1}" in out


def test_a_fitted_file_reproduces_its_score():
    fitting = ["timing", "-", "-e", "dmts-lapses", "--fit", "30%"]
    fitting += ["--fit", "noise.lapse.probability=0.1:0.2"]
    text = gems(*fitting, stdin=str(FIRST)).out
    fit = gems(*fitting, "--json", stdin=str(FIRST)).json[0]["fit"]
    assert "Not identifiable" in text and "at its lower bound" in text
    assert gems("run", "-", "--json", stdin=text).json[0]["fitness"] == fit["fitness"]


def test_plots_are_numbered_and_never_overwritten(tmp_path):
    assert gems("timing", FIGURE_5, "--out", tmp_path / "fit.svg").status == 0
    assert "91 to 139 ms" in (tmp_path / "fit-1.svg").read_text()
    assert "not good now" in (tmp_path / "fit-2.svg").read_text()
    again = gems("timing", FIGURE_5, "--out", tmp_path / "fit.svg")
    assert again.status == 2 and "--force" in again.err


@pytest.mark.parametrize("more", [["--fit", "thirty"], ["--latex", "--json"], ["--out", "a.gif"]])
def test_bad_usage_is_refused(more):
    finished = gems("timing", FIGURE_5, *more)
    assert (finished.status, finished.out) == (2, "") and finished.err


def test_only_latex_loads_sympy():
    script = (
        "import sys; from command import gems\n"
        "for more in ('--json', '--latex'):\n"
        f"    print(gems('timing', {str(FIGURE_5)!r}, more).status, 'sympy' in sys.modules)"
    )
    helpers = Path(command.__file__).parent
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=helpers, capture_output=True, text=True
    )
    assert ran.stdout.splitlines() == ["0 False", "0 True"], ran.stderr
