"""The reusable solver."""

import copy
import math
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._axes import option_names, with_labels
from ._earth import refuse_flat
from ._features import class_codes
from ._inputs import Fitted, Inputs, Side, bare_field, list_inputs, pair_inputs, plain_fields
from ._names import in_order, with_names
from ._progress import QUIET_SECONDS, Bar, Reporter, tell
from ._result import Given, Problem, Result, as_inputs, finished
from ._tables import MATRIX, REAL, Row, describe
from ._views import View, dense_view, is_lendable, view
from .errors import EarlyStopWarning, InputError, KantorError, ModelError, OptionError

Results = str | Iterable[str] | None
MethodName = str | Callable[..., Result]
ONCE_ONLY = ("initial_source_potential", "initial_target_potential")
RELAXING = ("mass", "source_penalty", "target_penalty")


def class_numbers(labels: Any) -> View:
    """Labels of any kind as the library's numbers, of which -1 is no class."""
    codes = class_codes(labels)
    if all(isinstance(label, Real) for label in codes.cols):
        numbers = [*codes.cols, -1]
    else:
        is_none = [isinstance(label, Real) and float(label) < 0 for label in codes.cols]
        numbers = [*(-1 if none else k for k, none in enumerate(is_none)), -1]
    return View(np.array(numbers, float)[codes.data.astype(int)], codes.rows)


def option_view(row: Row, value: Any) -> View:
    if row.name == "labels":
        return class_numbers(value)
    if row.name in ONCE_ONLY and np.ndim(value) > 1 and not hasattr(value, "columns"):
        # A potential on a grid has its shape.
        value = np.ravel(value)
    return view(value, row.name, row.name == "plan")


def option_number(name: str, value: Any) -> int | float:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, Real):
        return float(value)
    raise OptionError(f"option {name} must be one value, not a {type(value).__name__}")


def lent(sides: list[Side]) -> tuple[tuple[Any, ...], ...]:
    return tuple(tuple(field.data for field in side) for side in sides)


