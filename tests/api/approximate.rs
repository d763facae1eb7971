//! `proximal`, `badmm`, `quadratic` and `stochastic`, against other routes and their own conditions.

use crate::gradients::check;
use crate::real_data::{data_folder, numbers};
use crate::support::*;
use kantor::{
    Badmm, Emd, Error, Matrix, Measure, Method, Options, Proximal, Quadratic, Regularizer,
    Sinkhorn, Solver, SparSink, Status, Stochastic,
};

/// A feasible plan and feasible potentials, whose gap bounds the error.
#[track_caller]
fn certify_bracket(problem: &Dense, answer: &Answer, tolerance: f64) {
    assert_eq!(answer.status, Status::Solved, "gap {:e} after {}", answer.gap, answer.iterations);
    assert!(problem.marginal_error(&answer.plan) <= 1.001e-9);
    problem.assert_dual_feasible(answer);
    let (dual, exact) =
        (dot(&problem.a, &answer.f) + dot(&problem.b, &answer.g), problem.exact().value);
    assert_close(answer.value + 1.0, problem.price(&answer.plan, |c| c) + 1.0, 1e-12);
    assert_close(answer.value - answer.gap + 1.0, dual + 1.0, 1e-12);
    assert!(answer.value >= exact - 1e-7 && answer.value - dual <= tolerance * answer.value + 1e-6);
}

#[test]
fn proximal_and_badmm_bracket_the_exact_value() {
    for_seeds(80, |seed| {
        let mut problem = Clouds::awkward(seed, 40, 1 + seed as usize % 3).dense(squared);
        if seed % 2 == 0 {
            let plan = problem.with_cost(|i, j, _| ((i * 7 + j * 3) % 5) as f64).exact().plan;
            problem = problem.with_cost(|i, j, c| {
                if plan[i * problem.b.len() + j] == 0.0 && (i + j) % 4 == 0 { INF } else { c }
            });
        }
        certify_bracket(&problem, &problem.solve(Proximal::new()).unwrap(), 1e-3);
        certify_bracket(&problem, &problem.solve(Badmm::new()).unwrap(), 1e-2);
        certify_bracket(
            &problem,
            &problem.solve_sparse(&mut solver(Badmm::new(), Options::new())).unwrap(),
            1e-2,
        );
        certify_bracket(
            &problem,
            &problem
                .solve_sparse(&mut solver(Proximal::new(), Options::new().tolerance(1e-5)))
                .unwrap(),
            1e-5,
        );
    });
}

#[test]
fn regularised_badmm_reaches_sinkhorn_and_quadratic() {
    for_seeds(6, |seed| {
        let (problem, mass) =
            (Clouds::random(20, 30, 2, seed).dense(squared), [1.0, 3.0][seed as usize % 2]);
        let problem =
            Dense::new(&scaled(&problem.a, mass), &scaled(&problem.b, mass), &problem.cost);
        let others = [
            problem.solve(Sinkhorn::new().epsilon(0.5)).unwrap(),
            problem.solve(Quadratic::new().epsilon(40.0)).unwrap(),
        ];
        for ((regularizer, factor), other) in
            [(Regularizer::Entropic, 0.5), (Regularizer::Quadratic, 40.0)].into_iter().zip(others)
        {
            let mut badmm = solver(
                Badmm::new().regularizer(regularizer, factor),
                Options::new().tolerance(1e-5).max_iterations(100_000),
            );
            let answer = problem.solve_on(&mut badmm).unwrap();
            assert_eq!(answer.status, Status::Solved);
            assert_close(badmm.solution().unwrap().regularized_value().unwrap(), other.value, 1e-5);
            assert_close(answer.value, other.transport_cost, 3e-3);
            assert_all_close(&answer.plan, &other.plan, 2e-3);
        }
    });
}

