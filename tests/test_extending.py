"""Every snippet of docs/extending.md, in order, from an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
from conftest import PROJECT

PAGE = (PROJECT / "docs/extending.md").read_text()
# A block that follows "as `name`:" is that file. Any other is run.
SNIPPETS = re.findall(r"(?:\sas\s`([\w.]+)`:\n\n)?```(\w*)\n(.*?)```", PAGE, re.DOTALL)
ONE_EPISODE = "environments: 1, steps_per_epoch: 1000, steps: 1000"
SHORTER = {
    "steps: 100k": ONE_EPISODE,
    "seeds: 0-2": "seeds: 0",
    "--steps 40k": "--set " + ONE_EPISODE.replace(": ", "=").replace(",", " --set"),
    "--episodes 5": "--episodes 2",
    "harder.gif": "harder.png",
}


def test_the_pages_example_is_the_shipped_one():
    files = {name: text for name, _, text in SNIPPETS}
    for name in ("forecast.py", "forecast.yaml"):
        assert files[name] == (PROJECT / "examples" / name).read_text()


def test_the_walk_ends_in_a_comparison(tmp_path):
    assert all(long in PAGE for long in SHORTER)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert PAGE.count("```") == 2 * len(SNIPPETS)
    for name, language, text in SNIPPETS:
        for long, short in SHORTER.items():
            text = text.replace(long, short)
        if name:
            (tmp_path / name).write_text(text)
            continue
        command = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language]
        result = subprocess.run(
            [*command, text], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
        )
        assert result.returncode == 0, text + result.stderr.decode()

    outputs = tmp_path / "paper_figures/custom"
    for name in ("forecast.md", "forecast.tex", "forecast-curves.png", "forecast-tradeoff.pdf"):
        assert f"`{Path(name).stem}." in PAGE and (outputs / name).stat().st_size
    compared = pd.read_csv(outputs / "forecast.csv").against.dropna()
    assert set(compared) == {"Baseline", "S2C", "Placebo", "Truth"}
    assert len(list(tmp_path.glob("results/runs/*/*/*/tensorboard"))) == 5
    assert (tmp_path / "harder.png").exists()
    assert set(pd.read_csv(tmp_path / "swing/progress.csv").weight) == {0.5}
