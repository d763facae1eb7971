use crate::support::*;
use kantor::{Matrix, Options, Precision, Sinkhorn, Status};

fn at(epsilon: f64) -> Sinkhorn {
    Sinkhorn::new().epsilon(epsilon)
}

#[track_caller]
fn certified(problem: &Dense, method: Sinkhorn) -> Answer {
    let answer = problem.solve(method).unwrap();
    problem.certify_entropic(&answer, 1e-9, 1e-9);
    answer
}

#[test]
fn two_points_meet_the_closed_form() {
    let problem = Dense::new(&uniform(2), &uniform(2), &[1.0, 2.0, 2.0, 1.0]);
    for epsilon in [10.0, 1.0, 0.1, 1e-3, 1e-200] {
        let answer = problem.solve(at(epsilon)).unwrap();
        let crossing = (-1.0 / epsilon).exp();
        assert_close(answer.transport_cost, 1.0 + crossing / (1.0 + crossing), 1e-14);
        assert_close(answer.value, 1.0 - epsilon * (0.5 + 0.5 * crossing).ln(), 1e-14);
    }
}

fn certify_awkward(seed: u64, largest: usize) {
    let problem = Dense::awkward(seed, largest);
    let usual: Vec<f64> = problem.cost.iter().copied().filter(|&c| c < 1e15 && c != 1e4).collect();
    let spread =
        usual.iter().fold(-INF, |x, &c| c.max(x)) - usual.iter().fold(INF, |x, &c| c.min(x));
    let epsilon = [1.0, 0.02, 1e-3, 1e-4][seed as usize % 4]
        * if spread > 0.0 { spread } else { usual[0].abs().max(1e-12) };
    problem.certify_entropic(&problem.solve(at(epsilon)).unwrap(), 1e-9, 1e-8);
    let sparse =
        problem.solve_sparse(&mut solver(at(epsilon).precision(Precision::Single), Options::new()));
    problem.certify_entropic(&sparse.unwrap(), 1e-9, 3e-6);
}

#[test]
fn awkward_small_problems_are_certified() {
    for_seeds(1000, |seed| certify_awkward(seed, 24));
}

#[test]
fn awkward_larger_problems_are_certified() {
    for_seeds(60, |seed| certify_awkward(seed, 300));
}

#[test]
fn clouds_converge_at_any_epsilon_and_tend_to_the_exact_value() {
    for (n, m) in [(50, 50), (400, 400), (300, 450)] {
        let problem = Dense::clouds(n, m, 2, 1);
        let exact = problem.exact().value;
        for relative in [0.1, 0.002, 1e-4, 1e-6] {
            let epsilon = relative * problem.mean_cost();
            let answer = problem.solve(at(epsilon)).unwrap();
            problem.certify_entropic(&answer, 1e-9, 1e-8);
            assert!(answer.iterations < 2000, "{} iterations", answer.iterations);
            assert!(
                answer.value >= exact && answer.value <= exact + epsilon * (n as f64).ln() + 1e-13
            );
        }
    }
}

#[test]
fn zero_and_tiny_weights_give_zero_rows_and_true_potentials() {
    assert_eq!(
        certified(&Dense::new(&[0.0, 1.0], &uniform(2), &[1.0, 2.0, 2.0, 1.0]), at(0.01)).plan[..2],
        [0.0; 2]
    );
    for n in [31, 301] {
        let mut problem = Dense::clouds(n, n, 2, 2);
        problem.a = normalised((0..n).map(|i| if i % 4 == 0 { 1.0 } else { 0.0 }).collect());
        problem.b = normalised(
            (0..n)
                .map(|j| if j == 7 { 0.0 } else { 1e-300f64.powf(j as f64 / (n - 1) as f64) })
                .collect(),
        );
        for problem in [problem.transposed(), problem] {
            let answer = certified(&problem, at(0.05));
            // A weightless point has the potential that a vanishing weight would give it.
            let i = problem.a.iter().position(|&a| a == 0.0).unwrap();
            let density = (0..n).map(|j| {
                (problem.b[j].ln() + (answer.f[i] + answer.g[j] - problem.cost[i * n + j]) / 0.05)
                    .exp()
            });
            assert_close(density.sum(), 1.0, 1e-9);
        }
    }
}

