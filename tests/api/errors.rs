//! Bad input gets an error that names its cause, and the solver goes on working.

use crate::support::*;
use kantor::{Emd, Error, Matrix, Measure, Method, Metric, Options, Sinkhorn, Solver};

#[track_caller]
fn refused_by<M: Method>(
    method: M,
    options: &Options,
    inputs: (Measure<'_>, Measure<'_>, Option<Matrix<'_>>),
) -> Error {
    let mut used = solver(method.clone(), options.clone());
    let good = Dense::random(6, 7, 0);
    let before = good.solve_on(&mut used).unwrap();
    let error = used.solve(&inputs.0, &inputs.1, inputs.2).unwrap_err();
    assert!(used.solution().is_none());
    assert_eq!(good.solve_on(&mut used).unwrap(), before);
    error
}

#[track_caller]
fn refused_with(
    options: Options,
    source: Measure<'_>,
    target: Measure<'_>,
    cost: Option<Matrix<'_>>,
    words: &[&str],
) {
    let inputs = (source, target, cost);
    for error in [
        refused_by(Emd::new(), &options, inputs),
        refused_by(Sinkhorn::new(), &options, inputs),
        refused_by(Sinkhorn::new().epsilon(0.01), &options.threads(2), inputs),
    ] {
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
    }
}

#[track_caller]
fn refused(problem: &Dense, words: &[&str]) {
    let (source, target) =
        (Measure::new().weights(&problem.a[..]), Measure::new().weights(&problem.b[..]));
    refused_with(Options::new(), source, target, Some(problem.view()), words);
}

#[test]
fn bad_costs_are_named() {
    for (bad, word) in [(f64::NAN, "NaN"), (-INF, "-inf"), (f64::MAX, "1.79"), (-1e305, "-1e305")] {
        for n in [5, 400] {
            let mut problem =
                Dense::random(n, n, 1).with_cost(|i, j, c| if (i, j) == (3, 4) { bad } else { c });
            refused(&problem, &["cost[3, 4]", word]);
            problem.a = normalised((0..n).map(|i| f64::from(i != 3)).collect());
            refused(&problem, &["cost[3, 4]", word]);
        }
    }
}

#[test]
fn the_first_bad_cost_is_the_one_named() {
    refused(
        &Dense::random(400, 400, 1).with_cost(|i, j, c| if i > 0 && j > 1 { f64::NAN } else { c }),
        &["cost[1, 2]"],
    );
}

#[test]
fn bad_weights_are_named() {
    let with = |a: &[f64], b: &[f64]| Dense::new(a, b, &[1.0; 4]);
    refused(&with(&[1.5, -0.5], &uniform(2)), &["source.weights[1]", "-0.5"]);
    refused(&with(&uniform(2), &[f64::NAN, 1.0]), &["target.weights[0]", "NaN"]);
    refused(&with(&uniform(2), &[1.0, INF]), &["target.weights[1]", "inf"]);
    refused(&with(&[0.0; 2], &[0.0; 2]), &["source.weights total 0"]);
    refused(&with(&[1e308; 2], &[1e308; 2]), &["source.weights total inf"]);
    refused(&with(&uniform(2), &[0.6, 0.5]), &["1.0", "1.1", "normalize", "unbalanced", "partial"]);
}

#[test]
fn bad_points_are_named() {
    let good = cloud(&[0.5; 6], 2);
    let check =
        |options, x: &[f64], words: &[&str]| refused_with(options, good, cloud(x, 2), None, words);
    check(Options::new(), &[0.0, 0.0, 0.0, f64::NAN], &["target.points[1, 1]", "NaN"]);
    check(Options::new(), &[-INF, 0.0], &["target.points[0, 0]", "-inf"]);
    check(Options::new(), &[], &["target is empty"]);
    check(Options::new(), &[1e200, 0.0], &["target.points[0]", "overflows"]);
    check(Options::new().power(540.0), &[54.0, 0.0], &["overflows"]);
    check(
        Options::new().metric(Metric::Cosine),
        &[1.0, 1.0, 0.0, 0.0],
        &["target.points[1]", "zero vector"],
    );
    check(
        Options::new().metric(Metric::GreatCircle),
        &[48.9, 2.3],
        &["target.points[0, 0]", "48.9", "radians"],
    );
    refused_with(Options::new(), good, cloud(&[0.0; 6], 3), None, &["2 columns", "has 3"]);
    refused_with(Options::new(), good, Measure::new(), None, &["target.points is absent"]);
    let error =
        refused_by(Emd::new(), &Options::new().power(540.0), (good, cloud(&[0.6; 2], 2), None));
    assert!(error.to_string().contains("underflows"), "{error}");
}

#[test]
fn bad_shapes_are_named() {
    let (weights, cost, none) = (uniform(100), vec![0.0; 101 * 101], Measure::new());
    let check = |source, cost, words: &[&str]| {
        refused_with(Options::new(), source, none, Some(cost), words)
    };
    check(
        none.weights(&weights[..]),
        rows(&cost, 101).into(),
        &["source.weights has 100", "101 rows"],
    );
    check(none.weights(rows(&weights, 10)), rows(&cost[..100], 1).into(), &["10 x 10", "vector"]);
    check(none, Matrix::shape(3, 3), &["cost", "shape without data"]);
    check(none, Matrix::shape(1 << 40, 3), &["1099511627776", "limit"]);
    check(
        none,
        Matrix::csr(&[0, 2, 3], &[1, 1, 0], &[1.0, 2.0, 3.0], 2),
        &["cost[0, 1]", "repeated"],
    );
    check(none, Matrix::csr(&[0, 2, 3], &[0, 1, 2], &[1.0; 3], 2), &["col[2] is 2", "range"]);
    check(none, Matrix::csc(&[0, 4, 3], &[0, 1, 0], &[1.0; 3], 2), &["col_start[2] is 3"]);
    check(none, Matrix::csr(&[0, 1, 2], &[0, 1], &[1.0], 2), &["2 entries", "1 values"]);
}

#[test]
fn patterns_without_a_feasible_plan_are_infeasible() {
    for n in [4, 30, 250] {
        let problem = Dense::random(n, n, 2);
        let patterns: [&dyn Fn(usize, usize) -> bool; 4] =
            [&|i, _| i == 1, &|_, j| j == 2, &|i, j| i <= n / 2 && j >= n / 2, &|i, j| {
                i + 1 < n && j + 2 >= n
            }];
        for forbidden in patterns {
            let problem = problem.with_cost(|i, j, c| if forbidden(i, j) { INF } else { c });
            refused(&problem, &["infeasible"]);
            assert!(matches!(
                problem.solve_sparse(&mut solver(Emd::new(), Options::new())),
                Err(Error::Infeasible(_))
            ));
            assert!(matches!(
                problem.solve_sparse(&mut solver(Sinkhorn::new(), Options::new())),
                Err(Error::Infeasible(_))
            ));
        }
    }
    refused(
        &Dense::new(&[0.5 + 1e-7, 0.5 - 1e-7], &uniform(2), &[0.0, INF, INF, 0.0]),
        &["infeasible", "target[1]"],
    );
    refused(&Dense::new(&uniform(2), &uniform(2), &[INF; 4]), &["infeasible"]);
}

#[test]
fn both_methods_agree_on_what_is_feasible() {
    for_seeds(300, |seed| {
        let mut random = Random::new(seed);
        let (n, m) = (2 + random.below(70), 2 + random.below(70));
        let density = (2.0 + 8.0 * random.unit()) / n.min(m) as f64;
        let mask = random.units(n * m);
        let problem =
            Dense { a: random.weights(n), b: random.weights(m), ..Dense::random(n, m, seed) };
        let problem = problem.with_cost(|i, j, c| if mask[i * m + j] < density { c } else { INF });
        match (problem.solve(Emd::new()), problem.solve(Sinkhorn::new())) {
            (Err(Error::Infeasible(_)), Err(Error::Infeasible(_))) => {}
            (exact, entropic) => {
                problem.certify_exact(&exact.unwrap());
                problem.certify_entropic(&entropic.unwrap(), 1e-9, 1e-9);
            }
        }
    });
}

#[test]
fn a_shortfall_within_the_tolerance_is_solved() {
    let problem = Dense::new(&[0.5 + 1e-11, 0.5 - 1e-11], &uniform(2), &[1.0, INF, INF, 3.0]);
    for answer in [problem.solve(Emd::new()).unwrap(), problem.solve(Sinkhorn::new()).unwrap()] {
        assert_eq!(answer.status, kantor::Status::Solved);
        assert_close(answer.transport_cost, 2.0, 1e-10);
        assert_close(answer.marginal_error, 2e-11, 1e-3);
    }
}

#[test]
fn a_kernel_too_large_for_memory_is_refused_at_once() {
    let grid = Measure::new().points(Matrix::grid(&[10_000, 10_000], None, None));
    let refusal =
        solver(kantor::Badmm::new(), Options::new()).solve(&grid, &grid, None).unwrap_err();
    assert_says(&refusal.to_string(), "a plan as factors");
    let truncated =
        solver(Sinkhorn::new(), Options::new().power(1.0)).solve(&grid, &grid, None).map(|_| ());
    assert!(matches!(truncated, Err(Error::OutOfMemory { .. })));
    let mut solver = solver(Sinkhorn::new(), Options::new().metric(kantor::Metric::Chebyshev));
    assert!(solver.workspace_bytes(&grid, &grid, None).unwrap() > 8e16 as u64);
    assert!(matches!(solver.solve(&grid, &grid, None), Err(Error::OutOfMemory { .. })));
}

#[test]
fn bad_options_are_named_and_the_old_ones_stay() {
    let mut solver = solver(Sinkhorn::new(), Options::new().power(1.0));
    for (options, word) in [
        (Options::new().power(0.0), "power is 0"),
        (Options::new().tolerance(f64::NAN), "tolerance is NaN"),
        (Options::new().max_iterations(0), "max_iterations is 0"),
        (Options::new().time_limit(-1.0), "time_limit is -1"),
        (Options::new().threads(5000), "threads is 5000"),
    ] {
        assert!(solver.set_options(options).unwrap_err().to_string().contains(word));
    }
    assert!(solver.set_method(Sinkhorn::new().epsilon(0.0)).is_err());
    assert_eq!((solver.options(), solver.method()), (&Options::new().power(1.0), &Sinkhorn::new()));
    assert!(Solver::new(Sinkhorn::new().relative_epsilon(INF), Options::new()).is_err());

    assert!(
        solver
            .set_initial_potentials(Some(&[0.0, INF]), None)
            .unwrap_err()
            .to_string()
            .contains("potential[1] is inf")
    );
    solver.set_initial_potentials(None, Some(&[0.0; 3])).unwrap();
    assert!(
        Dense::random(4, 4, 0)
            .solve_on(&mut solver)
            .unwrap_err()
            .to_string()
            .contains("has 3 entries")
    );
}
