"""`sliced` against POT, and against numpy's product and sort."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import ot

import library
from campaign.race import Race, Row, ready
from library import Array, measure, solver
from problems import Clouds


def ours(x: Array, y: Array, directions: Array) -> float:
    with solver("sliced", directions=directions) as sliced:
        return sliced.solve(measure(points=x), measure(points=y))


def pot(x: Array, y: Array, directions: Array) -> float:
    return float(ot.sliced_wasserstein_distance(x, y, projections=directions.T) ** 2)


def project_and_sort(x: Array, y: Array, directions: Array) -> float:
    places = [directions @ points.T for points in (x, y)]
    with ThreadPoolExecutor(library.THREADS) as pool:
        list(pool.map(np.ndarray.sort, places))
    places[0] -= places[1]
    return float(np.vdot(places[0], places[0]) / places[0].size)


def races(peer: str) -> Iterator[Race]:
    for n, d, heavy in [
        (10_007, 16, False),
        (100_003, 16, False),
        (50_021, 64, True),
        (30_011, 3, True),
    ]:
        clouds, directions = (
            Clouds.drawn(n, n, d, heavy),
            np.random.default_rng(n).normal(size=(100, d)),
        )
        inputs = clouds.x, clouds.y, directions / np.linalg.norm(directions, axis=1, keepdims=True)
        peers = {peer: ready(partial(pot if peer == "POT" else project_and_sort, *inputs))}
        yield Race(clouds.name, ready(partial(ours, *inputs)), peers, float, size=n * (d == 16))


ROWS = {
    "sliced": Row("`sliced`, against POT", 30, partial(races, "POT"), 500, is_peer_threaded=False),
    "sorting": Row("`sliced`, against numpy", 2.5, partial(races, "numpy")),
}
