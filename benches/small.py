"""10,000 problems of 20 x 20 on one handle, each with its plan read."""

import ctypes as c
import functools
from collections.abc import Callable

import numpy as np
import ot

from entropic import TOLERANCE, marginal_error, sweeps_needed
from library import Array, C, layout, measure, solver, view
from timing import best_time, header, require_close, row

COUNT, SIDE, EPSILON = 10_000, 20, 0.05
Batch = list[tuple[Array, Array, Array]]


def ours(method: str, batch: Batch, **options: float) -> tuple[float, Array]:
    # Views cost a C program nothing, so Python makes them before the clock starts.
    plans = np.empty((COUNT, SIDE, SIDE))
    inputs = [list(map(c.byref, (measure(a), measure(b), view(cost)))) for a, b, cost in batch]
    outputs = [[b"plan", c.c_int64(0), *layout(plan)] for plan in plans]
    with solver(method, **options) as handle:
        s, solve, get = handle.handle, C.kantor_solve, C.kantor_get_matrix

        def run() -> Array:
            for problem, out in zip(inputs, outputs, strict=True):
                if status := solve(s, *problem) or get(s, *out):
                    handle.check(status)
            return plans

        return best_time(run, budget=2)


def compare(name: str, batch: Batch, own: tuple[float, Array], peer: Callable[[], Array]) -> None:
    seconds, plans = best_time(peer, budget=4)
    costs = [cost for _, _, cost in batch]
    require_close(name, float(np.vdot(own[1], costs)), float(np.vdot(plans, costs)), 1e-5)
    for (a, b, _), *pair in zip(batch, own[1], plans, strict=True):
        assert max(marginal_error(plan, a, b) for plan in pair) <= TOLERANCE
    row(name, 1e6 * own[0] / COUNT, 1e6 * seconds / COUNT, seconds / own[0])


def run_all(kind: str, batch: Batch) -> None:
    def pot_emd(**options: bool) -> Array:
        return np.array([ot.emd(*problem, **options) for problem in batch])

    def pot_sinkhorn() -> Array:
        run = functools.partial(ot.sinkhorn, reg=EPSILON, stopThr=0, warn=False)
        return np.array([run(*p, numItermax=k) for p, k in zip(batch, sweeps, strict=True)])

    exact = ours("emd", batch)
    compare(f"`emd`, {kind}", batch, exact, pot_emd)
    bare = functools.partial(pot_emd, center_dual=False, check_marginals=False)
    compare("the same, POT's checks and centring off", batch, exact, bare)
    sweeps = [sweeps_needed(a, b, np.exp(-cost / EPSILON)) for a, b, cost in batch]
    entropic = ours("sinkhorn", batch, epsilon=EPSILON, tolerance=TOLERANCE)
    compare(f"`sinkhorn`, {kind}", batch, entropic, pot_sinkhorn)


def main() -> None:
    header("20 x 20", "Kantor, µs", "POT, µs", "ratio")
    random = np.random.default_rng(0)
    costs, uniform = random.random((COUNT, SIDE, SIDE)), ot.unif(SIDE)
    run_all("uniform", [(uniform, uniform, cost) for cost in costs])
    a, b = random.dirichlet(np.ones(SIDE), (2, COUNT))
    run_all("uneven", list(zip(a, b, costs, strict=True)))
