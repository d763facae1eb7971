"""Measures that overlap in part, or lie in a periodic box: against POT, GUDHI and the open box."""

import itertools
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import gudhi
import gudhi.hera
import gudhi.wasserstein
import numpy as np
import ot
from scipy.spatial.distance import cdist
from scipy.special import rel_entr

import problems
from ours import THREADS, Array, dense, graph, measure, solved, solver
from timing import best_time, header, require_close, row

PENALTY = 0.03
DIAGRAMS = 1000
# GUDHI is timed on this many of the pairs, drawn at random.
SAMPLED_PAIRS = 2000


def transferred(plan: Array, labels: Array, other_labels: Array) -> float:
    """The percentage of the rows whose mass goes mostly to their own label."""
    kinds = np.unique(other_labels)
    votes = plan @ (other_labels[:, None] == kinds)
    return 100 * float(np.mean(kinds[votes.argmax(axis=1)] == labels))


def lacking_a_type(data: Path) -> None:
    """SNARE-seq, with each cell type taken out of the chromatin view before its graph is built."""
    labels = problems.table(data / "scot/snare_labels.txt")
    (atac, _), (_, rna) = problems.snare(data)
    header("type", "balanced, %", "penalties, %", "seconds", "POT, %", "seconds", "objective")
    for kind in np.unique(labels):
        kept, cells = labels != kind, []
        own = problems.hops(atac[kept], 110)
        for penalty in (np.inf, PENALTY):
            options = {"source_penalty": penalty, "target_penalty": penalty}
            with solver("gw", algorithm="entropic", **options) as handle:
                seconds = best_time(partial(solved, handle, graph(own), graph(rna)))[0]
                plan, epsilon = dense(handle, "plan"), handle.result("epsilon")
            cells.append(transferred(plan, labels[kept], labels))
        work = partial(
            ot.gromov.fused_unbalanced_gromov_wasserstein, own, rna, None, None, PENALTY, epsilon
        )
        other, (peer, _) = best_time(partial(work, unbalanced_solver="sinkhorn", alpha=0))
        ours, theirs = (
            structure_cost(own, rna, t) + divergences(t, PENALTY, epsilon) for t in (plan, peer)
        )
        right = transferred(peer, labels[kept], labels)
        row(f"{kind:.0f}", *cells, seconds, right, other, f"{ours / theirs - 1:+.3%}")


