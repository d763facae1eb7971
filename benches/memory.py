"""The workspace of each method. A test holds the allocator to these figures."""

import numpy as np

from library import graph, measure, solver
from timing import header, row


def main() -> None:
    sizes = (1000, 4000, 40_000)
    header("workspace, MB", *(f"{n} x {n}" for n in sizes))
    costs = [np.broadcast_to(0.0, (n, n)) for n in sizes]
    row("one array of doubles", *(cost.nbytes / 1e6 for cost in costs))
    for method, options in [("emd", {}), ("sinkhorn", {}), ("sinkhorn", {"precision": "single"})]:
        with solver(method, **options) as handle:
            megabytes = [handle.workspace_bytes(measure(), measure(), cost) / 1e6 for cost in costs]
        row(", ".join([f"`{method}`", *options.values()]), *megabytes)
    graphs = [graph(cost, cost[:, :3]) for cost in costs]
    for method, options in [("gw", {}), ("fgw", {}), ("gw", {"algorithm": "entropic"})]:
        with solver(method, **options) as handle:
            megabytes = [handle.workspace_bytes(given, given) / 1e6 for given in graphs]
        row(", ".join([f"`{method}`", *options.values()]), *megabytes)
