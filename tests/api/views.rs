//! Every way to hold an input, or to read a plan, gives the same numbers.

use crate::support::*;
use kantor::faer::{Mat, MatRef};
use kantor::{Emd, Matrix, Measure, Method, Metric, Options, Precision, Sinkhorn};
use std::f64::consts::PI;

fn layouts_agree<M: Method>(method: M) {
    for (n, m) in [(7, 5), (203, 189)] {
        let problem = Dense::random(n, m, 1).with_cost(|_, _, c| f64::from(c as f32));
        let mut solver = solver(method.clone(), Options::new());
        let packed = problem.solve_on(&mut solver).unwrap();
        let entry = |i: usize, j: usize| problem.cost[i * m + j];
        let (by_columns, single) =
            (Mat::from_fn(n, m, entry), Mat::from_fn(n, m, |i, j| entry(i, j) as f32));
        let single_rows = Mat::from_fn(m, n, |j, i| entry(i, j) as f32);
        let reversed = Mat::from_fn(m, n, |j, i| entry(n - 1 - i, m - 1 - j));
        let padded =
            Mat::from_fn(m + 3, n + 2, |j, i| if i < n && j < m { entry(i, j) } else { f64::NAN });
        for view in [
            by_columns.as_ref().into(),
            single.as_ref().into(),
            single_rows.transpose().into(),
            reversed.transpose().reverse_rows_and_cols().into(),
            padded.transpose().submatrix(0, 0, n, m).into(),
            Matrix::callback(n, m, &entry),
        ] {
            assert_eq!(problem.solve_as(&mut solver, view).unwrap(), packed, "{view:?}");
        }
        let (starts, indices): (Vec<_>, Vec<_>) =
            ((0..=m).map(|j| j * n).collect(), (0..n * m).map(|k| k % n).collect());
        let sparse = problem
            .solve_as(&mut solver, Matrix::csc(&starts, &indices, &problem.transposed().cost, n))
            .unwrap();
        assert_eq!(sparse, problem.solve_sparse(&mut solver).unwrap());
        assert_all_close(&sparse.plan, &packed.plan, 1e-9);
    }
}

#[test]
fn layouts_of_the_cost_agree() {
    layouts_agree(Emd::new());
    layouts_agree(Sinkhorn::new());
}

fn angle(x: &[f64], y: &[f64]) -> f64 {
    (dot(x, y) / (dot(x, x) * dot(y, y)).sqrt()).acos()
}

#[test]
fn every_metric_and_power_equals_its_formula() {
    type Formula = fn(&[f64], &[f64]) -> f64;
    let formulas: [(Metric, usize, Formula); 6] = [
        (Metric::Euclidean, 5, |x, y| squared(x, y).sqrt()),
        (Metric::Manhattan, 3, |x, y| x.iter().zip(y).map(|(x, y)| (x - y).abs()).sum()),
        (Metric::Chebyshev, 4, |x, y| {
            x.iter().zip(y).map(|(x, y)| (x - y).abs()).fold(0.0, f64::max)
        }),
        (Metric::Cosine, 6, |x, y| 1.0 - angle(x, y).cos()),
        (Metric::GreatCircle, 3, angle),
        (Metric::GreatCircle, 2, |x, y| {
            (x[0].sin() * y[0].sin() + x[0].cos() * y[0].cos() * (x[1] - y[1]).cos()).acos()
        }),
    ];
    for (metric, d, formula) in formulas {
        let mut points = |n| {
            Random::new(n as u64).units(n * d).iter().map(|u| 3.0 * u - 1.5).collect::<Vec<_>>()
        };
        let [x, y] = [41, 53].map(&mut points);
        for power in [0.5, 1.0, 2.0, 2.7, 3.0] {
            let dense = Dense::new(
                &uniform(41),
                &uniform(53),
                &between(&x, &y, d, |x, y| formula(x, y).powf(power)),
            );
            let options = Options::new().metric(metric).power(power);
            let mut exact = solver(Emd::new(), options.clone());
            let solution = exact.solve(&cloud(&x, d), &cloud(&y, d), None).unwrap();
            assert_close(solution.value(), dense.exact().value, 1e-12);
            assert_close(solution.distance().unwrap(), solution.value().powf(1.0 / power), 1e-15);
            let mut entropic = solver(Sinkhorn::new(), options);
            let value = entropic.solve(&cloud(&x, d), &cloud(&y, d), None).unwrap().value();
            assert_close(value, dense.solve(Sinkhorn::new()).unwrap().value, 1e-11);
        }
    }
}

fn exact_value(x: Measure<'_>, y: Measure<'_>, options: Options) -> f64 {
    solver(Emd::new(), options).solve(&x, &y, None).unwrap().value()
}

