//! Threads, reuse of a solver, progress and stopping.

use crate::support::*;
use kantor::{
    CancelToken, Emd, Matrix, Measure, Method, Options, Precision, Sinkhorn, Solver, Status,
    ThreadPool,
};
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

fn same_bits<M: Method>(method: M) {
    let (x, y) = (Random::new(1).normals(2 * 811, 0.0), Random::new(2).normals(2 * 700, 0.5));
    let mut problem =
        Dense::clouds(811, 700, 3, 3).with_cost(|i, j, c| if (i + j) % 3 == 0 { INF } else { c });
    problem.b = normalised((0..700).map(|j| f64::from(j % 9)).collect());
    let answers = [1, 2, 5].map(|threads| {
        let mut solver = solver(method.clone(), Options::new().threads(threads));
        let from_points = Answer::from(solver.solve(&cloud(&x, 2), &cloud(&y, 2), None).unwrap());
        [
            from_points,
            problem.solve_on(&mut solver).unwrap(),
            problem.solve_sparse(&mut solver).unwrap(),
        ]
    });
    assert!(answers[0].iter().all(|answer| answer.status == Status::Solved));
    assert!(answers[0] == answers[1] && answers[0] == answers[2]);
}

#[test]
fn one_two_and_five_threads_give_the_same_bits() {
    same_bits(Emd::new());
    same_bits(Sinkhorn::new().epsilon(0.01));
    same_bits(Sinkhorn::new().precision(Precision::Single));
}

#[test]
fn workers_take_part() {
    let (threads, problem) =
        (std::sync::Mutex::new(std::collections::HashSet::new()), Dense::random(800, 200, 1));
    let cost = |i: usize, j: usize| {
        if j == 0 {
            threads.lock().unwrap().insert(std::thread::current().id());
            std::thread::yield_now();
        }
        problem.cost[i * 200 + j]
    };
    let mut solver = solver(Emd::new(), Options::new().threads(2));
    // A busy machine may leave the worker asleep through a whole solve.
    let both_worked = (0..100).any(|_| {
        problem.solve_as(&mut solver, Matrix::callback(800, 200, &cost)).unwrap();
        threads.lock().unwrap().len() == 2
    });
    assert!(both_worked);
}

#[test]
fn solvers_share_a_pool_from_several_threads() {
    let (pool, problem) = (ThreadPool::new(3).unwrap(), Dense::clouds(400, 420, 2, 4));
    let wanted = problem.exact();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut solver = solver(Emd::new(), Options::new());
                solver.set_pool(Some(pool.clone()));
                (0..5).for_each(|_| assert!(problem.solve_on(&mut solver).unwrap() == wanted));
            });
        }
    });
}

#[test]
fn a_threaded_solve_runs_no_other_item_of_the_callers_rayon_loop() {
    use rayon::prelude::*;
    thread_local! {
    static OWN: RefCell<Solver<Sinkhorn>> = RefCell::new(solver(Sinkhorn::new(), Options::new().threads(2)));
    }
    let problem = Dense::clouds(400, 420, 2, 4);
    let callers = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    callers.install(|| {
        (0..200).into_par_iter().with_max_len(1).for_each(|_| {
            OWN.with_borrow_mut(|solver| {
                solver.solve(&Measure::new(), &Measure::new(), Some(problem.view())).unwrap();
                assert_eq!(solver.threads_used(), Some(2));
            })
        })
    });
}

fn reuse<M: Method>(method: M) {
    let mut used = solver(method.clone(), Options::new());
    for seed in 0..60 {
        let problem = Dense::awkward(seed, if seed % 4 == 0 { 220 } else { 30 });
        let mut new = solver(method.clone(), Options::new());
        if seed % 3 == 0 {
            assert!(
                problem.solve_sparse(&mut used) == problem.solve_sparse(&mut new),
                "seed {seed}"
            );
        } else {
            assert!(problem.solve_on(&mut used) == problem.solve_on(&mut new), "seed {seed}");
        }
    }
}

