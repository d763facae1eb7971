//! What the returned value and plan must satisfy.

use super::*;
use kantor::{Loss, Matrix, Metric};

type Formula = fn(f64, f64) -> f64;

#[test]
fn the_value_is_the_four_index_sum_at_a_feasible_plan() {
    let losses: [(Loss, Formula); 3] = [
        (Loss::Square, square),
        (Loss::Kl, |a, b| a * (a / b).ln() - a + b),
        (Loss::Absolute, |a, b| (a - b).abs().powf(1.5)),
    ];
    for_seeds(24, |seed| {
        let (loss, formula) = losses[seed as usize % 3];
        let pair = Pair(Pair::random(seed, 8).0.map(|side| side.mapped(|x| x + 0.01)));
        let linear = pair.linear();
        for ((method, is_relaxed), alpha) in
            algorithms().into_iter().flat_map(|own| [(own.clone(), 1.0), (own, 0.6)])
        {
            let method = if alpha < 1.0 { method.fused(alpha) } else { method };
            // Few steps, since a solve that is cut short owes the same.
            let options = Options::new().max_iterations(1 + seed % 5 * 20);
            let mut solver = solver(method.loss(loss).loss_power(1.5), options);
            let solution = pair.solve(&mut solver);
            let plan = dense_plan(solution);
            let (sum, paid) = (pair.sum(&plan, formula), dot(&plan, &linear.cost));
            let got = [
                solution.structure_cost().unwrap(),
                solution.transport_cost().unwrap_or(paid),
                solution.value(),
            ];
            assert_all_close(&got, &[sum, paid, alpha * sum + (1.0 - alpha) * paid], 1e-13);
            let (rows, columns) = linear.sums(&plan);
            assert!(plan.iter().all(|&mass| mass >= 0.0));
            assert_all_close(&rows, &linear.a, 1e-14);
            assert_all_close(
                &columns,
                if is_relaxed { solution.target_weights().unwrap() } else { &linear.b },
                1e-14,
            );
            for (row, &j) in plan.chunks(linear.b.len()).zip(solution.matching().unwrap()) {
                assert!(row.iter().all(|&mass| mass <= row[j]));
            }
        }
    });
}

/// How much less than `plan` the best allowed plan pays for `slopes`.
fn gap(pair: &Pair, plan: &[f64], slopes: Vec<f64>, is_relaxed: bool) -> f64 {
    let problem = Dense { cost: slopes, ..pair.linear() };
    let least =
        problem.cost.chunks(problem.b.len()).map(|row| row.iter().copied().fold(INF, f64::min));
    dot(plan, &problem.cost)
        - if is_relaxed {
            dot(&least.collect::<Vec<_>>(), &problem.a)
        } else {
            problem.exact().value
        }
}

#[test]
fn status_zero_means_stationary() {
    for_seeds(16, |seed| {
        let pair = Pair::random(seed, 14);
        for (method, is_relaxed) in algorithms() {
            let mut solver = solver(method.clone(), Options::new());
            let solution = pair.solve(&mut solver);
            assert_eq!(solution.status(), Status::Solved, "{method:?}");
            let (plan, m) = (dense_plan(solution), pair.0[1].len());
            let slopes = pair.slopes(&plan, square);
            if let Some(stated) = solution.duality_gap() {
                let gap = gap(&pair, &plan, slopes, is_relaxed);
                assert!((gap - stated).abs() < 1e-12 && gap < 1e-4, "{method:?}: {gap:e}");
            } else {
                let step = Dense { cost: slopes, ..pair.linear() };
                let next = step.solve(kantor::Sinkhorn::new().epsilon(solution.epsilon().unwrap()));
                assert_all_close(&next.unwrap().plan, &plan, 1e-3 / m as f64);
            }
        }
    });
}

#[test]
fn an_optimum_inside_a_face_is_reached_without_zigzag() {
    // With opposite signs the problem is convex, and the product plan is its only optimum.
    let mut random = Random::new(1);
    let pair = Pair(
        [(5, 1.0), (6, -1.0)].map(|(n, sign)| Network::of(n, |(i, k)| sign * f64::from(i == k))),
    );
    let start = Dense::new(&uniform(5), &uniform(6), &random.units(30)).exact().plan;
    for method in [Gromov::new(), Gromov::new().semi_relaxed()] {
        let method = method.initial_plan(rows(&start, 6)).unwrap();
        let mut solver = solver(method, Options::new().tolerance(1e-13).max_iterations(150));
        let solution = pair.solve(&mut solver);
        assert_eq!(solution.status(), Status::Solved);
        assert_all_close(&dense_plan(solution), &uniform(30), 1e-5);
    }
}

#[test]
fn alpha_runs_from_emd_to_gw() {
    for_seeds(24, |seed| {
        let pair = Pair::generic(seed, 30);
        assert_close(pair.solved(Gromov::new().fused(0.0)).0, pair.linear().exact().value, 1e-12);
        assert_close(pair.solved(Gromov::new().fused(1.0)).0, pair.solved(Gromov::new()).0, 1e-12);
    });
}

#[test]
fn semi_relaxed_from_the_balanced_plan_is_no_higher() {
    for_seeds(40, |seed| {
        let pair = Pair::random(seed, 25);
        let (value, plan) = pair.solved(Gromov::new());
        let relaxed = Gromov::new().semi_relaxed().initial_plan(rows(&plan, pair.0[1].len()));
        assert!(pair.solved(relaxed.unwrap()).0 <= value + 1e-14);
    });
}

