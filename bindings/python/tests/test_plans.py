import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import kantor
from kantor import Measure, grid_measure

# The exact plan is [[1, 0, 2], [1, 2, 0]] / 6.
COST = pd.DataFrame([[1, 5, 0], [1, 0, 5]], ["a", "b"], ["u", "v", "w"])


def dot(i, j):
    image = np.zeros((5, 8))
    image[i, j] = 1
    return grid_measure(image)


def test_values_masses_and_labels_go_along_a_plan():
    exact = kantor.emd(None, None, COST)
    assert exact.push_forward({"b": 10, "a": 4}).to_dict() == pytest.approx(dict(u=7, v=10, w=4))
    assert_allclose(exact.push_forward([3, 6], average=False), [3, 4, 2])
    assert_allclose(exact.pull_back([[3], [0], [6]]), [[5], [1]])
    assert exact.pull_back(["x", "y", None]).to_dict() == {"a": "x", "b": "y"}
    assert exact.pull_back(pd.Categorical([7, 8, 7])).tolist() == [7, 8]
    assert_allclose(exact.pull_back(["x", "y", "x"], shares=True).loc["b"], [1 / 3, 2 / 3])
    assert_allclose(exact.transitions(["p", "q"], [1, 2, 1]), [[1, 0], [1 / 3, 2 / 3]])
    frame = exact.to_frame()
    assert (frame["from"] + frame["to"]).tolist() == ["au", "aw", "bu", "bv"]
    assert_allclose(frame["mass"] * 6, [1, 2, 1, 2])
    assert kantor.emd([0, 5], [0, 9], mass=0.5).push_forward(["x", "y"]).tolist() == ["x", None]
    with pytest.raises(kantor.ShapeError, match="the source has 2 points"):
        exact.push_forward([1, 2, 3])


@pytest.mark.parametrize(
    ("method", "options"), [(kantor.sinkhorn, {"memory_limit": 0}), (kantor.lowrank, {"seed": 1})]
)
def test_a_plan_that_was_never_formed_carries_the_same(clouds, method, options):
    unformed = pickle.loads(pickle.dumps(method(*clouds, **options)))
    plan, values = method(*clouds, results="plan", **options).plan, np.arange(9)
    assert not hasattr(unformed, "plan")
    assert_allclose(unformed.push_forward(values), values @ plan / plan.sum(0), 1e-6)


def test_a_plan_is_not_made_up_from_changed_inputs(clouds):
    x, y = clouds
    unformed = kantor.sinkhorn(x, y, memory_limit=0)
    x += 1
    with pytest.raises(kantor.NoResultError, match="cannot be found again"):
        unformed.pull_back(y)


def test_images_come_back_as_images():
    assert_allclose(kantor.interpolation([dot(0, 1), dot(3, 5)]).image[1:3, 3], 0.5)
    blend = kantor.barycenter([dot(0, 1), dot(2, 7)]).weights
    assert np.unravel_index(blend.argmax(), blend.shape) == (1, 4)
    first, second = np.arange(1, 31).reshape(5, 6), np.sqrt(np.arange(24, 0, -1)).reshape(6, 4)
    pair, options = (grid_measure(first), grid_measure(second)), {"normalize": True}
    moved = kantor.sinkhorn(*pair, memory_limit=0, **options)
    assert_allclose(moved.push_forward(first, average=False), 465 * second / second.sum(), 1e-6)
    start = moved.target_potential
    assert start.shape == second.shape
    assert kantor.sinkhorn(*pair, initial_target_potential=start, **options).warm_started


def test_every_map_predicts_with_the_names_of_its_columns(clouds):
    x = pd.DataFrame(clouds[0][:, :2], columns=["u", "v"])
    y = x + [1, 2]
    for fitted in (kantor.emd(x, y), kantor.gaussian(x, y), kantor.barycentric_map([x, y])):
        mapped = fitted.predict(pd.DataFrame({"v": [0.25], "u": [0.5]}, ["new"]))
        assert mapped.loc["new"].to_dict() == pytest.approx({"u": 1.5, "v": 2.25})


def test_pairwise_gives_distances_and_its_epsilon(clouds):
    assert_allclose(kantor.pairwise("emd", [[0], [3]], distance=True, power=3), [[0, 3], [3, 0]])
    solver = kantor.Solver("sinkhorn")
    value = solver.pairwise(clouds)[0, 1]
    assert value == pytest.approx(kantor.sinkhorn(*clouds, epsilon=solver.result("epsilon")).value)


