//! Large problems at sharp epsilons, against the whole kernel at the potentials that come back.

use crate::support::*;
use kantor::faer::Mat;
use kantor::{
    Barycenter, Matrix, Measure, Metric, Options, Sampling, Sinkhorn, SinkhornDivergence, Solution,
    Solver, SparSink, Status,
};

const TRUNCATED: Option<&str> = Some("truncated kernel");

/// At these sizes a stored kernel would be about as quick.
fn unstored() -> Options {
    Options::new().memory_limit(0.0)
}

fn route(solver: &Solver<Sinkhorn>) -> Option<&'static str> {
    solver.report().unwrap().route()
}

fn gibbs(problem: &Dense, found: Solution<'_>) -> Vec<f64> {
    let (f, g, m) =
        (found.source_potential().unwrap(), found.target_potential().unwrap(), problem.b.len());
    let (epsilon, costs) = (found.epsilon().unwrap(), problem.cost.iter().enumerate());
    costs
        .map(|(k, cost)| {
            (problem.a[k / m].ln() + problem.b[k % m].ln() + (f[k / m] + g[k % m] - cost) / epsilon)
                .exp()
        })
        .collect()
}

/// With far outliers, light and weightless points, or a lopsided shape.
pub fn large_clouds(seed: u64, d: usize) -> Clouds {
    let (n, m) = [(1500, 1450), (900, 2400), (1460, 1500), (2300, 950)][seed as usize % 4];
    let mut clouds = Clouds::random(n, m, d, seed);
    match seed % 4 {
        1 => clouds.points[0][..8 * d].iter_mut().for_each(|x| *x *= 30.0),
        2 => (0..300).for_each(|k| clouds.weights[k % 2][k] *= [0.0, 1e-12, 1e-4][k % 3]),
        _ => {}
    }
    Clouds { weights: clouds.weights.map(normalised), ..clouds }
}

#[test]
fn status_zero_holds_for_the_whole_kernel() {
    for_seeds(6, |seed| {
        let (clouds, power) = (
            large_clouds(seed, 2 + seed as usize / 4 % 2),
            [2.0, 2.0, 2.0, 1.5][seed as usize % 4],
        );
        let (problem, tolerance) =
            (clouds.dense(|x, y| squared(x, y).powf(0.5 * power)), [1e-8, 1e-3][seed as usize % 2]);
        let mut solver = solver(
            Sinkhorn::new().epsilon(0.01),
            unstored().power(power).tolerance(tolerance).threads(2),
        );
        let found = clouds.solve(&mut solver);
        let (plan, m) = (gibbs(&problem, found), problem.b.len());
        assert!(problem.marginal_error(&plan) <= tolerance);
        assert_close(
            found.transport_cost().unwrap(),
            problem.price(&plan, |c| c),
            tolerance.max(1e-7),
        );
        let (mut listed, mut image) = (0.0, Mat::zeros(m, clouds.d));
        found.plan().unwrap().for_each(|i, j, mass| listed += mass.min(plan[i * m + j]));
        assert!(
            listed > 1.0 - 0.2 * tolerance && found.plan().unwrap().nonzeros() < plan.len() / 3
        );
        found
            .plan()
            .unwrap()
            .apply_transpose(rows(&clouds.points[0], clouds.d), image.as_mut())
            .unwrap();
        assert!(
            (image - rows(&plan, m).transpose() * rows(&clouds.points[0], clouds.d)).norm_l1()
                < 10.0 * tolerance
        );
        assert_eq!(route(&solver), TRUNCATED);
    });
}

#[test]
fn relaxed_problems_and_gradients_are_those_of_the_given_cost() {
    let (clouds, plain) = (large_clouds(2, 2), Sinkhorn::new().epsilon(0.02));
    let (problem, options) = (clouds.dense(squared), Options::new().tolerance(1e-7).threads(2));
    for method in [plain.clone().penalties(2.0, 0.5), plain.clone().mass(0.6), plain] {
        let wanted = problem.solve_on(&mut solver(method.clone(), options.clone())).unwrap();
        let mut solver = solver(method, options.clone().memory_limit(0.0));
        let found = clouds.solve(&mut solver);
        assert_close(found.value(), wanted.value, 1e-6);
        assert_all_close(&dense_plan(found), &wanted.plan, 1e-7);
        let plan = rows(&wanted.plan, problem.b.len());
        let (pulled, sums) = (plan * rows(&clouds.points[1], 2), problem.sums(&wanted.plan).0);
        let slopes: Vec<f64> = (0..2 * sums.len())
            .map(|k| 2.0 * (sums[k / 2] * clouds.points[0][k] - pulled[(k / 2, k % 2)]))
            .collect();
        assert_all_close(&entries(found.source_gradient()), &slopes, 1e-7);
        assert_eq!(route(&solver), TRUNCATED);
    }
}