#[test]
fn sparsity_empties_columns_and_is_charged() {
    let mut random = Random::new(3);
    let pair = Pair([30, 12].map(|n| Network::random(n, false, &mut random)));
    for (method, _) in algorithms().into_iter().filter(|(_, is_relaxed)| *is_relaxed) {
        let [free, penalised] = [0.0, 0.1].map(|sparsity| {
            let mut solver = solver(method.clone().sparsity(sparsity), Options::new());
            let solution = pair.solve(&mut solver);
            let weights = solution.target_weights().unwrap();
            let penalty = sparsity * weights.iter().map(|w| w.sqrt()).sum::<f64>();
            assert_close(solution.regularized_value().unwrap(), solution.value() + penalty, 1e-12);
            weights.iter().filter(|&&weight| weight > 1e-6).count()
        });
        assert!(penalised < free, "{penalised} of {free}");
    }
}

#[test]
fn every_form_of_a_structure_gives_the_same_value() {
    for_seeds(12, |seed| {
        let mut random = Random::new(seed);
        let factors = [9, 12].map(|n| {
            [0, 1]
                .map(|_| random.units(3 * n).iter().map(|x| (x - 0.4).max(0.0)).collect::<Vec<_>>())
        });
        let factors = factors.each_ref().map(|[u, v]| [u, if seed % 2 == 0 { u } else { v }]);
        let pair = Pair(factors.map(|[u, v]| Network {
            structure: between(u, v, 3, dot),
            ..Network::random(u.len() / 3, false, &mut random)
        }));
        let compressed = pair.0.each_ref().map(Network::compressed);
        let forms = [0, 1].map(|side| {
            let (network, (starts, columns, values)) = (&pair.0[side], &compressed[side]);
            let factored = Matrix::factored(rows(factors[side][0], 3), rows(factors[side][1], 3));
            [Matrix::csr(starts, columns, values, network.len()), factored.unwrap()]
                .map(|form| network.measure().structure(form))
        });
        for (method, _) in algorithms() {
            let mut solver = solver(method.fused(0.9), Options::new().max_iterations(15));
            let wanted = pair.solve(&mut solver).value();
            for (source, target) in
                forms[0].iter().flat_map(|source| forms[1].map(|target| (source, target)))
            {
                assert_close(solver.solve(source, &target, None).unwrap().value(), wanted, 1e-7);
            }
        }
    });
}

#[test]
fn points_and_features_stand_for_their_distances() {
    let mut random = Random::new(0);
    let (x, y) = (random.normals(2 * 11, 0.0), random.normals(4 * 8, 0.0));
    let metric =
        |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| (x - y).abs()).sum::<f64>().powf(1.5);
    let pair = Pair([(&x, 2), (&y, 4)].map(|(points, d)| Network {
        structure: between(points, points, d, metric),
        ..Network::random(points.len() / d, false, &mut random)
    }));
    let mut from_points =
        solver(Gromov::new().structure_power(1.5), Options::new().metric(Metric::Manhattan));
    let [source, target] = [
        cloud(&x, 2).weights(&pair.0[0].weights[..]),
        cloud(&y, 4).weights(&pair.0[1].weights[..]),
    ];
    assert_close(
        from_points.solve(&source, &target, None).unwrap().value(),
        pair.solved(Gromov::new()).0,
        1e-12,
    );

    let (linear, mut fused) = (pair.linear(), solver(Gromov::new().fused(0.1), Options::new()));
    let wanted = pair.solve(&mut fused).value();
    let entry = |i: usize, j: usize| linear.cost[i * 8 + j];
    let [source, target] = pair.0.each_ref().map(Network::measure);
    for cost in [linear.view(), Matrix::callback(11, 8, &entry)] {
        assert_close(fused.solve(&source, &target, Some(cost)).unwrap().value(), wanted, 1e-12);
    }
}

#[test]
fn pairwise_equals_single_solves_either_way_round() {
    let mut random = Random::new(0);
    let networks: Vec<Network> =
        (0..14).map(|k| Network::edges(6 + k % 5, k % 3 == 0, &mut random)).collect();
    let measures: Vec<Measure<'_>> = networks.iter().map(Network::measure).collect();
    for method in [Gromov::new(), Gromov::new().fused(0.5), Gromov::new().semi_relaxed()] {
        let all =
            solver(method.clone(), Options::new().threads(2)).pairwise(&measures, None).unwrap();
        for (at, &value) in all.values().iter().enumerate() {
            let pair = Pair([at / 14, at % 14].map(|k| networks[k].clone()));
            assert_eq!(value, pair.solved(method.clone()).0, "{method:?} at {at}");
            assert!(at / 14 != at % 14 || value == 0.0);
        }
    }
}

#[test]
fn threads_change_no_bit() {
    let clouds = Clouds::random(150, 170, 3, 0);
    for (method, _) in algorithms() {
        let [one, two] = [1, 2].map(|threads| {
            let mut solver =
                solver(method.clone(), Options::new().threads(threads).max_iterations(6));
            dense_plan(solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap())
        });
        assert!(one == two, "{method:?}");
    }
}
