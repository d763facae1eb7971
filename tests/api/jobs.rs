//! Whole jobs on public data, with default options.

use crate::real_data::{data_folder, numbers};
use crate::support::*;
use kantor::faer::Mat;
use kantor::{Barycenter, Matrix, Measure, Options, Sinkhorn, SparSink, Status};

#[test]
#[ignore = "needs KANTOR_DATA"]
fn a_scan_with_outliers_is_registered() {
    const N: usize = 800;
    let (bunny, mut random) =
        (numbers(&data_folder().join("meshes/bunny_vertices.csv.gz")), Random::new(0));
    let mut scan = || {
        let picks: Vec<usize> = (0..N).map(|_| random.below(bunny.len() / 3)).collect();
        Mat::from_fn(N, 3, |i, c| bunny[3 * picks[i] + c])
    };
    let (truth, mut target) = (scan(), scan());
    let size = (0..3)
        .map(|c| truth.col(c).max().unwrap() - truth.col(c).min().unwrap())
        .fold(0.0, f64::max);
    // A tenth of the target is dust, some of it a thousand times as far out as the scan is wide.
    for (i, c) in (0..N / 10).flat_map(|i| [0, 1, 2].map(|c| (i, c))) {
        target[(i, c)] += size * 10f64.powf(3.0 * i as f64 / 80.0) * (2.0 * random.unit() - 1.0);
    }
    let (sin, cos) = 0.5f64.sin_cos();
    let mut source = &truth * rows(&[cos, sin, 0.0, -sin, cos, 0.0, 0.0, 0.0, 1.0], 3)
        + Mat::full(N, 3, 0.2 * size);
    let mut solver = solver(Sinkhorn::new().mass(0.9), Options::new().threads(2));
    for _ in 0..40 {
        let [from, to] = [&source, &target].map(|points| Measure::new().points(points.as_ref()));
        let found = solver.solve(&from, &to, None).unwrap();
        assert_eq!(found.status(), Status::Solved);
        let plan = rows(&scaled(&dense_plan(found), 1.0 / 0.9), N).to_owned();
        let ones = Mat::<f64>::ones(N, 1);
        let [here, there] =
            [(&plan * &ones).transpose() * &source, ones.transpose() * &plan * &target];
        let centred = &source - &ones * here;
        let svd = (centred.transpose() * &plan * (&target - &ones * &there)).svd().unwrap();
        source = centred * svd.U() * svd.V().transpose() + &ones * there;
    }
    let error = (source - truth).norm_l2() / (N as f64).sqrt() / size;
    assert!(error < 0.04, "{error}");
}

fn barycenter(method: Barycenter, images: &[Vec<f64>], side: usize) -> Vec<f64> {
    let counts = [side; 2];
    let grid = Measure::new().points(Matrix::grid(&counts, None, None));
    let mut solver = solver(method, Options::new().normalize(true));
    let found = solver
        .fit(&images.iter().map(|image| grid.weights(&image[..])).collect::<Vec<_>>())
        .unwrap();
    assert_eq!(found.status(), Status::Solved);
    found.weights().unwrap().to_vec()
}

fn apart(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(x, y)| (x - y).abs()).sum()
}

fn picture(class: &str, number: usize) -> Vec<f64> {
    normalised(numbers(
        &data_folder().join(format!("dotmark/{class}/data32_{}.csv", 1000 + number)),
    ))
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn a_debiased_barycenter_keeps_the_detail_of_pictures() {
    let debiased = |images: &[Vec<f64>]| barycenter(Barycenter::new().debiased(true), images, 32);
    for class in ["MicroscopyImages", "ClassicImages", "Shapes"] {
        let images = [1, 2, 3].map(|number| picture(class, number));
        assert!(
            apart(&debiased(&[images[0].clone(), images[0].clone()]), &images[0]) < 0.02,
            "{class}"
        );
        debiased(&images);
    }
}

#[test]
fn on_a_grid_the_blur_is_about_one_cell() {
    let spot = |at: usize| (0..61 * 61).map(|cell| f64::from(cell == 30 * 61 + at)).collect();
    let found = barycenter(Barycenter::new(), &[spot(10), spot(50)], 61);
    let spread: f64 = found
        .iter()
        .enumerate()
        .map(|(cell, weight)| {
            weight * squared(&[(cell / 61) as f64, (cell % 61) as f64], &[30.0; 2])
        })
        .sum();
    assert_close(spread, 1.0, 0.01);
    // The same cells as points, with the first coordinate running fastest.
    let points: Vec<f64> =
        (0..61 * 61).flat_map(|cell| [cell % 61, cell / 61].map(|k| 0.1 * f64::from(k))).collect();
    let (images, mut solver) = ([spot(10), spot(50)], solver(Barycenter::new(), Options::new()));
    let measures = images.each_ref().map(|image| cloud(&points, 2).weights(&image[..]));
    assert!(apart(solver.fit(&measures).unwrap().weights().unwrap(), &found) < 1e-6);
}

#[test]
fn histograms_and_scattered_points_are_solved_with_and_without_debiasing() {
    for_seeds(8, |seed| {
        let mut random = Random::new(seed);
        let (points, d) = match seed / 2 % 4 {
            0 => ((0..100).map(f64::from).collect(), 1),
            1 => ((0..600).map(f64::from).collect(), 1),
            2 => (random.units(200), 1),
            _ => (random.units(600), 2),
        };
        let weights = [(); 2].map(|()| random.weights(points.len() / d));
        let mut solver = solver(Barycenter::new().debiased(seed % 2 == 1), Options::new());
        let found = solver.fit(&weights.each_ref().map(|own| cloud(&points, d).weights(&own[..])));
        assert_eq!(found.unwrap().status(), Status::Solved);
    });
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn a_sample_of_the_cost_between_cells_gives_the_value_of_sinkhorn() {
    for (view, d) in [("atac", 19), ("rna", 10)] {
        let cells = numbers(&data_folder().join(format!("scot/snare_{view}.csv")));
        let [x, y] = [0, 1].map(|first| {
            cells.chunks(d).skip(first).step_by(2).flatten().copied().collect::<Vec<_>>()
        });
        let clouds = Clouds::uniform(&x, &y, d);
        assert_close(
            clouds.value(SparSink::new(), Options::new()),
            clouds.value(Sinkhorn::new(), Options::new()),
            0.02,
        );
    }
}
