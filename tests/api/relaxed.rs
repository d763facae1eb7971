//! Unbalanced and partial transport, against their optimality conditions.

use crate::gradients::check;
use crate::support::*;
use kantor::{Emd, Error, Options, Sinkhorn, Status};

fn kl(x: &[f64], y: &[f64]) -> f64 {
    x.iter()
        .zip(y)
        .map(|(&x, &y)| if x > 0.0 && y > 0.0 { x * (x.ln() - y.ln()) - x + y } else { y })
        .sum()
}

fn uneven(seed: u64, largest: usize) -> Dense {
    let (problem, mut random) =
        (Clouds::awkward(seed, largest, 2).dense(squared), Random::new(seed));
    Dense::new(
        &scaled(&problem.a, 0.5 + 2.0 * random.unit()),
        &scaled(&problem.b, 0.5 + 2.0 * random.unit()),
        &problem.cost,
    )
}

/// Checks the Gibbs form, and returns the plan's cost and entropy.
#[track_caller]
fn entropic_objective(problem: &Dense, answer: &Answer) -> f64 {
    assert_eq!(
        answer.status,
        Status::Solved,
        "error {:e} after {}",
        answer.marginal_error,
        answer.iterations
    );
    let (m, epsilon, mass) =
        (problem.b.len(), answer.epsilon.unwrap(), answer.plan.iter().sum::<f64>());
    let product: Vec<f64> = problem.a.iter().flat_map(|&a| scaled(&problem.b, a)).collect();
    let gibbs = (0..product.len()).map(|k| {
        if product[k] > 0.0 {
            product[k] * ((answer.f[k / m] + answer.g[k % m] - problem.cost[k]) / epsilon).exp()
        } else {
            0.0
        }
    });
    assert!(answer.f.iter().chain(&answer.g).all(|x| x.is_finite()));
    assert_all_close(&answer.plan, &gibbs.collect::<Vec<_>>(), 1e-8 * mass);
    assert_close(answer.transport_cost + mass, problem.price(&answer.plan, |c| c) + mass, 1e-11);
    answer.transport_cost + epsilon * kl(&answer.plan, &product)
}

#[track_caller]
pub fn certify_unbalanced(problem: &Dense, answer: &Answer, penalties: [f64; 2]) {
    let (mut objective, (rows, columns)) =
        (entropic_objective(problem, answer), problem.sums(&answer.plan));
    let mass: f64 = rows.iter().sum();
    for (sums, weights, potential, penalty) in [
        (rows, &problem.a, &answer.f, penalties[0]),
        (columns, &problem.b, &answer.g, penalties[1]),
    ] {
        let wanted: Vec<f64> = weights
            .iter()
            .zip(potential)
            .map(|(&w, p)| if w > 0.0 { w * (-p / penalty).exp() } else { 0.0 })
            .collect();
        assert_all_close(&sums, &wanted, 2e-9 * mass);
        objective += if penalty < INF { penalty * kl(&sums, weights) } else { 0.0 };
    }
    assert_close(answer.value + answer.gap, objective, 1e-8);
}

#[test]
fn unbalanced_plans_meet_their_conditions() {
    for_seeds(300, |seed| {
        let mut problem = uneven(seed, if seed % 30 == 0 { 260 } else { 25 });
        let penalties =
            [[1.0, 1.0], [0.05, 30.0], [INF, 0.7], [4.0, INF], [1e4, 1e4]][seed as usize % 5];
        let method = Sinkhorn::new()
            .epsilon([1.0, 0.05, 2e-3][seed as usize % 3])
            .penalties(penalties[0], penalties[1]);
        certify_unbalanced(&problem, &problem.solve(method.clone()).unwrap(), penalties);
        if penalties == [1.0, 1.0] && problem.a.len().min(problem.b.len()) > 3 {
            problem = problem
                .with_cost(|i, j, c| if i == 1 || j == 2 || (i + j) % 3 == 1 { INF } else { c });
            certify_unbalanced(
                &problem,
                &problem.solve_sparse(&mut solver(method, Options::new())).unwrap(),
                penalties,
            );
        }
    });
}

#[test]
fn a_growing_penalty_tends_to_the_balanced_plan() {
    let problem = Dense::new(&[0.3, 0.7], &[0.7, 0.3], &[0.0, 1.0, 1.0, 0.0]);
    let method = Sinkhorn::new().epsilon(0.01);
    let balanced = problem.solve(method.clone()).unwrap();
    certify_unbalanced(
        &problem,
        &problem.solve(method.clone().penalties(100.0, 100.0)).unwrap(),
        [100.0; 2],
    );
    for penalty in [1e2, 1e4, 1e7, 1e15, 1e300] {
        let answer = problem.solve(method.clone().penalties(penalty, penalty)).unwrap();
        assert_eq!(answer.status, Status::Solved);
        assert_all_close(&answer.plan, &balanced.plan, 1.0 / penalty + 1e-9);
        assert_close(answer.value, balanced.value, 1.0 / penalty + 1e-12);
    }
}

#[test]
fn one_pair_meets_the_closed_form() {
    let answer = Dense::new(&[2.0], &[5.0], &[3.0])
        .solve(Sinkhorn::new().epsilon(0.5).penalties(1.0, 4.0))
        .unwrap();
    assert_close(
        answer.plan[0],
        ((0.5 * 10f64.ln() + 2f64.ln() + 4.0 * 5f64.ln() - 3.0) / 5.5).exp(),
        1e-14,
    );
}

