//! `emd` on points of few dimensions, which never reads the whole cost, is certified against all of it.

use crate::support::*;
use kantor::{Emd, Matrix, Measure, Metric, Options, Status};

fn powered(clouds: &Clouds, power: f64) -> Dense {
    clouds.dense(|x, y| squared(x, y).powf(0.5 * power))
}

/// Past the size at which the route begins, though few points may have weight. A seed in 16 is large
/// enough for patches.
fn shaped(seed: u64) -> Clouds {
    let mut random = Random::new(seed);
    let (n, m) = match random.below(6) {
        _ if seed % 16 == 7 => [(2500, 1500), (300, 4000)][random.below(2)],
        0 => (128, 700 + random.below(300)),
        1 => (700 + random.below(300), 128),
        2 => (256, 256),
        3 => (6000, 3 + random.below(20)),
        4 => (3 + random.below(20), 6000),
        _ => (128 + random.below(200), 128 + random.below(200)),
    };
    let mut clouds = Clouds::random(n, m, 1 + random.below(3), seed);
    for (points, weights) in clouds.points.iter_mut().zip(&mut clouds.weights) {
        let (place, weigh) = (random.below(8), random.below(6));
        for (k, x) in points.iter_mut().enumerate() {
            *x = match place {
                0 => x.round(),
                1 => x.powi(5),
                2 if k % clouds.d > 0 => 0.25,
                3 => 1e-3 * *x + (k / clouds.d % 3) as f64,
                4 => 1.0,
                _ => *x,
            };
        }
        for weight in &mut weights[1..] {
            *weight *= match weigh {
                0 => random.below(2) as f64,
                1 => f64::from(random.below(50) == 0),
                2 => 10f64.powi(-(random.below(12) as i32)),
                _ => 1.0,
            };
        }
        *weights = if weigh == 3 { uniform(weights.len()) } else { normalised(weights.clone()) };
    }
    let (shift, scale) = [(0.0, 1.0), (0.0, 1.0), (1e6, 1.0), (0.0, 1e-9)][random.below(4)];
    clouds.mapped(|x| x.iter().map(|x| shift + scale * x).collect())
}

#[test]
fn awkward_clouds_are_certified_at_every_power() {
    for_seeds(80, |seed| {
        let (clouds, power) = (shaped(seed), [2.0, 1.0, 2.0, 1.5, 3.0][seed as usize % 5]);
        let mut solver = solver(Emd::new(), Options::new().power(power));
        powered(&clouds, power).certify_exact(&clouds.solve(&mut solver).into());
    });
}

fn route(solver: &kantor::Solver<Emd>) -> String {
    solver.report().unwrap().to_string()
}

#[test]
fn partial_plans_have_the_value_of_the_whole_cost() {
    for_seeds(48, |seed| {
        let (mut clouds, mass) = (shaped(seed), [0.3, 0.9, 1.0][seed as usize % 3]);
        clouds.weights[seed as usize % 2]
            .iter_mut()
            .for_each(|weight| *weight *= 1.0 + 0.1 * (seed % 5) as f64);
        let (problem, method) = (powered(&clouds, 2.0), Emd::new().mass(mass));
        let (found, wanted) = (
            Answer::from(clouds.solve(&mut solver(method.clone(), Options::new()))),
            problem.solve(method).unwrap(),
        );
        assert!(
            (found.value - wanted.value).abs()
                <= 1e-11 * (wanted.value + 1e-3 * problem.mean_cost())
        );
        problem.assert_dual_feasible(&found);
        let (rows, columns) = problem.sums(&found.plan);
        assert_close(rows.iter().sum(), mass, 1e-12);
        let weights = problem.a.iter().chain(&problem.b);
        assert!(
            rows.iter().chain(&columns).zip(weights).all(|(sum, weight)| *sum <= weight + 1e-15)
        );
    });
}

