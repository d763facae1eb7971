use super::*;
use kantor::{
    CancelToken, Emd, Error, LowRank, Matrix, Method, Options, Sinkhorn, SinkhornDivergence,
    Sliced, Solver, SparSink, Status,
};
use std::ops::ControlFlow;

/// Rank 2 of 3 is made to differ by `spoil`. Every rank must end alike, and the next solve must work.
fn ends<M: Method>(
    method: &M,
    is_spread: bool,
    spoil: impl Fn(&mut Solver<M>, &mut Clouds) + Sync,
) -> (Result<Status, Error>, Option<usize>) {
    let clouds = Clouds::random(120, 90, 2, 0);
    let wanted = clouds.value(method.clone(), Options::new());
    let found = on_ranks(3, |rank| {
        let (is_odd, own, mut spoilt) = (
            rank.rank == 2,
            [even(120, &rank), if is_spread { even(90, &rank) } else { 0..90 }],
            clouds.clone(),
        );
        let options = Options::new().spread_target(is_spread);
        let mut solver = rank.solver(method.clone(), options.clone());
        if is_odd {
            spoil(&mut solver, &mut spoilt);
        }
        let solve = |solver: &mut Solver<M>, clouds: &Clouds| {
            let found = solver.solve(
                &part(clouds, 0, own[0].clone()),
                &part(clouds, 1, own[1].clone()),
                None,
            );
            found.map(|found| (found.status(), found.value()))
        };
        let first = (solve(&mut solver, &spoilt).map(|found| found.0), solver.stopping_rank());
        solver.set_options(options).unwrap();
        solver.set_cancel(None);
        solver.clear_progress();
        assert_close(solve(&mut solver, &clouds).unwrap().1, wanted, 1e-5);
        first
    });
    assert!(found.iter().all(|own| *own == found[0]), "{found:?}");
    found[0].clone()
}

fn survives<M: Method>(method: M) {
    for is_spread in [false, true] {
        let refused = |words: &str, spoil: &(dyn Fn(&mut Solver<M>, &mut Clouds) + Sync)| {
            assert_says(&ends(&method, is_spread, spoil).0.unwrap_err().to_string(), words);
        };
        refused("on rank 2: source.points[39, 1] is NaN", &|_, clouds| {
            clouds.points[0][239] = f64::NAN
        });
        refused("on rank 2: source.weights[20] is -1", &|_, clouds| clouds.weights[0][100] = -1.0);
        refused("on rank 2: the call, the method or its options differ", &|solver, _| {
            solver.set_options(solver.options().clone().normalize(true)).unwrap()
        });
        refused("balanced transport needs totals", &|_, clouds| clouds.weights[0][100] = 1.0);
        refused("on rank 2: source.points has 3 columns, but on rank 0 it has 2", &|_, clouds| {
            *clouds = clouds.mapped(|x| vec![x[0], x[1], 0.0])
        });
        refused("overflow", &|_, clouds| clouds.points[0][238..].fill(1.7e308));
        if !is_spread {
            refused("on rank 2: target differs from that of rank 0", &|_, clouds| {
                clouds.points[1][7] += 1e-9
            });
        }
        let token = CancelToken::new();
        token.cancel();
        assert_eq!(
            ends(&method, is_spread, |solver, _| solver.set_cancel(Some(token.clone()))),
            (Ok(Status::Cancelled), Some(2))
        );
        assert_eq!(
            ends(&method, is_spread, |solver, _| solver.set_progress(|_| ControlFlow::Break(()))),
            (Ok(Status::Cancelled), Some(2))
        );
        let hurry = |solver: &mut Solver<M>, _: &mut Clouds| {
            solver.set_options(solver.options().clone().time_limit(0.0)).unwrap()
        };
        assert_eq!(ends(&method, is_spread, hurry), (Ok(Status::TimeLimit), Some(2)));
    }
}

#[test]
fn trouble_on_one_rank_ends_the_call_alike_on_all() {
    survives(Sinkhorn::new());
    survives(SinkhornDivergence::new());
    survives(SparSink::new());
    survives(LowRank::new().rank(3));
    survives(Sliced::new());
}