def warn(text: str) -> None:
    """At the first line that is not the package's."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, EarlyStopWarning, stacklevel=level)


class Solver:
    """Keeps a method's options, workspace and last results.

    `method` is a name such as "sinkhorn", or that method's function. `progress` is True for a bar
    on stderr, False for none, or a function of a `Progress`, which is called about ten times a
    second and cancels by returning False. By default, a call that has taken a second draws the bar
    on a terminal or in a notebook.

    Threads that share a solver take turns, so give each its own. A copy or a pickle has the options
    and the model, but no other result. As a context manager, it frees its workspace at the end.
    """

    _given: Given = Inputs([])
    _fitted: Fitted | None = None
    _seed: int | None = None
    _was_on_earth = False

    def __init__(self, method: MethodName, *, progress: Reporter = None, **options: Any) -> None:
        self._method = describe(method if isinstance(method, str) else method.__name__)
        self._held: _core.Handle | None = _core.create(self._method.name)
        self._turn = threading.RLock()
        self._options: dict[str, Any] = {}
        # The options that have names, which each call matches with those of its inputs.
        self._named: dict[str, View] = {}
        self.progress, self._bar = progress, Bar()
        if options:
            self.set(**options)

    @property
    def _handle(self) -> "_core.Handle":
        if self._held is None:
            raise InputError("the solver is closed")
        return self._held

    @property
    def options(self) -> dict[str, Any]:
        """Every option of the method, with the value that it was given or else its default."""
        return {name: row.default for name, row in self._method.options.items()} | self._options

    def set(self, **options: Any) -> Self:
        """Changes options. None gives an option its default again."""
        with self._turn:
            for name, value in options.items():
                row, held = self._method.options.get(name), View()
                if value is None or row is None:
                    _core.set_option(self._handle, name, None)
                elif row.type == MATRIX:
                    held = option_view(row, value)
                    _core.set_option(self._handle, name, held.data)
                    value = copy.copy(value)
                else:
                    plain = value if isinstance(value, str | float) else option_number(name, value)
                    _core.set_option(self._handle, name, plain)
                self._options.pop(name, None)
                self._named.pop(name, None)
                if value is not None:
                    self._options[name] = value
                if held.rows is not None:
                    self._named[name] = copy.deepcopy(held)
        return self

    def solve(
        self, source: Any, target: Any, cost: Any = None, *, results: Results = None
    ) -> Result:
        """Transports one `Measure` to another."""
        with self._turn:
            found = self._gather(self._run_pair("solve", source, target, cost), results)
            if "plan" not in found._raw and "plan" in self._method.results:
                drawn = {} if self._seed is None else {"seed": self._seed}
                found._problem = Problem(source, target, cost, drawn | self._options)
            if self._options:
                found._is_relaxed = any(self._options.get(k, np.inf) < np.inf for k in RELAXING)
            if self._was_on_earth:
                found._raw["unit"], found._metric = "km", "great_circle_km"
            elif self._options:
                found._metric = self._options.get("metric")
                found._is_periodic = "period" in self._options
            return found

    def reserve(self, source: Any, target: Any, cost: Any = None) -> Self:
        """Allocates for problems up to the size of these inputs, whose entries are not read."""
        with self._turn:
            self._run_pair("reserve", source, target, cost)
        return self

    def workspace_bytes(self, source: Any, target: Any, cost: Any = None) -> int:
        """The bytes that `reserve` would take on a new solver."""
        out = np.zeros(1, np.int64)
        with self._turn:
            self._run_pair("workspace_bytes", source, target, cost, out)
        return int(out[0])

    def fit(self, measures: Any, *, results: Results = None) -> Result:
        """Makes one result, such as a barycenter, from a list of measures or a dict of them."""
        return self._run_list("fit", measures, results)

    def update(self, measures: Any, *, results: Results = None) -> Result:
        """Goes on learning a fitted dictionary from these graphs, in order."""
        return self._run_list("update", measures, results)

    def transform(self, measures: Any, *, results: Results = None) -> Result:
        """Gives results for each measure: by a fitted model, or by a method such as "graph"."""
        return self._run_list("transform", measures, results)

    def pairwise(
        self, left: Any, right: Any = None, *, distance: bool = False
    ) -> NDArray[np.float64]:
        """The values of all pairs of two lists, or of one with itself, in parallel across them.

        A pair that fails is NaN, with a warning, and the result "statuses" tells which. With
        `distance`, each value becomes the distance of which it is a power. All pairs share one
        epsilon, which is then the result "epsilon".
        """
        if distance and "distance" not in self._method.results:
            raise OptionError(f"{self._method.name} has no distance; leave out that keyword")
        lists = {"left": left} if right is None else {"left": left, "right": right}
        with self._turn:
            inputs = list_inputs(lists, self._method, self._options)
            others = inputs.left if inputs.right is None else inputs.right
            values = np.empty((len(inputs.left), len(others)))
            self._run("pairwise", inputs, values)
            if distance:
                values **= 1 / self._read("distance_power")
        return values

    def result(self, name: str, out: NDArray[np.float64] | None = None) -> Any:
        """One result of the last call. With `out`, an array of its shape, nothing is allocated."""
        with self._turn:
            if out is None:
                return finished(self._read(name), name, self._method.name, self._given)
            if not (is_lendable(out) and out.dtype == float and out.flags.writeable):
                raise InputError("out must be a vector or a matrix of float64 that can be written")
            _core.read_into(self._handle, name, out)
            return out

    def apply(self, x: Any, transpose: bool = False) -> Any:
        """`plan @ x`, or `plan.T @ x`, without forming the plan."""
        with self._turn:
            inputs = as_inputs(self._given)
            held = in_order(dense_view(x, "x"), inputs.rows(not transpose))
            product = _core.apply_plan(self._handle, held.data, transpose)
        product = product[:, 0] if held.data.ndim == 1 else product
        return with_names(product, inputs.rows(transpose), held.cols)

    def save(self) -> bytes:
        """The fitted model, as bytes that every binding and every later release can load."""
        with self._turn:
            return _core.save_model(self._handle)

    def load(self, model: bytes) -> Self:
        """Replaces the model, and the options that were saved with it."""
        with self._turn:
            _core.load_model(self._handle, memoryview(model).tobytes())
            self._fitted = None
        return self

    def close(self) -> None:
        """Frees the workspace now."""
        with self._turn:
            self._held, self._given = None, Inputs([])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        shown = (
            f", {name}={'<array>' if self._method.options[name].type == MATRIX else repr(value)}"
            for name, value in self._options.items()
        )
        return f"Solver({self._method.name!r}{''.join(shown)})"

    def __getstate__(self) -> tuple[Any, ...]:
        with self._turn:
            return self._method.name, self.progress, self._options, self._model(), self._fitted

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        method, progress, options, model, fitted = state
        Solver.__init__(self, method, progress=progress, **options)
        if model is not None:
            self.load(model)._fitted = fitted

    def _model(self) -> bytes | None:
        try:
            return self.save() if self._method.has_model else None
        except ModelError:
            return None

    def _read(self, name: str) -> Any:
        # The library answers an unknown name with the nearest that it knows.
        row = self._method.rows.get(name) or (name, str(name).encode(), REAL, 0)
        return _core.read_result(self._handle, row)

    def _gather(self, status: str, results: Results) -> Result:
        method = self._method
        raw = _core.read_usual(self._handle, method.usual if results is None else method.numbers)
        for name in [results] if isinstance(results, str) else results or ():
            raw[name] = self._read(name)
        if not method.has_model:
            return Result(method.name, status, raw, self._given, None)
        if (model := self._model()) is not None:
            raw["model"] = model
        return Result(method.name, status, raw, self._given, self._fitted)

    def _run_pair(self, verb: str, source: Any, target: Any, cost: Any, out: Any = None) -> str:
        field = bare_field(self._method, cost is not None)
        first, second = plain_fields(source, field), plain_fields(target, field)
        if first and second and not self._named and (cost is None or is_lendable(cost)):
            return self._call(verb, (first, second), (first,), (second,), cost, out)
        return self._run(verb, pair_inputs(source, target, cost, self._method, self._options), out)

    def _run_list(self, verb: str, measures: Any, results: Results) -> Result:
        with self._turn:
            inputs = list_inputs({"measures": measures}, self._method, self._options)
            if verb != "fit" and self._fitted:
                inputs = self._fitted.match(inputs, self._method)
            return self._gather(self._run(verb, inputs, None), results)

    def _run(self, verb: str, inputs: Inputs, out: Any) -> str:
        if inputs.left and verb in ("solve", "fit", "pairwise"):
            for name, held in self._named.items():
                names = option_names(name, inputs, self._options)
                _core.set_option(self._handle, name, in_order(held, *names).data)
        is_flat = not inputs.is_on_earth and not {"metric", "period"} & self._options.keys()
        if is_flat and inputs.cost.data is None and (verb == "fit" or not self._method.has_model):
            refuse_flat([side.points for side in inputs.sides], self._method)
        right = None if inputs.right is None else lent(inputs.right)
        try:
            return self._call(verb, inputs, lent(inputs.left), right, inputs.cost.data, out)
        except InputError as error:
            error.args = (with_labels(str(error), inputs),)
            raise

    def _call(self, verb: str, given: Given, left: Any, right: Any, cost: Any, out: Any) -> str:
        method, options, handle = self._method, self._options, self._handle
        is_on_earth = type(given) is Inputs and given.is_on_earth
        if is_on_earth or self._was_on_earth:
            metric = "great_circle_km" if is_on_earth else options.get("metric")
            _core.set_option(handle, "metric", metric)
            self._was_on_earth = is_on_earth
        if verb in ("reserve", "workspace_bytes"):
            return _core.run(handle, verb, left, right, cost, out, None, math.inf)
        # A fitted model keeps the seed of its fit.
        is_random = "seed" in method.options and "seed" not in options
        if is_random and (verb == "fit" or not method.has_model):
            self._seed = int(np.random.randint(2**31 - 1))
            _core.set_option(handle, "seed", self._seed)
        progress, bar = self.progress, self._bar
        bar.is_forced, bar.total = bool(progress), out.size if verb == "pairwise" else None
        report: Callable[..., object]
        if callable(progress):
            report, quiet = partial(tell, progress), 0.0
        else:
            report, quiet = bar.show, QUIET_SECONDS if progress is None or progress else math.inf

        was_refused = False
        try:
            status = _core.run(handle, verb, left, right, cost, out, report, quiet)
        except KantorError:
            was_refused = True
            raise
        finally:
            # An interrupt leaves results too.
            if not was_refused:
                self._given = given
                if verb == "fit":
                    self._fitted = Fitted.of(as_inputs(given))
            if options and verb == "solve":
                for name in ONCE_ONLY:
                    options.pop(name, None)
                    self._named.pop(name, None)
            if bar.width:
                bar.draw("", "\r")
        if status == "pairs_failed":
            warn(f"some pairs failed, and are NaN; the first, {_core.message(handle)}")
        elif status != "ok":
            warn(f"{method.name} stopped early ({status}): {_core.message(handle)}")
        return status


def pairwise(
    method: MethodName, left: Any, right: Any = None, *, distance: bool = False, **options: Any
) -> NDArray[np.float64]:
    """The values of all pairs of two lists of measures, or of one. See `Solver.pairwise`."""
    return Solver(method, **options).pairwise(left, right, distance=distance)
