//! Stops in the middle of a pass. They are counted in entries of the cost, and never timed.

use crate::support::*;
use kantor::{
    Badmm, CancelToken, Emd, LowRank, Matrix, Measure, Method, Options, Proximal, Quadratic,
    Sinkhorn, SparSink, Status, Stochastic,
};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const N: usize = 1200;

/// Cancels at the `at`-th entry that is read, with no grace. Tells whether a plan was left.
fn stop_at<M: Method>(method: M, options: Options, at: usize) -> bool {
    let (problem, token, read) =
        (Dense::clouds(N, N, 2, 0), CancelToken::new(), AtomicUsize::new(0));
    let cost = |i: usize, j: usize| {
        if read.fetch_add(1, SeqCst) == at {
            token.cancel();
        }
        problem.cost[i * N + j]
    };
    let (mut solver, none) = (solver(method.clone(), options.grace_time(0.0)), Measure::new());
    solver.set_cancel(Some(token.clone()));
    let found = solver.solve(&none, &none, Some(Matrix::callback(N, N, &cost))).unwrap();
    assert_eq!(found.status(), Status::Cancelled, "{method:?}");
    assert!(read.load(SeqCst) < at + N * N / 4, "{method:?} read {} more", read.load(SeqCst) - at);
    if let (Some(_), Some(stated)) = (found.plan(), found.marginal_error()) {
        let error = problem.marginal_error(&dense_plan(found));
        assert!((error - stated).abs() < 1e-5, "{method:?}: {stated} for {error}");
    }
    found.plan().is_some()
}

#[test]
fn a_stop_in_the_first_pass_ends_it_and_is_no_error() {
    for threads in [1, 2] {
        let (options, at) = (Options::new().threads(threads), 20_000);
        assert!(!stop_at(Sinkhorn::new(), options.clone(), at));
        stop_at(Emd::new(), options.clone(), at);
        stop_at(Proximal::new(), options.clone(), at);
        stop_at(Badmm::new(), options.clone(), at);
        stop_at(Quadratic::new(), options.clone(), at);
        stop_at(Stochastic::new(), options.clone(), at);
        stop_at(SparSink::new(), options.clone(), at);
        stop_at(LowRank::new(), options, at);
    }
}

#[test]
fn a_later_stop_keeps_the_last_whole_iterate() {
    let (problem, none, token) = (Dense::clouds(N, N, 2, 0), Measure::new(), CancelToken::new());
    for passes in [3, 5, 9] {
        let read = AtomicUsize::new(0);
        let cost = |i: usize, j: usize| {
            if read.fetch_add(1, SeqCst) == passes * N * N + 5000 {
                token.cancel();
            }
            problem.cost[i * N + j]
        };
        let mut solver =
            solver(Sinkhorn::new().epsilon(0.05), Options::new().memory_limit(0.0).grace_time(0.0));
        token.reset();
        solver.set_cancel(Some(token.clone()));
        let found = solver.solve(&none, &none, Some(Matrix::callback(N, N, &cost))).unwrap();
        assert!(
            found.status() == Status::Cancelled && read.load(SeqCst) < passes * N * N + N * N / 4
        );
        let (f, g) = (found.source_potential().unwrap(), found.target_potential().unwrap());
        let epsilon = found.epsilon().unwrap();
        let plan =
            problem.with_cost(|i, j, c| ((f[i] + g[j] - c) / epsilon).exp() / (N * N) as f64).cost;
        assert_close(found.marginal_error().unwrap(), problem.marginal_error(&plan), 1e-3);
    }
}

#[test]
fn a_stop_at_any_time_among_outliers_keeps_an_iterate() {
    let (problem, token) = (Clouds::with_outliers(300, 340, 0).dense(squared), CancelToken::new());
    let stopped_at = |at: usize| {
        let read = AtomicUsize::new(0);
        let cost = |i: usize, j: usize| {
            if read.fetch_add(1, SeqCst) == at {
                token.cancel();
            }
            problem.cost[i * 340 + j]
        };
        let options = Options::new().tolerance(1e-6).grace_time(0.0);
        let mut solver = solver(Sinkhorn::new().epsilon(0.01), options);
        token.reset();
        solver.set_cancel(Some(token.clone()));
        let [source, target] = [&problem.a, &problem.b].map(|own| Measure::new().weights(&own[..]));
        let found =
            solver.solve(&source, &target, Some(Matrix::callback(300, 340, &cost))).unwrap();
        let stated = found.marginal_error().expect("an iterate");
        token.reset();
        if found.plan().is_some() {
            let error = problem.marginal_error(&dense_plan(found));
            assert!((error - stated).abs() < 1e-4, "at {at}: {stated} for {error}");
        }
        read.load(SeqCst)
    };
    let pass = problem.cost.len();
    (4 * pass..stopped_at(usize::MAX)).step_by(pass + 7).for_each(|at| _ = stopped_at(at));
}

#[test]
fn a_stop_while_the_cost_of_wide_points_is_computed_leaves_a_feasible_plan() {
    let (clouds, token) = (Clouds::random(400, 300, 20, 0), CancelToken::new());
    let (problem, mut solver) =
        (clouds.dense(squared), solver(Emd::new(), Options::new().grace_time(0.0)));
    solver.set_cancel(Some(token.clone()));
    token.cancel();
    let found = solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap();
    assert_eq!(found.status(), Status::Cancelled);
    token.reset();
    assert!(problem.marginal_error(&dense_plan(found)) < 1e-12);
    assert_close(clouds.solve(&mut solver).value(), problem.exact().value, 1e-12);
}
