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
}


def mean_and_sd(mean: float, sd: float, decimals: int) -> str:
    if math.isnan(mean):
        return "not run"
    return f"{mean:z.{decimals}f}" + ("" if math.isnan(sd) else f" ± {sd:.{decimals}f}")


def with_interval(estimate: float, low: float, high: float, decimals: int) -> str:
    return f"{estimate:+.{decimals}f} ({low:+.{decimals}f} to {high:+.{decimals}f})"


def write_csv(results: Results, numbers: pd.DataFrame) -> None:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    safe = numbers.assign(stamp=results.stamp).replace(r"^([=+@-].)", r"'\1", regex=True)
    text = safe.to_csv(index=False, float_format="%.8g")
    write_text(results.path(".csv"), text)


def write_table(results: Results, numbers: pd.DataFrame, rows: Rows, note: str) -> None:
    title, stamp = results.target.title, results.stamp
    results.tables.append(Table(title, rows, note, results.path(".md")))
    write_csv(results, numbers)
    table, caption = markdown_table(rows), re.sub(r"^Table \d: (.)", lambda m: m[1].upper(), title)
    write_text(
        results.path(".md"),
        f"# {_markdown(title)}\n\n{banner(results)}{table}\n\n{_markdown(note)}\n",
    )
    write_text(results.path(".tex"), _latex_table(rows, f"{caption}. {stamp} {note}"))


def banner(results: Results) -> str:
    return f"**{_markdown(results.stamp)}**\n\n" if results.stamp else ""


def markdown_table(rows: Rows) -> str:
    cells = [[_markdown(cell) for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in cells
    )


def _markdown(text: str) -> str:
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
