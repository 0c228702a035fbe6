"""Figure 2: a diagram of the method."""

import pandas as pd

from srpl.report.results import Results
from srpl.report.style import COLOURS, new_figure, save

BOXES = {
    "Environment": (0.0, 1.0, "0.4"),
    "Observation s": (1.0, 1.0, "0.4"),
    "S2C model": (2.0, 0.0, COLOURS[1]),
    "[s, S2C(s)]": (3.0, 1.0, "0.4"),
    "Policy and critics": (4.0, 1.0, COLOURS[0]),
    "Replay of states\nlabelled with\nsteps to cost": (0.0, 0.0, COLOURS[1]),
}
_ENVIRONMENT, _OBSERVATION, _S2C, _JOINED, _POLICY, _REPLAY = BOXES
# From, to, label, the label's place, and how far the arrow bends.
ARROWS = (
    (_ENVIRONMENT, _OBSERVATION, "", (0, 0), 0),
    (_OBSERVATION, _JOINED, "", (0, 0), 0),
    (_OBSERVATION, _S2C, "", (0, 0), 0),
    (_S2C, _JOINED, "distribution over\nsteps to the next cost", (3.05, 0.35), 0),
    (_JOINED, _POLICY, "", (0, 0), 0),
    (_POLICY, _ENVIRONMENT, "action", (2.0, 1.5), 0.16),
    (_ENVIRONMENT, _REPLAY, "finished episodes", (0.45, 0.58), 0),
    (_REPLAY, _S2C, "cross-entropy", (1.05, 0.08), 0),
)


def write(results: Results) -> None:
    figure = new_figure(1, 2)
    axes = figure.subplots()
    axes.set(xlim=(-0.6, 4.6), ylim=(-0.4, 1.7))
    axes.set_axis_off()
    frames = {}
    for name, (x, y, colour) in BOXES.items():
        frame = {
            "boxstyle": "round,pad=0.6",
            "facecolor": "white",
            "edgecolor": colour,
            "linewidth": 1.5,
        }
        frames[name] = axes.text(x, y, name, ha="center", va="center", bbox=frame).get_bbox_patch()
    for start, end, label, place, bend in ARROWS:
        ends = {
            "patchA": frames[start],
            "patchB": frames[end],
            "connectionstyle": f"arc3,rad={bend}",
        }
        axes.annotate(
            "",
            BOXES[end][:2],
            BOXES[start][:2],
            arrowprops={"arrowstyle": "-|>", "color": "0.2", **ends},
        )
        axes.text(place[0], place[1], label, ha="center", fontsize=8, color="0.25")
    edges = pd.DataFrame([arrow[:3] for arrow in ARROWS], columns=["from", "to", "label"])
    note = "No gradient passes from the policy or the critics to the S2C model."
    save(figure, results, edges.replace("\n", " ", regex=True), note)
