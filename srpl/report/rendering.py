"""Turning figures into files. It is most of a report's time, so other processes can share it."""

import io
import multiprocessing
import os
import pickle
import signal
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from threading import Thread
from types import TracebackType
from typing import Any, Self

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from srpl.core.files import replacing

DPI = 130


def lay_out(figure: Figure) -> None:
    """Once. While a figure has a layout engine, each save draws it twice."""
    if figure.axes:
        ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)


def render(figure: Figure) -> tuple[bytes, bytes]:
    """Its PDF and PNG. Without dates, so that equal runs give equal files."""
    pdf, png = io.BytesIO(), io.BytesIO()
    lay_out(figure)
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    figure.savefig(png, format="png", dpi=DPI)
    return pdf.getvalue(), png.getvalue()


class Renderer:
    """On one core it saves each figure at once. On more, the files are there after `finish`."""

    def __init__(self, cores: int = 1) -> None:
        self._pool = ProcessPoolExecutor(cores, initializer=_start_worker) if cores > 1 else None
        self._pending: list[tuple[tuple[Path, Path], Future[tuple[bytes, bytes]]]] = []

    def save(self, figure: Figure, pdf: Path, png: Path) -> None:
        if self._pool and (copy := _copy_of(figure)):
            rendered = self._pool.submit(_render_copy, copy, dict(mpl.rcParams))
            self._pending.append(((pdf, png), rendered))
        else:
            _write((pdf, png), render(figure))

    def finish(self) -> None:
        while self._pending:
            paths, rendered = self._pending.pop(0)
            _write(paths, rendered.result())

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            if not error:
                self.finish()
        finally:
            if self._pool:
                self._pool.shutdown(cancel_futures=True)


def _write(paths: tuple[Path, Path], contents: tuple[bytes, bytes]) -> None:
    for path, content in zip(paths, contents, strict=True):
        with replacing(path) as file:
            file.write(content)


def _copy_of(figure: Figure) -> bytes | None:
    """A figure with an axis of categories, or a lambda, cannot leave its process."""
    try:
        return pickle.dumps(figure)
    except TypeError, pickle.PicklingError:
        return None


def _render_copy(figure: bytes, style: Any) -> tuple[bytes, bytes]:
    with mpl.rc_context(style):
        return render(pickle.loads(figure))


def _start_worker() -> None:
    """Ctrl-C is the parent's to answer. A pool's workers would outlive one that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
