"""What a call returns."""

import math
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._axes import result_names, result_shape
from ._inputs import Fitted, Inputs, Side
from ._names import in_order, with_names
from ._plan import Plan, as_frame
from ._tables import describe
from ._views import SPARSE, View, dense_view
from .errors import InputError, ModelError, NoResultError, ShapeError

if TYPE_CHECKING:
    from ._solver import Solver

# Inputs, or the extension's form of two measures that have no names.
Given = Inputs | tuple[tuple[Any, ...], tuple[Any, ...]]
FACTORS = ("source_factor", "factor_weights", "target_factor")


class Problem(NamedTuple):
    """What finds a plan again that was not returned, since a result holds no workspace."""

    source: Any
    target: Any
    cost: Any
    options: dict[str, Any]


def as_inputs(given: Given) -> Inputs:
    if isinstance(given, Inputs):
        return given
    return Inputs(*([Side(*map(View, fields))] for fields in given))  # type: ignore[arg-type]


def from_rows(values: Any, columns: Any, starts: Any, shape: tuple[int, int]) -> Any:
    try:
        import scipy.sparse
    except ImportError:
        dense = np.zeros(shape)
        dense[np.repeat(np.arange(shape[0]), np.diff(starts)), columns] = values
        return dense
    return scipy.sparse.csr_array((values, columns, starts), shape)


def finished(raw: Any, name: str, method: str, given: Given, index: int = 0) -> Any:
    """A result as the user gets it, from the form that the extension read it in."""
    if isinstance(raw, list):
        return [finished(item, name, method, given, k) for k, item in enumerate(raw)]
    if isinstance(raw, tuple):
        return from_rows(*raw)
    if isinstance(given, Inputs) and isinstance(raw, np.ndarray):
        shape = result_shape(name, given, index)
        if shape and raw.shape == (math.prod(shape),):
            return raw.reshape(shape)
        return with_names(raw, *result_names(name, given, describe(method), index))
    return raw


def summary(raw: Any) -> str:
    if isinstance(raw, tuple):
        return f"{raw[3][0]} x {raw[3][1]}, sparse, {len(raw[0])} entries"
    if isinstance(raw, np.ndarray):
        return " x ".join(map(str, raw.shape)) if raw.ndim > 1 else f"a vector of {len(raw)}"
    if isinstance(raw, list | bytes):
        return f"a list of {len(raw)}" if isinstance(raw, list) else f"{len(raw)} bytes"
    return f"{raw:.7g}" if isinstance(raw, float) else str(raw)