#[test]
fn a_shift_of_the_cost_or_of_one_row_keeps_the_plan() {
    for n in [20, 200] {
        let problem = Dense::random(n, n, 3);
        let plain = certified(&problem, at(0.01));
        for shifted in [
            problem.with_cost(|_, _, c| c + 1000.0),
            problem.with_cost(|i, _, c| if i == 2 { c - 1000.0 } else { c }),
        ] {
            assert_all_close(&certified(&shifted, at(0.01)).plan, &plain.plan, 1e-9);
        }
    }
}

#[test]
fn the_plan_scales_with_the_mass_and_survives_transposing() {
    let problem = Dense { a: Random::new(4).weights(30), ..Dense::random(30, 41, 4) };
    let plain = certified(&problem, at(0.02));
    assert_close(certified(&problem.transposed(), at(0.02)).value, plain.value, 1e-13);
    for mass in [1e8, 1e-8] {
        let heavy = Dense::new(&scaled(&problem.a, mass), &scaled(&problem.b, mass), &problem.cost);
        assert_all_close(&scaled(&certified(&heavy, at(0.02)).plan, 1.0 / mass), &plain.plan, 1e-9);
    }
}

#[test]
fn a_small_mass_crosses_a_wide_gap() {
    for (n, surplus, gap) in [(10, 1e-3, 1e6), (200, 1e-5, 1e4), (200, 2e-8, 1e3)] {
        let mut problem =
            Dense::random(n, n, 1).with_cost(|i, j, c| if (i == 0) == (j == 0) { c } else { gap });
        (problem.a[0], problem.a[1]) = (problem.a[0] + surplus, problem.a[1] - surplus);
        let answer = problem.solve(at(0.01)).unwrap();
        problem.certify_entropic(&answer, 1e-9, 1e-7);
        assert!((answer.plan[1..n].iter().sum::<f64>() - surplus).abs() <= 1e-9);
        assert!(answer.iterations < 500, "{} iterations", answer.iterations);
    }
}

#[test]
fn a_plan_that_has_no_finite_potentials_is_reached() {
    let answer =
        certified(&Dense::new(&uniform(2), &uniform(2), &[0.0, 0.0, INF, 0.0]), Sinkhorn::new());
    assert_all_close(&answer.plan, &[0.5, 0.0, 0.0, 0.5], 1e-9);
}

#[test]
fn status_zero_always_means_the_tolerance_at_the_final_epsilon() {
    let problem = Dense::clouds(190, 200, 2, 5);
    let (epsilon, mut solved) = (0.002 * problem.mean_cost(), 0);
    for limit in (1..140).step_by(6) {
        let options = Options::new().max_iterations(limit).tolerance(1e-6);
        let answer = problem.solve_on(&mut solver(at(epsilon), options)).unwrap();
        assert!(answer.iterations <= limit && answer.value.is_finite());
        if answer.status == Status::Solved {
            problem.certify_entropic(&answer, 1e-6, 1e-9);
            solved += 1;
        } else {
            assert_eq!(answer.status, Status::IterationLimit);
            assert_close(problem.marginal_error(&answer.plan), answer.marginal_error, 1e-6);
            assert!(answer.marginal_error > 1e-6);
        }
    }
    assert!((1..20).contains(&solved), "both outcomes must occur");
}

#[test]
fn an_unreachable_tolerance_stalls_soon() {
    let answer = Dense::random(50, 60, 6)
        .solve_on(&mut solver(at(0.05), Options::new().tolerance(0.0)))
        .unwrap();
    assert_eq!(answer.status, Status::Stalled);
    assert!(answer.iterations < 300 && answer.marginal_error < 1e-14);
}

#[test]
fn single_precision_agrees_with_double() {
    let problem = Dense::clouds(250, 260, 5, 7);
    let double = certified(&problem, at(0.1));
    let single = problem.solve(at(0.1).precision(Precision::Single)).unwrap();
    problem.certify_entropic(&single, 1e-9, 1e-6);
    assert_close(single.value, double.value, 1e-7);
}