#[test]
fn threads_and_warm_starts_change_nothing_on_a_sphere() {
    let mut clouds = large_clouds(0, 3);
    let options =
        |threads| unstored().metric(Metric::GreatCircle).threads(threads).warm_start(true);
    let [mut one, mut two] =
        [1, 2].map(|threads| solver(Sinkhorn::new().epsilon(0.002), options(threads)));
    let cold = clouds.solve(&mut one).value();
    assert_eq!(cold, clouds.solve(&mut two).value());
    assert!(clouds.solve(&mut two).iterations() <= 2);
    clouds.points[1].reverse();
    let angle = |x: &[f64], y: &[f64]| {
        (dot(x, y) / (dot(x, x) * dot(y, y)).sqrt()).clamp(-1.0, 1.0).acos().powi(2)
    };
    let problem = clouds.dense(angle);
    assert!(problem.marginal_error(&gibbs(&problem, clouds.solve(&mut two))) < 2e-9);
    assert_eq!(route(&two), TRUNCATED);
}

#[test]
fn a_warm_start_is_dropped_once_outliers_have_moved() {
    let mut clouds = large_clouds(1, 2);
    let mut solver = solver(
        Sinkhorn::new().epsilon(0.01),
        unstored().warm_start(true).threads(2).tolerance(1e-6),
    );
    clouds.solve(&mut solver);
    clouds.points[0][..16].iter_mut().for_each(|x| *x *= 0.8);
    let (problem, found) = (clouds.dense(squared), clouds.solve(&mut solver));
    assert!(problem.marginal_error(&gibbs(&problem, found)) <= 1e-6 && found.iterations() < 200);
}

#[test]
fn a_shifted_cloud_diverges_by_its_shift() {
    let x = Random::new(0).normals(8000, 0.0);
    let y: Vec<f64> = x.chunks(2).rev().flat_map(|x| [x[0] + 3.0, x[1] - 4.0]).collect();
    let value = Clouds::uniform(&x, &y, 2)
        .value(SinkhornDivergence::new().epsilon(0.01), Options::new().threads(2));
    assert_close(value, 25.0, 1e-9);
}

#[test]
fn images_with_dark_parts_are_solved_at_one_pixel() {
    let (counts, mut random) = ([48, 40], Random::new(0));
    let points: Vec<f64> =
        (0..1920).flat_map(|at| [f64::from(at / 40), f64::from(at % 40)]).collect();
    let mut clouds = Clouds::uniform(&points, &points, 2);
    for (weights, centre) in clouds.weights.iter_mut().zip([[10.0, 12.0], [30.0, 25.0]]) {
        let shade =
            |x: &[f64]| (squared(x, &centre) / 200.0 - 0.2).clamp(0.0, 1.0).powi(4) * random.unit();
        *weights = normalised(points.chunks(2).map(shade).collect());
    }
    let [source, target] = [0, 1].map(|side| {
        Measure::new().points(Matrix::grid(&counts, None, None)).weights(&clouds.weights[side][..])
    });
    let (mut solver, problem) = (
        solver(Sinkhorn::new().epsilon(1.0), Options::new().tolerance(1e-7)),
        clouds.dense(squared),
    );
    let found = solver.solve(&source, &target, None).unwrap();
    let plan = gibbs(&problem, found);
    assert!(found.status() == Status::Solved && problem.marginal_error(&plan) <= 1e-7);
    assert_close(found.transport_cost().unwrap(), problem.price(&plan, |c| c), 1e-7);
    assert!(found.iterations() < 120 && found.plan().unwrap().nonzeros() < plan.len() / 4);
}

#[test]
fn wide_points_are_swept_by_products() {
    let clouds = Clouds::random(301, 277, 30, 0);
    let (mut solver, problem) = (
        solver(Sinkhorn::new().epsilon(1.0), Options::new().memory_limit(0.0)),
        clouds.dense(squared),
    );
    assert!(problem.marginal_error(&gibbs(&problem, clouds.solve(&mut solver))) <= 1e-9);
}

