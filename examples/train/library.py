"""The C interface through ctypes, as far as the training examples and the benchmarks need it."""

import ctypes as c
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
THREADS = 2


class Matrix(c.Structure):
    _fields_ = [("opaque", c.c_uint64 * 16)]


class Measure(c.Structure):
    _fields_ = [
        *((name, Matrix) for name in ("weights", "points", "structure", "features", "prices")),
        ("reserved", Matrix),
    ]


# The benchmarks also load an earlier release.
BUILT = str(Path(__file__).parents[2] / "target/release/libkantor.so")
C = c.CDLL(os.environ.get("KANTOR_LIBRARY", BUILT))
C.kantor_dense.restype = C.kantor_dense_f32.restype = Matrix
C.kantor_grid.restype = C.kantor_csr.restype = Matrix
C.kantor_value.restype = c.c_double
C.kantor_error_message.restype = c.c_char_p


def layout(array: NDArray[np.generic]) -> list[c.c_void_p | c.c_int64]:
    table = array[:, None] if array.ndim == 1 else array
    sizes = [*table.shape, *(stride // table.itemsize for stride in table.strides)]
    return [c.c_void_p(table.ctypes.data), *map(c.c_int64, sizes)]


def view(array: Array | NDArray[np.float32] | None) -> Matrix:
    if array is None:
        return Matrix()
    dense = {"float64": C.kantor_dense, "float32": C.kantor_dense_f32}[array.dtype.name]
    return Matrix.from_buffer(dense(*layout(array)))


def measure(
    weights: Array | None = None, points: Array | None = None, prices: Array | None = None
) -> Measure:
    return Measure(view(weights), view(points), prices=view(prices))


def graph(structure: Array, features: Array | None = None) -> Measure:
    return Measure(structure=view(structure), features=view(features))


def sparse_graph(starts: NDArray[np.int64], columns: NDArray[np.int64], values: Array) -> Measure:
    arrays, size = (c.c_void_p(x.ctypes.data) for x in (starts, columns, values)), len(starts) - 1
    return Measure(structure=C.kantor_csr(*arrays, c.c_int64(size), c.c_int64(size)))


def image(pixels: Array, counts: NDArray[np.int64]) -> Measure:
    """`counts`, the sides, must outlive the measure, as the pixels must."""
    sides = (c.c_int64(len(counts)), c.c_void_p(counts.ctypes.data))
    return Measure(view(pixels.ravel()), C.kantor_grid(*sides, None, None))


class Solver:
    def __init__(self, method: str) -> None:
        self.handle = c.c_void_p()
        self.check(C.kantor_solver_create(method.encode(), c.byref(self.handle)))

    def close(self) -> None:
        C.kantor_solver_destroy(self.handle)

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(f"status {status}: {C.kantor_error_message(self.handle).decode()}")

    def set(self, option: str, value: float | str | Array) -> None:
        arguments = (self.handle, option.encode())
        if isinstance(value, str):
            self.check(C.kantor_set_text(*arguments, value.encode()))
        elif isinstance(value, np.ndarray):
            self.check(C.kantor_set_matrix(*arguments, c.byref(view(value))))
        else:
            self.check(C.kantor_set_real(*arguments, c.c_double(value)))

    def solve(self, source: Measure, target: Measure, cost: Array | Matrix | None = None) -> float:
        given = cost if isinstance(cost, Matrix) else view(cost)
        self.check(C.kantor_solve(self.handle, *map(c.byref, (source, target, given))))
        return float(C.kantor_value(self.handle))

    def fit(self, measures: list[Measure], verb: str = "fit") -> float:
        listed = (Measure * len(measures))(*measures)
        self.check(C[f"kantor_{verb}"](self.handle, listed, c.c_int64(len(measures))))
        return float(C.kantor_value(self.handle))

    def pairwise(self, left: list[Measure], right: list[Measure] | None = None) -> Array:
        out = np.empty((len(left), len(right or left)))
        lists = [(Measure * len(side))(*side) if side else None for side in (left, right)]
        rows, cols = map(c.c_int64, out.shape)
        self.check(C.kantor_pairwise(self.handle, lists[0], rows, lists[1], cols, layout(out)[0]))
        return out

    def real(self, result: str) -> float:
        out = c.c_double()
        self.check(C.kantor_get_real(self.handle, result.encode(), c.byref(out)))
        return out.value

    def matrix(self, result: str, shape: tuple[int, int]) -> Array:
        out = np.empty(shape)
        self.check(C.kantor_get_matrix(self.handle, result.encode(), c.c_int64(0), *layout(out)))
        return out

    def array(self, result: str, index: int = 0) -> Array:
        rows, cols, named = c.c_int64(), c.c_int64(), (result.encode(), c.c_int64(index))
        self.check(C.kantor_get_shape(self.handle, *named, c.byref(rows), c.byref(cols)))
        out = np.empty((rows.value, cols.value))
        self.check(C.kantor_get_matrix(self.handle, *named, *layout(out)))
        return out

    def triplets(self) -> tuple[Indices, Indices, Array]:
        """The rows, columns and masses of a plan that is a vertex."""
        n, m, count, plan = c.c_int64(), c.c_int64(), c.c_int64(), (b"plan", c.c_int64(0))
        self.check(C.kantor_get_shape(self.handle, *plan, c.byref(n), c.byref(m)))
        capacity = n.value + m.value
        (rows, cols), masses = np.empty((2, capacity), np.int64), np.empty(capacity)
        arrays = [c.c_void_p(array.ctypes.data) for array in (rows, cols, masses)]
        sizes = (c.c_int64(capacity), c.byref(count))
        self.check(C.kantor_get_triplets(self.handle, *plan, *arrays, *sizes))
        return rows[: count.value], cols[: count.value], masses[: count.value]

    def workspace_bytes(self, source: Measure, target: Measure, cost: Array | None = None) -> int:
        out = c.c_int64()
        arguments = map(c.byref, (source, target, view(cost), out))
        self.check(C.kantor_workspace_bytes(self.handle, *arguments))
        return out.value


@contextmanager
def solver(method: str, **options: float | str | Array) -> Iterator[Solver]:
    made = Solver(method)
    try:
        for option, value in {"threads": THREADS, **options}.items():
            made.set(option, value)
        yield made
    finally:
        made.close()
