"""Reports in headless Chromium. Without one these tests are skipped, but never in CI."""

import os
import re
import shlex
import shutil
from functools import cache

import pytest
from command import gems
from reports import PERSON, SIMON, SOLVERS, TAG, awkward_experiment, files_of, simulated_task
from searches import TINY

from gems_lang.experiments.loading.load import experiment
from gems_lang.language.files import read
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.scores import evaluate
from gems_lang.views.papers.map import MOST_POINTS
from gems_lang.workflows.design import design
from gems_lang.workflows.discover import discover
from gems_lang.workflows.fit import fit
from gems_lang.workflows.individuals import individuals
from gems_lang.workflows.predict import predict
from gems_lang.workflows.recover import recover
from gems_lang.workflows.study import study
from gems_lang.workflows.validate import validate

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# The middle of the mark that lies furthest from the first model's, which is drawn last.
FURTHEST = """() => {
  const marks = [...document.querySelectorAll("#points use")].reverse();
  const along = (mark, axis) => mark.getAttribute(axis) - marks[0].getAttribute(axis);
  const gap = (mark) => Math.hypot(along(mark, "x"), along(mark, "y"));
  const mark = marks.reduce((one, other) => (gap(other) > gap(one) ? other : one));
  mark.scrollIntoView({ block: "center" });
  const at = new DOMPoint(mark.x.baseVal.value, mark.y.baseVal.value);
  const { x, y } = at.matrixTransform(mark.ownerSVGElement.getScreenCTM());
  return [marks.indexOf(mark), x, y];
}"""
UNFOLD = "document.querySelectorAll('details').forEach((fold) => (fold.open = true))"
# Whatever reaches past the sheet, or hides some of its content. Bars on a timeline may cut text.
CLIPPED = """() => [...document.querySelectorAll("main *:not(svg *, .lane *)")].filter((one) => {
  const hides = getComputedStyle(one).overflow !== "visible" && !one.matches("svg, img");
  const cut = one.scrollWidth > one.clientWidth + 1 || one.scrollHeight > one.clientHeight + 1;
  return one.getBoundingClientRect().right > innerWidth + 1 || (hides && cut);
}).map((one) => one.outerHTML.slice(0, 120))"""
# A4, the narrower of the two usual sheets, less the style sheet's margins.
A4 = round((210 - 28) / 25.4 * 96)
PAPERS = ["discover", "study"]
SEARCHES = [*PAPERS, "evidence"]
OTHERS = ["validate", "recover", "individuals", "design", "predict", "fit", "no-ladder"]
with_figures = pytest.mark.parametrize("found", SEARCHES, indirect=True)
with_strategies = pytest.mark.parametrize("found", PAPERS, indirect=True)
both_widths = pytest.mark.parametrize("page", [1280, 375], indirect=True)


