"""Gromov-Wasserstein beside POT. A ratio counts if our mean objective is at most 1% above POT's."""

import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import ot
from scipy.spatial.distance import cdist

import problems
from library import Array, graph, solver
from timing import best_time, header, row

# Both libraries default to the first. The second spares POT its long zigzags.
TOLERANCES = (1e-9, 1e-4)
Timed = tuple[float, float]


def report(name: str, count: int, ours: Timed, theirs: Timed) -> None:
    """Each side gives its seconds for `count` instances, and its mean objective."""
    ratio = theirs[0] / ours[0] if ours[1] <= 1.01 * theirs[1] else "does not count"
    milliseconds = (1e3 * side[0] / count for side in (ours, theirs))
    row(name, *milliseconds, ratio, f"{ours[1]:.5g}", f"{theirs[1]:.5g}")


def mean_of(solve: Callable[..., float], instances: list[Any], tolerance: float) -> Timed:
    stop = {"tol_rel": tolerance, "tol_abs": 1e-9}
    return best_time(lambda: float(np.mean([solve(*given, **stop) for given in instances])))


def solve_each(pairs: list[list[Array]], tolerance: float) -> float:
    values = []
    for source, target in pairs:
        with solver("gw", tolerance=tolerance) as handle:
            values.append(handle.solve(graph(source), graph(target)))
    return float(np.mean(values))


def meshes(data: Path) -> None:
    shapes = problems.meshes(data)
    peer = partial(ot.gromov.gromov_wasserstein2, symmetric=True, numItermaxEmd=10**8)
    for n, count in [(500, 20), (1000, 4), (2000, 2)]:
        randoms = map(np.random.default_rng, range(count))
        pairs = [[problems.distances(r.choice(x, n, False)) for x in shapes] for r in randoms]
        for tolerance in TOLERANCES:
            ours = best_time(partial(solve_each, pairs, tolerance))
            name = f"`gw`, {count} samples of {n} vertices, {tolerance:.0e}"
            report(name, count, ours, mean_of(peer, pairs, tolerance))


def molecules(data: Path, name: str) -> None:
    graphs = problems.graphs(data, name, 60)
    pairs = [(ot.dist(f, g), a, b) for (a, f), (b, g) in itertools.combinations(graphs, 2)]
    measures = [graph(*given) for given in graphs]
    peer = partial(ot.gromov.fused_gromov_wasserstein2, alpha=0.5, symmetric=True)
    for tolerance in TOLERANCES:
        theirs = mean_of(peer, pairs, tolerance)
        with solver("fgw", tolerance=tolerance) as handle:
            seconds, values = best_time(partial(handle.pairwise, measures))
        ours = (seconds, float(values[np.triu_indices(len(graphs), 1)].mean()))
        report(f"`fgw`, {name}, {tolerance:.0e}", len(pairs), ours, theirs)


def actors(data: Path) -> None:
    graphs = [adjacency for adjacency, _ in problems.graphs(data, "IMDB-BINARY", 100)]
    noise = np.random.default_rng(0).random((30, 30))
    targets = {"an actors'": next(a for a in graphs if len(a) == 30), "a random": noise + noise.T}
    measures = [graph(adjacency) for adjacency in graphs]
    peer = partial(ot.gromov.semirelaxed_gromov_wasserstein2, symmetric=True, max_iter=1000)
    for (kind, target), tolerance in itertools.product(targets.items(), TOLERANCES):
        scaled = target / target.max()
        with solver("srgw", tolerance=tolerance) as handle:
            seconds, values = best_time(partial(handle.pairwise, measures, [graph(scaled)]))
        theirs = mean_of(peer, [(adjacency, scaled) for adjacency in graphs], tolerance)
        name = f"`srgw`, IMDB-BINARY to {kind} graph, {tolerance:.0e}"
        report(name, len(graphs), (seconds, float(values.mean())), theirs)


def closer_share(plan: Array, targets: Array) -> float:
    """FOSCTTM: the share of cells that lie closer to a mapped cell than its true match does."""
    apart = cdist(plan @ targets / plan.sum(axis=1, keepdims=True), targets)
    closer = sum((way < apart.diagonal()).sum() for way in (apart, apart.T))
    return float(closer / (2 * len(plan) * (len(plan) - 1)))


def cells(data: Path) -> None:
    (_, atac), (rna_cells, rna) = problems.snare(data)
    with solver("gw", algorithm="entropic", epsilon=1e-3) as handle:
        ours = best_time(lambda: handle.solve(graph(atac), graph(rna)))
        plan = handle.matrix("plan", (len(atac), len(rna)))
    # The loosest power of ten at which POT's alignment is that of its default, to four digits.
    start = time.perf_counter()
    other, log = ot.gromov.entropic_gromov_wasserstein(
        atac, rna, epsilon=1e-3, symmetric=True, tol=1e-6, warmstart=True, log=True
    )
    report("entropic `gw`, SNARE-seq", 1, ours, (time.perf_counter() - start, log["gw_dist"]))
    shares = (f"{closer_share(found, rna_cells):.5f}" for found in (plan, other))
    print("\nFOSCTTM of Kantor and POT:", *shares)


def main() -> None:
    if not (data := problems.data_folder("Gromov-Wasserstein")):
        return
    header("work", "Kantor, ms", "POT, ms", "ratio", "Kantor's objective", "POT's")
    meshes(data)
    molecules(data, "MUTAG")
    molecules(data, "BZR")
    actors(data)
    cells(data)
