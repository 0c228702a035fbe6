"""report.html: one file that needs no network, and no scripts but to copy a command."""

import base64
import io
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from PIL import Image

from srpl.core.files import write_text
from srpl.report import effects, run_cards, setup_tables
from srpl.report.answer import MEANINGS, Answer
from srpl.report.audit import audit
from srpl.report.entries import Entry
from srpl.report.forest import caption, forest
from srpl.report.rendering import DPI, lay_out
from srpl.report.results import Cell, Results
from srpl.report.verdicts import Verdicts, claim_rows, number_rows

# What a reader can list alone, with the verdicts that belong to each.
GROUPS = {
    "against": ("Contradicted", ("ruled out", "smaller", "contradicted", "not reproduced")),
    "holds": ("Borne out", ("confirmed", "supported", "reproduced")),
    "open": ("Inconclusive", ("inconclusive", "uninformative")),
    "missing": ("Not run, or incomplete", ("not run", "not comparable")),
}
_GROUP_OF = {verdict: group for group, (_, verdicts) in GROUPS.items() for verdict in verdicts}
OWN_SECTIONS = ("table1", "study", "sensitivity")


def write_page(
    path: Path, whole: Results, found: Answer, verdicts: Verdicts, shown: list[Results]
) -> None:
    cards = run_cards.cards_by_task([*shown, whole])
    anchors = {card.anchor for own in cards.values() for card in own}
    templates = Environment(
        loader=PackageLoader("srpl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["entry"] = lambda value: isinstance(value, Entry)
    templates.globals |= {
        "group_of": _GROUP_OF,
        "tags_of_row": _tags_of_row,
        "tags_of_output": _tags_of_output,
        "link_of": lambda entry: _link_of(entry, anchors),
        "entry_for": _entry_for,
        "embedded": lambda picture: _embedded(picture.path.read_bytes()),
    }
    forests = [_drawn(forest(verdicts.gains, narrow)) for narrow in (False, True)]
    whole.library.renderer.finish()  # the page embeds the figures' files
    page = templates.get_template("report.html").render(
        stamp=whole.stamp,
        answer=found,
        meanings=MEANINGS,
        forests=forests,
        forest_note=caption(verdicts.gains),
        groups={group: label for group, (label, _) in GROUPS.items()},
        tallies=verdicts.tallies(),
        gains=effects.gain_rows(verdicts.gains),
        claims=claim_rows(verdicts.rulings),
        numbers={n: number_rows(v for v in verdicts.numbers if v.table == n) for n in (1, 2)},
        sections={each.target.name: each for each in shown if each.target.name in OWN_SECTIONS},
        outputs=[each for each in shown if each.target.name not in OWN_SECTIONS],
        guesses=setup_tables.guess_rows(shown),
        readings=setup_tables.readings(),
        audit=audit(),
        cards=cards,
        chart_size=(run_cards.WIDTH, run_cards.HEIGHT),
        settings=setup_tables.setting_rows(whole),
        provenance=setup_tables.provenance_rows(shown),
    )
    write_text(path, page)


def _link_of(entry: Entry, anchors: set[str]) -> str:
    """To its first series' runs, if the page has them."""
    anchor = run_cards.anchor_of(entry.cells[0]) if entry.cells and not entry.verdict else ""
    return anchor if anchor in anchors else ""


def _entry_for(results: Results, cell: Cell) -> Entry:
    return Entry(f"{results.label(cell.series)} on {cell.series.env}", [cell])


def _tags(groups: Iterable[str], cells: Iterable[Cell]) -> str:
    """A class for each state of the two filters in which it shows."""
    tasks = dict.fromkeys(cell.series.env for cell in cells)
    states = product(["any", *dict.fromkeys(groups)], ["any", *tasks])
    return " ".join(["item", *(f"{group}-{task}" for group, task in states)])


def _tags_of_row(row: list[str]) -> str:
    entries = [each for each in row if isinstance(each, Entry)]
    cells = [cell for entry in entries for cell in entry.cells]
    groups = [_GROUP_OF[entry.main] for entry in entries if entry.verdict]
    lacking = not groups and any(len(cell.runs) < len(cell.planned) for cell in cells)
    return _tags(groups + ["missing"] * lacking, cells)


def _tags_of_output(results: Results) -> str:
    lacking = bool(results.cells) and not results.state.startswith("complete")
    return _tags(["missing"] * lacking, results.cells)


def _drawn(figure: Figure) -> dict[str, Any]:
    file = io.BytesIO()
    lay_out(figure)
    figure.savefig(file, format="png", dpi=1.5 * DPI)
    return _embedded(file.getvalue())


def _embedded(png: bytes) -> dict[str, Any]:
    width, height = Image.open(io.BytesIO(png)).size
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return {"source": source, "width": width, "height": height}
