"""Hunts for inputs on which `emd` and `sinkhorn` are slow for their size, on one thread.

It crosses shapes, data, costs and starts. A case is flagged if it is slower than POT, or three
times slower than its transpose, its dense cost or its cold solve.
"""

import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import ot
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from kantor import Measure
from ours import Array, image, measure, solved, solver, sparse_graph
from timing import header, require_close, row

CLIFF = 3
# Below this many seconds, a ratio is noise.
NOISE = 0.01
# POT's simplex can cycle for ever among the ties of points on a line.
POT_PIVOTS = 500_000
SHAPES = [(1200, 1200), (10_000, 10)]
COSTS = [("euclidean", 2.0), ("euclidean", 1.0), ("manhattan", 1.0)]
SCIPY_METRICS = {"euclidean": "euclidean", "manhattan": "cityblock"}
DATA = ["lattices", "ties", "clusters", "outliers", "near copies", "lines"]


def cloud(kind: str, n: int, side: int) -> Array:
    random, width = np.random.default_rng([n, side]), int(n**0.5) + 1
    normal = random.normal(size=(n, 2)) + 0.3 * side
    kinds: dict[str, Array] = {
        "lattices": np.c_[np.arange(n) // width, np.arange(n) % width] / width + 0.1 * side,
        "ties": np.round(2 * normal),
        "clusters": 0.01 * normal + random.integers(3, size=(n, 2)),
        "outliers": normal * np.where(random.random((n, 1)) < 0.01, 1e4, 1),
        "near copies": np.random.default_rng(0).normal(size=(n, 2)) + 1e-4 * normal,
        "lines": normal[:, :1] * [0.6, 0.8],
    }
    return kinds[kind]


def timed(work: Callable[[], float]) -> tuple[float, float]:
    runs: list[tuple[float, float]] = []
    while len(runs) < 3 and sum(seconds for seconds, _ in runs) < 0.1:
        start = time.perf_counter()
        value = work()
        runs.append((time.perf_counter() - start, value))
    return min(runs)


def pot(cost: Array) -> float:
    """NaN if it has not ended within its cap."""
    value, log = ot.emd2([], [], cost, numItermax=POT_PIVOTS, log=True)
    return np.nan if log["warning"] else float(value)


def cold_by(
    method: str,
    source: Measure,
    target: Measure,
    cost: object = None,
    **options: float | str,
) -> tuple[float, float]:
    with solver(method, threads=1, **options) as made:
        return timed(partial(solved, made, source, target, cost))


cold = partial(cold_by, "emd")


def warm(
    before: Measure, source: Measure, target: Measure, **options: float | str
) -> tuple[float, float]:
    """After a solve with another target."""
    with solver("emd", threads=1, warm_start=True, **options) as emd:
        solved(emd, source, before)
        start = time.perf_counter()
        value = solved(emd, source, target)
        return time.perf_counter() - start, value


def comparisons(
    kind: str, shape: tuple[int, int], metric: str, power: float
) -> Iterator[tuple[str, float, float]]:
    """What is compared, the seconds of the case, and the most that they may be."""
    x, y = (cloud(kind, n, side) for side, n in enumerate(shape))
    cost, none = cdist(x, y, SCIPY_METRICS[metric]) ** power, Measure()
    flipped, reordered = np.ascontiguousarray(cost.T), y[::-1]
    moved = y + 1e-3 * np.random.default_rng(0).normal(size=y.shape)
    options: dict[str, float | str] = {"metric": metric, "power": power}
    source, target = measure(None, x), measure(None, y)
    runs = {
        "POT": timed(partial(pot, cost)),
        "points": cold(source, target, None, **options),
        "transposed points": cold(target, source, None, **options),
        "dense cost": cold(none, none, cost),
        "transposed cost": cold(none, none, flipped),
        "warm after a move": warm(measure(None, moved), source, target, **options),
        "warm in another order": warm(measure(None, reordered), source, target, **options),
    }
    for name, (_, value) in runs.items():
        if name != "POT" or not np.isnan(value):
            require_close(f"{kind}, {shape}, {name}", value, runs["points"][1], 1e-7)
    pairs = [(name, "POT") for name in list(runs)[1:5]] + [("points", "dense cost")]
    pairs += [*itertools.permutations(["points", "transposed points"], 2)]
    pairs += [*itertools.permutations(["dense cost", "transposed cost"], 2)]
    pairs += [(name, "points") for name in list(runs)[5:]]
    for own, other in pairs:
        yield f"{own} over {other}", runs[own][0], runs[other][0] * (1 if other == "POT" else CLIFF)


def hunt() -> None:
    header("flagged case", "comparison", "seconds", "over its limit")
    count = 0
    for kind, shape, (metric, power) in itertools.product(DATA, SHAPES, COSTS):
        for name, seconds, limit in comparisons(kind, shape, metric, power):
            count += 1
            if seconds > max(limit, NOISE):
                row(
                    f"{kind}, {shape[0]} x {shape[1]}, {metric} to {power:g}",
                    name,
                    seconds,
                    seconds / limit,
                )
    print(f"\nThere were {count} comparisons.")


def particles(n: int, method: str = "emd", **options: float) -> float:
    """Each may go to the 10 that are nearest after a step of a third of their spacing."""
    random = np.random.default_rng(n)
    x = random.random((n, 2))
    y = x + random.normal(size=x.shape) / (3 * n**0.5)
    columns = np.asarray(KDTree(y).query(x, 10)[1], np.int64)
    own = np.arange(n)
    columns[:, -1] = np.where((columns == own[:, None]).any(1), columns[:, -1], own)
    costs, starts = ((x[:, None] - y[columns]) ** 2).sum(2), 10 * np.arange(n + 1)
    return cold_by(
        method, Measure(), Measure(), sparse_graph(starts, columns, costs).structure, **options
    )[0]


def by_product(x: Array, y: Array) -> float:
    with solver("emd", threads=1) as emd:
        return solved(emd, Measure(), Measure(), ot.dist(x, y))


def look_alikes() -> None:
    header("input", "seconds", "look-alike", "seconds", "ratio")
    random, none = np.random.default_rng(0), Measure()
    x, y = random.normal(size=(2, 100_000, 2))

    def seconds(x: Array, y: Array, **options: float | str) -> float:
        return cold(measure(None, x), measure(None, y), None, **options)[0]

    def show(name: str, own: float, alike: str, other: float) -> None:
        row(name, own, alike, other, own / other)

    show("20,000 points to 10", seconds(x[:20_000], y[:10]), "to 128", seconds(x[:20_000], y[:128]))
    balanced = seconds(x, y[:64])
    show("100,000 points to 64", balanced, "to 128", seconds(x, y[:128]))
    capacities = np.full(64, 1.1 / 64)
    spare = cold(measure(None, x), measure(capacities, y[:64]), mass=1)[0]
    show("the same with a tenth to spare", spare, "balanced", balanced)
    fresh = warm(measure(None, y[-4000:]), measure(None, x[:4000]), measure(None, y[:4000]))[0]
    show("4000 points, warm from other targets", fresh, "cold", seconds(x[:4000], y[:4000]))
    colours = np.clip(np.round(random.normal([[[3.0]], [[4.0]]], 1.5, (2, 10_000, 3))), 0, 7)
    merged = [np.unique(side, axis=0, return_counts=True) for side in colours]
    weights = [counts / counts.sum() for _, counts in merged]
    once = cold(measure(weights[0], merged[0][0]), measure(weights[1], merged[1][0]))[0]
    show("10,000 colours in 8 levels a channel", seconds(colours[0], colours[1]), "merged", once)
    show("sparse cost, 200,000 particles", particles(200_000), "20,000", particles(20_000))
    p, q = (
        side / np.linalg.norm(side, axis=1, keepdims=True)
        for side in random.normal(size=(2, 2500, 3))
    )
    dense = cold(none, none, np.arccos(np.clip(p @ q.T, -1, 1)) ** 2)[0]
    show(
        "`great_circle`, 2500 points", seconds(p, q, metric="great_circle"), "its dense cost", dense
    )
    show(
        "`power` 1.5, 2500 points",
        seconds(x[:2500], y[:2500], power=1.5),
        "`power` 2",
        seconds(x[:2500], y[:2500]),
    )
    for d in (16, 256):
        p, q = np.random.default_rng(d).normal(size=(2, 2500, d))
        with threadpool_limits(1):
            dense = timed(partial(by_product, p, q))[0]
        show(f"2500 points of {d} columns", seconds(p, q), "its cost, by `ot.dist`", dense)
    sides, pixels = np.array([128, 128]), random.random((2, 8, 8)).repeat(16, 1).repeat(16, 2)
    pixels += random.random(pixels.shape)
    images = [image(side, sides) for side in pixels]
    along = cold(images[0], images[1], normalize=True, metric="manhattan", power=1)[0]
    show(
        "`manhattan`, images of 128 a side",
        along,
        "squared",
        cold(images[0], images[1], normalize=True)[0],
    )
    line = abs(x[:3000, :1] - y[:3000, 0])
    peer = timed(partial(pot, line))[0]
    show("3000 points on a line, dense cost", cold(none, none, line)[0], "POT", peer)
    u, v = random.random((2, 100, 2048))
    with solver("gaussian", threads=1) as gaussian:
        wide = timed(partial(solved, gaussian, measure(None, u), measure(None, v)))[0]
    product = timed(lambda: float(np.linalg.svd((u - u.mean(0)) @ (v - v.mean(0)).T)[1].sum()))[0]
    show(
        "`gaussian`, 100 points of 2048 columns",
        wide,
        "an SVD of 100 x 100, without the maps",
        product,
    )


def entropic() -> None:
    header("`sinkhorn`", "seconds", "look-alike", "seconds", "ratio")
    points = np.random.default_rng(0).normal(size=(100_010, 2))
    many, few = measure(None, points[10:]), measure(None, points[:10])
    for method in ("sinkhorn", "proximal"):
        own, other = cold_by(method, few, many)[0], cold_by(method, many, few)[0]
        row(f"`{method}`, 10 points to 100,000", own, "transposed", other, own / other)
    for n, mass in ((2000, 0.5), (2000, 0.9), (2000, 0.99), (20_000, 0.9)):
        own, other = particles(n, "sinkhorn", mass=mass), particles(n, "sinkhorn")
        row(f"`mass` {mass}, sparse cost, {n} particles", own, "balanced", other, own / other)
    header("`sinkhorn`, 2000 x 2000, epsilon 0.01", "points, s", "dense cost, s", "ratio")
    for kind in DATA:
        x, y = (cloud(kind, 2000, side) for side in (0, 1))
        options = {"epsilon": 0.01, "tolerance": 1e-6}
        own, value = cold_by("sinkhorn", measure(None, x), measure(None, y), None, **options)
        other, wanted = cold_by("sinkhorn", Measure(), Measure(), cdist(x, y) ** 2, **options)
        require_close(kind, value, wanted, 1e-5)
        row(kind, own, other, own / other)


def main() -> None:
    entropic()
    look_alikes()
    hunt()
