"""Learning on graphs, beside POT. A ratio counts only at an equal or lower objective."""

import resource
import time
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import ot
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import problems
from ours import Array, dense, graph, solver, sparse_graph
from timing import best_time, header, row

SEEDS = range(5)
Timed = tuple[float, float]


def report(name: str, ours: Timed, theirs: Timed) -> None:
    ratio = theirs[0] / ours[0] if ours[1] <= theirs[1] else "does not count"
    row(name, 1e3 * ours[0], 1e3 * theirs[0], ratio, f"{ours[1]:.5g}", f"{theirs[1]:.5g}")


def mean(runs: list[Timed]) -> Timed:
    seconds, objective = np.mean(runs, axis=0)
    return seconds, objective


def barycenters(data: Path) -> None:
    """Both barycenters are judged alike: by the lower of POT's fgw and that at their own plans."""
    graphs = problems.graphs(data, "BZR", 50)
    structures, features = map(list, zip(*graphs, strict=True))
    measures, size = [graph(*given) for given in graphs], 35

    def judge(structure: Array, points: Array, plans: list[Array]) -> float:
        values = [
            min(
                ot.gromov.fused_gromov_wasserstein2(ot.dist(points, x), structure, a, G0=start)
                for start in (None, np.ascontiguousarray(plan))
            )
            for a, x, plan in zip(structures, features, plans, strict=True)
        ]
        return float(np.mean(values))

    def ours(seed: int) -> Timed:
        with solver("fgw_barycenter", support_size=size, seed=seed) as handle:
            seconds, _ = best_time(lambda: handle.fit(measures))
            plans = [dense(handle, "plans", k).T for k in range(len(graphs))]
            return seconds, judge(dense(handle, "structure"), dense(handle, "features"), plans)

    def theirs(seed: int) -> Timed:
        fit = partial(ot.gromov.fgw_barycenters, size, features, structures, random_state=seed)
        stop = {"stop_criterion": "loss", "tol": 1e-5}
        seconds, (points, structure, log) = best_time(
            partial(fit, warmstartT=True, log=True, **stop)
        )
        return seconds, judge(structure, points, log["T"])

    report("`fgw_barycenter`, 50 BZR graphs", *(mean(list(map(f, SEEDS))) for f in (ours, theirs)))


def dictionary(graphs: list[Array], seed: int) -> list[Timed]:
    """Our unmixing and POT's, then both epochs, which are judged by the better unmixing."""
    measures, count, size = [graph(adjacency) for adjacency in graphs], 8, 17
    noise = np.random.default_rng(seed).random((count, size, size))
    start = (noise + noise.transpose(0, 2, 1)) / 2

    def peer_unmix(atoms: Array) -> Array:
        each = partial(ot.gromov.gromov_wasserstein_linear_unmixing, Cdict=atoms, symmetric=True)
        return np.array([each(adjacency)[3] for adjacency in graphs])

    def unmix(atoms: Array) -> Array:
        with solver("gdl", atoms=count, initial_structure=atoms.reshape(-1, size), epochs=0) as own:
            own.fit(measures)
            return dense(own, "losses").ravel()

    # Our steps are relative to the root mean square of the entries, and POT's are absolute.
    rate = 0.1 / np.sqrt(np.mean([np.mean(adjacency**2) for adjacency in graphs]))
    shuffled = [measures[k] for k in np.random.default_rng(seed).permutation(len(graphs))]
    with solver(
        "gdl", atoms=count, initial_structure=start.reshape(-1, size), epochs=0, learning_rate=rate
    ) as handle:
        # A fit ends by unmixing every graph, which POT's does not, so the epoch is an update.
        handle.fit(measures)
        begun = time.perf_counter()
        handle.update(shuffled)
        epoch = time.perf_counter() - begun
        atoms = np.array([dense(handle, "atoms", k) for k in range(count)])
    seconds, losses = best_time(lambda: unmix(atoms))
    peer_seconds, peer_losses = best_time(lambda: peer_unmix(atoms))
    learn = partial(ot.gromov.gromov_wasserstein_dictionary_learning, graphs, count, size)
    settings = {"epochs": 1, "batch_size": 16, "learning_rate": 0.1, "random_state": seed}
    peer_epoch, (other, _) = best_time(partial(learn, Cdict_init=start, **settings))
    ours, theirs = np.minimum(losses, peer_losses), np.minimum(unmix(other), peer_unmix(other))
    runs = (seconds, losses), (peer_seconds, peer_losses), (epoch, ours), (peer_epoch, theirs)
    return [(taken, each.mean()) for taken, each in runs]


def dictionaries(data: Path) -> None:
    graphs = [adjacency for adjacency, _ in problems.graphs(data, "IMDB-BINARY")]
    runs = [dictionary(graphs, seed) for seed in SEEDS]
    means = [mean(list(own)) for own in zip(*runs, strict=True)]
    report("`gdl`, unmixing IMDB-BINARY", *means[:2])
    report("`gdl`, an epoch of it", *means[2:])


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def planted(n: int) -> list[str | float]:
    """Ten blocks; a node has 12 edges in its own on average, and 4 to any."""
    random = np.random.default_rng(0)
    first = random.integers(n, size=8 * n)
    second = random.integers(n, size=8 * n)
    second[: 6 * n] += first[: 6 * n] % 10 - second[: 6 * n] % 10
    edges = csr_array((np.ones(8 * n), (first, second)), shape=(n, n))
    arrays = edges.indptr.astype(np.int64), edges.indices.astype(np.int64), np.ones(edges.nnz)
    with solver("partition", clusters=10) as handle:
        seconds, _ = best_time(lambda: handle.fit([sparse_graph(*arrays)]))
        score = adjusted_rand_score(np.arange(n) % 10, dense(handle, "labels").ravel())
    return [f"{n:,}", f"{edges.nnz:,}", seconds, peak_megabytes(), f"{score:.4f}"]


def stream(data: Path) -> list[str | float]:
    graphs = [adjacency for adjacency, _ in problems.graphs(data, "IMDB-BINARY")]
    measures, peaks = [graph(adjacency) for adjacency in graphs], []
    with solver("gdl", epochs=0) as handle:
        handle.fit(measures)
        for _ in range(30):
            for first in range(0, len(measures), 16):
                handle.update(measures[first : first + 16])
            peaks.append(
                int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6
            )
    return [f"{peaks[k]:.1f}" for k in (0, 9, 29)]


def main() -> None:
    # Each in a new process, whose memory is its own.
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        header(
            "`partition`, nodes",
            "edges",
            "seconds",
            "peak MB of the process",
            "adjusted Rand index",
        )
        for n in (100_000, 1_000_000):
            row(*pool.apply(planted, (n,)))
        if not (data := problems.data_folder("learning on graphs")):
            return
        header("MB after a stream of 1000 graphs", "10,000", "30,000")
        row(*pool.apply(stream, (data,)))
    header("work", "Kantor, ms", "POT, ms", "ratio", "Kantor's objective", "POT's")
    barycenters(data)
    dictionaries(data)
