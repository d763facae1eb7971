//! The routes in linear memory, which a `memory_limit` of 0 brings to small problems.

use super::*;
use kantor::{Error, Matrix, Metric};

fn lean() -> Options {
    Options::new().memory_limit(0.0)
}

/// Two clouds with features, and the same as structures.
struct Shapes {
    points: [Vec<f64>; 2],
    pair: Pair,
}

impl Shapes {
    fn new(counts: [usize; 2], (power, mass): (f64, f64), seed: u64) -> Self {
        let mut random = Random::new(seed);
        let points = [0, 1].map(|side| random.normals((3 - side) * counts[side], 1.0));
        let pair = Pair([0, 1].map(|side| {
            let structure = between(&points[side], &points[side], 3 - side, |x, y| {
                squared(x, y).powf(0.5 * power)
            });
            let mut weights = random.weights(counts[side]);
            weights[1] *= (seed % 2) as f64;
            Network {
                structure,
                weights: scaled(&normalised(weights), mass),
                features: random.normals(2 * counts[side], side as f64),
            }
        }));
        Self { points, pair }
    }

    fn side(&self, side: usize) -> Measure<'_> {
        let Network { weights, features, .. } = &self.pair.0[side];
        cloud(&self.points[side], 3 - side).weights(&weights[..]).features(rows(features, 2))
    }

    fn solve<'s>(&self, solver: &'s mut Solver<Gromov>) -> Solution<'s> {
        let found = solver.solve(&self.side(0), &self.side(1), None).unwrap();
        assert_eq!(found.status(), Status::Solved);
        found
    }
}

fn variant(seed: u64) -> (Gromov, f64) {
    let method = Gromov::new().algorithm(
        [GromovAlgorithm::ConditionalGradient, GromovAlgorithm::Entropic][seed as usize / 2 % 2],
    );
    if seed / 4 % 2 == 1 { (method.fused(0.3), 0.3) } else { (method, 1.0) }
}

#[test]
fn on_squared_distances_every_result_is_that_of_the_dense_route_from_the_same_plan() {
    for_seeds(16, |seed| {
        let shapes = Shapes::new([23, 31], (2.0, [1.0, 2.5][seed as usize / 8 % 2]), seed);
        let (method, alpha) = (variant(seed).0.structure_power(2.0), variant(seed).1);
        let mut own = solver(method.clone(), lean().tolerance(1e-13));
        let found = shapes.solve(&mut own);
        let plan = dense_plan(found);
        let paid = (1.0 - alpha) * shapes.pair.linear().price(&plan, |c| c);
        assert_close(found.value(), alpha * shapes.pair.sum(&plan, square) + paid, 1e-10);
        assert!(
            shapes.pair.linear().marginal_error(&plan) < 1e-11 && found.standard_error().is_none()
        );
        let mut dense =
            solver(method.initial_plan(rows(&plan, 31)).unwrap(), Options::new().tolerance(1e-13));
        let wanted = shapes.solve(&mut dense);
        assert_close(found.regularized_value().unwrap(), wanted.regularized_value().unwrap(), 1e-7);
        assert_close(found.epsilon().unwrap_or(1.0), wanted.epsilon().unwrap_or(1.0), 1e-9);
        let gradients = |found: Solution<'_>| {
            let all = [
                found.source_gradient(),
                found.target_gradient(),
                found.source_feature_gradient(),
                found.target_feature_gradient(),
                found.source_weight_gradient(),
                found.target_weight_gradient(),
            ];
            all.into_iter()
                .flatten()
                .flat_map(|gradient| entries(Some(gradient)))
                .collect::<Vec<_>>()
        };
        assert_all_close(&gradients(found), &gradients(wanted), 2e-5 * found.value());
        assert_eq!(found.matching(), wanted.matching());
        assert_eq!(own.report().unwrap().route(), Some("steps on features"));
    });
}

#[test]
fn on_plain_distances_the_value_is_the_true_objective_and_about_the_dense_one() {
    for_seeds(8, |seed| {
        let ((method, alpha), shapes) = (variant(seed), Shapes::new([66, 54], (1.0, 2.0), seed));
        let mut own = solver(method.clone(), lean().threads(2));
        let found = shapes.solve(&mut own);
        let plan = dense_plan(found);
        let truth = alpha * shapes.pair.sum(&plan, square)
            + (1.0 - alpha) * shapes.pair.linear().price(&plan, |c| c);
        let error = found.standard_error().unwrap_or(0.0);
        assert!(
            (found.value() - truth).abs() <= 1e-12 * truth + 4.0 * error && error < 1e-3 * truth
        );
        let dense =
            shapes.solve(&mut solver(method.clone(), Options::new())).regularized_value().unwrap();
        assert!(found.regularized_value().unwrap() < 1.03 * dense);
        let swapped =
            solver(method, lean()).solve(&shapes.side(1), &shapes.side(0), None).unwrap().value();
        assert!((swapped - truth).abs() <= 1e-3 * truth);
    });
}