#[track_caller]
fn certify_quadratic(problem: &Dense, answer: &Answer) {
    assert_eq!(
        answer.status,
        Status::Solved,
        "error {:e} after {}",
        answer.marginal_error,
        answer.iterations
    );
    assert!(problem.marginal_error(&answer.plan) <= 1.001e-9);
    let (m, epsilon, mass) =
        (problem.b.len(), answer.epsilon.unwrap(), problem.a.iter().sum::<f64>());
    for (k, (mass_there, cost)) in answer.plan.iter().zip(&problem.cost).enumerate() {
        let (f, g) = (answer.f[k / m], answer.g[k % m]);
        assert!(
            (epsilon * mass_there - (f + g - cost).max(0.0)).abs()
                <= 1e-13 * (f.abs() + g.abs() + epsilon * mass),
            "entry {k}"
        );
    }
    let (cost, squares) =
        (problem.price(&answer.plan, |c| c), 0.5 * epsilon * dot(&answer.plan, &answer.plan));
    assert!(
        (answer.value + answer.gap - cost - squares).abs()
            <= 1e-12 * (problem.price(&answer.plan, f64::abs) + squares)
    );
}

#[test]
fn quadratic_plans_meet_their_conditions() {
    for_seeds(400, |seed| {
        let problem = Dense::awkward(seed, if seed % 40 == 0 { 250 } else { 24 });
        let usual = problem
            .cost
            .iter()
            .map(|c| c.abs())
            .filter(|&c| c < 1e15 && c != 1e4)
            .fold(1e-12, f64::max);
        let method = Quadratic::new().epsilon(usual * [1e3, 1.0, 1e-2, 1e-5][seed as usize % 4]);
        certify_quadratic(&problem, &problem.solve(method.clone()).unwrap());
        certify_quadratic(
            &problem,
            &problem.solve_sparse(&mut solver(method, Options::new())).unwrap(),
        );
    });
}

#[test]
fn a_quadratic_plan_is_sparse_or_says_why_it_cannot_be_kept() {
    let problem = Dense::clouds(300, 280, 2, 0);
    let answer = problem.solve(Quadratic::new()).unwrap();
    certify_quadratic(&problem, &answer);
    assert!(answer.plan.iter().filter(|&&mass| mass > 0.0).count() < 2 * 580);
    let refusal = problem
        .solve_on(&mut solver(Quadratic::new().epsilon(1e7), Options::new().memory_limit(1e4)));
    assert_says(&refusal.unwrap_err().to_string(), "Raise memory_limit, or lower epsilon");
    for_seeds(6, |seed| {
        check(
            Quadratic::new().epsilon(20.0),
            Options::new(),
            &Clouds::random(11, 19, 2, seed),
            1e-5,
        )
    });
}

#[test]
fn stochastic_reaches_sinkhorn() {
    for_seeds(30, |seed| {
        let problem = Clouds::awkward(seed, 120, 2).dense(squared);
        let mut stochastic = solver(Stochastic::new().epsilon(0.5), Options::new().seed(seed));
        let answer = if seed % 2 == 0 {
            problem.solve_on(&mut stochastic)
        } else {
            problem.solve_sparse(&mut stochastic)
        }
        .unwrap();
        problem.certify_entropic(&answer, 1e-4, 1e-9);
        assert_close(
            answer.value,
            problem.solve(Sinkhorn::new().epsilon(0.5)).unwrap().value,
            1e-5,
        );
    });
}

/// The inputs that break entropic solvers. `slack` is how far a plan may be from its twin's.
fn survives_hard_inputs<M: Method>(at: impl Fn(f64) -> M, default: M) {
    let pair = Dense::new(&uniform(2), &uniform(2), &[1.0, 2.0, 2.0, 1.0]);
    assert_close(pair.solve(at(1e-3)).unwrap().transport_cost, 1.0, 1e-9);
    let honest = |problem: &Dense, method: M| {
        let mut solver: Solver<M> = solver(method, Options::new().max_iterations(1500));
        let answer = problem.solve_on(&mut solver).unwrap();
        let error = problem.marginal_error(&answer.plan);
        assert!(
            answer.value.is_finite() && answer.f.iter().chain(&answer.g).all(|x| x.is_finite())
        );
        assert!(
            (error - answer.marginal_error).abs() < 1e-11
                && (answer.status != Status::Solved || error <= 1e-4),
            "{solver:?}"
        );
        answer
    };
    let clouds = Dense::clouds(40, 40, 2, 1);
    for relative in [0.002, 1e-4] {
        honest(&clouds, at(relative * clouds.mean_cost()));
    }
    let tiny = normalised(
        (0..40).map(|j| if j == 7 { 0.0 } else { 1e-300f64.powf(j as f64 / 39.0) }).collect(),
    );
    let mostly_zero = normalised((0..40).map(|i| f64::from(i % 4 == 0)).collect());
    for problem in [
        Dense::new(&[0.0, 1.0], &uniform(2), &pair.cost),
        Dense::new(&mostly_zero, &tiny, &clouds.cost),
        Dense::new(&tiny, &mostly_zero, &clouds.cost),
    ] {
        assert_eq!(honest(&problem, default.clone()).status, Status::Solved, "{default:?}");
    }
    let problem = Dense::random(20, 20, 3);
    let corner = honest(
        &pair.with_cost(|i, j, _| if (i, j) == (1, 0) { INF } else { 0.0 }),
        default.clone(),
    );
    if corner.status == Status::Solved {
        assert_all_close(&corner.plan, &[0.5, 0.0, 0.0, 0.5], 1e-4);
    }
    for blocked in [
        problem.with_cost(|i, j, c| if i < 5 && j > 2 { INF } else { c }),
        problem.with_cost(|_, j, c| if j == 3 { INF } else { c }),
    ] {
        assert!(matches!(blocked.solve(default.clone()), Err(Error::Infeasible(_))), "{default:?}");
    }
    assert_says(
        &problem
            .with_cost(|i, j, c| if i == 4 && j == 4 { f64::NAN } else { c })
            .solve(default)
            .unwrap_err()
            .to_string(),
        "cost[4, 4]",
    );
}

