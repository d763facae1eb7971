use crate::real_data::{data_folder, numbers};
use crate::support::*;
use kantor::faer::Mat;
use kantor::{
    Gromov, GromovAlgorithm, LowRank, LowRankStart, Matrix, Measure, Metric, Options, Solution,
    Status,
};

/// Checks that the factors are feasible and make up the plan, which it returns.
#[track_caller]
pub fn feasible_plan(solution: Solution<'_>, [a, b]: [&[f64]; 2], rank: usize) -> Vec<f64> {
    let (q, r, g) = (
        solution.source_factor().unwrap(),
        solution.target_factor().unwrap(),
        solution.factor_weights().unwrap(),
    );
    assert_eq!((q.shape(), r.shape(), g.len()), ((a.len(), rank), (b.len(), rank), rank));
    for factor in [q, r] {
        assert!(factor.col_iter().flat_map(|column| column.iter()).all(|&x| x >= 0.0));
        assert_all_close(
            &factor.col_iter().map(|column| column.sum()).collect::<Vec<_>>(),
            g,
            1e-12,
        );
    }
    let plan: Vec<f64> = (0..a.len() * b.len())
        .map(|at| (0..rank).map(|k| q[(at / b.len(), k)] * r[(at % b.len(), k)] / g[k]).sum())
        .collect();
    assert_all_close(&dense_plan(solution), &plan, 1e-15);
    assert!(
        Dense::new(a, b, &[]).marginal_error(&plan) < 1e-12
            && solution.marginal_error().unwrap() < 1e-12
    );
    plan
}

#[test]
fn plans_are_feasible_and_priced_at_any_step_and_start() {
    for_seeds(120, |seed| {
        let mut clouds = Clouds::awkward(seed, 50, 1 + seed as usize % 3);
        clouds.weights = clouds.weights.map(|weights| scaled(&weights, 2.5));
        let (power, rank) = (
            [2.0, 1.0][seed as usize % 2],
            (1 + seed as usize % 7).min(clouds.weights[0].len()).min(clouds.weights[1].len()),
        );
        let method = LowRank::new()
            .rank(rank)
            .step([10.0, 100.0][seed as usize / 2 % 2])
            .start([LowRankStart::KMeans, LowRankStart::Random][seed as usize / 4 % 2]);
        let mut solver = solver(method, Options::new().power(power).seed(seed));
        let (solution, problem) =
            (clouds.solve(&mut solver), clouds.dense(|x, y| squared(x, y).powf(0.5 * power)));
        let plan = feasible_plan(solution, [&problem.a, &problem.b], rank);
        assert_close(solution.value() + 1.0, problem.price(&plan, |c| c) + 1.0, 1e-12);
        let product: Vec<f64> =
            problem.a.iter().flat_map(|a| scaled(&problem.b, a / 2.5)).collect();
        assert!(solution.value() <= problem.price(&product, |c| c) + 1e-11);
    });
}

/// Five tight clusters a side, each target cluster a step from its source cluster.
fn clusters(count: usize) -> Clouds {
    let place = |seed, shift: f64| {
        let noise = Random::new(seed).normals(2 * count, 0.0);
        (0..2 * count)
            .map(|at| {
                0.1 * noise[at]
                    + shift
                    + 10.0 * [(at / 2 % 5) as f64, (at / 2 % 5 % 2) as f64][at % 2]
            })
            .collect::<Vec<_>>()
    };
    Clouds::uniform(&place(0, 0.0), &place(1, 1.0), 2)
}

/// The mean cost between matching clusters.
fn within_clusters(clouds: &Clouds, cost: impl Fn(f64) -> f64) -> f64 {
    let members = |side: usize, k: usize| {
        clouds.points[side]
            .chunks(2)
            .skip(k)
            .step_by(5)
            .take(500)
            .flatten()
            .copied()
            .collect::<Vec<_>>()
    };
    let costs: Vec<f64> = (0..5)
        .flat_map(|k| between(&members(0, k), &members(1, k), 2, |x, y| cost(squared(x, y))))
        .collect();
    costs.iter().sum::<f64>() / costs.len() as f64
}

#[test]
fn every_form_of_the_cost_finds_the_clusters() {
    let (clouds, method) = (clusters(200), LowRank::new().rank(5));
    let (problem, wanted, none) =
        (clouds.dense(squared), within_clusters(&clouds, |c| c), Measure::new());
    let left: Vec<f64> = clouds.points[0]
        .chunks(2)
        .flat_map(|x| [-2.0 * x[0], -2.0 * x[1], dot(x, x), 1.0])
        .collect();
    let right: Vec<f64> =
        clouds.points[1].chunks(2).flat_map(|y| [y[0], y[1], 1.0, dot(y, y)]).collect();
    let (shifted, entry) = (
        problem.with_cost(|i, _, c| c + if i == 3 { 2000.0 } else { 0.0 }),
        |i: usize, j: usize| problem.cost[i * 200 + j],
    );
    let mut solver = solver(method.clone(), Options::new().tolerance(1e-7));
    for (cost, extra) in [
        (problem.view(), 0.0),
        (shifted.view(), 10.0),
        (Matrix::callback(200, 200, &entry), 0.0),
        (Matrix::factored(rows(&left, 4), rows(&right, 4)).unwrap(), 0.0),
    ] {
        assert_close(solver.solve(&none, &none, Some(cost)).unwrap().value() - extra, wanted, 1e-4);
    }
    for offset in [0.0, 1e9] {
        assert_close(
            clouds.mapped(|x| vec![x[0] + offset, x[1]]).solve(&mut solver).value(),
            wanted,
            1e-4,
        );
    }
    let solution = clouds.solve(&mut solver);
    let (plan, mut image) = (dense_plan(solution), Mat::zeros(200, 1));
    assert_eq!(
        rows(&plan, 200).singular_values().unwrap().iter().filter(|&&value| value > 1e-12).count(),
        5
    );
    solution.plan().unwrap().apply_transpose(&left[..200], image.as_mut()).unwrap();
    assert!((image - rows(&plan, 200).transpose() * rows(&left[..200], 1)).norm_max() < 1e-13);
}