/// Checks the caps, the mass, and that only the points of highest potential keep any. Returns the
/// linear part of the dual.
#[track_caller]
fn certify_caps(problem: &Dense, answer: &Answer, mass: f64, tolerance: f64) -> f64 {
    let ((rows, columns), mut dual) = (problem.sums(&answer.plan), 0.0);
    assert_close(rows.iter().sum(), mass, tolerance);
    for (sums, weights, potential) in
        [(rows, &problem.a, &answer.f), (columns, &problem.b, &answer.g)]
    {
        let top = potential
            .iter()
            .zip(weights)
            .filter(|(_, w)| **w > 0.0)
            .fold(-INF, |top, (&p, _)| p.max(top));
        for ((sum, weight), p) in sums.iter().zip(weights).zip(potential) {
            assert!(
                *sum <= weight + tolerance * mass
                    && (weight - sum) * (top - p) <= 100.0 * tolerance,
                "{sum:e} of {weight:e}, {:e} below the top",
                top - p
            );
            dual += weight * (p - top);
        }
        dual += top * mass;
    }
    dual
}

#[test]
fn partial_plans_meet_their_conditions() {
    for_seeds(240, |seed| {
        let problem = uneven(seed, if seed % 30 == 0 { 260 } else { 25 });
        let mass = [0.01, 0.5, 0.95, 1.0][seed as usize % 4]
            * problem.a.iter().sum::<f64>().min(problem.b.iter().sum());
        let sparse =
            problem.solve_sparse(&mut solver(Emd::new().mass(mass), Options::new())).unwrap();
        for exact in [problem.solve(Emd::new().mass(mass)).unwrap(), sparse] {
            assert_eq!(exact.status, Status::Solved);
            problem.assert_dual_feasible(&exact);
            assert_close(
                certify_caps(&problem, &exact, mass, 1e-12) + 1.0,
                exact.value + 1.0,
                1e-12,
            );
            assert_close(exact.value + 1.0, problem.price(&exact.plan, |c| c) + 1.0, 1e-13);
        }
        let answer = problem
            .solve(Sinkhorn::new().epsilon([1.0, 0.05, 2e-3][seed as usize % 3]).mass(mass))
            .unwrap();
        assert_close(answer.value + answer.gap, entropic_objective(&problem, &answer), 1e-7);
        certify_caps(&problem, &answer, mass, 2e-9);
    });
}

#[test]
fn a_mass_that_cannot_move_is_refused() {
    let problem = Dense::new(&[1.0, 2.0], &[1.5, 0.5], &[1.0, 2.0, INF, INF]);
    for refusal in [problem.solve(Emd::new().mass(2.5)), problem.solve(Sinkhorn::new().mass(2.5))] {
        assert_says(&refusal.unwrap_err().to_string(), "above 0 and at most 2.0");
    }
    let nothing = problem.with_cost(|_, _, _| INF).solve(Sinkhorn::new().penalties(1.0, 1.0));
    let held = [
        problem.solve(Sinkhorn::new().penalties(INF, 1.0)),
        problem.transposed().solve(Sinkhorn::new().penalties(1.0, INF)),
    ];
    for refusal in
        [problem.solve(Emd::new().mass(1.2)), problem.solve(Sinkhorn::new().mass(1.2)), nothing]
            .into_iter()
            .chain(held)
    {
        assert!(matches!(refusal, Err(Error::Infeasible(_))), "{refusal:?}");
    }
    assert_close(problem.solve(Emd::new().mass(0.8)).unwrap().value, 0.8, 1e-15);
    assert_says(
        &problem.solve(Sinkhorn::new().mass(1.0).penalties(1.0, 1.0)).unwrap_err().to_string(),
        "either partial or unbalanced",
    );
}

#[test]
fn one_handle_goes_warm_between_balanced_and_partial() {
    let (problem, mut warm) =
        (Dense::clouds(90, 80, 2, 3), solver(Emd::new(), Options::new().warm_start(true)));
    for (method, is_warm) in [
        (Emd::new(), false),
        (Emd::new().mass(0.5), false),
        (Emd::new().mass(0.7), true),
        (Emd::new(), false),
    ] {
        warm.set_method(method.clone()).unwrap();
        let answer = problem.solve_on(&mut warm).unwrap();
        assert_eq!(answer.warm_started, is_warm);
        assert_close(answer.value, problem.solve(method).unwrap().value, 1e-13);
    }
}

#[test]
fn gradients_agree_with_differences() {
    for_seeds(6, |seed| {
        let (clouds, entropic) = (Clouds::random(11, 17, 2, seed), Sinkhorn::new().epsilon(0.4));
        check(Emd::new().mass(0.6), Options::new(), &clouds, 1e-5);
        for method in [
            entropic.clone().penalties(1.5, 0.4),
            entropic.clone().penalties(INF, 2.0),
            entropic.mass(0.6),
        ] {
            check(method, Options::new(), &clouds, 1e-5);
        }
    });
}

#[test]
fn a_huge_unused_cost_or_weight_changes_nothing() {
    let column = |unused: f64| Dense::new(&uniform(3), &[1.0], &[unused, 1.0, 2.0]);
    for method in
        [Sinkhorn::new().epsilon(1.0).mass(0.5), Sinkhorn::new().epsilon(1.0).penalties(2.0, 2.0)]
    {
        let wanted = column(INF).solve(method.clone()).unwrap().value;
        for problem in [column(1e17), column(1e300), column(1e17).transposed()] {
            assert_close(problem.solve(method.clone()).unwrap().value, wanted, 1e-9);
        }
    }
    let problem = Dense::random(20, 25, 0);
    for mass in [1e-7, 1e-17, 1e-200] {
        let answer = problem.solve(Emd::new().mass(mass)).unwrap();
        assert_eq!(answer.status, Status::Solved);
        assert_close(answer.value, mass * problem.cost.iter().copied().fold(INF, f64::min), 1e-12);
    }
}
