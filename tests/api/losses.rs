//! Conditional transport, the energy distance and amortized max-sliced, against their definitions.

use crate::gradients::check;
use crate::support::*;
use kantor::{
    AmortizedMaxSliced, Conditional, MaxSliced, Measure, Metric, Options, Sinkhorn, SinkhornEnergy,
    Wasserstein1d,
};

/// The mean of the two plans, term by term.
fn two_softmaxes(problem: &Dense, gaps: &[f64], epsilon: f64) -> Vec<f64> {
    let (a, b, m) = (&problem.a, &problem.b, problem.b.len());
    let term = |i: usize, j: usize| a[i] * b[j] * (-gaps[i * m + j] / epsilon).exp();
    let entry = |i: usize, j: usize| {
        let row: f64 = (0..m).map(|j| term(i, j)).sum();
        let column: f64 = (0..a.len()).map(|i| term(i, j)).sum();
        if term(i, j) > 0.0 { 0.5 * term(i, j) * (a[i] / row + b[j] / column) } else { 0.0 }
    };
    (0..gaps.len()).map(|at| entry(at / m, at % m)).collect()
}

/// The clouds' first two columns are the points, and the others their features.
fn embedded(clouds: &Clouds, side: usize) -> Measure<'_> {
    let all = rows(&clouds.points[side], clouds.d);
    clouds.side(side).points(all.subcols(0, 2)).features(all.subcols(2, clouds.d - 2))
}

fn central(value: impl FnMut(f64) -> f64) -> f64 {
    let [up, down] = [1e-6, -1e-6].map(value);
    (up - down) / 2e-6
}

#[test]
fn conditional_is_its_definition() {
    for_seeds(40, |seed| {
        let clouds = Clouds::awkward(seed, 30, 5);
        let problem = clouds.dense(|x, y| squared(&x[..2], &y[..2]));
        let gaps = clouds.dense(|x, y| squared(&x[2..], &y[2..])).cost;
        let mut solver = solver(Conditional::new().epsilon(0.7), Options::new());
        let solution = solver.solve(&embedded(&clouds, 0), &embedded(&clouds, 1), None).unwrap();
        let wanted = two_softmaxes(&problem, &gaps, 0.7);
        assert_all_close(&dense_plan(solution), &wanted, 1e-13);
        assert_close(solution.value(), dot(&wanted, &problem.cost), 1e-12);
        let [a, b] = clouds.weights.each_ref().map(|weights| Measure::new().weights(&weights[..]));
        let value = solver.solve(&a, &b, Some(problem.view())).unwrap().value();
        assert_close(
            value,
            dot(&two_softmaxes(&problem, &problem.cost, 0.7), &problem.cost),
            1e-12,
        );
    });
}

#[test]
fn conditional_runs_from_nearest_neighbours_to_the_product() {
    let clouds = Clouds::random(13, 21, 3, 0);
    let problem = clouds.dense(squared);
    let nearest = |problem: &Dense| {
        let least =
            problem.cost.chunks(problem.b.len()).map(|row| row.iter().fold(INF, |x, &y| x.min(y)));
        dot(&least.collect::<Vec<_>>(), &problem.a)
    };
    let value = |epsilon| clouds.value(Conditional::new().epsilon(epsilon), Options::new());
    assert_close(value(1e-200), 0.5 * (nearest(&problem) + nearest(&problem.transposed())), 1e-13);
    let means: Vec<f64> = problem.cost.chunks(21).map(|row| dot(row, &problem.b)).collect();
    assert_close(value(1e200), dot(&means, &problem.a), 1e-13);
}

#[test]
fn conditional_gradients() {
    for_seeds(9, |seed| {
        let clouds = Clouds::random(11, 19, 5, seed);
        for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Cosine] {
            let options = Options::new().metric(metric).power([1.0, 2.0, 2.7][seed as usize % 3]);
            check(Conditional::new().epsilon(0.9), options, &clouds, 1e-5);
        }
        let mut solver = solver(Conditional::new().epsilon(0.9), Options::new());
        let found = solver.solve(&embedded(&clouds, 0), &embedded(&clouds, 1), None).unwrap();
        let by_points = [found.source_gradient(), found.target_gradient()].map(entries);
        let by_features =
            [found.source_feature_gradient(), found.target_feature_gradient()].map(entries);
        for (side, column) in [(0, 1), (0, 3), (1, 0), (1, 4)] {
            let wanted = central(|step| {
                let mut moved = clouds.clone();
                moved.points[side][5 * 7 + column] += step;
                solver.solve(&embedded(&moved, 0), &embedded(&moved, 1), None).unwrap().value()
            });
            let got = if column < 2 {
                by_points[side][2 * 7 + column]
            } else {
                by_features[side][3 * 7 + column - 2]
            };
            assert!((got - wanted).abs() < 1e-7, "{got} for {wanted}");
        }
    });
}

#[test]
fn conditional_needs_features_on_both_sides_or_none() {
    let (clouds, mut solver) =
        (Clouds::random(4, 6, 5, 0), solver(Conditional::new(), Options::new()));
    let bare = cloud(&clouds.points[1][..12], 2);
    let message = solver.solve(&embedded(&clouds, 0), &bare, None).unwrap_err().to_string();
    assert_says(&message, "target.features is absent; it must be 6 x 3");
}

