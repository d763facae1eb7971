"""The inputs of the benchmarks. Real data is found through KANTOR_DATA."""

import csv
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import ot

from library import Array


@dataclass
class Problem:
    name: str
    a: Array
    b: Array
    cost: Array
    exact: float | None = None


def data_folder(purpose: str) -> Path | None:
    if folder := os.environ.get("KANTOR_DATA"):
        return Path(folder)
    print(f"Skipped {purpose}: KANTOR_DATA is not set.")
    return None


def table(path: Path) -> Array:
    return np.loadtxt(path, delimiter=",")


def clouds(n: int, m: int, d: int, uneven: bool = False) -> Problem:
    random = np.random.default_rng([n, m, d])
    a, b = (random.exponential(size=k) if uneven else np.ones(k) for k in (n, m))
    cost = ot.dist(random.normal(size=(n, d)), random.normal(0.5, size=(m, d)))
    name = f"{n} x {m}, {d}-D, {'uneven' if uneven else 'uniform'}"
    return Problem(name, a / a.sum(), b / b.sum(), cost)


def dotmark(side: int) -> Iterator[Problem]:
    """The pairs of images that have a reference value."""
    if not (data := data_folder(f"DOTmark {side}")):
        return
    pixels = np.indices((side, side), np.float64).reshape(2, -1).T
    cost = ot.dist(pixels, pixels)
    with open(data / "../reference/dotmark_emd.csv") as reference:
        for pair in csv.DictReader(reference):
            if int(pair["side"]) == side:
                folder = data / "dotmark" / pair["class"]
                a, b = (table(folder / f"data{side}_{pair[k]}.csv") for k in ("source", "target"))
                name, exact = f"{pair['class']} {side}", float(pair["value"])
                yield Problem(name, a.ravel() / a.sum(), b.ravel() / b.sum(), cost, exact)


def digits() -> Iterator[Problem]:
    if data := data_folder("USPS to MNIST"):
        x, y = (table(data / f"usps_mnist/{name}_X.csv.gz") for name in ("usps", "mnist"))
        yield Problem("USPS to MNIST", ot.unif(len(x)), ot.unif(len(y)), ot.dist(x, y))
