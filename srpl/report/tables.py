"""One table as CSV, Markdown and LaTeX."""

import math
import re

import pandas as pd

from srpl.core.files import write_text
from srpl.report.results import Results, Rows, Table

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "−": "$-$",
}


def mean_and_sd(mean: float, sd: float, decimals: int) -> str:
    if math.isnan(mean):
        return "not run"
    return f"{mean:z.{decimals}f}" + ("" if math.isnan(sd) else f" ± {sd:.{decimals}f}")


def with_interval(estimate: float, low: float, high: float, decimals: int) -> str:
    return f"{estimate:+z.{decimals}f} ({low:+.{decimals}f} to {high:+.{decimals}f})"


def with_minus(text: str) -> str:
    """For sentences, where a hyphen would read as a dash."""
    return re.sub(r"(?<![\w=])-(?=\d)", "−", text)


def csv_text(results: Results, numbers: pd.DataFrame) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    safe = numbers.assign(stamp=results.stamp).replace(r"^([=+@-].)", r"'\1", regex=True)
    return safe.to_csv(index=False, float_format="%.8g")


def write_csv(results: Results, numbers: pd.DataFrame) -> None:
    write_text(results.path(".csv"), csv_text(results, numbers))


def write_table(results: Results, numbers: pd.DataFrame, rows: Rows, note: str) -> None:
    """Any findings lead its Markdown."""
    title, stamp = results.target.title, results.stamp
    results.tables.append(Table(title, rows, note))
    write_csv(results, numbers)
    parts = [*map(escaped, results.findings), markdown_table(rows), escaped(note)]
    text = f"# {escaped(title)}\n\n{banner(results)}" + "\n\n".join(parts) + "\n"
    write_text(results.path(".md"), text)
    results.printed.append(text)
    caption = re.sub(r"^Table \d: (.)", lambda m: m[1].upper(), title)
    write_text(results.path(".tex"), _latex_table(rows, f"{caption}. {stamp} {note}"))


def banner(results: Results) -> str:
    return f"**{escaped(results.stamp)}**\n\n" if results.stamp else ""


def markdown_table(rows: Rows) -> str:
    cells = [[escaped(cell) for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in cells
    )


def escaped(text: str) -> str:
    """For Markdown."""
    return re.sub(r"([\\`*|<>\[\]&~]|(?<!\w)_|_(?!\w))", r"\\\1", text)


def _latex_table(rows: Rows, caption: str) -> str:
    escapes = str.maketrans(_LATEX)
    header, *body = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows)
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}.",
        r"\begin{table}",
        r"\centering",
        r"\begin{adjustbox}{max width=\linewidth}",
        r"\begin{tabular}{l" + "r" * (len(rows[0]) - 1) + "}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\caption{" + caption.translate(escapes) + "}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
