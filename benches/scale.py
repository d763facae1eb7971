"""`lowrank` and `spar_sink` on up to a million points."""

import itertools
import multiprocessing
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import ot

from kantor import EarlyStopWarning
from ours import Array, measure, solved, solver
from timing import best_time, figure, header, row


def clouds(n: int, d: int) -> tuple[Array, Array]:
    random = np.random.default_rng([n, d])
    return random.normal(size=(n, d)), random.normal(0.5, size=(n, d))


def mean_cost(d: int) -> float:
    return 2.25 * d


def value(method: str, x: Array, y: Array, **options: float | str) -> float:
    with solver(method, **options) as handle:
        return solved(handle, measure(points=x), measure(points=y))


def low_rank() -> None:
    x, y = clouds(100_000, 10)
    header("`lowrank`, rank 20, 100,000 points", "seconds", "cost")
    seconds, cost = best_time(partial(value, "lowrank", x, y, rank=20))
    row("Kantor", seconds, f"{cost:.5f}")
    for start, rescale in itertools.product(("random", "kmeans"), (True, False)):
        began = time.perf_counter()
        q, r, g = ot.lowrank_sinkhorn(x, y, rank=20, init=start, rescale_cost=rescale, stopThr=1e-3)
        taken = time.perf_counter() - began
        squares = q.sum(1) @ (x * x).sum(1) + r.sum(1) @ (y * y).sum(1)
        cost = squares - 2 * (((q.T @ x) * (r.T @ y)).sum(1) / g).sum()
        row(f"POT, {start} start, `rescale_cost` {rescale}", taken, f"{cost:.5f}")


def alone(method: str, n: int) -> tuple[float, float]:
    """Seconds, and the gigabytes that the whole process has held."""
    x, y = clouds(n, 10)
    options = {"rank": 20.0}
    if method == "spar_sink":
        options = {"samples": 8 * n * np.log(n), "epsilon": 0.5 * mean_cost(10)}
    seconds, _ = best_time(partial(value, method, x, y, **options), budget=12)
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return seconds, int(peak) * 1024 / 1e9


def million() -> None:
    header("10-D", "100,000 points, s", "a million, s", "growth", "peak memory, GB")
    for method in ("lowrank", "spar_sink"):
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            (small, _), (large, peak) = (pool.apply(alone, (method, n)) for n in (10**5, 10**6))
        row(f"`{method}`", small, large, large / small, peak)


def against_dense() -> None:
    header("20,000 points", "`spar_sink`, ms", "`sinkhorn`, ms", "ratio", "error, %")
    for d in (2, 5, 10):
        x, y = clouds(20_000, d)
        run = partial(value, x=x, y=y, epsilon=0.5 * mean_cost(d), tolerance=1e-6)
        ours, estimate = best_time(partial(run, "spar_sink"))
        rivals = [{"precision": "single"}, {"precision": "double"}]
        theirs, exact = min(best_time(partial(run, "sinkhorn", **rival), 3) for rival in rivals)
        row(f"{d}-D", 1e3 * ours, 1e3 * theirs, theirs / ours, 100 * (estimate / exact - 1))


def errors() -> None:
    (x, y), factors = clouds(2000, 5), (4, 16, 64)
    header("epsilon / mean cost", *(f"{k} n ln n" for k in factors))
    for relative in (0.5, 0.1, 0.02):
        epsilon, cells = relative * mean_cost(5), []
        exact = value("sinkhorn", x, y, epsilon=epsilon)
        for samples in (k * 2000 * np.log(2000) for k in factors):
            found = []
            for seed in range(10):
                with solver("spar_sink", epsilon=epsilon, samples=samples, seed=seed) as handle:
                    # A stalled estimate has both results too.
                    with suppress(EarlyStopWarning):
                        solved(handle, measure(points=x), measure(points=y))
                    found.append([handle.result("value") - exact, handle.result("estimated_error")])
            cells.append(", ".join(map(figure, 100 * np.mean(found, axis=0) / exact)))
        row(relative, *cells)


def main() -> None:
    against_dense()
    errors()
    million()
    low_rank()