def overlapping(n: int) -> tuple[list[Array], Array]:
    """Two noisy views that share four fifths of a cloud: their distances, and features' cost."""
    random = np.random.default_rng(n)
    cloud = random.normal(size=(6 * n // 5, 3)) * [3, 2, 1]
    cloud = cloud[np.argsort(cloud[:, 0])]
    views = [part + 0.05 * random.normal(size=(n, 3)) for part in (cloud[:n], cloud[-n:])]
    features = [view[:, :2] + random.normal(size=(n, 2)) for view in views]
    return [cdist(view, view) for view in views], cdist(*features, "sqeuclidean")


def structure_cost(a: Array, b: Array, plan: Array) -> float:
    p, q = plan.sum(axis=1), plan.sum(axis=0)
    return float(p @ a**2 @ p + q @ b**2 @ q - 2 * np.sum(a @ plan @ b * plan))


def squared_divergence(x: Array, y: Array) -> float:
    return float(2 * x.sum() * rel_entr(x, y).sum() - x.sum() ** 2 + y.sum() ** 2)


def divergences(plan: Array, penalty: float, epsilon: float) -> float:
    """What the unbalanced problem adds to the cost, between uniform weights."""
    a, b = map(ot.unif, plan.shape)
    sums = squared_divergence(plan.sum(axis=1), a) + squared_divergence(plan.sum(axis=0), b)
    return penalty * sums + epsilon * squared_divergence(plan, np.outer(a, b))


def fused(n: int) -> None:
    (a, b), cost = overlapping(n)
    weights, penalty, epsilon = np.full(n, 1 / n), 5.0, 0.05

    def plain(plan: Array) -> float:
        return 0.5 * structure_cost(a, b, plan) + 0.5 * float(np.sum(plan * cost))

    def penalised(plan: Array) -> float:
        return plain(plan) + divergences(plan, penalty, epsilon)

    def pot_partial() -> Array:
        solve = ot.gromov.partial_fused_gromov_wasserstein
        return np.asarray(solve(cost, a, b, weights, weights, 0.8, alpha=0.5, numItermax=10**8))

    def pot_unbalanced() -> Array:
        # Its objective is twice ours.
        solve = ot.gromov.fused_unbalanced_gromov_wasserstein
        factors = (2 * penalty, 2 * epsilon)
        return np.asarray(solve(a, b, weights, weights, *factors, "kl", "sinkhorn", 1.0, cost)[0])

    header("fgw", "seconds", "objective", "POT", "objective", "times faster")
    unbalanced = {"source_penalty": penalty, "target_penalty": penalty, "epsilon": epsilon}
    for name, options, result, objective, peer in (
        ("partial", {"mass": 0.8}, "value", plain, pot_partial),
        ("unbalanced", unbalanced, "regularized_value", penalised, pot_unbalanced),
    ):
        with solver("fgw", **options) as own:
            seconds = best_time(partial(solved, own, graph(a), graph(b), cost), 3.0)[0]
            ours = objective(dense(own, "plan"))
            require_close(name, own.result(result), ours, 1e-9)
        other, plan = best_time(peer)
        row(
            f"{name}, {n}", seconds, f"{ours:.6f}", other, f"{objective(plan):.6f}", other / seconds
        )


def by_gudhi(back_end: str, pair: tuple[Array, Array]) -> float:
    if back_end == "Hera":
        return float(gudhi.hera.wasserstein_distance(*pair, order=1, internal_p=np.inf, delta=0.01))
    return float(gudhi.wasserstein.wasserstein_distance(*pair, order=1, internal_p=np.inf))


def diagrams() -> None:
    """The 1-Wasserstein distance in the maximum norm. Hera is left its default error of 1%."""
    random = np.random.default_rng(0)
    births = [random.uniform(size=random.integers(30, 301)) for _ in range(DIAGRAMS)]
    points = [np.column_stack([x, x + random.exponential(0.1, len(x))]) for x in births]
    held = [(np.ones(len(x)), x, (x[:, 1] - x[:, 0]) / 2) for x in points]
    measures = [measure(*own) for own in held]
    with solver("emd", metric="chebyshev", power=1) as own:
        seconds, values = best_time(partial(own.pairwise, measures))
    every = list(itertools.combinations(range(DIAGRAMS), 2))
    drawn = [every[k] for k in random.choice(len(every), SAMPLED_PAIRS, replace=False)]
    pairs = [(points[i], points[j]) for i, j in drawn]
    header(f"all pairs of {DIAGRAMS} diagrams", "seconds", "GUDHI", "times faster")
    for back_end, tolerance in (("POT", 1e-9), ("Hera", 0.02)):
        with ProcessPoolExecutor(THREADS) as pool:
            work = partial(pool.map, partial(by_gudhi, back_end), pairs, chunksize=50)
            other, found = best_time(lambda work=work: list(work()))  # type: ignore[misc]
        for pair, value in zip(drawn, found, strict=True):
            require_close("distance", values[pair], value, tolerance)
        other *= len(every) / len(pairs)
        row(f"Wasserstein, through {back_end}", seconds, other, other / seconds)
    with solver("emd", metric="chebyshev", power=np.inf) as own:
        seconds, values = best_time(partial(own.pairwise, measures[:20], measures[20:40]))
    crossed = list(itertools.product(points[:20], points[20:40]))
    with ProcessPoolExecutor(THREADS) as pool:
        sides = list(zip(*crossed, strict=True))
        other, found = best_time(
            lambda: list(pool.map(gudhi.bottleneck_distance, *sides, chunksize=20))
        )
    for ours, value in zip(values.ravel(), found, strict=True):
        require_close("bottleneck", ours, value, 1e-12)
    row("400 bottleneck distances", seconds, other, other / seconds)


def particles(n: int) -> None:
    """Particles that drift by a twentieth of their spacing a step, against as many fixed ones."""
    header(f"a warm step of {n} particles", "open box", "periodic box", "ratio")
    for method, d in (("sinkhorn", 3), ("sinkhorn", 2), ("emd", 2)):
        spacing, seconds = n ** (-1 / d), []
        for period in (None, np.ones(d)):
            random = np.random.default_rng(d)
            x, y = random.uniform(size=(2, n, d))
            velocities = 0.05 * spacing * random.normal(size=(n, d))
            options = (
                {"epsilon": spacing**2, "tolerance": 1e-4}
                if method == "sinkhorn"
                else {"tolerance": 1e-3}
            )
            with solver(method, warm_start=1, **options) as own:
                if period is not None:
                    own.set(period=period)
                steps = []
                for _ in range(4):
                    x += velocities
                    steps.append(
                        best_time(partial(solved, own, measure(points=x), measure(points=y)), 1e-9)[
                            0
                        ]
                    )
            seconds.append(float(np.mean(steps[1:])))
        row(f"{method}, {d} dimensions", *seconds, seconds[1] / seconds[0])


def main() -> None:
    fused(1000)
    diagrams()
    particles(200_000)
    if data := problems.data_folder("SNARE-seq"):
        lacking_a_type(data)
