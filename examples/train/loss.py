"""Any method of Kantor as a loss for PyTorch on the CPU."""

import weakref
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from library import Array, Measure, Solver, view

GRADIENTS = {
    "points": "gradient",
    "weights": "weight_gradient",
    "structure": "structure_gradient",
    "features": "feature_gradient",
}
# Points, or the fields of a measure by name.
Side = Tensor | dict[str, Tensor]


class Solve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, solver: Solver, places: list[tuple[str, str]], *arrays: Tensor) -> Tensor:
        measures = {"source": Measure(), "target": Measure()}
        for (side, field), array in zip(places, arrays, strict=True):
            setattr(measures[side], field, view(array.detach().numpy()))
        value = solver.solve(measures["source"], measures["target"])
        # They are read now, since the solver may run again before the backward pass.
        ctx.slopes = [
            torch.from_numpy(solver.array(f"{side}_{GRADIENTS[field]}")).view_as(array)
            if is_needed
            else None
            for (side, field), array, is_needed in zip(
                places, arrays, ctx.needs_input_grad[2:], strict=True
            )
        ]
        return arrays[0].new_tensor(value)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(None if slope is None else outer * slope for slope in ctx.slopes)


class Loss(nn.Module):
    """Tensors are lent, not copied. Any status but 0 raises an error.

    With `reseed`, each call takes its seed from PyTorch's generator. Gradients hold epsilon fixed,
    so give it as `epsilon` if they should be those of the value.
    """

    def __init__(self, method: str, reseed: bool = False, **options: float | str | Array) -> None:
        super().__init__()
        self.solver, self.reseed, self.options = Solver(method), reseed, options
        weakref.finalize(self, self.solver.close)
        for option, value in {"threads": torch.get_num_threads(), **options}.items():
            self.solver.set(option, value)

    def forward(self, source: Side, target: Side) -> Tensor:
        if self.reseed:
            self.solver.set("seed", int(torch.randint(2**31, ())))
        arrays = {
            (side, field): array
            for side, given in (("source", source), ("target", target))
            for field, array in (given if isinstance(given, dict) else {"points": given}).items()
        }
        value: Tensor = Solve.apply(self.solver, list(arrays), *arrays.values())
        return value

    def result(self, name: str) -> Tensor:
        """Of the last call, as a constant."""
        return torch.from_numpy(self.solver.array(name)).to(torch.get_default_dtype())
