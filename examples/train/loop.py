"""The one training loop, and what it needs of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

Scores = dict[str, float]


@dataclass
class Player:
    """Some parameters, and the loss that they descend. The loss draws its own batch."""

    parameters: Iterable[Tensor]
    loss: Callable[[], Tensor]
    rate: float = 2e-3
    turns: int = 1


class Model(nn.Module, ABC):
    steps = 1500

    @abstractmethod
    def players(self) -> list[Player]: ...

    @abstractmethod
    def scores(self) -> Scores: ...

    @abstractmethod
    def draw(self, figure: Figure) -> None: ...

    def prepare(self) -> None:
        """Runs before each turn, for what a gradient holds fixed."""
        return


def network(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.LeakyReLU(0.2))]
    return nn.Sequential(*layers[:-1])


def train(model: Model, steps: int, report: Callable[[str], None]) -> None:
    players = model.players()
    optimisers = [
        torch.optim.Adam(player.parameters, player.rate, (0.5, 0.99), fused=True)
        for player in players
    ]
    for step in range(1, steps + 1):
        for player, optimiser in zip(players, optimisers, strict=True):
            [group] = optimiser.param_groups
            group["lr"] = player.rate * min(1, 2 * (steps + 1 - step) / steps)
            for _ in range(player.turns):
                with torch.no_grad():
                    model.prepare()
                optimiser.zero_grad()
                loss = player.loss()
                torch.autograd.backward(loss, inputs=group["params"])
                optimiser.step()
        if step * 4 // steps > (step - 1) * 4 // steps:
            report(f"step {step} of {steps}, loss {loss.item():.4g}")
