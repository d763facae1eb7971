"""Runs in a process of their own, which has its own peak of memory and may load another library."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import library


@dataclass
class Run:
    name: str
    seconds: float
    value: float
    error: float
    megabytes: float


def peak_megabytes() -> float:
    """Of this program. `getrusage` would count its parent's too."""
    return 1.024e-3 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def apart(work: Callable[[], Run], built: str = library.BUILT) -> Run:
    os.environ["KANTOR_LIBRARY"] = built
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work).result()