#[test]
fn a_turned_and_shuffled_cloud_is_matched_point_by_point_on_default_options() {
    let x: Vec<f64> = Random::new(0)
        .units(4500)
        .chunks(3)
        .flat_map(|x| [3.0 * x[0] * x[0], 2.0 * x[1] * x[0], x[2]])
        .collect();
    let y: Vec<f64> = x
        .chunks(3)
        .rev()
        .flat_map(|x| [x[2], 0.6 * x[0] + 0.8 * x[1], 0.6 * x[1] - 0.8 * x[0]])
        .collect();
    for (power, metric) in
        [(1.0, Metric::Euclidean), (2.0, Metric::Euclidean), (1.0, Metric::GreatCircle)]
    {
        let mut solver = solver(
            Gromov::new().structure_power(power),
            Options::new().metric(metric).warm_start(true),
        );
        let found = solver.solve(&cloud(&x, 3), &cloud(&y, 3), None).unwrap();
        assert!(
            found.value() < 1e-20 && found.matching().unwrap().iter().copied().eq((0..1500).rev())
        );
        let again = solver.solve(&cloud(&x, 3), &cloud(&y, 3), None).unwrap();
        assert!(again.warm_started() && again.value() < 1e-20);
        assert_eq!(solver.report().unwrap().route(), Some("steps on features"));
    }
}

#[test]
fn factors_go_by_features_only_if_they_have_some() {
    let mut random = Random::new(0);
    let [u, v, w] = [(); 3].map(|()| random.normals(90, 0.3));
    for (right, has_features) in [(&u, true), (&w, false)] {
        let factors = [[&u, right], [&v, &v]];
        let pair = Pair(factors.map(|[left, right]| {
            Network::of(30, |(i, k)| dot(&left[3 * i..][..3], &right[3 * k..][..3]))
        }));
        let [source, target] = factors.map(|[left, right]| {
            Measure::new().structure(Matrix::factored(rows(left, 3), rows(right, 3)).unwrap())
        });
        match solver(Gromov::new(), lean()).solve(&source, &target, None) {
            Ok(found) => {
                let plan = dense_plan(found);
                assert_close(found.value(), pair.sum(&plan, square), 1e-12);
                let mut dense =
                    solver(Gromov::new().initial_plan(rows(&plan, 30)).unwrap(), Options::new());
                let wanted = entries(pair.solve(&mut dense).target_structure_gradient());
                assert_all_close(&entries(found.target_structure_gradient()), &wanted, 1e-12);
                assert!(has_features);
            }
            Err(error) => assert!(
                !has_features
                    && matches!(error, Error::OutOfMemory { .. })
                    && error.to_string().contains("inner products")
            ),
        }
    }
}

fn solve_sparse<'s>(pair: &Pair, solver: &'s mut Solver<Gromov>) -> Solution<'s> {
    let parts = pair.0.each_ref().map(Network::compressed);
    let [source, target] = [0, 1].map(|side| {
        let ((starts, columns, values), graph) = (&parts[side], &pair.0[side]);
        Measure::new().weights(&graph.weights[..]).structure(Matrix::csr(
            starts,
            columns,
            values,
            graph.len(),
        ))
    });
    solver.solve(&source, &target, None).unwrap()
}

#[test]
fn sparse_steps_give_a_feasible_plan_and_its_objective() {
    for_seeds(24, |seed| {
        let (pair, mut solver) =
            (Pair::random(seed, 25), solver(Gromov::new(), lean().threads(2).warm_start(true)));
        let found = solve_sparse(&pair, &mut solver);
        let (plan, value) = (dense_plan(found), found.value());
        assert!(found.status() == Status::Solved && pair.linear().marginal_error(&plan) < 1e-13);
        assert!((value - pair.sum(&plan, square)).abs() < 1e-13);
        // The value is of degree 2 in the weights and in the structures. The multipliers of the last
        // linear problem bound the former from below.
        let slopes = [found.source_weight_gradient(), found.target_weight_gradient()].map(entries);
        let sums = [0, 1].map(|side| dot(&slopes[side], &pair.0[side].weights));
        assert!((sums[0] - sums[1]).abs() < 1e-12 && sums[0] < value + 1e-12);
        let slopes =
            [found.source_structure_gradient(), found.target_structure_gradient()].map(entries);
        assert!(
            (dot(&slopes[0], &pair.0[0].structure) + dot(&slopes[1], &pair.0[1].structure)
                - 2.0 * value)
                .abs()
                < 1e-12
        );
        assert!(solve_sparse(&pair, &mut solver).value() <= value + 1e-13);
        assert_eq!(solver.report().unwrap().route(), Some("sparse steps"));
    });
}