#[test]
fn a_barycenter_of_large_clouds_is_that_of_whole_kernels() {
    let (clouds, support) =
        (large_clouds(0, 2).mapped(|x| vec![x[0].tanh(), x[1].tanh()]), Random::new(5).units(3000));
    let support: Vec<f64> = support.iter().map(|x| 2.0 * x - 1.0).collect();
    // Nine columns are too many to truncate, and the further ones are all zero.
    let widen = |x: &[f64]| [x, &[0.0; 7]].concat();
    let wide: Vec<f64> = support.chunks(2).flat_map(widen).collect();
    let [found, wanted] =
        [(clouds.clone(), &support), (clouds.mapped(widen), &wide)].map(|(clouds, support)| {
            let options =
                Options::new().support(rows(support, clouds.d)).unwrap().tolerance(1e-6).threads(2);
            let mut solver = solver(Barycenter::new().epsilon(0.004), options);
            let fitted = solver.fit(&[clouds.side(0), clouds.side(1)]).unwrap();
            assert_eq!(fitted.status(), Status::Solved);
            fitted.weights().unwrap().to_vec()
        });
    assert_all_close(&found, &wanted, 1e-6);
}

#[test]
fn few_sources_take_as_many_steps_as_few_targets() {
    let clouds = Clouds::random(10, 5000, 2, 0);
    let problem = clouds.dense(squared);
    let method = Sinkhorn::new().epsilon(0.01);
    let (found, wanted) = (
        problem.solve(method.clone()).unwrap(),
        problem.transposed().solve(method.clone()).unwrap(),
    );
    problem.certify_entropic(&found, 1e-9, 1e-8);
    assert!(found.iterations <= wanted.iterations + 10);
    assert_close(clouds.value(method, Options::new()), wanted.value, 1e-9);
}

/// Each particle may go to the ten that are nearest after a small step, and to itself.
pub fn particles(n: usize, seed: u64) -> Dense {
    let mut random = Random::new(seed);
    let x = random.units(2 * n);
    let y: Vec<f64> = x
        .iter()
        .zip(random.normals(2 * n, 0.0))
        .map(|(x, step)| x + step / (3.0 * (n as f64).sqrt()))
        .collect();
    let whole = Clouds::uniform(&x, &y, 2).dense(squared);
    let reach: Vec<f64> = whole
        .cost
        .chunks(n)
        .map(|row| *row.to_vec().select_nth_unstable_by(9, f64::total_cmp).1)
        .collect();
    whole.with_cost(|i, j, cost| if cost <= reach[i] || i == j { cost } else { INF })
}

#[test]
fn partial_mass_on_a_sparse_cost_meets_its_conditions() {
    for_seeds(4, |seed| {
        let (mut problem, mass) = (particles(600, seed), [0.9, 0.5, 0.99, 0.6][seed as usize % 4]);
        if seed % 4 == 3 {
            problem.b = scaled(&Random::new(seed).weights(600), 1.5);
            (problem.a[5], problem.b[7]) = (0.0, 0.0);
        }
        let found =
            problem.solve_sparse(&mut solver(Sinkhorn::new().mass(mass), Options::new())).unwrap();
        assert!(found.status == Status::Solved && found.iterations < 30, "{}", found.iterations);
        assert_close(total(&found.plan), mass, 1e-9);
        let (rows, columns) = problem.sums(&found.plan);
        for (sums, caps, potential) in
            [(rows, &problem.a, &found.f), (columns, &problem.b, &found.g)]
        {
            // A point keeps some of its mass only at the highest potential.
            let top = potential
                .iter()
                .zip(caps)
                .filter(|(_, cap)| **cap > 0.0)
                .fold(-INF, |top, (x, _)| x.max(top));
            let miss = |k: usize| {
                (sums[k] - caps[k]).max(
                    (caps[k] - sums[k])
                        .min(caps[k] * (top - potential[k]) / found.epsilon.unwrap()),
                )
            };
            assert!(total((0..600).map(miss)) < 2e-9);
        }
    });
}

#[test]
fn a_sample_by_the_coarse_plan_is_accurate_where_one_by_the_weights_is_not() {
    let mut random = Random::new(0);
    let clouds = Clouds::uniform(&random.units(10_000), &random.units(22_500), 5);
    let (method, options) = (
        SparSink::new().epsilon(0.017).samples(100_000),
        Options::new().threads(2).tolerance(1e-4),
    );
    let wanted = clouds.value(Sinkhorn::new().epsilon(0.017), options.clone());
    assert_close(clouds.value(method.clone(), options.clone()), wanted, 0.02);
    let mut plain = solver(method.sampling(Sampling::Weights), options);
    let found = plain.solve(&clouds.side(0), &clouds.side(1), None).unwrap();
    assert!(found.status() == Status::Stalled && found.value() > 1.05 * wanted);
}