@pytest.fixture(scope="module")
def browser():
    missing = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        missing("there is no chromium on the PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


def simon_task(folder):
    values = {"residual": 100, "slip": 0.03, "early-stop": 0.02}
    task, _ = simulated_task(folder, "simon", SIMON, {"switch": 40}, values)
    text = task.read_text("utf-8").replace("the letter's side", TAG).replace("Simon", TAG)
    task.write_text(text, "utf-8")
    return task


def result_of(kind, folder):
    once = {"out": folder / "out", "seed": 1, "jobs": 1}
    if kind in PAPERS:
        more = {"sweep": {"timings.input": [*range(90, 102, 2)]}} if kind == "study" else {}
        options = {"start": SOLVERS, "runs": 1, "out": folder / "out", **more, **TINY}
        return (study if kind == "study" else discover)(awkward_experiment(folder), **options)
    task = simon_task(folder)
    models = [SIMON, "(PROG2 (INPUT-LETTER) (RESPOND-WITH))"]
    return {
        "evidence": lambda: discover(task, **once),
        "no-ladder": lambda: discover(task, evaluations=1, population=2, **once),
        "validate": lambda: validate(task, folds=2, **once),
        "recover": lambda: recover({TAG: SIMON}, task, repeats=1, participants=5, **once),
        "individuals": lambda: individuals(task, participants=f"{PERSON}1", **once),
        "design": lambda: design(models, "deadline=600,900", experiment(task), all_strategies=True),
        "predict": lambda: predict(models, experiment(task)),
        "fit": lambda: fit(models, experiment(task)),
    }[kind]()


@pytest.fixture(scope="module")
def made(browser, tmp_path_factory):
    """Makes each kind of result once, and gives it with the address of its page."""

    @cache
    def make(kind):
        folder = tmp_path_factory.mktemp("private")
        result = result_of(kind, folder)
        if (path := getattr(result, "report", None)) is None:
            (path := folder / "report.html").write_text(result.html, "utf-8")
        return result, path.as_uri()

    return make


@pytest.fixture(params=[*SEARCHES, *OTHERS])
def found(request, made):
    return made(request.param)


@pytest.fixture
def page(request, browser, found):
    """The open report. It must ask for no other file, and log nothing."""
    width = getattr(request, "param", 1280)
    opened = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    requests, errors = [], []
    opened.on("request", lambda asked: requests.append(asked.url))
    opened.on("console", lambda message: errors.append(message.text))
    opened.on("pageerror", errors.append)
    opened.goto(found[1])
    yield opened
    opened.close()
    assert {url.partition("#")[0] for url in requests if not url.startswith("data:")} == {found[1]}
    assert errors == []


def saved(page, link, folder):
    with page.expect_download() as download:
        link.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


@with_strategies
@both_widths
def test_a_click_on_a_point_shows_its_model_by_number(page, found):
    models, shown = found[0].clustering.models, page.locator("[data-field=program]")
    assert parse(shown.text_content()) == models[0]
    index, x, y = page.evaluate(FURTHEST)
    page.mouse.click(x, y)
    number = int(page.locator("[data-field=title]").text_content().split()[1].replace(",", ""))
    assert parse(shown.text_content()) == models[number - 1] != models[0]
    assert len(models) > MOST_POINTS or number == index + 1
    link = page.locator("#chosen [data-field=name]")
    link.click()
    assert page.locator(f"{link.get_attribute('href')} > .inside").is_visible()


@with_strategies
def test_the_arrow_keys_cross_the_map_and_no_point_is_grey(page):
    def ring():
        return [float(page.locator("#ring").get_attribute(axis)) for axis in ("cx", "cy")]

    page.locator("#points").focus()
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    before = ring()
    page.keyboard.press("ArrowRight")
    assert ring()[0] > before[0]
    assert "The others" not in page.locator(".legend").text_content()


@with_figures
def test_links_change_the_address_move_the_focus_and_can_be_undone(page):
    for name in ("how-to-repeat-this", "methods"):
        page.click(f"nav a[href='#{name}']")
        page.wait_for_function(f"document.activeElement.id === '{name}'")
        assert page.url.endswith(f"#{name}")
    page.go_back()
    page.wait_for_function("document.activeElement.id === 'how-to-repeat-this'")
    assert page.url.endswith("report.html#how-to-repeat-this")


@with_figures
@both_widths
def test_names_stay_text_and_everything_fits_the_screen(page):
    page.evaluate(UNFOLD)
    assert page.locator(".lead").text_content().startswith(TAG)
    assert TAG in "".join(page.locator("pre.steps").all_text_contents())
    assert page.locator("header b, h3 b, td b, pre b, dd b, #chosen b b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


@pytest.mark.parametrize("found", OTHERS, indirect=True)
@pytest.mark.parametrize("page", [375], indirect=True)
def test_the_other_pages_keep_names_as_text_and_fit_a_phone(page):
    page.evaluate(UNFOLD)
    assert TAG in page.locator("main").text_content()
    assert page.locator("header b, td b, th b, pre b, dd b, summary b, b b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("found", ["validate", "recover", "individuals"], indirect=True)
def test_a_test_of_models_is_repeated_by_its_command(page, found, tmp_path, monkeypatch):
    folder = found[0].report.parent
    page.evaluate(UNFOLD)
    for link in page.locator("#how-to-repeat-this a[download]").all():
        saved(page, link, tmp_path)
    # People's trials are only in the folder.
    shutil.copy(next(folder.glob("experiment-*.toml")), tmp_path)
    monkeypatch.chdir(tmp_path)
    command = shlex.split(page.locator("#how-to-repeat-this .command").text_content())
    done = gems(*command[1:], "--out", "again", "--jobs", 1)
    assert done.status == 0, done.err
    again, first = (read(one / "fitted.gems") for one in (tmp_path / "again", folder))
    assert list(evaluate(again).fitness) == list(evaluate(first).fitness)


@pytest.mark.parametrize("page", [A4], indirect=True)
def test_nothing_is_clipped_in_print(page):
    page.evaluate(UNFOLD)
    page.locator("pre").first.evaluate("(one) => one.append('long '.repeat(99), 'x'.repeat(300))")
    assert page.evaluate(CLIPPED), "on a screen, a long line scrolls"
    page.emulate_media(media="print")
    assert page.evaluate(CLIPPED) == []


@with_figures
def test_each_figure_can_be_saved(page, found, tmp_path):
    links = page.locator("figcaption a[download]").all()
    assert len(links) == 2 * page.locator("figure img").count() > 0
    for link in links:
        path = saved(page, link, tmp_path)
        assert path.read_bytes() == (found[0].report.parent / "figures" / path.name).read_bytes()


@with_strategies
def test_each_copied_program_scores_as_its_card_says(page, found):
    copy = found[0].report.parent / "copied.txt"
    for card in page.locator(".card").all():
        copy.write_text(card.locator("pre.program").first.text_content(), "utf-8")
        stated = re.search(r"Fitness ([\d.]+)", card.locator("summary").first.text_content())[1]
        assert f"{evaluate(read(copy)[0]).fitness:.4f}" == stated


@with_strategies
def test_the_page_alone_is_enough_to_repeat_it(page, found, tmp_path, monkeypatch):
    page.evaluate(UNFOLD)
    for link in page.locator("#how-to-repeat-this a[download]").all():
        saved(page, link, tmp_path)
    monkeypatch.chdir(tmp_path)
    command = shlex.split(page.locator("#how-to-repeat-this .command").text_content())
    done = gems(*command[1:], "--out", "again", "--jobs", 1)
    assert done.status == 0, done.err
    again, first = files_of(tmp_path / "again"), files_of(found[0].report.parent)
    figures = [name for name in first if name.startswith(("figures/", "tables/"))]
    assert [name for name in figures if again[name] != first[name]] == []
    assert found[0].report.parent.parent.name not in page.content()


by_evidence = pytest.mark.parametrize("found", ["evidence"], indirect=True)


@by_evidence
def test_the_first_screen_has_every_answer(page):
    names = [
        "Explanation",
        "Estimates",
        "Fit",
        "Misses",
        "Assumed",
        "Rivals that tie",
        "Validation",
    ]
    assert page.locator("#summary dt").all_text_contents() == names
    box = page.locator("#summary").bounding_box()
    assert box["y"] + box["height"] <= page.viewport_size["height"]
    assert "conflict between responses" in page.locator("h1").text_content()


@by_evidence
def test_each_copied_rung_has_its_total(page, found):
    ladder, copy = found[0].ladder, found[0].report.parent / "copied.txt"
    copy.write_text("".join(page.locator("pre.program").all_text_contents()), "utf-8")
    totals = sorted(one.total for one in (*ladder.rungs, *ladder.rivals))
    assert sorted(evaluate(read(copy)).fitness) == pytest.approx(totals)
    assert len(totals) > 1


@by_evidence
def test_the_command_repeats_it_in_its_folder_and_no_one_is_named(
    page, found, tmp_path, monkeypatch
):
    folder = found[0].report.parent
    monkeypatch.chdir(folder)
    command = shlex.split(page.locator("#how-to-repeat-this .command").text_content())
    assert gems(*command[1:], "--out", tmp_path, "--jobs", 1).status == 0
    drawn = {"ladder", "distributions", "quantiles", "speed-accuracy", "delta"}
    assert {path.stem for path in (folder / "figures").iterdir()} == drawn
    assert files_of(tmp_path / "figures") == files_of(folder / "figures")
    assert PERSON not in page.content() and folder.parent.name not in page.content()