#[test]
fn points_on_a_sphere_are_certified() {
    for_seeds(8, |seed| {
        let mut clouds = Clouds::random(300, 260, 3, seed);
        let opposite = scaled(&clouds.points[0][..30], -1.0);
        clouds.points[1][..30].copy_from_slice(&opposite);
        let clouds = clouds.mapped(|x| scaled(x, dot(x, x).sqrt().recip()));
        let (metric, power) = [
            (Metric::GreatCircle, 1.0),
            (Metric::GreatCircle, 2.0),
            (Metric::Cosine, 0.5),
            (Metric::Cosine, 1.0),
        ][seed as usize % 4];
        let problem = clouds.dense(|x, y| match metric {
            Metric::Cosine => (0.5 * squared(x, y)).powf(power),
            _ => {
                (2.0 * squared(x, y).sqrt().atan2(squared(x, &scaled(y, -1.0)).sqrt())).powf(power)
            }
        });
        let mut solver = solver(Emd::new(), Options::new().metric(metric).power(power));
        problem.certify_exact(&clouds.solve(&mut solver).into());
        assert_says(&route(&solver), "multiscale");
    });
}

#[test]
fn many_columns_go_by_scales_only_near_few_dimensions() {
    let (flat, basis) = (Clouds::random(2100, 2000, 2, 0), Random::new(1).normals(24, 0.0));
    let bent = flat.mapped(|x| {
        basis.chunks(2).map(|axis| dot(axis, x) + 0.1 * (axis[0] * x[1]).sin()).collect()
    });
    for (clouds, wanted) in [(bent, "multiscale"), (Clouds::random(2100, 2000, 12, 0), "network")] {
        let mut solver = solver(Emd::new(), Options::new());
        powered(&clouds, 2.0).certify_exact(&clouds.solve(&mut solver).into());
        assert_says(&route(&solver), wanted);
    }
}

/// The plan is feasible and sparse, and the potentials prove the gap that is stated.
#[track_caller]
fn assert_bracketed(problem: &Dense, answer: &Answer) {
    assert!(problem.marginal_error(&answer.plan) < 1e-13);
    assert!(
        answer.plan.iter().filter(|&&mass| mass > 0.0).count() < problem.a.len() + problem.b.len()
    );
    problem.assert_dual_feasible(answer);
    assert_close(problem.price(&answer.plan, |cost| cost), answer.value, 1e-12);
    let lower = dot(&problem.a, &answer.f) + dot(&problem.b, &answer.g);
    assert!((answer.value - lower - answer.gap).abs() <= 1e-11 * answer.value);
}

#[test]
fn a_loose_tolerance_is_certified_in_fewer_pivots() {
    for_seeds(2, |seed| {
        let clouds = Clouds::random(2600, 2400, 2 + seed as usize % 2, seed);
        let problem = powered(&clouds, 2.0);
        let pivots = [0.3, 0.05, 1e-9].map(|tolerance| {
            let answer = Answer::from(
                clouds.solve(&mut solver(Emd::new(), Options::new().tolerance(tolerance))),
            );
            assert_bracketed(&problem, &answer);
            assert!(answer.gap <= tolerance * answer.value);
            answer.iterations
        });
        assert!(pivots[0] <= pivots[1] && pivots[1] < pivots[2], "{pivots:?}");
    });
}

#[test]
fn patches_certify_a_loose_tolerance_on_awkward_clouds() {
    for_seeds(6, |seed| {
        let (clouds, power) = (shaped(16 * seed + 7), [2.0, 1.0, 3.0][seed as usize % 3]);
        let mut solver = solver(Emd::new(), Options::new().power(power).tolerance(3e-3));
        let answer = Answer::from(clouds.solve(&mut solver));
        assert_bracketed(&powered(&clouds, power), &answer);
        assert!(answer.gap <= 3e-3 * answer.value);
    });
}

#[test]
fn a_stop_without_grace_still_bounds_a_large_problem() {
    let (counts, origin, weights) = ([200, 150], [30.0, -40.0], Random::new(5).weights(30_000));
    let image =
        |origin| Measure::new().weights(&weights[..]).points(Matrix::grid(&counts, origin, None));
    for seconds in [0.05, 0.1, 0.2] {
        let mut solver = solver(Emd::new(), Options::new().time_limit(seconds).grace_time(0.0));
        let found = solver.solve(&image(None), &image(Some(&origin[..])), None).unwrap();
        if let Some(gap) = found.duality_gap() {
            assert!(
                found.value() - gap <= 2500.0 + 1e-9
                    && (2500.0 - 1e-9..2700.0).contains(&found.value())
            );
            assert!(
                found.marginal_error().unwrap() < 1e-13
                    && (found.iterations() < 20_000 || gap < 0.5 * found.value())
            );
        }
    }
}

