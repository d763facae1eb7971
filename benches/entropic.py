"""`sinkhorn` beside the fastest of POT's methods that reaches the same marginal error."""

import functools
import itertools
import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import ot

from library import Array, measure, solver
from problems import Problem, clouds, digits, dotmark
from timing import best_time, figure, header, row, summarise, within

TOLERANCE = 1e-6
# POT can take many minutes. Past this, its time is given as a lower bound.
PATIENCE = 10.0


def marginal_error(plan: Array, a: Array, b: Array) -> float:
    rows, columns = (plan.sum(axis, dtype=np.float64) for axis in (1, 0))
    return float(abs(rows - a).sum() + abs(columns - b).sum())


def sweeps_needed(a: Array, b: Array, kernel: Array) -> int | None:
    """POT stops on another norm, every tenth sweep. It is told the exact count instead."""
    deadline, u = time.perf_counter() + 1.5 * PATIENCE, np.ones(len(a))
    columns = u @ kernel
    for sweeps in itertools.count(1):
        v = b / columns
        columns = (a / (kernel @ v)) @ kernel
        error = abs(v * columns - b).sum()
        if error <= 0.99 * TOLERANCE:
            return sweeps
        if not np.isfinite(error) or time.perf_counter() > deadline:
            break
    return None


def fastest_of_pot(problem: Problem, epsilon: float) -> tuple[float, str | None]:
    # POT divides by the weights, so it gets the problem without its empty points, for nothing.
    rows, cols = problem.a > 0, problem.b > 0
    a, b, cost = problem.a[rows], problem.b[cols], problem.cost[np.ix_(rows, cols)]
    sweeps = sweeps_needed(a, b, np.exp(-cost / epsilon))
    stop: dict[str, float | None] = {"numItermax": sweeps, "stopThr": 0}
    if sweeps is None:
        stop = {"numItermax": 10**9, "stopThr": TOLERANCE / len(b) ** 0.5}
    candidates: list[tuple[str, type, dict[str, float | None]]] = [
        ("sinkhorn", np.float64, stop),
        ("sinkhorn", np.float32, stop),
        ("sinkhorn_stabilized", np.float64, stop),
        ("sinkhorn_log", np.float64, stop),
        ("sinkhorn_epsilon_scaling", np.float64, {"stopThr": TOLERANCE**2 / len(b)}),
    ]
    best: tuple[float, str | None] = (PATIENCE, None)
    for method, precision, options in candidates:
        inputs: list[Array] = [array.astype(precision) for array in (a, b, cost)]
        run = functools.partial(ot.sinkhorn, *inputs, epsilon, method, warn=False, **options)
        with suppress(TimeoutError):
            seconds, plan = best_time(functools.partial(within, best[0], run), budget=0.5)
            if seconds < best[0] and marginal_error(plan, a, b) <= TOLERANCE:
                best = (seconds, f"{method}, {precision.__name__}")
    return best


def ours(problem: Problem, epsilon: float) -> Array:
    with solver("sinkhorn", epsilon=epsilon, tolerance=TOLERANCE) as sinkhorn:
        sinkhorn.solve(measure(problem.a), measure(problem.b), problem.cost)
        return sinkhorn.matrix("plan", (len(problem.a), len(problem.b)))


def problems() -> Iterator[Problem]:
    for side in (32, 64):
        yield from itertools.islice(dotmark(side), 1)
    yield from digits()
    yield clouds(1000, 1000, 2)
    yield clouds(1500, 2500, 10, uneven=True)
    yield clouds(4000, 4000, 50)


def main() -> None:
    header("`sinkhorn`", "epsilon / mean cost", "Kantor, ms", "POT, ms", "POT's best", "ratio")
    ratios = []
    for problem in problems():
        for relative in (0.1, 0.02, 0.005):
            epsilon = relative * float(problem.cost.mean())
            seconds, plan = best_time(functools.partial(ours, problem, epsilon), budget=0.5)
            assert marginal_error(plan, problem.a, problem.b) <= TOLERANCE
            theirs, method = fastest_of_pot(problem, epsilon)
            ratios.append(theirs / seconds)
            over = "" if method else "> "
            times = [figure(1e3 * seconds), over + figure(1e3 * theirs)]
            row(problem.name, relative, *times, method or "", over + figure(ratios[-1]))
    summarise(ratios)
