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
