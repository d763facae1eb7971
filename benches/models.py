"""How good the models of graphs are, on labelled data and on graphons that are known."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import networkx
import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score, rand_score

import problems
from ours import Array, dense, graph, solver
from timing import best_time, header, row

SEEDS = range(3)
# The Rand index of k-means on GDL embeddings, in Vincent-Cuaz et al. (2021).
PUBLISHED = {
    "IMDB-BINARY": 51.6,
    "IMDB-MULTI": 55.4,
    "MUTAG": 70.9,
    "PTC_MR": 51.9,
    "BZR": 66.4,
    "COX2": 59.5,
    "ENZYMES": 67.0,
    "PROTEINS": 60.5,
}
CLUSTERING = ("gdl", "srgw_dictionary", "gw_factorization", "graph_kmeans")
GRAPHONS: dict[str, Callable[[Array, Array], Array]] = {
    "x y": lambda x, y: x * y,
    "abs(x - y)": lambda x, y: abs(x - y),
}


def network(data: Path, name: str) -> None:
    truth = problems.table(data / f"partition/{name}_labels.txt")
    arcs = problems.table(data / f"partition/{name}_edges.csv").astype(int)
    found = []
    for seed in range(10):
        places, adjacency = (
            np.random.default_rng(seed).permutation(len(truth)),
            np.zeros((len(truth),) * 2),
        )
        adjacency[places[arcs[:, 0]], places[arcs[:, 1]]] = 1
        with solver("partition", clusters=len(set(truth))) as handle:
            seconds, _ = best_time(partial(handle.fit, [graph(adjacency)]), 0.01)
            ours = dense(handle, "labels").ravel()
        theirs = np.empty(len(truth))
        for label, nodes in enumerate(
            networkx.community.louvain_communities(networkx.Graph(adjacency), seed=seed)
        ):
            theirs[list(nodes)] = label
        found.append(
            [
                adjusted_mutual_info_score(truth, x[places], average_method="max")
                for x in (ours, theirs)
            ]
        )
    (ours_mean, louvain), least = np.mean(found, axis=0), np.min(found, axis=0)[0]
    row(name, ours_mean, least, louvain, 1e3 * seconds)


def clustering(data: Path, name: str) -> None:
    truth = problems.table(data / f"tu/{name}/{name}_graph_labels.txt")
    graphs, count = problems.graphs(data, name), len(set(truth))
    # Features are standardised to a total variance of 1.
    if graphs[0][1] is not None:
        stacked = np.vstack([x for _, x in graphs if x is not None])
        is_one_hot = set(np.unique(stacked)) == {0, 1}
        unit = 1 if is_one_hot else stacked.std(axis=0) * np.sqrt(stacked.shape[1])
        graphs = [(a, x / unit) for a, x in graphs if x is not None]
    measures, cells = [graph(*given) for given in graphs], []
    for method in CLUSTERING:
        scores = []
        for seed in SEEDS:
            with solver(method, clusters=count, seed=seed) as handle:
                handle.fit(measures)
                labels = dense(handle, "labels").ravel()
            scores.append(
                [100 * score(truth, labels) for score in (rand_score, adjusted_rand_score)]
            )
        cells.append("{:.1f} ({:.1f})".format(*np.mean(scores, axis=0)))
    drawn = np.random.default_rng(0).integers(count, size=(20, len(truth)))
    chance = 100 * float(np.mean([rand_score(truth, labels) for labels in drawn]))
    row(name, *cells, PUBLISHED[name], chance, 100 * rand_score(truth, np.zeros(len(truth))))


def completion(data: Path) -> None:
    graphs, random = [a for a, _ in problems.graphs(data, "IMDB-BINARY")], np.random.default_rng(0)
    order = random.permutation(len(graphs))
    known, tested = [graphs[k] for k in order[:800]], [graphs[k] for k in order[800:]]
    majority = sum(a.sum() for a in known) > sum(len(a) * (len(a) - 1) for a in known) / 2
    header("nodes held out", "mean", "least", "most", "training set's majority", "the graph's")
    with ExitStack() as stack:
        models = [
            stack.enter_context(solver("srgw_dictionary", complete=1, threshold=0.5, seed=seed))
            for seed in range(5)
        ]
        for model in models:
            model.fit([graph(a) for a in known])
        for share in (0.1, 0.2, 0.4):
            hidden = [random.permutation(len(a)) < max(1, round(share * len(a))) for a in tested]
            gapped = [
                np.where(h[:, None] | h, np.nan, a) for a, h in zip(tested, hidden, strict=True)
            ]
            for model in models:
                model.transform([graph(a) for a in gapped])
            hits = []
            for k, (truth, given) in enumerate(zip(tested, gapped, strict=True)):
                pairs = ~np.eye(len(truth), dtype=bool)
                asked, own = np.isnan(given) & pairs, np.nanmean(given[pairs]) > 0.5
                filled = (dense(model, "completed", k)[asked] for model in models)
                hits.append([100 * np.mean(x == truth[asked]) for x in (*filled, majority, own)])
            *scores, overall, by_graph = np.mean(hits, axis=0)
            row(f"{share:.0%}", np.mean(scores), min(scores), max(scores), overall, by_graph)


def graphon_error(name: str, seed: int, **options: float) -> float:
    """On a fine grid, with no reordering of the estimate."""
    chance, random, graphs = GRAPHONS[name], np.random.default_rng(seed), []
    for _ in range(10):
        x = random.random(200)
        upper = np.triu(random.random((200, 200)) < chance(x[:, None], x), 1)
        graphs.append((upper | upper.T).astype(np.float64))
    with solver("graphon", **options) as handle:
        handle.fit([graph(a) for a in graphs])
        steps = dense(handle, "structure")
    grid = (np.arange(1000) + 0.5) / 1000
    blocks = (grid * len(steps)).astype(int)
    return float(
        np.sqrt(np.mean((steps[np.ix_(blocks, blocks)] - chance(grid[:, None], grid)) ** 2))
    )


def graphons() -> None:
    header("graphon", "smoothing", "RMSE, mean", "worst")
    for name in GRAPHONS:
        for label, options in [("default", {}), ("0", {"smoothing": 0.0})]:
            errors = [graphon_error(name, seed, **options) for seed in range(10)]
            row(name, label, float(np.mean(errors)), max(errors))


def main() -> None:
    graphons()
    if not (data := problems.data_folder("models of graphs")):
        return
    header("network", "AMI, mean", "least", "Louvain's mean", "ms")
    for name in ("eu_email", "wikipedia", "amazon", "village"):
        network(data, name)
    completion(data)
    header("set", *(f"`{method}`" for method in CLUSTERING), "published", "random", "one cluster")
    for name in PUBLISHED:
        clustering(data, name)