#[test]
fn energy_is_six_sinkhorn_values() {
    for_seeds(12, |seed| {
        let (n, m) = [(10, 14), (7, 4), (2, 3)][seed as usize % 3];
        let clouds = Clouds::random(n, m, 3, seed);
        let batch = |k: usize| {
            let len = [n, m][k / 2];
            let (from, to) = [(0, len / 2), (len / 2, len)][k % 2];
            (
                clouds.points[k / 2][3 * from..3 * to].to_vec(),
                normalised(clouds.weights[k / 2][from..to].to_vec()),
            )
        };
        let term = |p, q| {
            let ((x, a), (y, b)) = (batch(p), batch(q));
            Clouds { points: [x, y], weights: [a, b], d: 3 }
                .value(Sinkhorn::new().epsilon(0.6), Options::new())
        };
        let wanted = (term(0, 2) + term(0, 3) + term(1, 2) + term(1, 3)) / 4.0
            - (term(0, 1) + term(2, 3)) / 2.0;
        let method = SinkhornEnergy::new().epsilon(0.6);
        assert!((clouds.value(method.clone(), Options::new()) - wanted).abs() < 1e-7);
        check(method.clone(), Options::new(), &clouds, 1e-5);
        check(method, Options::new().metric(Metric::Cosine).power(1.0), &clouds, 1e-5);
    });
}

#[test]
fn energy_has_no_bias_between_samples_of_one_law() {
    let mut random = Random::new(0);
    let [same, apart] = [0.0, 1.0].map(|shift| {
        let value = |_| {
            Clouds::uniform(&random.normals(32, 0.0), &random.normals(32, shift), 2)
                .value(SinkhornEnergy::new().epsilon(0.5), Options::new())
        };
        (0..400).map(value).sum::<f64>() / 400.0
    });
    // A shift adds its square to each term between the measures.
    assert!(same.abs() < 0.08 && (apart - 2.0).abs() < 0.2, "{same}, {apart}");
}

#[test]
fn energy_needs_two_batches_a_side() {
    let refusal = |clouds: &Clouds| clouds.refusal(SinkhornEnergy::new(), Options::new());
    assert_says(&refusal(&Clouds::random(4, 1, 2, 0)), "target has 1 point");
    let mut clouds = Clouds::random(4, 4, 2, 0);
    clouds.weights[0] = vec![0.5, 0.5, 0.0, 0.0];
    assert_says(&refusal(&clouds), "second half of source.weights totals 0");
}

#[test]
fn amortized_projects_on_the_output_of_its_model() {
    for_seeds(12, |seed| {
        let (clouds, parameters) =
            (Clouds::random(11, 19, 3, seed), Random::new(!seed).normals(33, 0.0));
        let options = Options::new().power([1.0, 2.0, 3.3][seed as usize % 3]);
        let method =
            |parameters: &[f64]| AmortizedMaxSliced::new().initial_parameters(parameters).unwrap();
        let mut output = parameters[..3].to_vec();
        for (at, x) in clouds.points.concat().into_iter().enumerate() {
            output[at % 3] += x * parameters[3 + at / 3] / if at < 33 { 11.0 } else { 19.0 };
        }
        let direction = scaled(&output, dot(&output, &output).powf(-0.5));
        let mut solver = solver(method(&parameters), options.clone());
        let found = clouds.solve(&mut solver);
        assert_all_close(found.direction().unwrap(), &direction, 1e-12);
        let line = clouds.mapped(|x| vec![dot(x, &direction)]);
        assert_close(found.value(), line.value(Wasserstein1d::new(), options.clone()), 1e-11);
        for at in [0, 2, 5, 30] {
            let wanted = central(|step| {
                let mut moved = parameters.clone();
                moved[at] += step;
                clouds.value(method(&moved), options.clone())
            });
            assert!(
                (found.parameter_gradient().unwrap()[at] - wanted).abs() < 1e-6 * found.value(),
                "{at}"
            );
        }
        check(method(&parameters), options.clone(), &clouds, 1e-5);
        check(AmortizedMaxSliced::new(), options, &clouds, 1e-5);
    });
}

#[test]
fn amortized_learns_the_direction_of_max_sliced_from_new_batches() {
    for unit in [1e-6, 1.0, 1e6] {
        let mut random = Random::new(1);
        let mut batch = || {
            let x = scaled(&random.normals(128 * 6, 0.0), unit);
            let mut y = scaled(&random.normals(128 * 6, 0.0), unit);
            y.iter_mut().skip(4).step_by(6).for_each(|y| *y *= 4.0);
            Clouds::uniform(&x, &y, 6)
        };
        let mut solver = solver(AmortizedMaxSliced::new(), Options::new().warm_start(true));
        (0..300).for_each(|_| _ = batch().solve(&mut solver));
        let shares = (0..20).map(|_| {
            let clouds = batch();
            clouds.solve(&mut solver).value() / clouds.value(MaxSliced::new(), Options::new())
        });
        let share = shares.sum::<f64>() / 20.0;
        assert!((0.9..=1.0).contains(&share), "{share} at a unit of {unit}");
    }
}

#[test]
fn amortized_keeps_its_parameters_where_there_is_no_slope() {
    for unit in [1e-170, 1.0, 1e140] {
        let x = scaled(&[1.0, 2.0, 5.0, 3.0], unit);
        let given = [unit, unit, 1.0, 2.0, 3.0, 4.0];
        let method = AmortizedMaxSliced::new().initial_parameters(&given[..]).unwrap();
        let mut solver = solver(method, Options::new());
        let found = Clouds::uniform(&x, &x, 2).solve(&mut solver);
        assert_eq!((found.value(), found.parameters().unwrap()), (0.0, &given[..]));
    }
}

#[test]
fn amortized_counts_its_parameters() {
    let method = AmortizedMaxSliced::new().initial_parameters(&[1.0; 4][..]).unwrap();
    assert_says(&Clouds::random(4, 5, 2, 0).refusal(method, Options::new()), "has 4 entries");
}