#[test]
fn far_outliers_leave_the_plan_of_the_others_optimal() {
    let near =
        Clouds::uniform(&Random::new(0).normals(2000, 0.0), &Random::new(1).normals(2000, 0.0), 2);
    let mut all = near.points.clone();
    all[0].extend([1e8, 0.0, 0.0, 1e8]);
    all[1].extend([2e8, 0.0, 0.0, 2e8]);
    let plan = dense_plan(
        Clouds::uniform(&all[0], &all[1], 2).solve(&mut solver(Emd::new(), Options::new())),
    );
    let inner: Vec<f64> =
        plan.chunks(1002).take(1000).flat_map(|row| scaled(&row[..1000], 1.002)).collect();
    let problem = powered(&near, 2.0);
    assert_close(problem.price(&inner, |cost| cost), problem.exact().value, 1e-10);
}

#[test]
fn equal_points_take_the_pivots_of_one() {
    let clouds = Clouds::random(3000, 2500, 3, 0)
        .mapped(|x| x.iter().map(|x| x.round().clamp(-1.0, 1.0)).collect());
    let answer = Answer::from(clouds.solve(&mut solver(Emd::new(), Options::new())));
    powered(&clouds, 2.0).certify_exact(&answer);
    assert!(answer.iterations < 300, "{}", answer.iterations);
}

#[test]
fn a_warm_start_follows_equal_points_as_they_part_and_meet() {
    let apart = Clouds::random(700, 500, 2, 0);
    let rounded = apart.mapped(|x| x.iter().map(|x| (3.0 * x).round() / 3.0).collect());
    let mut warm = solver(Emd::new(), Options::new().warm_start(true));
    for clouds in [&apart, &rounded, &rounded, &apart] {
        powered(clouds, 2.0).certify_exact(&clouds.solve(&mut warm).into());
    }
}

#[test]
fn a_useless_warm_start_is_dropped() {
    let (first, second) = (Clouds::random(900, 800, 2, 0), Clouds::random(900, 800, 2, 1));
    let problems = [&first, &second].map(|clouds| powered(clouds, 2.0));
    let mut warm = solver(Emd::new(), Options::new().warm_start(true));
    let cold = second.solve(&mut solver(Emd::new(), Options::new())).iterations();
    first.solve(&mut warm);
    assert_eq!(second.solve(&mut warm).iterations(), cold);
    problems[0].solve_on(&mut warm).unwrap();
    assert_eq!(problems[1].solve_on(&mut warm).unwrap().iterations, problems[1].exact().iterations);
}

#[test]
fn the_manhattan_distance_on_a_grid_is_certified_against_every_pair() {
    for_seeds(24, |seed| {
        let mut random = Random::new(seed);
        let d = 2 + random.below(2);
        let counts: Vec<usize> = (0..d).map(|_| 2 + random.below([24, 8][d - 2])).collect();
        let (len, spacing) = (counts.iter().product(), &[0.1, -3.0, 1.0][..d]);
        let place =
            |k: usize, axis: usize| k / counts[axis + 1..].iter().product::<usize>() % counts[axis];
        let points: Vec<f64> =
            (0..len * d).map(|at| place(at / d, at % d) as f64 * spacing[at % d]).collect();
        let weights = [0, 1].map(|_| {
            normalised(
                (0..len)
                    .map(|k| {
                        if k == 0 || seed % 3 == 0 { random.unit() } else { random.below(3) as f64 }
                    })
                    .collect(),
            )
        });
        let problem = Clouds { points: [points.clone(), points], weights, d }.by_gaps(1.0);
        let grid = |weights| {
            Measure::new().weights(weights).points(Matrix::grid(&counts, None, Some(spacing)))
        };
        for limit in [5, i64::MAX as u64] {
            let mut solver = solver(
                Emd::new(),
                Options::new().metric(Metric::Manhattan).power(1.0).max_iterations(limit),
            );
            let answer = Answer::from(
                solver.solve(&grid(&problem.a[..]), &grid(&problem.b[..]), None).unwrap(),
            );
            assert_bracketed(&problem, &answer);
            assert_says(&route(&solver), "flow on the grid");
            if limit > 5 {
                problem.certify_exact(&answer);
            }
        }
    });
}

