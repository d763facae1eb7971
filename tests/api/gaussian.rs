//! Transport between Gaussians.

use crate::support::*;
use kantor::faer::Mat;
use kantor::{Gaussian, Measure, Options};

fn given<'a>(mean: &'a [f64], covariance: &'a [f64]) -> Measure<'a> {
    Measure::new().points(mean).structure(rows(covariance, mean.len()))
}

fn flat(matrix: &Mat<f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

fn value(source: Measure<'_>, target: Measure<'_>) -> Result<f64, String> {
    let mut solver = solver(Gaussian::new(), Options::new());
    solver
        .solve(&source, &target, None)
        .map(|solution| solution.value())
        .map_err(|error| error.to_string())
}

#[test]
fn the_plane_meets_its_closed_form() {
    // In the plane, the trace of the root of M is the root of tr M + 2 sqrt(det M).
    for (s, t) in [
        ([2.0, 1.0, 3.0], [1.0, -0.5, 4.0]),
        ([1.0, 1.0, 1.0], [2.0, 0.3, 1.0]),
        ([1.0, 0.0, 0.0], [0.0, 0.0, 4.0]),
        ([0.0; 3], [0.0; 3]),
    ] {
        let det = |s: [f64; 3]| s[0] * s[2] - s[1] * s[1];
        let cross =
            (s[0] * t[0] + 2.0 * s[1] * t[1] + s[2] * t[2] + 2.0 * (det(s) * det(t)).sqrt()).sqrt();
        let [first, second] = [s, t].map(|s| [s[0], s[1], s[1], s[2]]);
        let got = value(given(&[1e9, 2.0], &first), given(&[1e9 + 3.0, -2.0], &second)).unwrap();
        assert_close(got, 25.0 + s[0] + s[2] + t[0] + t[2] - 2.0 * cross, 1e-14);
    }
}

#[test]
fn every_column_gets_the_targets_spread_whatever_its_unit() {
    for_seeds(6, |seed| {
        let units = [[3e6, 10.0, 1.0, 0.1], [1e-9, 1e9, 1.0, 1e-3], [1e30, 1.0, 1e-30, 5.0]]
            [seed as usize % 3];
        let mut random = Random::new(seed);
        let [x, y] = [1.0, 2.0].map(|width| {
            let draws = random.normals(4000, 0.0);
            Mat::from_fn(1000, 4, |i, c| width * units[c] * (draws[4 * i + c] + 0.5 * draws[4 * i]))
        });
        let mut solver = solver(Gaussian::new(), Options::new());
        let [source, target] = [&x, &y].map(|points| Measure::new().points(points.as_ref()));
        let moved = &x * solver.solve(&source, &target, None).unwrap().map().unwrap().transpose();
        for c in 0..4 {
            let spread = |points: &Mat<f64>| {
                points.col(c).squared_norm_l2() - points.col(c).sum().powi(2) / 1000.0
            };
            assert_close(spread(&moved), spread(&y), 1e-10);
        }
    });
}

#[test]
fn a_positive_map_is_recovered_from_samples_and_from_moments() {
    // x -> A x + b is optimal if A is positive semi-definite, so its mean cost is the value.
    for_seeds(60, |seed| {
        let mut random = Random::new(seed);
        let (d, n) = ([1, 2, 5, 40][seed as usize % 4], [1, 3, 100, 700, 30][seed as usize % 5]);
        let root = rows(&random.normals([d, d, 1][seed as usize % 3] * d, 0.0), d).to_owned();
        let (map, offset) = (root.transpose() * &root, random.normals(d, 0.0));
        let (x, weights) = (random.normals(n * d, 1.0), random.weights(n));
        let image =
            |x: &[f64], map: &Mat<f64>, offset: &[f64]| flat(&(map * rows(x, 1) + rows(offset, 1)));
        let y: Vec<f64> = x.chunks(d).flat_map(|x| image(x, &map, &offset)).collect();
        let wanted: f64 =
            x.chunks(d).zip(y.chunks(d)).zip(&weights).map(|((x, y), w)| w * squared(x, y)).sum();
        let mean = flat(&(rows(&weights, n) * rows(&x, d)));
        let centred = Mat::from_fn(n, d, |i, k| weights[i].sqrt() * (x[i * d + k] - mean[k]));
        let covariance = flat(&(centred.transpose() * &centred));
        let mut solver = solver(Gaussian::new(), Options::new().threads(2));
        for source in [cloud(&x, d).weights(&weights[..]), given(&mean, &covariance)] {
            let solution =
                solver.solve(&source, &cloud(&y, d).weights(&weights[..]), None).unwrap();
            assert_close(solution.value(), wanted, 1e-8);
            let (map, offset) =
                (solution.map().unwrap().to_owned(), solution.map_offset().unwrap());
            assert_all_close(
                &x.chunks(d).flat_map(|x| image(x, &map, offset)).collect::<Vec<_>>(),
                &y,
                1e-4 * wanted.sqrt(),
            );
        }
    });
}

#[test]
fn close_and_extreme_gaussians_keep_their_digits() {
    let near = [1.0 + 2e-9, 0.0, 0.0, 1.0];
    assert_close(
        value(given(&[0.0; 2], &[1.0, 0.0, 0.0, 1.0]), given(&[0.0; 2], &near)).unwrap(),
        1e-18,
        1e-5,
    );
    let (clouds, mut solver) =
        (Clouds::random(20, 30, 3, 0), solver(Gaussian::new(), Options::new()));
    let distance = clouds.solve(&mut solver).distance().unwrap();
    for scale in [1e-200, 1e200] {
        assert_close(
            clouds.mapped(|x| scaled(x, scale)).solve(&mut solver).distance().unwrap(),
            scale * distance,
            1e-12,
        );
    }
}

#[test]
fn bad_covariances_are_refused() {
    let refusal = |covariance: &[f64]| {
        let target = Measure::new().points(&[0.0; 2][..]).structure(rows(covariance, 2));
        value(given(&[0.0; 2], &[1.0, 0.0, 0.0, 1.0]), target).unwrap_err()
    };
    assert_says(
        &refusal(&[1.0, 0.0, 0.0, -0.5]),
        "target.structure is not positive semi-definite: it has the eigenvalue -5.00e-1",
    );
    assert_says(&refusal(&[1.0, 0.5, 0.0, 1.0]), "not symmetric");
    assert_says(&refusal(&[1.0, 0.0, f64::NAN, 1.0]), "target.structure[1, 0] is NaN");
    assert_says(&refusal(&[1.0, 0.0]), "is 1 x 2, but the mean has 2 entries");
    assert_says(&Clouds::random(2, 2, 5000, 0).refusal(Gaussian::new(), Options::new()), "4096");
    assert_says(
        &Clouds::random(2, 2, 2, 0).refusal(Gaussian::new(), Options::new().power(1.0)),
        "must be 2",
    );
}

#[test]
fn gradients_by_the_moments_match_finite_differences() {
    let inputs =
        [vec![0.5, 1.0], vec![2.0, 1.0, 1.0, 3.0], vec![-1.0, 0.0], vec![1.0, -0.5, -0.5, 4.0]];
    let mut solver = solver(Gaussian::new(), Options::new());
    let solution =
        solver.solve(&given(&inputs[0], &inputs[1]), &given(&inputs[2], &inputs[3]), None).unwrap();
    let gradients = [
        solution.source_gradient(),
        solution.source_structure_gradient(),
        solution.target_gradient(),
        solution.target_structure_gradient(),
    ];
    for (k, gradient) in gradients.map(entries).iter().enumerate() {
        let way = &[0.3, -0.7, -0.7, 1.1][..gradient.len()];
        let [up, down] = [1e-6, -1e-6].map(|step| {
            let mut moved = inputs.clone();
            moved[k].iter_mut().zip(way).for_each(|(x, way)| *x += step * way);
            value(given(&moved[0], &moved[1]), given(&moved[2], &moved[3])).unwrap()
        });
        assert_close(dot(gradient, way), (up - down) / 2e-6, 1e-7);
    }
}

#[test]
fn a_wide_sample_has_the_value_and_the_map_of_its_covariance() {
    for_seeds(8, |seed| {
        let (d, counts) = (24, [3 + seed as usize % 8, 12]);
        let clouds = Clouds::random(counts[0], counts[1], d, seed);
        let [source, target] = [0, 1].map(|side| {
            let (points, weights) = (rows(&clouds.points[side], d), &clouds.weights[side]);
            let mean: Vec<f64> = (0..d)
                .map(|k| weights.iter().enumerate().map(|(i, w)| w * points[(i, k)]).sum())
                .collect();
            let centred = Mat::from_fn(counts[side], d, |i, k| {
                weights[i].sqrt() * (points[(i, k)] - mean[k])
            });
            (mean, flat(&(centred.transpose() * &centred)))
        });
        let [mut wide, mut whole] = [(); 2].map(|()| solver(Gaussian::new(), Options::new()));
        let found = clouds.solve(&mut wide);
        let wanted =
            whole.solve(&given(&source.0, &source.1), &given(&target.0, &target.1), None).unwrap();
        assert_close(found.value(), wanted.value(), 1e-11);
        let [found, wanted] = [found, wanted].map(|solution| by_rows(solution.map().unwrap()));
        // The map is only fixed where the source has mass.
        let images = |map: &[f64]| flat(&(rows(map, d) * rows(&source.1, d)));
        assert_all_close(&images(&found), &images(&wanted), 1e-8);
    });
}
