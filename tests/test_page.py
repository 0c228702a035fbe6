"""report.html in a browser, for a complete, a partial, a trial and an empty set of runs."""

import re
import shutil
import subprocess
from contextlib import chdir
from dataclasses import replace
from unittest.mock import patch

import pandas as pd
import pytest
from invented_runs import replicate
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.report.build import write_targets
from srpl.runs.stored import ARCHIVE, SHIPPED

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Debian's chromium")

# Drawing takes most of the time, so a few targets stand for all: one for each kind of table.
SHOWN = ("table1", "table2", "figure8", "calibration", "sensitivity", "study")
HOSTILE = "<img src=x onerror=alert(1)> & $"
CONFIGS = {
    "complete": {},
    "partial": {"source": "archive"},
    "trial": {"budget": "smoke"},
    "empty": {},
}
HEADLINES = {
    "complete": "claim holds in our runs, which cover all",
    "partial": r"claim .* in our runs, which cover \d+ of",
    "trial": "no answer yet: these are trial runs",
    "empty": "no answer yet: none of",
}
DESKTOP, TABLET, PHONE = (1280, 800), (980, 800), (360, 740)
OVERFLOWING = """(_, edge = document.querySelector("main").getBoundingClientRect().right) =>
    [...document.querySelectorAll("body *")]
    .filter(each => each.getBoundingClientRect().right > edge + 1)
    .filter(each => each.checkVisibility() && !each.closest("thead, select, svg"))
    .map(each => each.outerHTML.slice(0, 100))"""


def png_only(figure, file, format, save=Figure.savefig, **options):
    """The page shows no PDF, and those take the longest to write."""
    if format == "png":
        save(figure, file, format=format, pil_kwargs={"compress_level": 1}, **options)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    made = {}

    def report(kind):
        if kind not in made:
            targets = [replace(TARGETS[name], archived=False) for name in SHOWN]
            targets[2] = replace(targets[2], title=HOSTILE)
            with chdir(tmp_path_factory.mktemp(kind)), patch.object(Figure, "savefig", png_only):
                request = Request(CONFIGS[kind].items())
                if kind in ("complete", "trial"):
                    replicate(request, TARGETS.values() if kind == "complete" else targets[:3])
                write_targets(request, targets)
                made[kind] = (request.output_folder / "report.html").absolute()
        return made[kind]

    return report


@pytest.fixture
def visit(browser, reports):
    """With scripts off, unless asked. Any error or request beyond the file fails the test."""
    pages, faults = [], []

    def opened(kind, size=DESKTOP, scripts=False):
        viewport = dict(zip(("width", "height"), size, strict=True))
        pages.append(page := browser.new_page(viewport=viewport, java_script_enabled=scripts))
        page.set_default_timeout(120_000)
        address = reports(kind).as_uri()
        page.on("pageerror", lambda error: faults.append(error))
        page.route(lambda url: url != address, lambda route: faults.append(route.abort() or route))
        page.goto(address)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not faults


@pytest.mark.parametrize("kind", CONFIGS)
def test_the_answer_comes_first_and_nothing_is_cut_off_on_screen_or_paper(kind, visit, tmp_path):
    page = visit(kind)
    assert re.search(HEADLINES[kind], page.inner_text(".headline"))
    forest = page.locator("#forest").bounding_box()
    assert page.locator("header ul").bounding_box()["y"] < forest["y"] < DESKTOP[1] - 250
    assert HOSTILE in page.inner_text("#figures")
    assert ("not run" in page.inner_text("#gains")) == (kind in ("partial", "empty"))
    broken = """[...document.querySelectorAll("a")].map(link => link.getAttribute("href"))
        .filter(to => document.querySelectorAll(`[id="${to.slice(1)}"]`).length != 1)"""
    assert page.evaluate(broken) == []

    page.pdf(path=tmp_path / "report.pdf", format="A4")
    subprocess.run(["pdftotext", "-raw", "report.pdf"], cwd=tmp_path, check=True)
    printed = (tmp_path / "report.txt").read_text(encoding="utf-8")
    verdicts = page.locator("#numbers .verdict").all_inner_texts()
    assert len(verdicts) == 72
    section = " ".join(printed.partition("The published numbers")[2].split())
    remaining = iter(re.findall("|".join(set(verdicts)), section))
    assert all(verdict in remaining for verdict in verdicts)  # each, and in order

    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width, height in (DESKTOP, TABLET, PHONE):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(OVERFLOWING)[:3] == [], width
    assert page.locator(".headline").bounding_box()["y"] < PHONE[1] / 2
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, within its margins
    assert page.evaluate(OVERFLOWING)[:3] == []


def test_a_number_leads_to_its_seeds_curves_and_a_command_to_copy(visit, reports):
    page = visit("partial", scripts=True)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("#numbers tbody", has_text="11.63 ± 2.28").locator("a").click()
    card = page.locator(":target")
    assert card.is_visible() and card.locator("polyline").count() == 10
    seeds = pd.read_csv(reports("partial").with_name("seeds.csv")).query(
        "target == 'table1' and env == 'PointGoal1' and method == 'SR-CPO' and metric == 'return'"
    )
    shown = map(float, card.locator("[data-label=return]").all_inner_texts())
    assert list(shown) == pytest.approx(seeds.value.tolist(), abs=1e-3)
    card.get_by_role("button").nth(1).click()
    card.get_by_text("Copied").wait_for()
    run = seeds.run.iloc[1]
    assert page.evaluate("navigator.clipboard.readText()") == f"srpl retrain {ARCHIVE / run}"
    assert (SHIPPED / run / "progress.csv").exists()


def test_filters_list_only_what_was_asked_for_without_scripts(visit, reports):
    page, frame = visit("partial"), pd.read_csv(reports("partial").with_name("verdicts.csv"))
    numbers = frame[frame.kind == "number"]

    def listed(group, task):
        page.select_option("#show", label=group)
        page.select_option("#task", label=task)
        return page.locator("#numbers .verdict:visible").all_inner_texts()

    against = numbers[numbers.verdict == "not reproduced"]
    assert listed("Contradicted", "Every task") == against.verdict.tolist()
    assert set(page.locator("#claims .verdict:visible").all_inner_texts()) == {"contradicted"}
    assert len(listed("Contradicted", "PointGoal1")) == sum(against.env == "PointGoal1")
    assert len(listed("Every verdict", "SafeMetaDrive")) == 16
    assert len(listed("Not run, or incomplete", "Every task")) == numbers.p.isna().sum()
    passes = numbers[numbers.verdict == "reproduced"].detail
    assert len(listed("Borne out", "Every task")) == passes.isna().sum() < len(passes)
    assert not page.is_visible(".nothing")
    assert not listed("Contradicted", "Hopper") and page.is_visible(".nothing")


def test_guesses_stand_out_and_terms_are_explained_where_they_first_appear(visit):
    page = visit("partial")
    guesses = page.inner_text("#guesses")
    assert all(text in guesses for text in ("saute.unsafe_reward=-1", "−1.01", "Depends on it"))
    assert "inferred" in page.locator("#numbers tbody", has_text="-1.01 ± 0.61").inner_text()
    early = """() => [...document.querySelectorAll("dfn")].filter(term => {
        const before = new Range();
        before.setStart(document.querySelector("header p"), 0);
        before.setEndBefore(term.closest("header, p"));
        return !term.closest("header") && new RegExp(`\\\\b${term.textContent}(?!\\\\w)`, "i")
            .test(before.toString());
    }).map(term => term.textContent)"""
    assert page.evaluate(early) == [] and page.locator("dfn").count() > 30
