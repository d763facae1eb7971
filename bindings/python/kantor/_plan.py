"""What a plan carries from one measure to the other."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._features import indicators, is_categorical
from ._inputs import Inputs
from ._names import in_order, with_names
from ._views import View, dense_view, is_sparse
from .errors import ShapeError

Array = NDArray[Any]
# An entropic plan gives every point some mass. With less than this part of the usual share of its
# weight, a point counts as unmatched.
TRACE = 0.01


def entries(matrix: Any) -> tuple[Array, Array, Array]:
    if is_sparse(matrix):
        held = matrix.tocoo()
        return held.row, held.col, held.data
    rows, cols = np.nonzero(dense := np.asarray(matrix))
    return rows, cols, dense[rows, cols]


class Plan(NamedTuple):
    """A plan as an operator. `gather(x, side)` takes rows of that side to those of the other."""

    gather: Callable[[Array, int], Array]
    shape: tuple[int, ...]
    inputs: Inputs

    @staticmethod
    def formed(plan: Any, inputs: Inputs) -> "Plan":
        held = plan if is_sparse(plan) else np.asarray(plan)
        return Plan(lambda x, side: (held if side else held.T) @ x, held.shape, inputs)

    @staticmethod
    def factored(left: Array, weights: Array, right: Array, inputs: Inputs) -> "Plan":
        def gather(x: Array, side: int) -> Array:
            near, far = (right, left) if side else (left, right)
            return np.asarray(far @ (near.T @ x / weights[:, None]))

        return Plan(gather, (len(left), len(right)), inputs)

    def on_side(self, held: View, name: str, side: int) -> View:
        """As a matrix with a row for each point of one side, in the plan's order."""
        if len(held.data) != self.shape[side]:
            raise ShapeError(
                f"{name} has {len(held.data)} rows, but the {('source', 'target')[side]} has "
                f"{self.shape[side]} points"
            )
        held = in_order(held, self.inputs.rows(side))
        return held._replace(data=held.data.reshape(len(held.data), -1))

    def trace(self, received: Array, side: int) -> Array:
        weights = self.inputs.sides[side].weights.data
        weights = np.ones(len(received)) if weights is None else np.ravel(weights).astype(float)
        return np.asarray(TRACE * received.sum() / weights.sum() * weights[:, None])

    def carry(self, x: Any, side: int, average: bool, shares: bool, is_relaxed: bool) -> Any:
        grids = [own.grid_shape for own in self.inputs.sides]
        is_image = len(grids[side]) > 1 and np.shape(x) == grids[side]
        has_classes = is_categorical(x)
        x = np.ravel(x) if is_image else x
        given = indicators(x) if has_classes else dense_view(x, "x")
        held = self.on_side(given, "x", side)
        if average:
            sums = self.gather(np.c_[np.ones(len(held.data)), held.data], side)
            received = sums[:, :1]
            least = self.trace(received, 1 - side) if is_relaxed else 0
            carried = sums[:, 1:] / np.where(received > least, received, np.nan)
        else:
            sent = self.gather(np.ones((self.shape[1 - side], 1)), 1 - side)
            carried = self.gather(held.data / np.where(sent > 0, sent, np.inf), side)
        if has_classes and average and not shares:
            classes = np.fromiter([None, *held.cols], object)
            best = np.c_[np.zeros(len(carried)), np.nan_to_num(carried)].argmax(axis=1)
            carried = classes[best]
        elif given.data.ndim == 1:
            carried = carried[:, 0]
        if is_image and grids[1 - side] and carried.ndim == 1:
            return carried.reshape(grids[1 - side])
        return with_names(carried, self.inputs.rows(1 - side), held.cols)

    def transitions(self, source: Any, target: Any, shares: bool) -> Any:
        import pandas

        start = self.on_side(indicators(source), "source", 0)
        end = self.on_side(indicators(target), "target", 1)
        table = pandas.DataFrame(start.data.T @ self.gather(end.data, 1), start.cols, end.cols)
        table = table.rename_axis(index="from", columns="to")
        return table.div(table.sum(axis=1), axis=0) if shares else table


def as_frame(plan: Any, inputs: Inputs) -> Any:
    import pandas

    *places, mass = entries(plan.sorted_indices() if is_sparse(plan) else plan)
    ends = {
        name: at if (names := inputs.rows(side)) is None else np.fromiter(names, object)[at]
        for side, (name, at) in enumerate(zip(("from", "to"), places, strict=True))
    }
    return pandas.DataFrame({**ends, "mass": mass})[mass != 0].reset_index(drop=True)
