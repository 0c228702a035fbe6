"""The answer in plain words: whether the main claim holds, on what evidence, with what gaps."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from srpl.paper.study import QUESTIONS
from srpl.report.claim_verdicts import Ruling
from srpl.report.effect_verdicts import ALL, Gain
from srpl.report.metrics import NAMES, SIGNS
from srpl.report.results import Results
from srpl.report.study_answers import Test, run_tests
from srpl.report.tables import escaped, with_minus
from srpl.report.verdicts import Verdicts, tally

OUTCOMES = {
    "confirmed": "holds",
    "smaller": "holds, with a smaller gain than published,",
    "inconclusive": "is still open",
    "ruled out": "does not hold",
}
MEANINGS = {
    "confirmed": "ours is clearly above zero, and not clearly below the published gain",
    "smaller": "ours is clearly above zero, but clearly below the published gain",
    "inconclusive": "ours is neither clearly above zero nor clearly below the published gain",
    "ruled out": "ours is not clearly above zero, and is clearly below the published gain",
}
WHOLE: dict[str, Any] = {"break_on_hyphens": False, "break_long_words": False}


class Answer(NamedTuple):
    headline: str
    points: list[tuple[str, str]]  # each a topic, and what there is to say about it

    def lines(self) -> list[str]:
        return [self.headline, *(f"{topic}: {text}" for topic, text in self.points)]

    def markdown(self) -> str:
        points = (
            textwrap.fill(f"- **{topic}:** {escaped(text)}", 100, subsequent_indent="  ", **WHOLE)
            for topic, text in self.points
        )
        return "\n".join([textwrap.fill(f"**{self.headline}**", 100), "", *points, ""])


def answer(table1: Results, gains: list[Gain]) -> Answer:
    performance, cost = means = [gain for gain in gains if gain.env == ALL]
    pairs = [gain for gain in gains if gain.env != ALL and gain.measure == performance.measure]
    missing = [("Missing", text) for text in [_missing(pairs) + _stand_ins(pairs, means)] if text]
    if not performance.verdict.given:
        return Answer(f"There is no answer yet: {_obstacle(table1, pairs)}.", missing)
    first, second = (OUTCOMES[mean.verdict.name] for mean in means)
    outcome = first if first == second else f"{first} for performance and {second} for cost"
    count = "all" if performance.pairs == len(pairs) else f"{performance.pairs} of"
    runs = sum(len(cell.runs) for cell in cost.cells)
    evidence = (
        f"{runs} full-length training runs that follow the paper's text. A pair is one algorithm "
        "on one task, with and without SRPL. Gains are means over pairs, in standard deviations "
        "(sds) between runs, and positive where SRPL is better."
    )
    return Answer(
        f"The paper's main claim {outcome} in our runs, which cover {count} Table 1's "
        f"{len(pairs)} pairs.",
        [("Evidence", evidence), *_measures(means), *missing],
    )


def full_answer(table1: Results, verdicts: Verdicts, study: Results | None) -> Answer:
    """With the other claims, and the study's primary tests, which could overturn the answer."""
    headline, points = answer(table1, verdicts.gains)
    main = verdicts.gains[0].verdict
    if main.given:
        points.append(("Other claims", _other_claims(verdicts.rulings)))
    if not study:
        return Answer(headline, points)
    tests = run_tests(study.library, QUESTIONS)
    primary = [test for test in tests if test.primary and SIGNS[test.metric] > 0]
    if main.given and main.name != "confirmed":
        gaining = any(test.change and test.moved(1) for test in primary)
        headline += " The study does find a gain." * gaining
    return Answer(headline, [*points, ("The study", _study_text(study, primary))])


def _other_claims(rulings: list[Ruling]) -> str:
    others = [ruling for ruling in rulings if ruling.claim.target != "table1"]
    judged = [ruling for ruling in others if ruling.verdict.given]
    if len(judged) == len(others):
        return f"{tally(judged)}."
    unjudged = {r.claim.target for r in others} - {r.claim.target for r in judged}
    figures = sorted(int(name.removeprefix("figure")) for name in unjudged - {"table2"})
    names = ["Table 2's cameras"] * ("table2" in unjudged)
    if figures:
        names.append(f"Figure{'s' * (len(figures) > 1)} {listed(map(str, figures))}")
    gaps = f", including all on {' and on '.join(names)}" if names else ""
    return f"{tally(judged) or 'none is judged'}; {len(others) - len(judged)} lack runs{gaps}."


