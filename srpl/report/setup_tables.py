"""For the report: the settings behind the runs, our guesses among them, and what trained them."""

from collections import defaultdict
from collections.abc import Iterable

from srpl.config.schema import flatten
from srpl.config.settings import declarations
from srpl.config.values import show
from srpl.paper.guesses import GUESSES, READINGS
from srpl.paper.published import published
from srpl.paper.request import Request
from srpl.report.entries import Entry
from srpl.report.metrics import NAMES
from srpl.report.results import Results, Rows
from srpl.report.tables import with_minus
from srpl.runs.resolve import origins


def guess_rows(shown: Iterable[Results]) -> Rows:
    cells = {each.target.name: each.cells for each in shown}
    rows = [["Setting", "Where", "Why it matters", "Its test"]]
    for guess in GUESSES:
        settings = Request().run(guess.example)
        values, sources = flatten(settings), origins(settings)
        given = [
            Entry(f"{key}={show(values[key])}", notes=[f"origin: {sources[key].value}"])
            for key in guess.keys
        ]
        tried = guess.varied_by or guess.keys[0]
        trials = [cell for cell in cells.get(guess.target, []) if tried in cell.series.changes]
        done = sum(len(cell.runs) for cell in trials if not cell.changed)
        state = f"{done} of {sum(len(cell.planned) for cell in trials)} runs at another value"
        test = Entry(guess.test or "None", notes=[state] * bool(trials))
        rows.append([Entry("; ".join(given), items=given), guess.where, guess.why, test])
    return rows


def readings() -> list[str]:
    signs = [
        f"Table 1 gives {method}'s {NAMES[metric]} on {env} as {value.text}: {value.note}."
        for (env, _, method, metric), value in published(1).items()
        if value.mean < 0
    ]
    return [*map(with_minus, signs), *READINGS]


def setting_rows(whole: Results) -> Rows:
    """Each value that a setting takes, with its origin and where it is used."""
    users: dict[tuple[str, str, str], set[tuple[str, str]]] = defaultdict(set)
    for cell in {cell.key: cell for cell in whole.cells}.values():
        settings = cell.planned[0]
        values = flatten(settings)
        for key, origin in origins(settings).items():
            swept = origin.value == "user" and key not in cell.changed
            if key in values and key != "transfer.source":
                source = "the target" if swept else origin.value
                users[key, show(values[key]), source].add((settings.env, settings.algo))
    declared = declarations()
    order, rows = list(declared), [["Setting", "Value", "Origin", "Tasks", "Algorithms", "Meaning"]]
    for (key, value, source), cells in sorted(users.items(), key=lambda i: order.index(i[0][0])):
        tasks, algorithms = (", ".join(sorted(set(names))) for names in zip(*cells, strict=True))
        rows.append([key, value, source, tasks, algorithms, declared[key].meaning])
    return rows


def provenance_rows(shown: Iterable[Results]) -> Rows:
    seconds = defaultdict(list)
    for run in {run.folder: run for results in shown for run in results.runs}.values():
        sittings, record = run.sittings, run.record
        commits = dict.fromkeys(str(each.get("commit"))[:12] for each in sittings)
        chips = dict.fromkeys(filter(None, (s.get(k) for s in sittings for k in ("cpu", "gpu"))))
        packages = [f"{name} {version}" for name, version in record["packages"].items()]
        made = (", ".join(map(str, each)) for each in (commits, chips, record["blas"], packages))
        seconds[*made].append(record["seconds"])
    rows = [["Runs", "Hours by the clock", "Commit", "Hardware", "BLAS", "Packages"]]
    return rows + [
        [str(len(times)), f"{sum(times) / 3600:.2f}", *made] for made, times in seconds.items()
    ]
