"""Timing, and the Markdown tables that the benchmarks print."""

import signal
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
# OpenBLAS's workers spin for a while after a call, on the cores that the next one needs.
SETTLE_SECONDS = 0.15


def best_time(work: Callable[[], T], budget: float = 1.0) -> tuple[float, T]:
    """The least time of up to seven runs, which stop once they have taken `budget` seconds."""
    time.sleep(SETTLE_SECONDS)
    times: list[float] = []
    while len(times) < 7 and sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def within(seconds: float, work: Callable[[], T]) -> T:
    """Raises TimeoutError if `work`, a loop in Python, takes longer."""

    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def require_close(name: str, got: float, wanted: float, tolerance: float) -> None:
    if not abs(got - wanted) <= tolerance * abs(wanted):
        raise AssertionError(f"{name}: got {got!r}, wanted {wanted!r}")


def figure(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:.3g}"


def header(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str | float) -> None:
    texts = (cell if isinstance(cell, str) else figure(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
