"""Checks the wrapper against POT and finite differences, and each model's gradients."""

import unittest

import ot
import torch
from matplotlib.figure import Figure
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from loop import train
from loss import Loss
from run import all_jobs, build

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)


def entropic(x, y, metric="sqeuclidean"):
    return ot.solve(ot.dist(x, y, metric), reg=0.5, tol=1e-13, max_iter=100_000).value


def energy(x, y):
    (p, q), (r, s) = x.chunk(2), y.chunk(2)
    across = entropic(p, r) + entropic(p, s) + entropic(q, r) + entropic(q, s)
    return across / 4 - (entropic(p, q) + entropic(r, s)) / 2


def conditional(x, y):
    cost = ot.dist(x, y)
    return sum(((-2 * cost).softmax(axis) * cost).sum(axis).mean() for axis in (0, 1)) / 2


def along(x, y, directions):
    units = directions / directions.norm(dim=1, keepdim=True)
    return ot.wasserstein_1d(x @ units.T, y @ units.T, p=2).mean()


class Wrapper(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.x, self.y = (torch.rand(n, 3, requires_grad=True) for n in (6, 8))

    def test_values_and_gradients(self):
        x, y, directions = self.x, self.y, torch.randn(5, 3)
        smooth = {"epsilon": 0.5, "tolerance": 1e-13}
        for method, options, wanted in [
            ("emd", {}, ot.solve(ot.dist(x, y)).value),
            ("sinkhorn_divergence", smooth, entropic(x, y) - (entropic(x, x) + entropic(y, y)) / 2),
            ("sinkhorn_energy", smooth, energy(x, y)),
            ("conditional", {"epsilon": 0.5}, conditional(x, y)),
            ("sliced", {"directions": directions.numpy()}, along(x, y, directions)),
            ("amortized_max_sliced", {}, along(x, y, (x.mean(0) - y.mean(0))[None])),
        ]:
            with self.subTest(method):
                loss = Loss(method, **options)
                self.assertAlmostEqual(loss(x, y).item(), wanted.item(), 9)
                self.assertTrue(torch.autograd.gradcheck(loss, (x, y)))

    def test_every_field(self):
        loss = Loss("fgw", normalize=1)

        def value(*arrays):
            fields = ("features", "structure", "weights")
            return loss(*(dict(zip(fields, arrays[side::2], strict=True)) for side in (0, 1)))

        shapes = [(6, 6), (8, 8), (6,), (8,)]
        others = [torch.rand(shape).add(0.1).requires_grad_() for shape in shapes]
        self.assertTrue(torch.autograd.gradcheck(value, (self.x, self.y, *others)))

    def test_floats_in_any_layout_and_two_calls_before_a_backward_pass(self):
        loss, narrow = Loss("emd"), self.x.detach().T.float().contiguous().T.requires_grad_()
        [wanted] = torch.autograd.grad(loss(self.x, self.y), self.x)
        (3 * loss(narrow, self.y) + loss(self.y, 2 * self.y)).backward()
        torch.testing.assert_close(narrow.grad, 3 * wanted.float())

    def test_a_solve_that_fails_or_stops_early_raises(self):
        with self.assertRaisesRegex(RuntimeError, r"source.points\[0, 0\]"):
            Loss("emd")(self.x * torch.nan, self.y)
        with self.assertRaisesRegex(RuntimeError, "status 1"):
            Loss("sinkhorn", epsilon=1e-3, max_iterations=1)(self.x, self.y)


def relative_error(model, player, seed):
    """Of the gradient against finite differences, along a way that is half noise."""
    parameters = list(player.parameters)
    start = parameters_to_vector(parameters).detach()

    def loss_at(point):
        vector_to_parameters(point, parameters)
        torch.manual_seed(seed)
        return player.loss()

    slopes = torch.autograd.grad(loss_at(start), parameters, materialize_grads=True)
    slope, noise = parameters_to_vector(slopes), torch.randn_like(start)
    way = slope / slope.norm() + noise / noise.norm()
    up, down, here = (loss_at(start + step * way).item() for step in (1e-6, -1e-6, 0))
    # A step may cross a kink or reach another local optimum, which leaves the other side.
    rises = ((up - down) / 2, up - here, here - down)
    return min(abs(rise / 1e-6 / (slope @ way).item() - 1) for rise in rises)


class Models(unittest.TestCase):
    def test_a_few_steps_and_their_gradients(self):
        for job in all_jobs(has_data=False):
            with self.subTest(job):
                model = build(job)
                train(model, 3, lambda _: None)
                with torch.no_grad():
                    self.assertTrue(torch.tensor(list(model.scores().values())).isfinite().all())
                    model.draw(Figure())
                for loss in (module for module in model.modules() if isinstance(module, Loss)):
                    for option, value in {"tolerance": 1e-12, "warm_start": 0}.items():
                        if option in loss.options:
                            loss.solver.set(option, value)
                for k in range(len(model.players())):
                    errors = [relative_error(model, model.players()[k], seed) for seed in range(3)]
                    self.assertLess(max(errors), 1e-3)


if __name__ == "__main__":
    unittest.main(verbosity=2)
