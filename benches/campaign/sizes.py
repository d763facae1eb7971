"""Time against size, from points to the value. Draws docs/performance.svg."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import lap
import numpy as np
import ot
from matplotlib import rc_context
from matplotlib.figure import Figure

from campaign import sliced
from campaign.entropic import sweeps_needed
from campaign.exact import UNCAPPED
from campaign.race import Race, Run, enter, ready
from campaign.report import DOCS, table
from ours import measure, solved, solver
from problems import Clouds
from timing import figure, require_close

SIZES = (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 1_000_000)
# A series ends at a call that takes longer than this, or once the next size would.
PATIENCE = 120
# The most points for which a dense cost and its copies fit in memory.
DENSE = 10_000
Call = Callable[[], float]


@dataclass
class Series:
    name: str
    prepare: Callable[[Clouds], Call]
    # Time is taken to grow at least as this power of the size.
    growth: float = 1
    largest: int = SIZES[-1]
    # How far its value may be from that of the panel's first series.
    agreement: float = 1e-9


def kantor(method: str, **options: Any) -> Callable[[Clouds], Call]:
    def solve(clouds: Clouds) -> float:
        with solver(method, **options) as own:
            return solved(own, measure(points=clouds.x), measure(points=clouds.y))

    return lambda clouds: partial(solve, clouds)


def pot_emd(c: Clouds) -> Call:
    return lambda: ot.emd2(c.a, c.b, ot.dist(c.x, c.y), numItermax=UNCAPPED)


def lapx(c: Clouds) -> Call:
    return lambda: lap.lapjvx(ot.dist(c.x, c.y))[0] / len(c.x)


def bsp(c: Clouds) -> Call:
    return lambda: ((c.x - c.y[ot.bsp.compute_bspot_bijection(c.x, c.y)[1]]) ** 2).sum(1).mean()


def epsilon(c: Clouds) -> float:
    """The blur shrinks with the spacing of the points, as it must if more are to show more."""
    return 30 / len(c.x)


def sharp(c: Clouds) -> Call:
    def solve() -> float:
        with solver("sinkhorn", epsilon=epsilon(c), tolerance=1e-3) as own:
            solved(own, measure(points=c.x), measure(points=c.y))
            return float(own.result("transport_cost"))

    return solve


def pot_sinkhorn(c: Clouds) -> Call:
    sweeps = sweeps_needed(c.a, c.b, np.exp(-ot.dist(c.x, c.y) / epsilon(c)), PATIENCE, 1e-3)
    stop = {"numItermax": sweeps or UNCAPPED, "stopThr": 0, "warn": False}
    return lambda: ot.sinkhorn2(c.a, c.b, ot.dist(c.x, c.y), epsilon(c), **stop)


def slicing(solve: Callable[..., float]) -> Callable[[Clouds], Call]:
    angles = np.linspace(0, np.pi, 100, endpoint=False)
    return lambda c: partial(solve, c.x, c.y, np.c_[np.cos(angles), np.sin(angles)])


def pot_gw(c: Clouds) -> Call:
    solve = partial(ot.gromov.gromov_wasserstein2, symmetric=True, numItermaxEmd=10**8)
    return lambda: solve(*(ot.dist(own, metric="euclidean") for own in (c.x, c.y)))


PANELS = {
    "`emd`": [
        Series("Kantor", kantor("emd")),
        Series("POT", pot_emd, 2, DENSE),
        Series("lapx", lapx, 2, DENSE),
    ],
    "`emd`, approximate": [
        Series("Kantor, within 0.1%", kantor("emd", tolerance=1e-3)),
        Series("`ot.bsp`, no bound", bsp, agreement=0.1),
    ],
    "`sinkhorn`": [Series("Kantor", sharp), Series("POT", pot_sinkhorn, 3, DENSE, 1e-2)],
    "`sliced`": [
        Series("Kantor", slicing(sliced.our_value)),
        Series("POT", slicing(sliced.pot), largest=100_000),
        Series("numpy", slicing(sliced.project_and_sort)),
    ],
    # Local optima differ, so the table gives the objectives' ratio in place of a check.
    "`gw`": [Series("Kantor", kantor("gw"), 1, 100_000), Series("POT", pot_gw, 3, DENSE, np.inf)],
}
Curves = dict[str, dict[str, dict[int, Run]]]


def clouds(n: int) -> Clouds:
    """The unit square, and a bent copy of another sample of it."""
    x, y = np.random.default_rng(n).random((2, n, 2))
    return Clouds("", ot.unif(n), x, ot.unif(n), y + 0.3 * y[:, ::-1] ** 2)


def curve(series: Series) -> dict[int, Run]:
    runs: dict[int, Run] = {}
    for n in SIZES:
        expected = max(
            (r.seconds * (n / k) ** series.growth for k, r in [*runs.items()][-1:]), default=0
        )
        if n > series.largest or expected > PATIENCE:
            break
        race = Race(series.name, ready(float), {}, float)
        if not (run := enter(race, partial(series.prepare, clouds(n)), "two", PATIENCE)):
            break
        runs[n] = run
    print(series.name, {n: figure(run.seconds) for n, run in runs.items()}, flush=True)
    return runs


def measure_all() -> Curves:
    curves: Curves = {}
    for title, panel in PANELS.items():
        curves[title] = {series.name: curve(series) for series in panel}
        own = curves[title][panel[0].name]
        for series in panel:
            for n, run in curves[title][series.name].items():
                if n in own:
                    values = run.objective or 0, own[n].objective or 0
                    require_close(f"{title}, {series.name}, {n}", *values, series.agreement)
    return curves


def as_table(curves: Curves) -> str:
    rows = [
        [f"{title}: {name}", *(figure(1e3 * runs[n].seconds) if n in runs else "" for n in SIZES)]
        for title, panel in curves.items()
        for name, runs in panel.items()
    ]
    own, theirs = (
        {n: r.objective or 0 for n, r in runs.items()} for runs in curves["`gw`"].values()
    )
    ratios = (figure(theirs[n] / own[n]) if n in theirs and n in own else "" for n in SIZES)
    heading = ["milliseconds", *(f"{n:,}" for n in SIZES)]
    return table(heading, *rows, ["`gw`: POT's objective over Kantor's", *ratios])


def draw(curves: Curves) -> None:
    picture = Figure(figsize=(10, 6), layout="constrained")
    for k, (title, panel) in enumerate(curves.items()):
        axes = picture.add_subplot(2, 3, k + 1)
        for (name, runs), marker in zip(panel.items(), "os^", strict=False):
            seconds = [run.seconds for run in runs.values()]
            axes.loglog([*runs], seconds, marker=marker, label=name.replace("`", ""))
        axes.set(title=title.replace("`", ""), xlabel="points a side", ylabel="seconds")
        axes.set(xlim=(60, 2e6), ylim=(5e-5, 200))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "kantor"}):
        picture.savefig(DOCS / "performance.svg", metadata={"Date": None, "Creator": None})