#[test]
fn a_reused_solver_answers_as_a_new_one() {
    reuse(Emd::new());
    reuse(Sinkhorn::new());
}

fn stops<M: Method>(method: M) {
    for n in [20, 300] {
        let problem = Dense::clouds(n, n, 2, 5);
        let check = |answer: Answer, status| {
            assert_eq!(answer.status, status);
            assert!(
                answer.value.is_finite() && answer.f.iter().chain(&answer.g).all(|x| x.is_finite())
            );
            assert!((problem.marginal_error(&answer.plan) - answer.marginal_error).abs() < 1e-12);
        };
        check(
            problem.solve_on(&mut solver(method.clone(), Options::new().time_limit(0.0))).unwrap(),
            Status::TimeLimit,
        );

        let (mut solver, token) =
            (solver(method.clone(), Options::new().threads(2)), CancelToken::new());
        solver.set_cancel(Some(token.clone()));
        token.cancel();
        check(problem.solve_on(&mut solver).unwrap(), Status::Cancelled);
        token.reset();
        check(problem.solve_on(&mut solver).unwrap(), Status::Solved);

        let rows_read = AtomicUsize::new(0);
        let cancelling = |i: usize, j: usize| {
            if j == 0 && rows_read.fetch_add(1, SeqCst) == n {
                token.cancel();
            }
            problem.cost[i * n + j]
        };
        if n > 20 {
            check(
                problem.solve_as(&mut solver, Matrix::callback(n, n, &cancelling)).unwrap(),
                Status::Cancelled,
            );
        }

        solver.set_cancel(None);
        solver.set_progress(|_| ControlFlow::Break(()));
        check(problem.solve_on(&mut solver).unwrap(), Status::Cancelled);
        solver.clear_progress();
        check(problem.solve_on(&mut solver).unwrap(), Status::Solved);
    }
}

#[test]
fn a_stop_leaves_a_readable_result() {
    stops(Emd::new());
    stops(Sinkhorn::new().epsilon(0.01));
}

#[test]
fn progress_is_reported_on_the_calling_thread_within_a_slow_pass() {
    let (caller, reports) = (std::thread::current().id(), Arc::new(AtomicUsize::new(0)));
    let mut solver = solver(Sinkhorn::new().epsilon(1.0), Options::new().threads(2));
    let (counter, mut last) = (reports.clone(), -1.0);
    solver.set_progress(move |progress| {
        assert_eq!(std::thread::current().id(), caller);
        assert!(progress.seconds >= std::mem::replace(&mut last, progress.seconds) + 0.1);
        counter.fetch_add(1, SeqCst);
        ControlFlow::Continue(())
    });
    // Rows are slow until the third report, so the first pass ends only after many seconds without it.
    let slow = |i: usize, j: usize| {
        if j == 0 && reports.load(SeqCst) < 3 {
            std::thread::sleep(Duration::from_millis(5));
            assert!(i < 799 || i == 0, "the pass went unreported");
        }
        (i * j % 11) as f64
    };
    Dense::random(800, 200, 0).solve_as(&mut solver, Matrix::callback(800, 200, &slow)).unwrap();
    assert!(reports.load(SeqCst) >= 3);
}

#[test]
fn a_panic_in_a_callback_reaches_the_caller_from_any_thread() {
    let (problem, mut solver) =
        (Dense::random(800, 200, 1), solver(Emd::new(), Options::new().threads(3)));
    for row in [1, 250, 500, 799] {
        let cost = |i: usize, _| if i == row { panic!("on purpose") } else { 1.0 };
        let solve = std::panic::AssertUnwindSafe(|| {
            problem.solve_as(&mut solver, Matrix::callback(800, 200, &cost))
        });
        assert!(std::panic::catch_unwind(solve).is_err());
    }
    problem.certify_exact(&problem.solve_on(&mut solver).unwrap());
}
