import os
import signal
import subprocess
import sys

import matplotlib as mpl
import psutil
import pytest

from srpl.report.rendering import Renderer
from srpl.report.style import STYLE, new_figure

DRAWINGS = {
    "line": lambda axes: axes.plot([1, 3, 2]),
    "categories": lambda axes: axes.bar(["CPO", "SR-CPO"], [1, 2]),
    "lambda": lambda axes: axes.xaxis.set_major_formatter(lambda x, _: f"{x:.0%}"),
}


def saved(folder, cores):
    folder.mkdir()
    with mpl.rc_context(STYLE), Renderer(cores) as renderer:
        for name, draw in DRAWINGS.items():
            figure = new_figure(1, 1)
            draw(figure.subplots())
            renderer.save(figure, folder / f"{name}.pdf", folder / f"{name}.png")
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_several_cores_write_the_same_files_as_one(tmp_path):
    one = saved(tmp_path / "one", 1)
    assert len(one) == 2 * len(DRAWINGS) and saved(tmp_path / "two", 2) == one


def test_a_figure_that_fails_on_another_core_fails_the_report(tmp_path):
    figure = new_figure(1, 1)
    figure.text(0, 0, r"$\unknown$")
    with pytest.raises(ValueError, match="unknown"), Renderer(2) as renderer:
        renderer.save(figure, tmp_path / "bad.pdf", tmp_path / "bad.png")
    assert not list(tmp_path.iterdir())


WAITING = """
from pathlib import Path
from matplotlib.figure import Figure
from srpl.report.rendering import Renderer
with Renderer(2) as renderer:
    renderer.save(Figure(), Path("a.pdf"), Path("a.png"))
    renderer.finish()
    input("ready\\n")
"""


def test_no_worker_outlives_a_killed_report(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", WAITING], cwd=tmp_path, **pipes) as report:
        assert report.stdout.readline() == b"ready\n"
        assert psutil.Process(report.pid).children()
        os.kill(report.pid, signal.SIGKILL)
        # Every worker holds the pipe open, so it ends only with the last of them.
        assert report.communicate(timeout=60)[0] == b""