#[test]
fn every_method_survives_the_hard_entropic_inputs() {
    survives_hard_inputs(|epsilon| Proximal::new().epsilon(epsilon), Proximal::new());
    survives_hard_inputs(|epsilon| Badmm::new().epsilon(epsilon), Badmm::new());
    survives_hard_inputs(|epsilon| Quadratic::new().epsilon(epsilon), Quadratic::new());
    survives_hard_inputs(|epsilon| Stochastic::new().epsilon(epsilon), Stochastic::new());
    survives_hard_inputs(
        |epsilon| SparSink::new().epsilon(epsilon).samples(200),
        SparSink::new().samples(200),
    );
}

#[test]
fn a_shift_keeps_the_plan_and_so_does_that_of_one_row_at_a_set_epsilon() {
    fn check<M: Method>(unset: M, set: M, slack: f64) {
        let problem = Dense::random(20, 20, 3);
        let plan = |problem: &Dense, method: &M| {
            problem
                .solve_on(&mut solver(method.clone(), Options::new().max_iterations(1500)))
                .unwrap()
                .plan
        };
        for (method, shifted) in [
            (&unset, problem.with_cost(|_, _, c| c + 1000.0)),
            (&set, problem.with_cost(|i, _, c| if i == 2 { c - 1000.0 } else { c })),
        ] {
            assert_all_close(&plan(&shifted, method), &plan(&problem, method), slack);
        }
    }
    check(Proximal::new(), Proximal::new().epsilon(0.1), 1e-8);
    check(Badmm::new(), Badmm::new().epsilon(0.1), 1e-8);
    check(Quadratic::new(), Quadratic::new().epsilon(0.1), 1e-8);
    check(Stochastic::new(), Stochastic::new().epsilon(0.1), 1e-8);
    // Whether a smaller sample is drawn again depends on its error as a share of the value.
    check(SparSink::new(), SparSink::new().epsilon(0.1), 1e-6);
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn defaults_reach_their_accuracy_on_real_data() {
    let data = data_folder();
    let [a, b] =
        [1, 2].map(|k| numbers(&data.join(format!("dotmark/ClassicImages/data32_100{k}.csv"))));
    let [source, target] = [&a, &b].map(|pixels| {
        Measure::new().points(Matrix::grid(&[32, 32], None, None)).weights(&pixels[..])
    });
    fn value<M: Method>(method: M, source: &Measure<'_>, target: &Measure<'_>) -> f64 {
        let mut solver = solver(method, Options::new().normalize(true).threads(2));
        let solution = solver.solve(source, target, None).unwrap();
        assert_eq!(solution.status(), Status::Solved);
        solution.value()
    }
    let exact = value(Emd::new(), &source, &target);
    assert_close(value(Proximal::new(), &source, &target), exact, 1e-3);
    assert_close(value(Badmm::new(), &source, &target), exact, 1e-2);
    assert_close(value(Quadratic::new(), &source, &target), exact, 1e-2);
    assert_close(
        value(Stochastic::new(), &source, &target),
        value(Sinkhorn::new(), &source, &target),
        1e-6,
    );
}
