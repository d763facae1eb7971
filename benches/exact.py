"""`emd` beside POT's, from a dense cost to a dense plan."""

from collections.abc import Iterable, Iterator

import numpy as np
import ot

from library import THREADS, Array, measure, solver
from problems import Problem, clouds, digits, dotmark
from timing import best_time, header, require_close, row, summarise

UNCAPPED = 2**62


def compare(problem: Problem, try_threads: bool) -> tuple[float, float]:
    a, b, cost = problem.a, problem.b, problem.cost

    def ours() -> Array:
        with solver("emd") as emd:
            emd.solve(measure(a), measure(b), cost)
            return emd.sparse_plan((len(a), len(b)))

    def theirs(threads: int) -> tuple[float, Array]:
        return best_time(lambda: ot.emd(a, b, cost, UNCAPPED, numThreads=threads), budget=0.4)

    seconds, plan = best_time(ours, budget=0.4)
    runs = [theirs(threads) for threads in ([1, THREADS] if try_threads else [1])]
    value = float(np.vdot(plan, cost))
    require_close(problem.name, value, float(np.vdot(runs[0][1], cost)), 1e-9)
    if problem.exact is not None:
        require_close(problem.name, value, problem.exact, 1e-9)
    return seconds, min(run[0] for run in runs)


def groups() -> Iterator[tuple[str, Iterable[Problem]]]:
    for side in (32, 64):
        yield f"DOTmark {side}", dotmark(side)
    yield "", digits()
    for d in (2, 10, 50):
        for n, m, uneven in [(1000, 1000, False), (1500, 2500, True), (4000, 4000, False)]:
            yield "", [clouds(n, m, d, uneven)]


def main() -> None:
    header("`emd`", "Kantor, ms", "POT, ms", "ratio", "least ratio")
    ratios: list[float] = []
    least: list[float] = []
    for name, problems in groups():
        results = [(p.name, compare(p, try_threads=k == 0)) for k, p in enumerate(problems)]
        if results:
            times = np.array([pair for _, pair in results])
            ours, theirs = np.exp(np.log(times).mean(axis=0))
            ratios.append(theirs / ours)
            least.append(min(times[:, 1] / times[:, 0]))
            label = f"{name}, {len(results)} pairs" if name else results[0][0]
            row(label, 1e3 * ours, 1e3 * theirs, ratios[-1], least[-1] if name else "")
    summarise(ratios)
