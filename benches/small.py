"""10,000 problems of 20 x 20 on one handle, each with its plan read."""

import ctypes as c
import functools
from collections.abc import Callable

import numpy as np
import ot
from entropic import TOLERANCE, marginal_error, sweeps_needed
from library import Array, C, layout, measure, solver, view
from timing import best_time, header, require_close, row

COUNT, SIDE, EPSILON = 10_000, 20, 0.025


def ours(method: str, a: Array, costs: Array, **options: float) -> tuple[float, Array]:
    # Views cost a C program nothing, so Python makes them before the clock starts.
    plans, ends = np.empty_like(costs), c.byref(measure(a))
    calls = [(c.byref(view(cost)), layout(plan)) for cost, plan in zip(costs, plans, strict=True)]

    def run() -> Array:
        with solver(method, **options) as handle:
            s, solve, get, first = handle.handle, C.kantor_solve, C.kantor_get_matrix, c.c_int64(0)
            for cost, out in calls:
                if status := solve(s, ends, ends, cost) or get(s, b"plan", first, *out):
                    handle.check(status)
        return plans

    return best_time(run, budget=2)


def theirs(calls: list[Callable[[], Array]]) -> tuple[float, list[Array]]:
    return best_time(lambda: [call() for call in calls], budget=4)


def main() -> None:
    header("20 x 20", "Kantor, µs", "POT, µs", "ratio")
    a, costs = ot.unif(SIDE), np.random.default_rng(0).random((COUNT, SIDE, SIDE))

    def compare(name: str, own: tuple[float, Array], calls: list[Callable[[], Array]]) -> None:
        seconds, plans = theirs(calls)
        require_close(name, float(np.vdot(own[1], costs)), float(np.vdot(plans, costs)), 1e-5)
        assert max(marginal_error(plan, a, a) for plan in (*own[1], *plans)) <= TOLERANCE
        row(name, 1e6 * own[0] / COUNT, 1e6 * seconds / COUNT, seconds / own[0])

    exact = ours("emd", a, costs)
    compare("`emd`", exact, [functools.partial(ot.emd, a, a, cost) for cost in costs])
    bare = functools.partial(ot.emd, center_dual=False, check_marginals=False)
    calls: list[Callable[[], Array]] = [functools.partial(bare, a, a, cost) for cost in costs]
    compare("`emd`, POT's checks and centring off", exact, calls)
    sinkhorn = functools.partial(ot.sinkhorn, a, a, reg=EPSILON, stopThr=0, warn=False)
    calls = [
        functools.partial(sinkhorn, cost, numItermax=sweeps_needed(a, a, np.exp(-cost / EPSILON)))
        for cost in costs
    ]
    compare("`sinkhorn`", ours("sinkhorn", a, costs, epsilon=EPSILON, tolerance=TOLERANCE), calls)
