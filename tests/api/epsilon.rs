//! The rule for an unset epsilon.

use crate::support::*;
use kantor::{
    Badmm, Matrix, Measure, Method, Options, Proximal, Sinkhorn, SinkhornDivergence, SparSink,
    Stochastic,
};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn shifted_normals(n: usize, seed: u64) -> Clouds {
    let mut random = Random::new(seed);
    let (x, mut y) = (random.normals(2 * n, 0.0), random.normals(2 * n, 0.0));
    y.iter_mut().step_by(2).for_each(|first| *first += 1.0);
    Clouds::uniform(&x, &y, 2)
}

fn epsilon<M: Method>(method: M, clouds: &Clouds) -> f64 {
    let mut solver = solver(method, Options::new().max_iterations(1));
    solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap().epsilon().unwrap()
}

fn of_cost(problem: &Dense) -> f64 {
    let mut solver = solver(Sinkhorn::new(), Options::new().max_iterations(1));
    problem.solve_on(&mut solver).unwrap().epsilon.unwrap()
}

#[test]
fn it_follows_its_formula() {
    // The costs are 0 to 899. The low quantile is 42, and nothing is far.
    let ramp = Dense::random(30, 30, 0).with_cost(|i, j, _| (30 * i + j) as f64);
    assert_close(of_cost(&ramp), 0.05 * (857.0 * 858.0 / 2.0) / 900.0, 1e-12);
    let one_far = ramp.with_cost(|i, j, c| if i + j == 58 { 1e6 } else { c });
    assert_close(of_cost(&one_far), 0.05 * (856.0 * 857.0 / 2.0) / 899.0, 1e-12);
    assert_eq!(of_cost(&ramp.with_cost(|_, _, _| 7.0)), 0.05);
}

#[test]
fn one_far_point_on_either_side_moves_it_by_under_a_tenth() {
    fn check<M: Method>(method: M) {
        for (n, side) in [(60, 0), (60, 1), (1000, 0), (1000, 1)] {
            let mut clouds = shifted_normals(n, 0);
            let clean = epsilon(method.clone(), &clouds);
            clouds.points[side][10..12].fill(1000.0);
            assert_close(epsilon(method.clone(), &clouds), clean, 0.1);
        }
    }
    check(Sinkhorn::new().mass(0.9));
    check(Sinkhorn::new().penalties(10.0, 10.0));
    check(SinkhornDivergence::new());
    check(SparSink::new());
    check(Proximal::new());
    check(Badmm::new());
    check(Stochastic::new());
}

#[test]
fn it_follows_the_scale_and_ignores_a_shift_and_a_swap() {
    for_seeds(12, |seed| {
        let (n, m) = [(20, 20), (12, 90), (150, 200)][seed as usize % 3];
        let problem = Dense { a: Random::new(seed).weights(n), ..Dense::clouds(n, m, 2, seed) };
        let plain = of_cost(&problem);
        assert_close(of_cost(&problem.transposed()), plain, 1e-12);
        assert_close(
            of_cost(&problem.with_cost(|_, _, c| 1e-7 * (c - 1000.0))),
            1e-7 * plain,
            1e-10,
        );
        let one_cheap_row = problem.with_cost(|i, _, c| if i == 2 { c - 1e6 } else { c });
        assert_close(of_cost(&one_cheap_row), plain, 0.4);
    });
}

#[test]
fn it_heeds_the_smaller_penalty() {
    let clouds = Clouds { weights: [vec![1.0; 1000], vec![1.0; 1000]], ..shifted_normals(1000, 0) };
    for other in [0.1, 50.0, INF] {
        let mut solver = solver(Sinkhorn::new().penalties(other, 0.1), Options::new());
        let found = clouds.solve(&mut solver);
        assert_close(found.epsilon().unwrap(), 0.005, 1e-15);
        assert!(other > 0.1 || found.mass().unwrap() < 1000.0);
    }
}

#[test]
fn the_divergence_is_symmetric() {
    for (n, m) in [(30, 50), (400, 300)] {
        let clouds = Clouds::random(n, m, 2, 0);
        let mut swapped = clouds.clone();
        swapped.points.reverse();
        swapped.weights.reverse();
        let [there, back] =
            [clouds, swapped].map(|pair| pair.value(SinkhornDivergence::new(), Options::new()));
        assert_close(there, back, 1e-9);
    }
}

#[test]
fn it_reads_only_a_sample_of_a_large_cost() {
    let (asked, none) = (AtomicUsize::new(0), Measure::new());
    let cost = |i: usize, j: usize| (asked.fetch_add(1, Relaxed), ((i * j) % 11) as f64).1;
    let count = |method: Sinkhorn| {
        let mut solver = solver(method, Options::new().max_iterations(1));
        let found = solver.solve(&none, &none, Some(Matrix::callback(900, 900, &cost))).unwrap();
        (asked.swap(0, Relaxed), found.epsilon().unwrap())
    };
    let (unset, epsilon) = count(Sinkhorn::new());
    assert_eq!(unset - count(Sinkhorn::new().epsilon(epsilon)).0, 8192);
}

#[test]
fn stochastic_steps_reach_far_points() {
    for_seeds(6, |seed| {
        let mut clouds = shifted_normals(400, seed);
        let far = [10.0, 30.0, 1000.0][seed as usize % 3];
        clouds.points[seed as usize % 2][..8].iter_mut().for_each(|x| *x *= far);
        clouds.value(Stochastic::new(), Options::new());
    });
}
