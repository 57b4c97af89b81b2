from command import gems
from corpora import CORPORA, models_of

from gems_lang.language.files import format_models


def test_workers_give_what_one_process_gives(tmp_path):
    rules = tmp_path / "own.rules"
    rules.write_text("unsound: (WAIT-25) => (WAIT-50)\n")
    text = format_models(models_of(CORPORA[0])[:450])
    arguments = ("simplify", "-", "--rules", rules, "--explain", "--keep-duplicates")
    alone, shared = gems(*arguments, stdin=text), gems(*arguments, "--jobs", 2, stdin=text)
    assert alone.status == 0
    assert "was refused" in alone.err
    assert shared == alone


def test_a_bad_number_of_jobs_is_refused():
    assert "jobs must be" in gems("simplify", "-", "--jobs", 0, stdin="(NIL)").err