#[test]
fn angles_are_accurate_near_zero_and_near_the_antipode() {
    let sphere = || Options::new().metric(Metric::GreatCircle).power(1.0);
    for longitude in [1e-12, 1.0, PI - 1e-12, PI] {
        assert_close(
            exact_value(cloud(&[0.0, 0.0], 2), cloud(&[0.0, longitude], 2), sphere()),
            longitude,
            1e-15,
        );
    }
    let cosine = sphere().metric(Metric::Cosine);
    assert_close(
        exact_value(cloud(&[1e200, 0.0], 2), cloud(&[1.0, 1e-9], 2), cosine),
        5e-19,
        1e-15,
    );
}

#[test]
fn clouds_far_from_the_origin_lose_nothing() {
    assert_eq!(exact_value(cloud(&[1e9], 1), cloud(&[1e9 + 1.0], 1), Options::new()), 1.0);
    let near = |seed| {
        Random::new(seed)
            .units(300)
            .iter()
            .map(|u| (u * 1024.0).round() / 1024.0)
            .collect::<Vec<_>>()
    };
    let far = |seed| near(seed).iter().map(|x| x + 1e9).collect::<Vec<_>>();
    let value = |x: Vec<f64>, y: Vec<f64>| exact_value(cloud(&x, 3), cloud(&y, 3), Options::new());
    assert_eq!(value(far(1), far(2)), value(near(1), near(2)));
}

#[test]
fn a_grid_equals_its_points() {
    let (counts, origin, spacing) = ([3, 4, 5], [1.0, -2.0, 0.5], [0.5, 2.0, -1.0]);
    let point = |k: usize| {
        [k / 20, k / 5 % 4, k % 5]
            .into_iter()
            .enumerate()
            .map(|(axis, i)| origin[axis] + i as f64 * spacing[axis])
    };
    let points: Vec<f64> = (0..60).flat_map(point).collect();
    let (weights, other) = (Random::new(1).weights(60), Random::new(2).normals(90, 0.0));
    let grid = Measure::new().points(Matrix::grid(&counts, Some(&origin), Some(&spacing)));
    let value =
        |x: Measure<'_>| exact_value(cloud(&other, 3), x.weights(&weights[..]), Options::new());
    assert_eq!(value(grid), value(cloud(&points, 3)));
}

#[test]
fn weights_may_be_a_row_floats_or_counts() {
    let (x, y) = ([0.0, 1.0, 5.0], [2.0, 3.0]);
    let value =
        |a: Matrix<'_>, options| exact_value(cloud(&x, 1).weights(a), cloud(&y, 1), options);
    let wanted = 0.25 * 4.0 + 0.25 + 0.25 * 4.0 + 0.25 * 4.0;
    assert_eq!(value(rows(&[0.25, 0.5, 0.25], 3).into(), Options::new()), wanted);
    assert_eq!(value([0.25f32, 0.5, 0.25][..].into(), Options::new()), wanted);
    assert_eq!(value([10.0, 20.0, 10.0][..].into(), Options::new().normalize(true)), wanted);
}

fn readings_agree<M: Method>(method: M, sparse: bool) {
    let (n, m, k) = (270, 300, 11);
    let problem =
        Dense::random(n, m, 2).with_cost(|i, j, c| if (i + 2 * j) % 5 == 0 { INF } else { c });
    let mut solver = solver(method, Options::new().threads(2));
    let answer =
        if sparse { problem.solve_sparse(&mut solver) } else { problem.solve_on(&mut solver) }
            .unwrap();
    let (plan, dense) = (solver.solution().unwrap().plan().unwrap(), rows(&answer.plan, m));

    let (mut listed, mut by_columns) = (vec![0.0; n * m], Mat::full(n, m, f64::NAN));
    plan.for_each(|i, j, mass| listed[i * m + j] += mass);
    plan.write_to(by_columns.as_mut()).unwrap();
    assert!(listed == answer.plan && by_columns == dense);
    assert_eq!(plan.nonzeros(), listed.iter().filter(|&&mass| mass > 0.0).count());

    let values = Random::new(3).normals(m * k, 0.0);
    let check = |got: &Mat<f64>, matrix: MatRef<'_, f64>| {
        for (i, c) in (0..matrix.nrows()).flat_map(|i| (0..k).map(move |c| (i, c))) {
            let wanted: f64 = (0..matrix.ncols()).map(|j| matrix[(i, j)] * values[j * k + c]).sum();
            assert!((got[(i, c)] - wanted).abs() < 1e-16);
        }
    };
    let (mut forward, mut backward) = (Mat::full(n, k, f64::NAN), Mat::full(m, k, f64::NAN));
    plan.apply(rows(&values, k), forward.as_mut()).unwrap();
    plan.apply_transpose(rows(&values[..n * k], k), backward.as_mut()).unwrap();
    check(&forward, dense);
    check(&backward, dense.transpose());
    assert!(plan.apply(rows(&values, k), backward.as_mut()).is_err());
}

#[test]
fn matrix_triplets_and_operator_agree() {
    for sparse in [false, true] {
        readings_agree(Emd::new(), sparse);
        readings_agree(Sinkhorn::new(), sparse);
        readings_agree(Sinkhorn::new().precision(Precision::Single), sparse);
    }
}