class Result:
    """Its attributes are the results of the call. `status` is "ok" only if they were checked.

    By default it has the numbers, and the arrays that the solver holds. Gradients, and plans that
    were never formed, are computed on demand: the keyword `results` names the arrays to return in
    place of the default, and `()` is none. A plan that is held sparse is SciPy's `csr_array`,
    or dense where SciPy is absent. A dense array whose inputs were pandas objects is one too, and
    one that lies on a grid has its shape.
    `report` tells where the time went, and `model` holds the bytes of a fitted model.
    """

    value: float
    _problem: Problem | None = None
    _metric: str | None = None
    _is_periodic = False
    _is_relaxed = False

    def __init__(
        self, method: str, status: str, raw: dict[str, Any], given: Given, fitted: Fitted | None
    ) -> None:
        self.method, self.status = method, status
        self._raw, self._given, self._fitted = raw, given, fitted

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._raw:
            raise NoResultError(
                f"there is no result {name!r}. One that is computed on demand, such as a gradient, "
                f"must be named in the keyword `results`. These are here: {', '.join(self._raw)}"
            )
        found = self.__dict__[name] = finished(self._raw[name], name, self.method, self._given)
        return found

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._raw})

    def __repr__(self) -> str:
        ending = "solved" if self.status == "ok" else f"stopped early ({self.status})"
        names, width = sorted(self._raw, key="report".__eq__), max(map(len, self._raw))
        lines = (f"\n  {name:{width}}  {summary(self._raw[name])}" for name in names)
        return f"Kantor {self.method}: {ending}{''.join(lines)}"

    @property
    def source_names(self) -> Any:
        """The names of the plan's rows, such as the nodes of a graph, or None."""
        return as_inputs(self._given).rows(0)

    @property
    def target_names(self) -> Any:
        """The names of its columns."""
        return as_inputs(self._given).rows(1)

    def push_forward(self, x: Any, *, average: bool = True, shares: bool = False) -> Any:
        """Carries values, rows or labels from the source's points to the target's.

        Each target gets the mean of what it receives, or NaN if it is unmatched. Under `mass` or a
        penalty, that includes one whose matched share is below a hundredth of the whole side's.
        Without `average`, `x` is a mass, which each source divides among its targets. Labels, which
        are strings or pandas categories, give the one with the most mass, or with `shares` a column
        for each class, in sorted order. Integers are numbers, and are averaged.
        """
        return self._plan().carry(x, 0, average, shares, self._is_relaxed)

    def pull_back(self, x: Any, *, average: bool = True, shares: bool = False) -> Any:
        """As `push_forward`, from the target's points to the source's."""
        return self._plan().carry(x, 1, average, shares, self._is_relaxed)

    def transitions(self, source: Any, target: Any, *, shares: bool = True) -> Any:
        """From both sides' labels, a frame of the share or the mass that goes between classes."""
        return self._plan().transitions(source, target, shares)

    def to_frame(self) -> Any:
        """The plan's entries, as a pandas frame with the columns from, to and mass."""
        return as_frame(self.plan, as_inputs(self._given))

    def predict(self, points: Any) -> Any:
        """Maps new points to the target's space, by the plan or the map that was found.

        Each source goes to the mean of its targets, and a new point is shifted with its nearest
        source. After Gromov-Wasserstein the spaces differ, so it lands where that source went.
        """
        if self.method == "barycentric_map":
            return self.solver().transform([points]).mapped[0]
        if self.method == "gaussian":
            columns = as_inputs(self._given).left[0].points.cols
            held, linear = in_order(dense_view(points, "points"), cols=columns), self._array("map")
            table = held.data.reshape(len(held.data), -1)
            if table.shape[1] != len(linear):
                raise ShapeError(f"points has {table.shape[1]} columns, and the map {len(linear)}")
            return with_names(table @ linear.T + self._array("map_offset"), held.rows, columns)
        if "model" in self._raw:
            raise InputError(f"{self.method} maps no points; its model is solver().transform")
        return self._predict_by_plan(points)

    def _predict_by_plan(self, points: Any) -> Any:
        from ._solver import Solver

        x, y = ([*as_inputs(self._given).sides, Side()][k].points for k in (0, 1))
        if not (isinstance(x.data, np.ndarray) and isinstance(y.data, np.ndarray)):
            raise InputError("a map needs the points of both measures, as arrays")
        is_apart = describe(self.method).is_on_structures
        is_on_sphere = (self._metric or "").startswith("great_circle")
        if self._is_periodic or (is_apart and is_on_sphere):
            raise InputError("there is no map into a periodic box, nor between two spheres")
        solver = Solver("barycentric_map", metric=self._metric)
        if is_on_sphere:
            return solver.set(plan=self.plan).fit([x, y], results=()).predict(points)
        moved = np.asarray(self.pull_back(y.data)).reshape(len(x.data), -1)
        kept = np.isfinite(moved).all(axis=1)
        n, width = int(kept.sum()), moved.shape[1]
        # An offset in one space means nothing in another, and none is added between unequal widths.
        padding = np.zeros((n, int(is_apart and moved.size == x.data.size)))
        solver.set(plan=View((SPARSE, np.arange(n + 1), np.arange(n), np.ones(n), n, n, False)))
        ends = [View(x.data[kept], None, x.cols), np.c_[moved[kept], padding]]
        mapped = solver.fit(ends, results=()).predict(points)
        return with_names(np.asarray(mapped)[:, :width], getattr(mapped, "index", None), y.cols)

    def _array(self, name: str) -> Any:
        return np.asarray(getattr(self, name))

    def _plan(self) -> Plan:
        from ._solver import Solver

        inputs = as_inputs(self._given)
        if self._problem is None:
            return Plan.formed(self.plan, inputs)
        if self._raw.keys() >= set(FACTORS):
            left, weights, right = map(self._array, FACTORS)
            return Plan.factored(left, weights, right, inputs)
        source, target, cost, options = self._problem
        solver = Solver(self.method, **options)
        if "target_potential" in self._raw and "initial_target_potential" in solver.options:
            solver.set(initial_target_potential=self._raw["target_potential"])
        again = solver.solve(source, target, cost, results=()).value
        slack = max(1e-6, 10 * options.get("tolerance", 0))
        if not math.isclose(again, self.value, rel_tol=slack):
            raise NoResultError(
                "the plan of this result cannot be found again, as when its inputs have changed; "
                'name "plan" in the keyword `results`'
            )
        handle = solver._handle
        shape = _core.plan_shape(handle)
        return Plan(lambda x, side: _core.apply_plan(handle, x, not side), shape, inputs)

    def solver(self, **options: Any) -> "Solver":
        """A solver that holds the fitted model, to `transform` other measures or `update` it."""
        from ._solver import Solver

        if "model" not in self._raw:
            raise ModelError(f"a result of {self.method} holds no model")
        made = Solver(self.method).load(self.model).set(**options)
        made._fitted = self._fitted
        return made

    def plot(self, what: str | None = None, ax: Any = None) -> Any:
        """Draws the result, or its array `what`, with matplotlib, and returns the axes."""
        if find_spec("matplotlib") is None:
            raise ImportError("plots need matplotlib: pip install matplotlib")
        from ._plot import draw

        return draw(self, as_inputs(self._given), what, ax)
