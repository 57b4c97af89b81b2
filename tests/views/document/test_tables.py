import csv
import io
import shutil
import subprocess

import pytest
from command import gems
from known_scans import SELF_TERMINATING

from gems_lang.language.files import format_models
from gems_lang.views.document.tables import Table

TABLE = Table(
    "Table 2. Scores", ("name", "n", "SI"), [("a", 1200, -0.12345), ("b", 0, None)], "A note."
)


def named(text):
    return Table(text, (text, "n"), [(text, 1)])


def test_csv_keeps_figures_whole():
    assert TABLE.to_csv() == "name,n,SI\na,1200,-0.12345\nb,0,\n"


def test_markdown_and_latex_round_for_readers():
    assert "| a | 1,200 | -0.123 |\n| b | 0 | – |" in TABLE.to_markdown()
    assert "a & 1,200 & -0.123 \\\\\nb & 0 & -- \\\\" in TABLE.to_latex()
    assert "\\caption{Scores. A note.}" in TABLE.to_latex()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@SUM(A1)", " =1", "\tx"])
def test_a_spreadsheet_calculates_no_name(text):
    assert [row[0] for row in csv.reader(io.StringIO(named(text).to_csv()))] == [f"'{text}"] * 2


def test_markup_in_names_stays_text():
    assert r"| \<b\>a\|b c | 1 |" in named("<b>a|b\nc").to_markdown()
    escaped = r"{[}\textbackslash{}input\{x\} 5\% \& a\_b\textless{}"
    assert named(r"[\input{x} 5% & a_b<").to_latex().count(escaped) == 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("packages", ["amsmath", "amsmath,graphicx"])
def test_latex_compiles_and_with_graphicx_stays_on_the_page(packages, tmp_path):
    header = ["description", *(f"setting-{number}" for number in range(7))]
    wide = Table("Wide", header, [["Answers “left” when they match. " * 5, *range(7)]])
    tables = [table.to_latex() for table in (TABLE, wide, named(r"[\input{x} 5% & a_b< ± ^~#$*"))]
    formulas = gems("timing", "-", "--latex", stdin=format_models([SELF_TERMINATING])).out
    assert formulas
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    text = "\n".join([preamble, *tables, formulas, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(text, "utf-8")
    arguments = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert ("Overfull" in done.stdout) == ("graphicx" not in packages), done.stdout
