"""Runs Kantor and its peers in turn. A run of every row rewrites docs/performance.md."""

import argparse
import subprocess
import warnings
from importlib.metadata import version

from campaign import entropic, exact, gromov, report, sliced, small
from campaign.race import Result, Row, hold

ROWS = exact.ROWS | entropic.ROWS | sliced.ROWS | gromov.ROWS | small.ROWS


def run(row: Row) -> list[Result]:
    print(row.name, flush=True)
    results = []
    for race in row.races():
        results.append(hold(row, race))
        print(*report.detail(results[-1]), sep=" | ", flush=True)
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"some of {', '.join(ROWS)}; all by default")
    names = parser.parse_args().rows
    if unknown := set(names) - set(ROWS):
        parser.error(f"there is no row {', '.join(unknown)}")
    # POT warns as its methods overflow; such runs are checked and left out.
    warnings.simplefilter("ignore")
    results = [(ROWS[name], held) for name in names or ROWS if (held := run(ROWS[name]))]
    parts = report.tables(results)
    if not names:
        command = ["cargo", "bench", "--quiet", "--locked", "--bench", "limits"]
        parts["limits"] = subprocess.check_output(command, text=True)
        peers = (f"{name} {version(name)}" for name in ("POT", "ott-jax", "jax", "scipy", "numpy"))
        parts["versions"] = f"The peers were {', '.join(peers)}.\n"
    print("", *parts.values(), sep="\n")
    if len(results) == len(ROWS):
        report.publish(parts)
        report.draw(results)
