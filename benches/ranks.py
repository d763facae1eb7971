"""Time and memory on one and on several ranks, each with one thread. `make bench-mpi` runs it."""

import math
import os
import subprocess
import sys

from timing import header, row

MATRIX_FREE = ("memory_limit", "0")
CASES = [
    ("`emd`, `tolerance` 1e-3", "emd", 200_000, ("tolerance", "1e-3")),
    ("`sinkhorn`, stored kernel", "sinkhorn", 20_000, ("tolerance", "1e-6")),
    ("`sinkhorn`, matrix-free", "sinkhorn", 20_000, ("tolerance", "1e-6", *MATRIX_FREE)),
    ("`spar_sink`", "spar_sink", 20_000, ()),
    ("`lowrank`", "lowrank", 20_000, ()),
    ("`sliced`", "sliced", 20_000, ()),
    ("`sliced`", "sliced", 1_000_000, ()),
]


def run(ranks: int, method: str, points: int, layout: str, options: tuple[str, ...]) -> list[float]:
    """Seconds, megabytes and the value."""
    program, *launcher = sys.argv[1:]
    command = [*launcher, "-n", str(ranks), program, method, str(points), layout, *options]
    return [float(word) for word in subprocess.check_output(command, text=True).split()]


if __name__ == "__main__":
    header("work", "points", "target", "no communicator, s", "1 rank, s", "2 ranks, s", "gain")
    chosen = os.environ.get("METHODS", "").split()
    for name, method, points, options in (
        case for case in CASES if case[1] in chosen or not chosen
    ):
        alone = run(1, method, points, "alone", options)
        for layout in ("whole", "spread"):
            one, two = (run(ranks, method, points, layout, options) for ranks in (1, 2))
            if not math.isclose(two[2], alone[2], rel_tol=1e-3 if method == "lowrank" else 1e-8):
                sys.exit(f"{name} gives {two[2]} on two ranks, and {alone[2]} alone")
            row(name, f"{points:,}", layout, alone[0], one[0], two[0], one[0] / two[0])
    if chosen:
        sys.exit()
    header("both sides spread, MB a rank", "points", "1 rank", "2", "4", "8")
    for name, method, points, options in [
        ("`sinkhorn`, stored kernel", "sinkhorn", 20_000, ("max_iterations", "1")),
        ("`sinkhorn`, matrix-free", "sinkhorn", 40_000, ("max_iterations", "1", *MATRIX_FREE)),
        ("`lowrank`", "lowrank", 1_000_000, ("max_iterations", "1")),
        ("`sliced`", "sliced", 1_000_000, ("projections", "2")),
    ]:
        sizes = (run(ranks, method, points, "spread", options)[1] for ranks in (1, 2, 4, 8))
        row(name, f"{points:,}", *sizes)
