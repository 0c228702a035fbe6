"""Tables 1 and 2 of the paper as numbers, with the minus signs that its text layer loses."""

import csv
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple

SEEDS = 5
# Return and failures at the last episode, read from Figure 1's plots to about 5%.
FIGURE_1 = {
    "DQN": {"return": -9, "failures": 235},
    "DQN + GT safety": {"return": 48, "failures": 108},
    "C51": {"return": -1, "failures": 176},
    "BootstrapDQN": {"return": -1, "failures": 200},
}


class Published(NamedTuple):
    mean: float
    sd: float
    # Half a unit in the last printed digit: how far rounding may have moved each.
    mean_rounding: float
    sd_rounding: float
    text: str
    note: str


@cache
def published(table: int) -> dict[tuple[str, str, str, str], Published]:
    """By task, sensor (empty in Table 1), method and metric."""
    with Path(__file__).with_name("published.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["table"] == str(table)]
    return {
        (row["env"], row["sensor"], row["method"], row["metric"]): Published(
            float(row["mean"]),
            float(row["sd"]),
            _rounding(row["mean"]),
            _rounding(row["sd"]),
            f"{row['mean']} ± {row['sd']}",
            row["note"],
        )
        for row in rows
    }


def _rounding(printed: str) -> float:
    return 0.5 * 10.0 ** int(Decimal(printed).as_tuple().exponent)
