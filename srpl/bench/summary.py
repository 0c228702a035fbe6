"""The benchmark's measurements, side by side."""

from collections.abc import Iterable

from srpl.bench.run import Row
from srpl.report.tables import markdown_table

PARTS = {
    "simulator": "Simulator",
    "policy": "Policy",
    "actor update": "Actor update",
    "critics": "Critics",
    "s2c": "S2C",
}


def summary(rows: list[Row]) -> str:
    speeds = [["Task", "Method", "Steps/s", "Reference (envs)", "× reference", "Bare", "× bare"]]
    parts = [["Task", "Method", *PARTS.values(), "Peak MB"]]
    hours = reference_hours = 0.0
    for row in rows:
        fast, names = _rates(row["fast"]), [row["env"], row["method"]]
        hours += row["steps"] * sum(1 / rate for rate in fast) / len(fast) / 3600
        against, of_bare = ["-", "-"], ["-", "-"]
        if row["reference"]:
            (theirs,) = _rates(row["reference"])
            reference_hours += row["steps"] / theirs / 3600
            against = [
                f"{theirs:,.0f} ({row['reference']['environments']})",
                _joined((rate / theirs for rate in fast), ".1f"),
            ]
        if row["bare"]:
            bare = _rates(row["bare"])[: len(fast)]
            of_bare = [
                _joined(bare, ",.0f"),
                _joined((a / b for a, b in zip(fast, bare, strict=True)), ".2f"),
            ]
        speeds.append([*names, _joined(fast, ",.0f"), *against, *of_bare])
        shares = row["fast"].get("trained", row["fast"]["early"])["shares"]
        parts.append(
            [
                *names,
                *(f"{shares.get(part, 0):.0%}" for part in PARTS),
                str(row["fast"]["memory_mb"]),
            ]
        )
    total = f"These runs need {hours:,.1f} core-hours"
    if all(row["reference"] for row in rows):
        total += f", against at least {reference_hours:,.0f} on the reference engine"
    paragraphs = [
        "Steps per second on one core, early in training / with a trained policy. "
        "The reference engine runs the same algorithm without SRPL.",
        markdown_table(speeds),
        "Shares of the time, and peak memory.",
        markdown_table(parts),
        f"{total}.",
    ]
    return "\n\n".join(paragraphs)


def _rates(measurement: Row) -> list[float]:
    stages = (measurement.get(stage) for stage in ("early", "trained"))
    return [stage["steps_per_second"] for stage in stages if stage]


def _joined(values: Iterable[float], style: str) -> str:
    return " / ".join(format(value, style) for value in values)
