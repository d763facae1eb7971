"""The distances that sort: sliced, 1-D and Hilbert-curve."""

from collections.abc import Callable
from functools import partial

import numpy as np
import ot

from ours import Array, measure, solved, solver
from timing import best_time, header, require_close, row

RANDOM = np.random.default_rng(0)
Sample = tuple[Array | None, Array]


def samples(n: int, d: int, weighted: bool = False) -> list[Sample]:
    weights = (RANDOM.dirichlet(np.ones(n)) if weighted else None for _ in range(2))
    return [
        (w, RANDOM.normal(mean, size=(n, d))) for w, mean in zip(weights, (0, 0.5), strict=True)
    ]


def ours(method: str, sides: list[Sample], **options: float | str) -> tuple[float, float]:
    """From creating the handle to destroying it."""

    def run() -> float:
        with solver(method, **options) as handle:
            return solved(handle, measure(*sides[0]), measure(*sides[1]))

    return best_time(run, budget=10)


def compare(name: str, own: tuple[float, float], peer: Callable[[], float]) -> None:
    seconds, value = best_time(peer, budget=10)
    require_close(name, own[1], value, 1e-9)
    row(name, 1e3 * own[0], 1e3 * seconds, seconds / own[0])


def against_peers() -> None:
    header("work", "Kantor, ms", "peer, ms", "ratio")
    (a, u), (b, v) = sides = samples(10_000_000, 1, weighted=True)
    own, arguments = ours("wasserstein_1d", sides), (u.ravel(), v.ravel(), a, b)
    name = "`wasserstein_1d`, 10 million weighted samples: POT `wasserstein_1d`"
    compare(name, own, lambda: ot.wasserstein_1d(*arguments, p=2))
    compare("the same: POT `emd2_1d`", own, lambda: ot.emd2_1d(*arguments))


def against_a_sort() -> None:
    header("`hcp`, a million points", "ms", "over `numpy.sort`", "over `numpy.argsort`")
    doubles = RANDOM.normal(size=1_000_000)
    sorts = [best_time(partial(kind, doubles))[0] for kind in (np.sort, np.argsort)]
    for d in (3, 20):
        sides = samples(1_000_000, d)
        for curve in ("adaptive", "box"):
            seconds, _ = ours("hcp", sides, curve=curve)
            row(f"{d}-D, {curve}", 1e3 * seconds, *(seconds / sort for sort in sorts))


def growth() -> None:
    header("ten times the points", "from n", "ms", "ms at 10 n", "growth")
    for method, n, d in [
        ("sliced", 100_000, 32),
        ("wasserstein_1d", 1_000_000, 1),
        ("hcp", 1_000_000, 3),
        ("hcp", 100_000, 20),
        ("gaussian", 100_000, 32),
    ]:
        small, large = (ours(method, samples(k, d, weighted=d == 1))[0] for k in (n, 10 * n))
        row(f"`{method}`, {d}-D", f"{n:,}", 1e3 * small, 1e3 * large, large / small)


def main() -> None:
    against_peers()
    against_a_sort()
    growth()