def test_latitudes_and_longitudes_lie_on_the_earth():
    west, east = (
        pd.DataFrame({"lon": [179.5], "lat": [0]}),
        pd.DataFrame({"lat": [0], "lon": [-179.5]}),
    )
    solver = kantor.Solver("emd")
    found = solver.solve(west, east)
    assert (found.distance, found.unit) == (pytest.approx(111.195, abs=1e-3), "km")
    assert solver.solve(np.zeros((1, 2)), np.array([[3.0, 4]])).distance == 5
    assert solver.set(metric="euclidean").solve(west, east).distance == 359


def test_classes_are_features_and_a_function_is_a_cost():
    ring = 1 - np.eye(3)
    a, b = (Measure(structure=ring, features=own) for own in (["C", "N", "O"], ["O", "C", "S"]))
    assert kantor.fgw(a, b).plan.argmax(axis=1).tolist() == [1, 2, 0]
    assert kantor.emd([0, 1], [5, 2], lambda p, q: -abs(p - q)).value == pytest.approx(-3)
    with pytest.raises(kantor.ShapeError, match=r"Measure\(points\)"):
        kantor.gw(np.ones((4, 2)), np.ones((4, 2)))


def test_names_that_contradict_a_cost_are_refused():
    a, b = pd.Series({"p": 0.9, "q": 0.1}), pd.Series({"r": 0.2, "s": 0.8})
    with pytest.raises(kantor.ShapeError, match=r"cost\.T"):
        kantor.emd(a, b, pd.DataFrame(np.eye(2), b.index, a.index))
    with pytest.raises(kantor.InputError, match="different orders"):
        kantor.emd(a, a[::-1], 1 - np.eye(2))
    blend = kantor.barycenter([a, a], cost=pd.DataFrame(1 - np.eye(2), a.index, b.index))
    assert blend.weights.idxmax() == "r"


def test_a_series_of_measures_is_matched_by_name():
    groups = pd.Series({"low": np.zeros(2), "high": np.ones(2)})
    blend = kantor.barycenter_1d(groups, measure_weights={"high": 0.75, "low": 0.25})
    assert_allclose(blend.points, 0.75)


def test_a_map_heeds_the_geometry_of_its_solve():
    west, east = (pd.DataFrame({"long": own, "lat": 0}) for own in ([178], [179, -177]))
    mapped = kantor.emd(west, east).predict(west)
    assert mapped.loc[0].to_dict() == pytest.approx({"lat": 0, "long": -179})
    assert kantor.gw(Measure([0, 1, 3]), Measure([0, -1, -3])).predict([1.4]).tolist() == [[-1]]
    with pytest.raises(kantor.InputError, match="periodic"):
        kantor.emd([0.1], [0.9], period=1).predict([0.2])
    with pytest.raises(kantor.InputError, match="180 degrees"):
        kantor.interpolation([west, east])


@pytest.mark.parametrize("cost", [{}, {"period": [1, 1]}, {"power": 1}])
def test_a_large_truncated_plan_is_not_written_out_unasked(cost):
    x, y = np.random.default_rng(0).random((2, 8200, 2))
    found = kantor.sinkhorn(x, y, epsilon=2e-4, tolerance=1e-2, **cost)
    assert "truncated" in found.report
    assert not hasattr(found, "plan")


@pytest.mark.parametrize("relaxed", [{"mass": 2}, {"source_penalty": 5, "target_penalty": 5}])
def test_a_trace_of_mass_carries_no_label(relaxed):
    # The second target is light, but matched in full.
    source = Measure([0.0, 2.0], np.array([1, 1.5]))
    target = Measure([0.0, 0.1, 2.0, 10.0], np.array([1, 1e-6, 1.5, 1]))
    found = kantor.sinkhorn(source, target, epsilon=1, **relaxed)
    assert found.plan[:, 3].sum() > 0
    assert list(found.push_forward(["a", "b"])) == ["a", "a", "b", None]
    back = kantor.sinkhorn(target, source, epsilon=1, **relaxed).pull_back([1, 2])
    assert list(np.isnan(back)) == [False, False, False, True]
