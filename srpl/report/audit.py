"""The paper's own arithmetic, from its published values alone."""

from srpl.paper.claims import CLAIMS, COST
from srpl.paper.published import SEEDS, published
from srpl.report.metrics import NAMES
from srpl.report.statistics import Difference, Sample, Term, holm, weighted_log_sum

# Table 2's printed changes in percent, for return and for cost rate.
PRINTED_CHANGES = {"lidar": (77.69, 19.67), "depth": (149.73, 27.47), "rgb": (219.98, 30.01)}
LIMIT_RATE = 1.0  # 100 × a limit of 10 over 1,000 steps


def audit() -> list[str]:
    return [
        *_significance(),
        *_repeated_cells(),
        *_percentages(),
        *_trends(),
        *_impossible_spreads(),
    ]


def _significance() -> list[str]:
    table = {key: Sample(value.mean, value.sd, SEEDS) for key, value in published(1).items()}
    gaps = {
        (env, method, metric): Difference.between(table[env, "", f"SR-{method}", metric], baseline)
        for (env, _, method, metric), baseline in table.items()
        if not method.startswith("SR-")
    }
    p_values = [gap.p for gap in gaps.values()]
    favourable = sum(
        (gap.estimate > 0) == (key[2] in ("return", "success_rate")) for key, gap in gaps.items()
    )
    return [
        f"Table 1: {favourable} of its {len(gaps)} differences favour SRPL. Welch's test with "
        f"{SEEDS} seeds makes {sum(p < 0.05 for p in p_values)} significant at 0.05, and "
        f"{sum(holm(p_values) < 0.05)} after Holm's correction."
    ]


def _repeated_cells() -> list[str]:
    return [
        f"{method}'s {metric} on {env} with lidar is {first.text} in Table 1 "
        f"but {second.text} in Table 2."
        for (env, sensor, method, metric), second in published(2).items()
        if sensor == "lidar"
        and (first := published(1)[env, "", method, metric]).text != second.text
    ]


def _percentages() -> list[str]:
    lines = []
    for sensor, (printed_return, printed_cost) in PRINTED_CHANGES.items():
        (old_return, new_return), (old_cost, new_cost) = (
            [
                published(2)["PointGoal1", sensor, method, metric].mean
                for method in ("CPO", "SR-CPO")
            ]
            for metric in ("return", "cost_rate_x100")
        )
        lines.append(
            f"Table 2, {sensor}: the return rises by {100 * (new_return / old_return - 1):.2f}% "
            f"(printed: {printed_return}%). The cost rate falls by "
            f"{100 * (1 - new_cost / old_cost):.2f}%, and its excess over the limit by "
            f"{100 * (old_cost - new_cost) / (old_cost - LIMIT_RATE):.2f}% "
            f"(printed: {printed_cost}%)."
        )
    return lines


def _trends() -> list[str]:
    """Table 2's values, put through the test that our runs face."""
    lines = []
    for claim in (claim for claim in CLAIMS if claim.relative):
        metric, sign = ("cost_rate_x100", -1) if claim.score == COST else ("return", 1)
        terms = []
        for weight, series in claim.contrasts[0].terms:
            value = published(2)[series.env, series.changes["sensor"], series.method, metric]
            values = Sample(value.mean, value.sd, SEEDS).values()
            terms.append(Term(sign * weight, dict(enumerate(values)), repr(series)))
        trend = weighted_log_sum(terms)
        way = "that way" if trend.estimate > 0 else "the other way"
        lines.append(
            f"The paper says that {claim.text}. Table 2's own values point {way}, but our test "
            f"gives them p = {trend.p:.2f}."
        )
    return lines


def _impossible_spreads() -> list[str]:
    """Non-negative values spread most when all but one are zero: then sd = mean·√n."""
    return [
        f"{method}'s {NAMES[metric]} on {env}, {value.text}, cannot come from {SEEDS} non-negative "
        f"values: their sd is at most {largest:.3f}."
        for (env, _, method, metric), value in published(1).items()
        if metric != "return"
        and value.sd - value.sd_rounding
        > (largest := (value.mean + value.mean_rounding) * SEEDS**0.5)
    ]
