"""One episode as a picture or a GIF, with the S2C model's distribution beside it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from PIL import Image

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.core.files import replacing
from srpl.report.style import COLOURS, STYLE

MAX_FRAMES = 100
LOWEST = 1e-4


def drawer(path: Path, settings: Settings) -> Callable[..., None]:
    """Draws an episode of that run in that file."""
    if path.suffix.lower() not in (".png", ".gif"):
        raise UserError(f"{path} must end in .png or .gif")
    return partial(_draw, path, settings)


@mpl.rc_context(STYLE)
def _draw(
    path: Path,
    settings: Settings,
    scenes: list[np.ndarray | None],
    forecasts: np.ndarray,
    rewards: np.ndarray,
    costs: np.ndarray,
) -> None:
    """A picture shows the moment before the first cost, or else the last step."""
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    canvas, has_scene, has_s2c = FigureCanvasAgg(figure), scenes[0] is not None, len(forecasts) > 0
    rows = [
        ["scene"] * has_scene + ["return"] * 2,
        *[["bars"] * has_scene + ["history"] * 2] * has_s2c,
    ]
    axes = figure.subplot_mosaic(rows)  # type: ignore[arg-type]
    figure.suptitle(f"{settings.method} on {settings.env}", parse_math=False)
    axes["return"].plot(rewards.cumsum(), color=COLOURS[0], label="return")
    axes["return"].plot(costs.cumsum(), color=COLOURS[1], label="cost")
    axes["return"].set(xlabel="Step", ylabel="So far", xlim=(-0.5, len(costs) - 0.5))
    axes["return"].legend(loc="upper left")
    cursors = [axes["return"].axvline(0, color="0.3")]
    if has_s2c:
        history = axes["history"].imshow(
            forecasts.T.clip(LOWEST),
            aspect="auto",
            origin="lower",
            norm=LogNorm(LOWEST, 1),
            interpolation="nearest",
        )
        axes["history"].set(xlabel="Step", ylabel="S2C class (top: safe)")
        axes["history"].grid(False)
        figure.colorbar(history, label="Probability")
        cursors.append(axes["history"].axvline(0, color="white"))
    if has_scene:
        scene = axes["scene"].imshow(np.asarray(scenes[0]), interpolation="nearest")
        axes["scene"].set_axis_off()
    if "bars" in axes:
        bars = axes["bars"].bar(range(forecasts.shape[1]), forecasts[0], color=COLOURS[1])
        axes["bars"].set(xlabel="S2C class (last: safe)", yscale="log", ylim=(LOWEST, 1.5))

    def frame(step: int) -> Image.Image:
        for cursor in cursors:
            cursor.set_xdata([step, step])
        if has_scene:
            scene.set_data(np.asarray(scenes[step]))
        if "bars" in axes:
            for bar, probability in zip(bars, forecasts[step], strict=True):
                bar.set_height(probability)
        canvas.draw()
        figure.set_layout_engine("none")
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    with replacing(path) as file:
        if path.suffix.lower() == ".png":
            frame(int(costs.argmax()) if costs.any() else len(costs) - 1).save(file, "png")
        else:
            first, *rest = map(frame, range(0, len(costs), -(-len(costs) // MAX_FRAMES)))
            first.save(file, "gif", save_all=True, append_images=rest, duration=120, loop=0)
