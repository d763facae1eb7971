//! Every gradient against central differences.

use crate::for_cloud_methods;
use crate::support::*;
use kantor::{
    Emd, Hcp, Method, Metric, Options, Precision, Sinkhorn, SinkhornDivergence, Sliced, Subspaces,
    Wasserstein1d,
};

const STEP: f64 = 1e-6;

fn objective(solution: kantor::Solution<'_>) -> f64 {
    solution.regularized_value().unwrap_or(solution.value())
}

/// Moves each input along a random direction. Without `normalize`, both totals move alike.
#[track_caller]
pub fn check<M: Method>(method: M, options: Options, clouds: &Clouds, tolerance: f64) {
    for normalize in [false, true] {
        let mut clouds = clouds.clone();
        clouds.weights = [(0, 3.0), (1, if normalize { 0.5 } else { 3.0 })]
            .map(|(side, mass)| scaled(&clouds.weights[side], mass));
        let mut solver =
            solver(method.clone(), options.clone().normalize(normalize).tolerance(1e-13));
        let solution = clouds.solve(&mut solver);
        let value = objective(solution);
        let by_points = [solution.source_gradient(), solution.target_gradient()].map(entries);
        let by_weights = [solution.source_weight_gradient(), solution.target_weight_gradient()];
        let by_weights = by_weights[0].is_some().then(|| by_weights.map(entries));
        let mut random = Random::new(5);
        let mut compare = |slopes: &[Vec<f64>; 2],
                           ways: [Vec<f64>; 2],
                           of: fn(&mut Clouds) -> &mut [Vec<f64>; 2]| {
            let (got, scale) = (
                dot(&slopes.concat(), &ways.concat()),
                dot(&slopes.concat(), &slopes.concat()).sqrt(),
            );
            let mut wanted = f64::NAN;
            // A local search may jump to other optima on both sides, and then a shorter step is tried.
            let agrees = [STEP, 0.1 * STEP].into_iter().any(|length| {
                let [up, down] = [length, -length].map(|step| {
                    let mut moved = clouds.clone();
                    of(&mut moved)
                        .iter_mut()
                        .flatten()
                        .zip(ways.iter().flatten())
                        .for_each(|(x, way)| *x += step * way);
                    objective(moved.solve(&mut solver))
                });
                wanted = (up - down) / (2.0 * length);
                // A kink or a jump within the step leaves only the difference on its other side.
                let sides = [up - value, value - down].map(|rise| (got - rise / length).abs());
                (got - wanted).abs() <= tolerance * scale
                    || sides[0].min(sides[1]) <= 1e-3 * sides[0].max(sides[1]).min(0.01 * scale)
            });
            assert!(agrees, "{method:?} {options:?} normalize {normalize}: {got} for {wanted}");
        };
        for side in [0, 1] {
            let mut ways = by_points.each_ref().map(|slopes| vec![0.0; slopes.len()]);
            ways[side] = random.normals(ways[side].len(), 0.0);
            compare(&by_points, ways, |clouds| &mut clouds.points);
        }
        if let Some(slopes) = &by_weights {
            let ways = slopes.each_ref().map(|slopes| normalised(random.units(slopes.len())));
            compare(slopes, ways, |clouds| &mut clouds.weights);
        }
    }
}

#[test]
fn linear_methods_with_every_metric() {
    for_seeds(18, |seed| {
        let power = [1.0, 2.0, 2.7][seed as usize % 3];
        let clouds = Clouds::random(11, 19, 2 + seed as usize % 2, seed).mapped(|x| scaled(x, 0.2));
        for metric in [
            Metric::Euclidean,
            Metric::Manhattan,
            Metric::Chebyshev,
            Metric::Cosine,
            Metric::GreatCircle,
        ] {
            let options = Options::new().metric(metric).power(power);
            check(Emd::new(), options.clone(), &clouds, 1e-5);
            check(Sinkhorn::new().epsilon(0.2), options, &clouds, 1e-5);
        }
    });
}

