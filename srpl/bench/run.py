"""Running the benchmark's measurements and printing them side by side."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from srpl.envs.registry import TASKS
from srpl.errors import UserError
from srpl.paper.series import Series
from srpl.paper.study import Study
from srpl.paper.targets import TARGETS
from srpl.reference.environment import reference_command
from srpl.report.tables import markdown_table

STAGES = ("early", "trained")
PARTS = ("simulator", "policy", "actor update", "critics", "s2c")
Row = dict[str, Any]


class Bench:
    def __init__(self, study: Study, seconds: float, reference: bool, core: int | None) -> None:
        study.check([TARGETS["table1"]])
        cores = os.sched_getaffinity(0)
        if core is not None and core not in cores:
            raise UserError(f"core {core} is not available; choose from {sorted(cores)}")
        self._study, self._seconds, self._core = (
            study,
            seconds,
            max(cores) if core is None else core,
        )
        self._own = [sys.executable, "-m", "srpl"]
        self._reference = reference_command() if reference else None
        self._best_environments: dict[str, int] = {}

    def rows(self) -> Iterator[Row]:
        bare: dict[str, Row] = {}
        references: dict[tuple[str, str], Row | None] = {}
        for series in self._study.series(TARGETS["table1"]):
            env, algo = series.env, series.algo
            print(f"Measuring {series.method} on {env}", file=sys.stderr, flush=True)
            if env not in bare:
                bare[env] = self._measure(self._own, "bare", Series(env, "CPO"))
            if (env, algo) not in references:
                references[env, algo] = self._best_reference(Series(env, algo))
            yield {
                "env": env,
                "method": series.method,
                "table1_steps": sum(run.steps for run in Study().settings(series)),
                "fast": self._measure(self._own, "fast", series),
                "reference": references[env, algo],
                "bare": bare[env],
            }

    def _best_reference(self, series: Series) -> Row | None:
        """The faster of one environment and the paper's number, chosen once for each task."""
        if not self._reference:
            return None
        known = self._best_environments.get(series.env)
        counts = [known] if known else sorted({1, TASKS[series.env].max_environments or 10})
        tried: list[Row] = [
            self._measure(self._reference, "reference", series, environments=n)
            | {"environments": n}
            for n in counts
        ]
        best = max(tried, key=lambda row: row["early"]["steps_per_second"])
        self._best_environments[series.env] = best["environments"]
        return best

    def _measure(self, command: list[str], kind: str, series: Series, **changes: int) -> Row:
        cell = {"env": series.env, "algo": series.algo, "srpl": series.srpl, "changes": changes}
        request = {"kind": kind, "cell": cell, "seconds": self._seconds, "core": self._core}
        result = subprocess.run(
            [*command, "measure", json.dumps(request)], capture_output=True, text=True
        )
        if result.returncode:
            raise UserError(f"measuring {series.method} on {series.env} failed:\n{result.stderr}")
        return json.loads(result.stdout.splitlines()[-1])


def summary(rows: list[Row]) -> str:
    def rate(measurement: Row, stage: str = "early") -> float:
        return measurement[stage]["steps_per_second"]

    def pair(values: list[float], style: str) -> str:
        return " / ".join(format(value, style) for value in values)

    speeds = [["Task", "Method", "Steps/s", "OmniSafe", "× OmniSafe", "Bare", "× bare"]]
    parts = [
        ["Task", "Method", *(part.capitalize().replace("2c", "2C") for part in PARTS), "Peak MB"]
    ]
    hours = {"fast": 0.0, "reference": 0.0}
    for row in rows:
        fast, bare = ([rate(row[kind], stage) for stage in STAGES] for kind in ("fast", "bare"))
        against = ["-", "-"]
        hours["fast"] += row["table1_steps"] * sum(1 / value for value in fast) / len(fast) / 3600
        if reference := row["reference"]:
            against = [f"{rate(reference):,.0f}", pair([v / rate(reference) for v in fast], ".1f")]
            hours["reference"] += row["table1_steps"] / rate(reference) / 3600
        of_bare = pair([ours / theirs for ours, theirs in zip(fast, bare, strict=True)], ".2f")
        names = [row["env"], row["method"]]
        speeds.append([*names, pair(fast, ",.0f"), *against, pair(bare, ",.0f"), of_bare])
        shares = row["fast"]["trained"]["shares"]
        parts.append(
            [*names, *(f"{shares.get(p, 0):.0%}" for p in PARTS), f"{row['fast']['memory_mb']}"]
        )
    total = f"These cells of Table 1 need {hours['fast']:,.1f} core-hours"
    if hours["reference"]:
        total += f", against at least {hours['reference']:,.0f} on the reference engine"
    return "\n\n".join(
        [
            "Steps per second on one core, early in training / with a trained policy. "
            "OmniSafe runs the same algorithm without SRPL.",
            markdown_table(speeds),
            "Share of the time with a trained policy, and peak memory with a full replay.",
            markdown_table(parts),
            f"{total}.",
        ]
    )