#[test]
fn warm_starts_and_given_potentials_save_iterations() {
    let problem = Dense::clouds(200, 210, 2, 8);
    let mut warm = solver(at(0.02), Options::new().warm_start(true).tolerance(1e-6));
    let mut cold = problem.solve_on(&mut warm).unwrap();
    let check = |problem: &Dense, answer: Answer, most| {
        problem.certify_entropic(&answer, 1e-6, 1e-9);
        assert!(
            answer.warm_started && answer.iterations <= most,
            "{} iterations",
            answer.iterations
        );
    };
    check(&problem, problem.solve_on(&mut warm).unwrap(), 0);
    let moved = problem.with_cost(|i, j, c| c * (1.0 + 1e-4 * ((i * j) % 7) as f64));
    check(&moved, moved.solve_on(&mut warm).unwrap(), cold.iterations * 2 / 3);

    let mut given = solver(at(0.02), Options::new().tolerance(1e-6));
    given.set_initial_potentials(Some(&cold.f), None).unwrap();
    check(&problem, problem.solve_on(&mut given).unwrap(), 0);
    cold.g[..20].fill(f64::NAN);
    given.set_initial_potentials(Some(&cold.f), Some(&cold.g)).unwrap();
    check(&problem, problem.solve_on(&mut given).unwrap(), 0);
    assert!(!problem.solve_on(&mut given).unwrap().warm_started);
}

#[test]
fn a_useless_start_does_no_harm() {
    let problem = Dense::clouds(60, 70, 2, 9);
    let mut solver = solver(at(0.01), Options::new());
    for start in
        [scaled(&Random::new(1).normals(70, 0.0), 1e3), vec![1e200; 70], vec![f64::NAN; 70]]
    {
        solver.set_initial_potentials(None, Some(&start)).unwrap();
        problem.certify_entropic(&problem.solve_on(&mut solver).unwrap(), 1e-9, 1e-9);
    }
}

/// They took thousands of steps while epsilon rose and fell.
#[test]
fn far_outliers_take_few_steps_in_every_form_of_the_cost() {
    for seed in 0..3 {
        let clouds = Clouds::with_outliers(300, 340, seed);
        let problem = clouds.dense(squared);
        let made = || solver(at(0.01), Options::new().tolerance(1e-6).max_iterations(400));
        let entry = |i: usize, j: usize| problem.cost[i * 340 + j];
        for answer in [
            problem.solve_on(&mut made()).unwrap(),
            problem.solve_sparse(&mut made()).unwrap(),
            problem.solve_as(&mut made(), Matrix::callback(300, 340, &entry)).unwrap(),
            clouds.solve(&mut made()).into(),
        ] {
            problem.certify_entropic(&answer, 1e-6, 1e-6);
        }
    }
}

#[test]
fn uneven_weights_at_a_tiny_epsilon_do_not_stall() {
    let mut clouds = Clouds::random(1000, 900, 2, 0);
    clouds.weights = clouds.weights.map(|own| normalised(own.iter().map(|w| w.powi(3)).collect()));
    let problem = clouds.dense(squared);
    let options = Options::new().tolerance(1e-6).max_iterations(500);
    problem.certify_entropic(
        &problem.solve_on(&mut solver(at(1e-6), options)).unwrap(),
        1e-6,
        1e-6,
    );
}

#[test]
fn wide_points_are_certified_whether_or_not_their_cost_is_kept() {
    let clouds = Clouds::random(600, 500, 20, 0);
    let problem = clouds.dense(squared);
    // The second limit leaves room for the kernel alone.
    for limit in [1e9, 3e6] {
        let mut solver = solver(at(0.5), Options::new().memory_limit(limit));
        problem.certify_entropic(&clouds.solve(&mut solver).into(), 1e-9, 1e-9);
    }
    let bytes = |limit: f64| {
        let solver = solver(at(0.5), Options::new().memory_limit(limit));
        solver.workspace_bytes(&clouds.side(0), &clouds.side(1), None).unwrap()
    };
    assert_eq!(bytes(1e9) - bytes(3e6), 8 * 600 * 500 - 750_000);
}
