use crate::support::*;
use kantor::{Emd, Error, Measure, Method, Options, Sinkhorn, Status};

pub fn clouds(count: usize) -> Vec<(Vec<f64>, Vec<f64>)> {
    let mut random = Random::new(1);
    let sizes = (0..count).map(|k| 3 + k * 17 % 60);
    sizes.map(|n| (random.normals(2 * n, 0.0), random.weights(n))).collect()
}

pub fn measures(clouds: &[(Vec<f64>, Vec<f64>)]) -> Vec<Measure<'_>> {
    clouds.iter().map(|(points, weights)| cloud(points, 2).weights(&weights[..])).collect()
}

/// `alone` gives the method that one solve of a pair needs, from the epsilon of the whole call.
pub fn each_pair_equals_its_solve<M: Method>(method: M, alone: impl Fn(Option<f64>) -> M) {
    let mut clouds = clouds(9);
    // Its pairs differ by direction, since the value takes the mass of the source.
    clouds[4].1 = scaled(&clouds[4].1, 1.0 + 5e-5);
    let all = measures(&clouds);
    for right in [None, Some(&all[2..7])] {
        let results = [1, 2, 5].map(|threads| {
            solver(method.clone(), Options::new().threads(threads)).pairwise(&all, right).unwrap()
        });
        assert!(results.iter().all(|result| result.values() == results[0].values()));
        assert!(results[0].statuses().iter().all(|&status| status == Some(Status::Solved)));
        let (others, mut single) =
            (right.unwrap_or(&all), solver(alone(results[0].epsilon()), Options::new()));
        for (k, &value) in results[0].values().iter().enumerate() {
            let own = single
                .solve(&all[k / others.len()], &others[k % others.len()], None)
                .unwrap()
                .value();
            assert!(
                (value - own).abs() <= if right.is_some() { 0.0 } else { 1e-11 * own },
                "pair {k}: {value} {own}"
            );
        }
    }
}

#[test]
fn each_pair_equals_its_own_solve() {
    each_pair_equals_its_solve(Emd::new(), |_| Emd::new());
    each_pair_equals_its_solve(Sinkhorn::new(), |epsilon| {
        Sinkhorn::new().epsilon(epsilon.unwrap())
    });
}

#[test]
fn the_shared_epsilon_is_the_mean_of_the_pairs_defaults() {
    let clouds = clouds(3);
    let (all, mut solver) = (measures(&clouds), solver(Sinkhorn::new(), Options::new()));
    let total: f64 = (0..9)
        .map(|k| solver.solve(&all[k / 3], &all[k % 3], None).unwrap().epsilon().unwrap())
        .sum();
    assert_close(solver.pairwise(&all, None).unwrap().epsilon().unwrap(), total / 9.0, 1e-14);
}

#[test]
fn a_bad_measure_fails_its_own_pairs_only() {
    let mut clouds = clouds(4);
    clouds[2].0[1] = f64::NAN;
    let result = solver(Sinkhorn::new(), Options::new().threads(2))
        .pairwise(&measures(&clouds), None)
        .unwrap();
    for k in 0..16 {
        let failed = k / 4 == 2 || k % 4 == 2;
        assert_eq!((result.values()[k].is_nan(), result.statuses()[k].is_none()), (failed, failed));
    }
    assert!(matches!(result.first_failure(), Some((2, Error::Input(_)))));
}

#[test]
fn a_stop_marks_the_pairs_that_were_not_reached() {
    let clouds = clouds(4);
    let mut solver = solver(Emd::new(), Options::new().time_limit(0.0));
    let result = solver.pairwise(&measures(&clouds), None).unwrap();
    assert!(result.values().iter().all(|value| value.is_nan()));
    assert_eq!(result.statuses(), [Some(Status::TimeLimit); 16]);
    assert!(solver.pairwise(&[], None).unwrap().values().is_empty());
}