#[test]
fn sparse_steps_find_a_planted_matching_among_changed_edges() {
    let (n, mut random) = (500, Random::new(0));
    let (mut own, mut other) = (vec![0.0; n * n], vec![0.0; n * n]);
    for edge in 0..5 * n {
        let [i, k, p, q] = [(); 4].map(|()| random.below(n));
        let (p, q) = if edge % 20 == 0 { (p, q) } else { (n - 1 - i, n - 1 - k) };
        (own[i * n + k], own[k * n + i], other[p * n + q], other[q * n + p]) = (1.0, 1.0, 1.0, 1.0);
    }
    let pair = Pair([own, other].map(|edges| Network::of(n, |(i, k)| edges[i * n + k])));
    let mut solver = solver(Gromov::new(), lean());
    let found = solve_sparse(&pair, &mut solver);
    let matching = found.matching().unwrap();
    assert_close(
        dot(&entries(found.source_weight_gradient()), &pair.0[0].weights),
        found.value(),
        1e-2,
    );
    assert!((0..n).filter(|&i| matching[i] == n - 1 - i).count() > 490);
}

#[test]
fn an_early_stop_leaves_a_feasible_plan_and_its_value() {
    let shapes = Shapes::new([150, 40], (1.0, 1.0), 1);
    let mut solver = solver(Gromov::new(), lean().max_iterations(1));
    let found = solver.solve(&shapes.side(0), &shapes.side(1), None).unwrap();
    let plan = dense_plan(found);
    assert!(
        found.status() == Status::IterationLimit
            && shapes.pair.linear().marginal_error(&plan) < 1e-13
    );
    assert_close(found.value(), shapes.pair.sum(&plan, square), 1e-12);
    assert!(found.matching().is_some());
    let pair = Pair::random(4, 25);
    let found = solve_sparse(&pair, &mut solver);
    assert!(found.status() == Status::IterationLimit && found.matching().is_some());
    assert_close(found.value(), pair.sum(&dense_plan(found), square), 1e-12);
}

#[test]
fn a_later_stop_never_returns_a_worse_plan() {
    let shapes = Shapes::new([700, 600], (2.0, 1.0), 3);
    let value = |steps: u64| {
        let mut solver = solver(Gromov::new().structure_power(2.0), lean().max_iterations(steps));
        solver.solve(&shapes.side(0), &shapes.side(1), None).unwrap().value()
    };
    assert!((1..8).map(value).is_sorted_by(|earlier, later| *later <= earlier * (1.0 + 1e-12)));
}

#[test]
fn a_hub_is_priced_without_suggesting_pairs() {
    let n = 1100;
    let pair = Pair([3, 5].map(|skip| {
        Network::of(n, |(i, k)| {
            f64::from(i.min(k) == 0 || i.abs_diff(k) == 1 || i.max(k) == skip * i.min(k))
        })
    }));
    let mut solver = solver(Gromov::new(), lean());
    let found = solve_sparse(&pair, &mut solver);
    let (partners, [a, b]) = (found.matching().unwrap(), &pair.0);
    let terms =
        (0..n * n).map(|at| square(a.at(at / n, at % n), b.at(partners[at / n], partners[at % n])));
    assert_close(found.value(), total(terms) / (n * n) as f64, 1e-10);
    assert_eq!(partners[0], 0);
}

#[test]
fn memory_is_linear() {
    let (bunny, graph) = (
        Measure::new().points(Matrix::shape(36_000, 3)),
        Measure::new().structure(Matrix::sparse_shape(50_000, 50_000, 500_000)),
    );
    for measure in [bunny, graph] {
        assert!(
            solver(Gromov::new(), Options::new())
                .workspace_bytes(&measure, &measure, None)
                .unwrap()
                < 800_000_000
        );
    }
}
