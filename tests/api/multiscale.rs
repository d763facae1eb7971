//! `emd` on points of few dimensions, which never reads the whole cost, is certified against all of it.

use crate::support::*;
use kantor::{Emd, Matrix, Measure, Options, Status};

fn powered(clouds: &Clouds, power: f64) -> Dense {
    clouds.dense(|x, y| squared(x, y).powf(0.5 * power))
}

/// Both sides are past the size at which the route begins, though few points may have weight.
fn shaped(seed: u64) -> Clouds {
    let mut random = Random::new(seed);
    let (n, m) = match random.below(4) {
        0 => (128, 700 + random.below(300)),
        1 => (700 + random.below(300), 128),
        2 => (256, 256),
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
fn a_stop_on_any_rung_gives_a_feasible_plan_and_an_honest_gap() {
    let clouds = Clouds::random(900, 800, 2, 3);
    let problem = powered(&clouds, 2.0);
    let best = problem.exact().value;
    for limit in [1, 300, 2000] {
        let mut solver = solver(Emd::new(), Options::new().max_iterations(limit));
        let answer = Answer::from(solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap());
        assert_eq!((answer.status, answer.iterations), (Status::IterationLimit, limit));
        assert!(problem.marginal_error(&answer.plan) < 1e-13);
        problem.assert_dual_feasible(&answer);
        assert!(answer.value >= best - 1e-14 && answer.value - answer.gap <= best + 1e-14);
    }
}

#[test]
fn threads_change_no_bit() {
    let clouds = Clouds::random(1500, 1300, 3, 4);
    let [one, three] = [1, 3].map(|threads| {
        Answer::from(clouds.solve(&mut solver(Emd::new(), Options::new().threads(threads))))
    });
    assert!(one == three);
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
