//! The mean and the max over projections.

use crate::support::*;
use kantor::{Emd, Hcp, MaxSliced, Options, Sliced, Wasserstein1d};

fn along(clouds: &Clouds, place: impl Fn(&[f64]) -> f64, power: f64) -> f64 {
    clouds.mapped(|x| vec![place(x)]).by_gaps(power).exact().value
}

#[test]
fn given_directions_meet_the_values_of_pot() {
    // From POT 0.9.7's sliced_wasserstein_distance, with the directions scaled to length 1.
    let wave = |len: usize, rate: f64| (0..len).map(move |k| (rate * (k * k) as f64).sin());
    let weights = [(37, 0.11), (23, 0.23)]
        .map(|(n, rate)| normalised(wave(n, rate).map(|x| 1.5 + x).collect()));
    let clouds = Clouds {
        points: [wave(111, 0.37).collect(), wave(69, 0.91).map(|x| 2.0 * x).collect()],
        weights,
        d: 3,
    };
    let directions: Vec<f64> = wave(22, 1.3).skip(1).collect();
    for (power, wanted) in
        [(1.0, 0.6590771617663168), (2.0, 0.8165377543967919), (3.5, 0.990523379644014)]
    {
        let options = Options::new().power(power).directions(rows(&directions, 3)).unwrap();
        assert_close(
            clouds.solve(&mut solver(Sliced::new(), options)).distance().unwrap(),
            wanted,
            1e-13,
        );
    }
}

#[test]
fn each_direction_has_the_exact_value_of_its_projection() {
    for_seeds(90, |seed| {
        let (d, power) = (1 + seed as usize % 4, [1.0, 2.0, 2.5, 2.0, 3.0][seed as usize % 5]);
        let clouds = Clouds::awkward(seed, 40, d);
        let cubic = |x: &[f64]| {
            let triples =
                (0..d).flat_map(|i| (i..d).flat_map(move |j| (j..d).map(move |k| (i, j, k))));
            triples.map(|(i, j, k)| x[i] * x[j] * x[k]).collect::<Vec<_>>()
        };
        let place = |x: &[f64], direction: &[f64]| match seed % 3 {
            0 => dot(x, direction),
            1 => squared(x, &scaled(direction, 2.0)).sqrt(),
            _ => dot(&cubic(x), direction),
        };
        let method = [Sliced::new(), Sliced::circular(2.0), Sliced::polynomial(3)]
            [seed as usize % 3]
            .clone();
        let mut solver = solver(method, Options::new().power(power).projections(11).seed(seed));
        let solution = clouds.solve(&mut solver);
        let values = solution.direction_values().unwrap();
        for (direction, &value) in solution.directions().unwrap().row_iter().zip(values) {
            let direction: Vec<f64> = direction.iter().copied().collect();
            assert_close(dot(&direction, &direction), 1.0, 1e-14);
            assert_all_close(
                &[value],
                &[along(&clouds, |x| place(x, &direction), power)],
                1e-11 * (1.0 + value),
            );
        }
        assert_close(solution.value(), values.iter().sum::<f64>() / 11.0, 1e-14);
    });
}

#[test]
fn the_standard_error_matches_the_scatter_about_the_closed_form() {
    // Between two points the value is their squared distance over the dimension.
    let clouds = Clouds::uniform(&[0.0; 5], &[1.0, 2.0, 0.0, 0.0, 0.0], 5);
    let scores = (0..400).map(|seed| {
        let mut solver = solver(Sliced::new(), Options::new().seed(seed).projections(200));
        let solution = clouds.solve(&mut solver);
        ((solution.value() - 1.0) / solution.standard_error().unwrap()).powi(2)
    });
    assert_close(scores.sum::<f64>() / 400.0, 1.0, 0.25);
    let mut blocks = solver(Sliced::new(), Options::new().orthogonal(true).projections(15));
    let solution = clouds.solve(&mut blocks);
    assert_all_close(&[solution.value(), solution.standard_error().unwrap()], &[1.0, 0.0], 1e-14);
}

#[test]
fn sliced_is_below_max_sliced_below_exact_below_hcp() {
    for_seeds(150, |seed| {
        let (clouds, options) = (Clouds::awkward(seed, 50, 1 + seed as usize % 6), Options::new);
        let values = [
            clouds.value(Sliced::new(), options()),
            clouds.value(MaxSliced::new(), options()),
            clouds.value(Emd::new(), options()),
            clouds.value(Hcp::new(), options()),
        ];
        assert!(
            values.windows(2).all(|pair| pair[0] <= pair[1] * (1.0 + 1e-12) + 1e-20),
            "{values:?}"
        );
    });
}

#[test]
fn in_the_plane_the_best_direction_is_that_of_a_fine_sweep() {
    for_most_seeds(30, |seed| {
        let (clouds, power) = (Clouds::random(30, 25, 2, seed), [1.0, 2.0, 3.0][seed as usize % 3]);
        let mut search = solver(MaxSliced::new(), Options::new().power(power));
        let solution = clouds.solve(&mut search);
        assert_close(
            solution.value(),
            along(&clouds, |x| dot(x, solution.direction().unwrap()), power),
            1e-12,
        );
        let swept = (0..1500).map(|k| {
            let (sine, cosine) = (f64::from(k) * std::f64::consts::PI / 1500.0).sin_cos();
            clouds
                .mapped(|x| vec![dot(x, &[cosine, sine])])
                .value(Wasserstein1d::new(), Options::new().power(power))
        });
        assert!(solution.value() >= swept.fold(0.0, f64::max) * (1.0 - 1e-3));
    });
}

#[test]
fn max_sliced_finds_a_translation_and_a_hidden_stretch() {
    let (d, x) = (40, Random::new(1).normals(40 * 300, 0.0));
    let moved: Vec<f64> = x.iter().map(|x| x + 0.5).collect();
    assert_close(
        Clouds::uniform(&x, &moved, d).value(MaxSliced::new(), Options::new()),
        10.0,
        1e-9,
    );
    let mirrored = [x.clone(), scaled(&x, -1.0)].concat();
    let stretched: Vec<f64> =
        mirrored.iter().enumerate().map(|(k, x)| if k % d == 7 { 3.0 * x } else { *x }).collect();
    let clouds = Clouds::uniform(&mirrored, &stretched, d);
    assert_close(
        clouds.value(MaxSliced::new(), Options::new()),
        clouds.value(Emd::new(), Options::new()),
        1e-6,
    );
}

#[test]
fn bad_directions_and_polynomials_are_refused() {
    let zero = Options::new().directions(rows(&[1.0, 0.0, 0.0, 0.0], 2)).unwrap_err();
    assert_says(&zero.to_string(), "directions[1] is the zero vector");
    let (clouds, options) = (Clouds::random(4, 4, 100, 0), Options::new);
    let narrow = options().directions(rows(&[1.0, 0.0], 2)).unwrap();
    assert_says(
        &clouds.refusal(Sliced::new(), narrow),
        "directions has 2 columns, but there are 100",
    );
    assert_says(&clouds.refusal(Sliced::polynomial(5), options()), "91962520 terms");
    assert_says(&clouds.refusal(MaxSliced::polynomial(2), options()), "must be odd");
    assert_says(&clouds.refusal(MaxSliced::new(), options().power(0.9)), "at least 1");
}
