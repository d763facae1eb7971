//! The Hilbert curve projection distance.

use crate::support::*;
use kantor::{Curve, Hcp, Options, Subspaces};

const CURVES: [Curve; 2] = [Curve::Adaptive, Curve::Box];

#[test]
fn consecutive_cells_are_neighbours() {
    for (d, order) in [(1, 6), (2, 1), (2, 5), (3, 4), (4, 3), (5, 2), (7, 2), (12, 1)] {
        let len = 1usize << (d * order);
        let cell = |k: usize| {
            (0..d).map(move |axis| ((k * 7919 % len) >> (axis * order) & ((1 << order) - 1)) as f64)
        };
        let cells: Vec<f64> = (0..len).flat_map(cell).collect();
        for curve in CURVES {
            let mut solver = solver(Hcp::new().curve(curve).order(order as u32), Options::new());
            // Against a single point, the plan lists the cells along the curve.
            let (mut path, clouds) = (vec![], Clouds::uniform(&cells, &cells[..d], d));
            clouds
                .solve(&mut solver)
                .plan()
                .unwrap()
                .for_each(|i, _, _| path.push(&cells[i * d..][..d]));
            assert_eq!(path.len(), len);
            assert!(
                path.windows(2).all(|step| squared(step[0], step[1]) == 1.0),
                "{curve:?} {d} {order}"
            );
        }
    }
}

#[test]
fn the_plan_is_feasible_and_priced_and_bounds_the_exact_value() {
    for_seeds(200, |seed| {
        let (d, power) =
            ([1, 2, 3, 20, 100][seed as usize % 5], [1.0, 2.0, 2.5][seed as usize % 3]);
        let mut clouds = Clouds::awkward(seed, 40, d);
        if seed % 7 == 0 {
            clouds = clouds.mapped(|x| [&[4.0], x].concat());
        }
        let (problem, options) = (clouds.by_gaps(power), Options::new().power(power));
        let mut solver = solver(Hcp::new().curve(CURVES[seed as usize % 2]), options);
        let solution = clouds.solve(&mut solver);
        let plan = dense_plan(solution);
        assert!(problem.marginal_error(&plan) < 1e-14);
        assert_close(solution.value(), problem.price(&plan, |cost| cost), 1e-13);
        let excess = solution.value() - problem.exact().value;
        assert!(excess >= -1e-12 * solution.value() && (d > 1 || seed % 7 == 0 || excess < 1e-12));
    });
}

#[test]
fn a_shuffled_translation_costs_its_length() {
    for_seeds(100, |seed| {
        let (d, length) = ([1, 2, 3, 20, 100][seed as usize % 5], (seed % 3) as f64);
        let mut clouds = Clouds::awkward(seed, 300, d);
        clouds.weights[0] = uniform(clouds.weights[0].len());
        clouds.points[1] = clouds.points[0].chunks(d).rev().flatten().map(|x| x + length).collect();
        clouds.weights[1] = clouds.weights[0].clone();
        for curve in CURVES {
            assert_close(
                clouds.value(Hcp::new().curve(curve), Options::new()),
                d as f64 * length * length,
                1e-12,
            );
        }
    });
}

#[test]
fn each_subspace_has_the_value_of_its_projection() {
    for_seeds(20, |seed| {
        let (clouds, whole) =
            (Clouds::random(50, 60, 9, seed), Hcp::new().curve(CURVES[seed as usize % 2]));
        let values = [Subspaces::Mean, Subspaces::Worst].map(|subspaces| {
            let mut solver = solver(
                whole.clone().subspaces(subspaces).subspace_dimension(3),
                Options::new().projections(6),
            );
            let solution = clouds.solve(&mut solver);
            let (bases, values) =
                (solution.directions().unwrap(), solution.direction_values().unwrap());
            for (k, &value) in values.iter().enumerate() {
                let basis = bases.subrows(3 * k, 3);
                assert!(
                    (basis * basis.transpose() - kantor::faer::Mat::<f64>::identity(3, 3))
                        .norm_max()
                        < 1e-14
                );
                let project = |x: &[f64]| (basis * rows(x, 1)).col(0).iter().copied().collect();
                assert_close(
                    value,
                    clouds.mapped(project).value(whole.clone(), Options::new()),
                    1e-12,
                );
            }
            assert_close(solution.value(), values.iter().sum::<f64>() / values.len() as f64, 1e-14);
            solution.value()
        });
        assert!(values[0] < values[1]);
    });
}

#[test]
fn the_worst_subspace_holds_a_translation() {
    let x = Random::new(3).normals(50 * 200, 0.0);
    let clouds = Clouds::uniform(&x, &x.iter().map(|x| x + 1.0).collect::<Vec<_>>(), 50);
    assert_close(clouds.value(Hcp::new().subspaces(Subspaces::Worst), Options::new()), 50.0, 1e-3);
    let message = clouds
        .refusal(Hcp::new().subspaces(Subspaces::Mean).subspace_dimension(51), Options::new());
    assert_says(&message, "subspace_dimension is 51");
}