#[test]
fn wide_points_whose_costs_are_kept_and_those_past_that_size() {
    for (n, m, d) in [(70, 37, 33), (135, 300, 8), (520, 515, 8)] {
        let clouds = Clouds::random(n, m, d, 0);
        for (metric, power, epsilon) in [(Metric::Euclidean, 2.0, 5.0), (Metric::Cosine, 1.5, 0.3)]
        {
            let options = Options::new().metric(metric).power(power).threads(2);
            check(SinkhornDivergence::new().epsilon(epsilon), options, &clouds, 1e-5);
        }
        let wanted = clouds.dense(squared).solve(Sinkhorn::new().epsilon(5.0)).unwrap().value;
        assert_close(clouds.value(Sinkhorn::new().epsilon(5.0), Options::new()), wanted, 1e-10);
        let own = Clouds::uniform(&clouds.points[0], &clouds.points[0], d);
        let wanted = own.dense(squared).solve(Sinkhorn::new().epsilon(50.0)).unwrap().value;
        assert_close(own.value(Sinkhorn::new().epsilon(50.0), Options::new()), wanted, 1e-10);
        let far = clouds.mapped(|x| scaled(x, 1e160));
        assert_says(&far.refusal(Sinkhorn::new(), Options::new()), "points");
    }
}

#[test]
fn equal_uniform_clouds_along_lines() {
    let Clouds { points: [x, y], .. } = Clouds::random(300, 300, 5, 0);
    let (clouds, unweighted) = (Clouds::uniform(&x, &y, 5), [cloud(&x, 5), cloud(&y, 5)]);
    let mut solver = solver(Sliced::new(), Options::new().projections(13).threads(2));
    let found = solver.solve(&unweighted[0], &unweighted[1], None).unwrap();
    let (value, slopes) =
        (found.value(), [found.source_gradient(), found.target_gradient()].map(entries));
    // The value is homogeneous, of degree 2.
    assert_close(dot(&slopes.concat(), &clouds.points.concat()), 2.0 * value, 1e-12);
    let mut uneven = clouds.clone();
    uneven.weights[0][0] *= 1.0 + 1e-12;
    assert_all_close(&slopes[1], &entries(uneven.solve(&mut solver).target_gradient()), 1e-11);
}

#[test]
fn a_large_entropic_plan_in_either_precision() {
    let clouds = Clouds::random(500, 430, 3, 0);
    check(Sinkhorn::new().epsilon(0.5), Options::new().threads(2), &clouds, 1e-5);
    let [double, single] = [Precision::Double, Precision::Single].map(|precision| {
        let mut solver = solver(Sinkhorn::new().epsilon(0.5).precision(precision), Options::new());
        entries(clouds.solve(&mut solver).target_gradient())
    });
    assert_all_close(&single, &double, 1e-7);
}

#[test]
fn ordered_methods_at_every_power() {
    for_seeds(12, |seed| {
        let options =
            || Options::new().power([1.0, 2.0, 3.3, INF][seed as usize % 4]).projections(9);
        check(Wasserstein1d::new(), options(), &Clouds::random(11, 19, 1, seed), 1e-6);
        let clouds = Clouds::random(11, 19, 3, seed);
        for method in [Sliced::new(), Sliced::circular(2.0), Sliced::polynomial(3)] {
            check(method, options(), &clouds, 1e-5);
        }
        for subspaces in [Subspaces::None, Subspaces::Mean] {
            check(Hcp::new().subspaces(subspaces), options(), &clouds, 1e-6);
        }
    });
}

#[test]
fn every_method_on_clouds() {
    for_seeds(8, |seed| {
        let (n, m, d) = [(11, 19, 3), (40, 21, 2), (3, 20, 5), (18, 17, 4)][seed as usize % 4];
        for_cloud_methods!(|method| check(
            method,
            Options::new().projections(9),
            &Clouds::random(n, m, d, seed),
            1e-3
        ));
    });
}

#[test]
fn coincident_points_have_no_slope() {
    let x = Random::new(0).normals(30, 0.0);
    let (clouds, options) = (Clouds::uniform(&x, &x, 3), Options::new().power(1.0));
    assert_eq!(
        entries(clouds.solve(&mut solver(Emd::new(), options.clone())).source_gradient()),
        [0.0; 30]
    );
    assert_eq!(
        entries(clouds.solve(&mut solver(Sliced::new(), options)).source_gradient()),
        [0.0; 30]
    );
    let mut exact = solver(Emd::new(), Options::new());
    Dense::random(3, 3, 0).solve_on(&mut exact).unwrap();
    assert!(exact.solution().unwrap().source_gradient().is_none());
}
