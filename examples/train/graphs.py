"""Graphs of one, two or three communities, and a graph network that encodes them."""

import torch
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from torch import Tensor, nn

from loop import Model, network

KINDS = 3


def chances(kind: int, places: Tensor) -> Tensor:
    """The graphon of a kind, at places from 0 to 1."""
    blocks = (places * (kind + 1)).floor()
    return 0.05 + (blocks[:, None] == blocks) * (0.45, 0.85, 0.9)[kind]


def random_graph(kind: int) -> Tensor:
    """Its communities are equal in size. The first two kinds are equally dense."""
    size = 6 * int(torch.randint(4, 9, ()))
    upper = chances(kind, (torch.randperm(size) + 0.5) / size).bernoulli().triu(1)
    return upper + upper.T


def symmetric(logits: Tensor) -> Tensor:
    return (logits + logits.mT).sigmoid()


def show(figure: Figure, rows: list[list[Tensor]]) -> None:
    for places, matrices in zip(
        figure.subplots(len(rows), KINDS, squeeze=False), rows, strict=True
    ):
        for axes, matrix in zip(places, matrices, strict=True):
            # By the Fiedler vector, so that communities are blocks.
            order = torch.linalg.eigh(matrix.sum(1).diag() - matrix)[1][:, 1].argsort()
            axes.imshow(matrix[order][:, order].numpy(), cmap="gray_r", vmin=0, vmax=1)
            axes.set_axis_off()


class GraphEncoder(Model):
    """Graph k is of the kind k % 3, which training does not see."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.known, self.held_out = ([random_graph(k % KINDS) for k in range(n)] for n in (150, 60))
        self.layers = nn.ModuleList([network(4, 32, 32), network(64, 32, outputs)])

    def batch(self) -> list[Tensor]:
        return [self.known[k] for k in torch.randperm(len(self.known))[:12].tolist()]

    def encode(self, graph: Tensor) -> Tensor:
        """A node begins with its degree and its share of closed triangles, about 0."""
        degrees = graph.sum(1).clamp(min=1)
        closed = (graph @ graph * graph).sum(1) / degrees**2
        nodes = 10 * (torch.stack([degrees / len(graph), closed], 1) - 0.5)
        for layer in self.layers:
            nodes = layer(torch.cat([nodes, graph @ nodes / degrees[:, None]], 1))
        return nodes.mean(0)

    def agreement(self, codes: Tensor) -> float:
        """The adjusted Rand index of k-means on the codes of the held-out graphs."""
        labels = KMeans(KINDS, n_init=10, random_state=0).fit_predict(codes)
        return float(adjusted_rand_score(torch.arange(len(codes)) % KINDS, labels))
