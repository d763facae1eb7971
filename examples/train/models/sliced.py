"""Generators under distances along lines (Deshpande et al.; Nguyen and Ho)."""

from kantor.torch import Loss
from loop import Player
from samples import Data, Generator


class Sliced(Generator):
    steps = 6000

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self.distance = self.make_distance()

    def make_distance(self) -> Loss:
        return Loss("sliced", projections=16 + self.data.columns)

    def players(self) -> list[Player]:
        return [Player(self.parameters(), lambda: self.distance(self.sample(), self.data.batch()))]


class MaxSliced(Sliced):
    def make_distance(self) -> Loss:
        return Loss("max_sliced", projections=8, restarts=0, tolerance=1e-2)


class AmortizedMaxSliced(Sliced):
    def make_distance(self) -> Loss:
        """Each call also teaches the model: slowly, so that it keeps following the batch."""
        return Loss("amortized_max_sliced", warm_start=1, learning_rate=0.01)