#[test]
fn a_sampled_factorisation_is_priced_on_the_true_cost() {
    for (count, is_estimate) in [(2500, false), (20_000, true)] {
        let (clouds, mut solver) = (
            clusters(count),
            solver(LowRank::new().rank(5), Options::new().power(1.0).threads(2).tolerance(1e-6)),
        );
        let solution = clouds.solve(&mut solver);
        assert_eq!(
            solution.standard_error().is_some_and(|error| (1e-5..1e-3).contains(&error)),
            is_estimate
        );
        assert_close(
            solution.value(),
            within_clusters(&clouds, f64::sqrt),
            if is_estimate { 3e-3 } else { 1e-4 },
        );
    }
    let clouds = Clouds::random(40, 30, 3, 0);
    let mut cosine =
        solver(LowRank::new().rank(4), Options::new().metric(Metric::Cosine).power(1.0));
    let solution = clouds.solve(&mut cosine);
    assert_close(
        solution.value(),
        clouds
            .dense(|x, y| 1.0 - dot(x, y) / (dot(x, x) * dot(y, y)).sqrt())
            .price(&dense_plan(solution), |c| c),
        1e-12,
    );
}

#[test]
fn what_a_low_rank_cannot_serve_is_refused() {
    assert_says(
        &Clouds::random(7, 9, 2, 0).refusal(LowRank::new().rank(8), Options::new()),
        "from 1 to 7",
    );
    let (blocked, none) = (
        Dense::random(3, 3, 0).with_cost(|i, j, c| if i + j == 3 { INF } else { c }),
        Measure::new(),
    );
    let refusal = |options| {
        solver(LowRank::new(), options)
            .solve(&none, &none, Some(blocked.view()))
            .unwrap_err()
            .to_string()
    };
    assert_says(&refusal(Options::new()), "cost[1, 2] is inf");
    assert_says(&refusal(Options::new().memory_limit(8.0)), "memory_limit");
}

#[test]
fn a_stopped_solve_is_feasible_too() {
    let (clouds, mut solver) = (
        Clouds::random(80, 90, 3, 0),
        solver(LowRank::new().rank(6), Options::new().max_iterations(2)),
    );
    let solution = solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap();
    assert_eq!((solution.status(), solution.iterations()), (Status::IterationLimit, 2));
    feasible_plan(solution, [&clouds.weights[0], &clouds.weights[1]], 6);
}

#[test]
fn a_far_pair_does_not_end_the_descent_on_the_rest() {
    let mut clouds = Clouds::random(200, 200, 2, 0);
    clouds.weights = [uniform(200), uniform(200)];
    let clean = clouds.value(LowRank::new(), Options::new());
    clouds.points.iter_mut().for_each(|points| points[..2].fill(1000.0));
    let mut solver = solver(LowRank::new(), Options::new());
    let found = solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap();
    assert!(found.value() < 1.2 * clean, "{} against {clean}", found.value());
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn usps_to_mnist_is_below_the_reference_value() {
    let data = data_folder();
    let [x, y] =
        ["usps", "mnist"].map(|name| numbers(&data.join(format!("usps_mnist/{name}_X.csv.gz"))));
    let (clouds, mut solver) =
        (Clouds::uniform(&x, &y, 256), solver(LowRank::new().rank(20), Options::new().threads(2)));
    let solution = clouds.solve(&mut solver);
    feasible_plan(solution, [&clouds.weights[0], &clouds.weights[1]], 20);
    assert!((25.82..31.694).contains(&solution.value()));
}

#[test]
fn far_points_without_weight_and_huge_entries_leave_the_value_true() {
    let mut clouds = Clouds::random(20, 25, 2, 0);
    clouds.weights[0] = normalised((0..20).map(|i| f64::from(i > 0)).collect());
    let values = [0.0, 1e8, 1e70].map(|far| {
        clouds.points[0][0] = far;
        let gromov = Gromov::new().algorithm(GromovAlgorithm::LowRank).rank(4).structure_power(2.0);
        [clouds.value(LowRank::new().rank(4), Options::new()), clouds.value(gromov, Options::new())]
    });
    values.iter().for_each(|own| assert_all_close(own, &values[0], 1e-9));
    let (problem, none) = (
        Dense::random(7, 9, 0).with_cost(|i, j, c| if (i, j) == (1, 2) { 1e20 } else { c }),
        Measure::new(),
    );
    let mut solver = solver(LowRank::new().rank(3), Options::new());
    let solution = solver.solve(&none, &none, Some(problem.view())).unwrap();
    assert_close(solution.value(), problem.price(&dense_plan(solution), |c| c), 1e-12);
}
