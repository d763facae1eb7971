import copy
import multiprocessing
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import kantor

ENDLESS = {"projections": 10**6, "time_limit": 60}


def test_an_early_stop_warns_at_the_callers_line(clouds):
    with pytest.warns(kantor.EarlyStopWarning, match="iteration_limit") as caught:
        found = kantor.sinkhorn(*clouds, epsilon=0.01, max_iterations=1)
    assert found.status == "iteration_limit" and caught[0].filename == __file__


def test_another_thread_runs_and_can_interrupt(slow, clouds):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    solver = kantor.Solver("sliced", **ENDLESS)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        solver.solve(*slow)
    signal.signal(signal.SIGINT, before)
    assert 0 < solver.result("iterations") < ENDLESS["projections"]
    assert solver.set(projections=5).solve(*clouds).status == "ok"


def test_a_progress_function_cancels_and_its_exceptions_pass(slow):
    seen = []

    def listen(now):
        seen.append(now.seconds)
        return np.bool_(len(seen) < 2)

    with pytest.warns(kantor.EarlyStopWarning, match="cancelled"):
        kantor.sliced(*slow, progress=listen, **ENDLESS)
    assert len(seen) == 2 and seen[0] < seen[1]
    with pytest.raises(ZeroDivisionError):
        kantor.sliced(*slow, progress=lambda _: 1 / 0, **ENDLESS)
    solver = kantor.Solver("emd", progress=lambda _: solver.solve([0], [1]))
    with pytest.raises(kantor.BusyError):
        solver.solve([0], [1])


@pytest.mark.parametrize(("progress", "is_drawn"), [(True, True), (None, False)])
def test_a_bar_is_drawn_on_long_work_but_not_into_a_file(slow, capsys, progress, is_drawn):
    with pytest.warns(kantor.EarlyStopWarning):
        kantor.sliced(*slow, projections=10**6, time_limit=1.9, progress=progress)
    assert ("===" in capsys.readouterr().err) == is_drawn


def test_threads_that_share_a_solver_get_their_own_results():
    solver = kantor.Solver("emd")
    with ThreadPoolExecutor(4) as pool:
        values = pool.map(lambda k: solver.solve(np.zeros(50), [k]).value, range(200))
    np.testing.assert_allclose(list(values), np.arange(200) ** 2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_functions_solvers_results_and_errors_cross_processes(start):
    x, y = np.random.default_rng(0).random((2, 600, 2))
    solver = kantor.Solver("sinkhorn", epsilon=0.1, threads=2)
    wanted = solver.solve(x, y)
    with multiprocessing.get_context(start).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply(solver.solve, (x, y)).plan, wanted.plan)
        with pytest.raises(kantor.ShapeError):
            pool.apply(kantor.emd, (x, y[:, 0]))


def test_a_model_survives_a_pickle_with_its_columns(clouds):
    x, y = (pd.DataFrame(own, columns=list("uvw")) for own in clouds)
    fitted = pickle.loads(pickle.dumps(kantor.barycentric_map([x, y])))
    loaded = kantor.Solver("barycentric_map").load(fitted.model)
    np.testing.assert_allclose(loaded.transform([x]).mapped[0], fitted.mapped[0])
    for solver in (fitted.solver(), copy.deepcopy(fitted.solver())):
        np.testing.assert_allclose(solver.transform([x[list("wuv")]]).mapped[0], fitted.mapped[0])
    with pytest.raises(kantor.ModelError):
        loaded.load(b"no model")


def test_a_closed_solver_refuses(clouds):
    with kantor.Solver("emd") as solver:
        found = solver.solve(*clouds)
    assert found.plan.sum() == pytest.approx(1)
    with pytest.raises(kantor.InputError, match="closed"):
        solver.solve(*clouds)