#[test]
fn a_cost_that_fails_at_any_call_fails_on_all_ranks() {
    struct Failing(std::sync::atomic::AtomicI64);
    impl kantor::CostBlocks for Failing {
        fn fill(
            &self,
            rows: Range<usize>,
            cols: Range<usize>,
            out: &mut [f64],
        ) -> Result<(), String> {
            let cost = |i: usize, j: usize| (i as f64 - 0.7 * j as f64).abs();
            if self.0.fetch_sub(1, std::sync::atomic::Ordering::Relaxed) == 0 {
                Err("worn out".into())
            } else {
                cost.fill(rows, cols, out)
            }
        }
    }
    let fails = |calls: i64| {
        let found = on_ranks(3, |rank| {
            let cost = Failing(if rank.rank == 1 { calls } else { -1 }.into());
            let mut solver = rank.solver(Sinkhorn::new(), Options::new().memory_limit(0.0));
            solver
                .solve(&Measure::new(), &Measure::new(), Some(Matrix::callback(9, 12, &cost)))
                .err()
        });
        assert!(found.iter().all(|own| *own == found[0]));
        found[0]
            .as_ref()
            .inspect(|error| assert_says(&error.to_string(), "on rank 1: the cost callback failed"))
            .is_some()
    };
    assert!((0..).take_while(|&calls| fails(calls)).count() > 15);
}

#[test]
fn a_lack_of_memory_on_one_rank_reaches_all() {
    let found = on_ranks(2, |rank| {
        let shape = |n| Measure::new().points(Matrix::shape(n, 100_000));
        let source = shape([1, 100_000_000][rank.rank]);
        rank.solver(Sinkhorn::new(), Options::new()).reserve(&source, &shape(1), None).unwrap_err()
    });
    assert_eq!(found[0], found[1]);
    assert!(
        matches!(&found[0], Error::Rank { rank: 1, cause, .. } if matches!(**cause, Error::OutOfMemory { .. }))
    );
}

#[test]
fn forbidden_pairs_are_judged_over_all_ranks() {
    for (last, is_feasible) in [(0.0, true), (INF, false)] {
        on_ranks(2, |rank| {
            let cost = [[1.0, INF], [1.0, last]][rank.rank];
            let mut solver = rank.solver(Sinkhorn::new(), Options::new().tolerance(1e-6));
            match solver.solve(&Measure::new(), &Measure::new(), Some(rows(&cost, 2).into())) {
                Ok(found) => {
                    assert!(is_feasible && (found.transport_cost().unwrap() - 0.5).abs() < 1e-5)
                }
                Err(error) => {
                    assert!(!is_feasible && error.to_string().contains("infeasible"), "{error}")
                }
            }
        });
    }
}

#[test]
fn what_does_not_run_on_ranks_is_refused() {
    fn refusal<M: Method>(method: M, options: Options, has_points: bool) -> String {
        let (x, none) = ([0.0, 1.0, 2.0], Measure::new());
        let source = if has_points { cloud(&x, 1) } else { none };
        on_ranks(2, |rank| {
            rank.solver(method.clone(), options.clone())
                .solve(&source, &cloud(&x, 1), None)
                .unwrap_err()
                .to_string()
        })
        .remove(1)
    }
    assert_says(
        &refusal(kantor::Proximal::new(), Options::new(), true),
        "does not solve one problem on several ranks",
    );
    assert_says(&refusal(Emd::new(), Options::new().power(0.5), true), "to a power of at least 1");
    assert_says(&refusal(Sinkhorn::new(), Options::new(), false), "source is empty");
    assert_says(
        &refusal(Sinkhorn::new().mass(0.5), Options::new(), true),
        "partial transport does not run",
    );
    assert_says(
        &refusal(LowRank::new(), Options::new().power(1.0), true),
        "euclidean to the power 2",
    );
    assert_says(&refusal(Sliced::new(), Options::new().power(INF), true), "must be finite");
}

#[test]
fn a_rank_that_panics_or_is_gone_leaves_nobody_waiting() {
    let x = [0.0, 1.0];
    let found = on_ranks(2, |rank| {
        let (is_odd, mut solver) = (rank.rank == 1, rank.solver(Sinkhorn::new(), Options::new()));
        let cost = |i: usize, j: usize| if is_odd { panic!("as planned") } else { (i + j) as f64 };
        let solve = || {
            solver
                .solve(&Measure::new(), &Measure::new(), Some(Matrix::callback(2, 2, &cost)))
                .unwrap_err()
                .to_string()
        };
        let first = std::panic::catch_unwind(std::panic::AssertUnwindSafe(solve)).ok()?;
        Some([first, solver.solve(&cloud(&x, 1), &cloud(&x, 1), None).unwrap_err().to_string()])
    });
    let [first, second] = found[0].clone().unwrap();
    assert_says(&first, "on rank 1: it left the call with a panic");
    assert_says(&second, "the communicator failed on rank 0");
}