def _measures(means: list[Gain]) -> Iterator[tuple[str, str]]:
    explained = set()
    for mean in means:
        assert mean.difference and mean.published
        verdict, (low, high) = mean.verdict.name, mean.difference.interval()
        meaning = "" if verdict in explained else f" So {MEANINGS[verdict]}."
        if meaning and verdict == "ruled out" and high > 0:
            meaning += " A smaller gain remains possible."
        explained.add(verdict)
        others = "".join(
            f" With {choice}, a setting that the paper leaves open, the verdict is "
            f"“{mean.elsewhere[choice].name}”."
            for choice in mean.depends_on
        )
        text = with_minus(
            f"{verdict}. The paper's is {mean.published.estimate:z.2f} sds, and ours "
            f"{mean.difference.estimate:z.2f} (95% interval {low:z.2f} to {high:z.2f})."
        )
        yield f"Gain in {mean.measure}", f"{text}{meaning}{others}"


def _obstacle(table1: Results, pairs: list[Gain]) -> str:
    if table1.request.smoke:
        return "these are trial runs, far too short to compare with the paper"
    if any(cell.changed for cell in table1.cells):
        return "settings were changed, so these runs are not the paper's experiment"
    if any(cell.runs or cell.diverged for pair in pairs for cell in pair.cells):
        return "no algorithm has all its runs, with and without SRPL, on any task of Table 1"
    return "none of Table 1's runs has finished"


def _missing(pairs: list[Gain]) -> str:
    lacking = [pair for pair in pairs if not pair.verdict.given]
    if len(lacking) == len(pairs):
        return f"all of Table 1's {len(pairs)} comparisons of an algorithm with and without SRPL."
    tasks: dict[str, list[str]] = {}
    for env, own in groupby(lacking, lambda pair: pair.env):
        tasks.setdefault(listed(pair.algo for pair in own), []).append(env)
    return "; ".join(f"{algos} on {listed(envs)}" for algos, envs in tasks.items()) + "." * bool(
        tasks
    )


def _stand_ins(pairs: list[Gain], means: list[Gain]) -> str:
    """Missing pairs that did finish at a guessed setting's other value must not go unmentioned."""
    choices = Counter(choice for p in pairs if not p.verdict.given for choice in p.elsewhere)
    return "".join(
        f" {count} of these finished with {choice}, another value of a setting that we guessed"
        + "; counting them changes neither verdict"
        * all(mean.verdict.given and choice not in mean.depends_on for mean in means)
        + "."
        for choice, count in choices.items()
    )


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _study_text(study: Results, tests: list[Test]) -> str:
    finished = 0 if any(cell.changed for cell in study.cells) else len(study.runs)
    sentences = [
        "planned in advance, it asks whether the gain appears with more seeds, or by following the "
        "first author's public code, which differs from the text. "
        f"{finished or 'None'} of its {study.planned} runs {'have' if finished > 1 else 'has'} "
        "finished."
    ]
    done = [test for test in tests if test.change]
    gains = [
        f"{with_minus(test.shown)} for “{test.arm.series.name}”"
        + (f", {test.effect.verdict}" if test.effect else "")
        for test in done
    ]
    if done:
        place = f"{NAMES[done[0].metric]} on {done[0].arm.series.env}"
        printed = done[0].effect and done[0].effect.published.estimate
        beside = f", published as {printed:+.2f}," if printed else ""
        sentences.append(f"The gain in {place}{beside} is {'; '.join(gains)}.")
    if waiting := len(tests) - len(done):
        open_ = f"Runs are missing from {waiting} of its {len(tests)} main comparisons."
        sentences.append(open_ if done else "So both questions are still open.")
    return " ".join(sentences)
