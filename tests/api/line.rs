//! Transport on the line.

use crate::support::*;
use kantor::{Options, Wasserstein1d};

#[test]
fn it_is_certified_and_equals_emd() {
    for_seeds(400, |seed| {
        let (clouds, power) =
            (Clouds::awkward(seed, 40, 1), [1.0, 2.0, 1.5, 3.0][seed as usize % 4]);
        let mut solver = solver(Wasserstein1d::new(), Options::new().power(power));
        let (answer, problem) = (Answer::from(clouds.solve(&mut solver)), clouds.by_gaps(power));
        problem.certify_exact(&answer);
        assert_all_close(&[answer.value], &[problem.exact().value], 1e-12);
        assert!(
            answer.plan.iter().filter(|&&mass| mass > 0.0).count()
                < problem.a.len() + problem.b.len()
        );
    });
}

#[test]
fn an_infinite_power_gives_the_least_gap_that_lets_the_mass_through() {
    for_seeds(100, |seed| {
        let clouds = Clouds::awkward(seed, 20, 1);
        let widest = clouds.value(Wasserstein1d::new(), Options::new().power(INF));
        let beyond =
            |gap: f64| clouds.dense(|x, y| f64::from((x[0] - y[0]).abs() > gap)).exact().value;
        assert!(beyond(widest) < 1e-14 && (widest == 0.0 || beyond(widest.next_down()) > 1e-9));
    });
}

#[test]
fn high_powers_keep_their_distance() {
    let clouds = Clouds::uniform(&[1.0, 2.0, 3.0, 54.0], &[1.0, 2.0, 3.0, 4.0], 1);
    for scale in [1.0, 1e-5] {
        let mut high = solver(Wasserstein1d::new(), Options::new().power(540.0));
        let distance = clouds.mapped(|x| scaled(x, scale)).solve(&mut high).distance().unwrap();
        assert_close(distance, scale * 50.0 * 0.25f64.powf(1.0 / 540.0), 1e-14);
    }
    let mut infinite = solver(Wasserstein1d::new(), Options::new().power(INF));
    let solution = clouds.solve(&mut infinite);
    assert_eq!((solution.value(), solution.distance()), (50.0, Some(50.0)));
    assert_eq!(entries(solution.source_gradient()), [0.0, 0.0, 0.0, 1.0]);
    assert!(solution.source_potential().is_none() && solution.source_weight_gradient().is_none());
}

#[test]
fn long_samples_meet_a_closed_form() {
    // Midpoints of n and of 3n equal parts of [0, 1], shuffled: two thirds of the mass move 1 / 3n.
    let midpoints =
        |n: usize| (0..n).map(|k| ((k * 7919 % n) as f64 + 0.5) / n as f64).collect::<Vec<_>>();
    let clouds = Clouds::uniform(&midpoints(100_000), &midpoints(300_000), 1);
    let value = clouds.value(Wasserstein1d::new(), Options::new().power(1.0).threads(2));
    assert_close(value, 2.0 / 3.0 / 300_000.0, 1e-9);
}

#[test]
fn far_points_and_wrong_shapes() {
    assert_eq!(
        Clouds::uniform(&[1e9], &[1e9 + 1.0], 1).value(Wasserstein1d::new(), Options::new()),
        1.0
    );
    assert_says(
        &Clouds::random(3, 3, 2, 0).refusal(Wasserstein1d::new(), Options::new()),
        "2 columns",
    );
    let message =
        Clouds::random(3, 3, 1, 0).refusal(Wasserstein1d::new(), Options::new().power(0.5));
    assert_says(&message, "power is 0.5; it must be at least 1");
}
