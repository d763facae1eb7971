"""Error against time for each estimate of the exact value. Draws docs/choosing.svg."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from ours import Array, measure, solved, solver
from problems import data_folder, table
from timing import best_time, header, row

# A method, the option that is varied, and its values.
SERIES: list[tuple[str, str, Sequence[float | str]]] = [
    ("sinkhorn", "relative_epsilon", (0.5, 0.05, 0.01)),
    ("sliced", "projections", (10, 100, 1000)),
    ("max_sliced", "restarts", (4,)),
    ("hcp", "curve", ("box", "adaptive")),
    ("gaussian", "normalize", (0,)),
]


def estimate(x: Array, y: Array, method: str, options: dict[str, float | str]) -> float:
    with solver(method, **options) as handle:
        value = solved(handle, measure(points=x), measure(points=y))
        if method == "sinkhorn":
            return float(handle.result("transport_cost"))
    return value * float(x.shape[1]) if method == "sliced" else value


def survey(name: str, x: Array, y: Array, axes: Axes) -> None:
    seconds, exact = best_time(partial(estimate, x, y, "emd", {}))
    header(name, "ms", "error, %")
    row("`emd`", 1e3 * seconds, 0)
    axes.axvline(1e3 * seconds, color="black", linestyle=":", label="emd (no error)")
    for (method, option, settings), marker in zip(SERIES, "osD^v", strict=True):
        runs = [best_time(partial(estimate, x, y, method, {option: k})) for k in settings]
        times = [1e3 * seconds for seconds, _ in runs]
        errors = [100 * (value / exact - 1) for _, value in runs]
        axes.plot(times, np.abs(errors), marker=marker, label=method)
        for setting, time, error in zip(settings, times, errors, strict=True):
            label = str(setting) if len(settings) > 1 else ""
            row(f"`{method}` {label}", time, error)
            offset = {"adaptive": (-40, -8), "box": (5, -10), "10": (2, -12)}.get(label, (2, 6))
            axes.annotate(label, (time, abs(error)), offset, textcoords="offset points", size=8)
    title = f"{name}: {len(x)} x {len(y)} in {x.shape[1]}-D"
    axes.set(xscale="log", yscale="log", xlabel="time, ms", title=title)
    axes.margins(0.12)


def standardised(points: Array) -> Array:
    centred: Array = points - points.mean(axis=0)
    return centred / float(np.linalg.norm(centred, axis=1).max())


def main() -> None:
    if not (data := data_folder("the plot of error against time")):
        return
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kantor"})
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    bunny = standardised(table(data / "meshes/bunny_vertices.csv.gz")[::4])
    survey("bunny to spot", bunny, standardised(table(data / "meshes/spot_vertices.csv")), left)
    usps, mnist = (table(data / f"usps_mnist/{name}_X.csv.gz") for name in ("usps", "mnist"))
    survey("USPS to MNIST", usps, mnist, right)
    left.set_ylabel("error of the estimate of the exact value, %")
    figure.legend(*left.get_legend_handles_labels(), loc="outside right upper")
    path = Path(__file__).parent.parent / "docs/choosing.svg"
    figure.savefig(path, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