#[test]
fn a_warm_start_follows_moving_points_and_changing_weights() {
    for_seeds(4, |seed| {
        let (mut clouds, mut random) = (Clouds::random(400, 333, 2, seed), Random::new(!seed));
        let mut warm = solver(Emd::new(), Options::new().warm_start(true));
        let cold = clouds.solve(&mut warm).iterations();
        for step in 0..4 {
            clouds.points[0].iter_mut().for_each(|x| *x += 1e-3 * random.unit());
            if step >= 2 {
                let weights = random.weights(333).into_iter().map(|w| w * random.below(3) as f64);
                clouds.weights[1] = normalised(weights.collect());
            }
            let answer = Answer::from(clouds.solve(&mut warm));
            powered(&clouds, 2.0).certify_exact(&answer);
            assert!(answer.warm_started && (step >= 2 || 3 * answer.iterations < cold));
        }
    });
}

#[test]
fn a_warm_handle_may_change_between_points_and_a_cost() {
    let clouds = Clouds::random(200, 150, 3, 1);
    let (problem, mut warm) =
        (powered(&clouds, 2.0), solver(Emd::new(), Options::new().warm_start(true)));
    for _ in 0..2 {
        problem.certify_exact(&clouds.solve(&mut warm).into());
        let given = warm.solve(&clouds.side(0), &clouds.side(1), Some(problem.view())).unwrap();
        problem.certify_exact(&given.into());
    }
}

#[test]
fn given_potentials_good_or_bad_give_the_optimum() {
    let clouds = Clouds::random(300, 260, 2, 2);
    let problem = powered(&clouds, 2.0);
    for g in [problem.exact().g, scaled(&Random::new(0).normals(260, 0.0), 1e4)] {
        let mut solver = solver(Emd::new(), Options::new());
        solver.set_initial_potentials(None, Some(&g)).unwrap();
        problem.certify_exact(&clouds.solve(&mut solver).into());
    }
}

#[test]
fn a_stop_on_any_level_gives_a_feasible_plan_and_a_gap_that_closes() {
    let clouds = Clouds::random(2500, 2000, 2, 3);
    let problem = powered(&clouds, 2.0);
    let gaps = [1, 300, 2000, 8000].map(|limit| {
        let mut solver = solver(Emd::new(), Options::new().max_iterations(limit));
        let answer = Answer::from(solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap());
        assert_eq!((answer.status, answer.iterations), (Status::IterationLimit, limit));
        assert_bracketed(&problem, &answer);
        answer.gap / answer.value
    });
    assert!(gaps.is_sorted_by(|p, q| p > q) && gaps[3] < 0.05, "{gaps:?}");
}

#[test]
fn threads_change_no_bit() {
    for (n, tolerance) in [(2500, 1e-9), (4500, 3e-3)] {
        let clouds = Clouds::random(n, 2300, 3, 4);
        let [one, three] = [1, 3].map(|threads| {
            let options = Options::new().threads(threads).tolerance(tolerance);
            Answer::from(clouds.solve(&mut solver(Emd::new(), options)))
        });
        assert!(one == three);
    }
}

#[test]
fn a_large_image_moves_by_its_shift() {
    let (counts, origin, weights) = ([120, 90], [3.0, -4.0], Random::new(5).weights(10_800));
    let image =
        |origin| Measure::new().weights(&weights[..]).points(Matrix::grid(&counts, origin, None));
    let mut solver = solver(Emd::new(), Options::new().threads(2));
    let solution = solver.solve(&image(None), &image(Some(&origin[..])), None).unwrap();
    assert_eq!(solution.status(), Status::Solved);
    assert_close(solution.value(), 25.0, 1e-12);
}

#[test]
fn repeated_points_of_many_columns_are_merged() {
    let few =
        Clouds::uniform(&Random::new(0).normals(200, 0.0), &Random::new(1).normals(400, 0.0), 10);
    let many = Clouds::uniform(&few.points[0].repeat(100), &few.points[1].repeat(50), 10);
    let mut solver = solver(Emd::new(), Options::new());
    assert_close(many.solve(&mut solver).value(), few.dense(squared).exact().value, 1e-12);
    assert_eq!(solver.report().unwrap().route(), Some("multiscale simplex"));
}
