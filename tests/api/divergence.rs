use crate::gradients::check;
use crate::support::*;
use kantor::{Metric, Options, Sinkhorn, SinkhornDivergence};

#[test]
fn it_is_the_sum_of_its_three_terms_at_one_epsilon() {
    for_seeds(20, |seed| {
        let (mut clouds, penalty) = (Clouds::awkward(seed, 40, 2), [INF, 2.0][seed as usize % 2]);
        let totals = [1.5, if penalty < INF { 0.4 } else { 1.5 }];
        clouds.weights = [0, 1].map(|side| scaled(&clouds.weights[side], totals[side]));
        let mut divergence = solver(SinkhornDivergence::new().penalty(penalty), Options::new());
        let solution = clouds.solve(&mut divergence);
        let (epsilon, method) =
            (solution.epsilon().unwrap(), Sinkhorn::new().penalties(penalty, penalty));
        assert_close(
            clouds.solve(&mut solver(method.clone(), Options::new())).epsilon().unwrap(),
            epsilon,
            1e-14,
        );
        let mut term = solver(method.epsilon(epsilon), Options::new());
        let [cross, source, target] = [[0, 1], [0, 0], [1, 1]]
            .map(|[p, q]| term.solve(&clouds.side(p), &clouds.side(q), None).unwrap().value());
        assert_close(
            solution.value(),
            cross - 0.5 * (source + target) + 0.5 * epsilon * (totals[0] - totals[1]).powi(2),
            1e-11,
        );
        assert!(solution.value() > 0.0);
    });
}

#[test]
fn a_translation_costs_its_squared_length() {
    let x = Random::new(0).normals(600, 0.0);
    let y: Vec<f64> =
        x.iter().zip([0.3, -0.4].iter().cycle()).map(|(x, shift)| x + shift).collect();
    for options in [Options::new(), Options::new().memory_limit(0.0)] {
        assert_close(
            Clouds::uniform(&x, &y, 2).value(SinkhornDivergence::new(), options),
            0.25,
            1e-11,
        );
    }
}

#[test]
fn nearly_equal_clouds_in_160_dimensions_are_not_below_zero() {
    for_seeds(18, |seed| {
        let (x, noise) =
            (Random::new(seed).normals(50 * 160, 0.0), Random::new(!seed).normals(50 * 160, 0.0));
        let method =
            SinkhornDivergence::new().relative_epsilon([0.05, 1.0, 1e-3][seed as usize % 3]);
        let value = |size: f64| {
            let y: Vec<f64> = x.iter().zip(&noise).map(|(x, noise)| x + size * noise).collect();
            Clouds::uniform(&x, &y, 160).value(method.clone(), Options::new())
        };
        assert_close(value(1e-5), 1e-4 * value(1e-3), 1e-2);
        assert!(value(1e-5) > 0.0 && value(1e-9) >= 0.0 && value(0.0) == 0.0);
    });
}

#[test]
fn gradients_agree_with_differences() {
    for_seeds(8, |seed| {
        let method = SinkhornDivergence::new().epsilon(0.5).penalty([INF, 1.5][seed as usize % 2]);
        let options =
            Options::new().metric([Metric::Euclidean, Metric::Manhattan][seed as usize / 2 % 2]);
        check(method, options, &Clouds::random(11, 19, 3, seed), 1e-5);
    });
}

#[test]
fn a_warm_start_serves_all_three_terms() {
    let (clouds, mut warm) = (
        Clouds::random(60, 70, 2, 0),
        solver(SinkhornDivergence::new(), Options::new().warm_start(true)),
    );
    let [cold, again] = [(); 2].map(|()| {
        Some(clouds.solve(&mut warm))
            .map(|found| (found.iterations(), found.warm_started()))
            .unwrap()
    });
    assert!(!cold.1 && again.1 && again.0 < cold.0 / 10);
}
