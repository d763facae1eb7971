//! The entropic map, and the search for the nearest source.

use crate::support::*;
use kantor::{BarycentricMap, Options, Sinkhorn, Solver};

fn images(solver: &mut Solver<BarycentricMap>, points: &[f64], d: usize) -> Vec<f64> {
    by_rows(solver.transform(&[cloud(points, d)]).unwrap().mapped(0).unwrap())
}

#[test]
fn the_entropic_map_is_a_softmax_over_the_targets_and_is_saved() {
    for (n, m, d, count) in [(30, 20, 10, 5), (400, 300, 2, 300)] {
        let (mut clouds, epsilon) = (Clouds::random(n, m, d, 0), 0.05);
        clouds.weights[1][1] = 0.0;
        clouds.weights[1] = normalised(clouds.weights[1].clone());
        let g = clouds
            .solve(&mut solver(Sinkhorn::new().epsilon(epsilon), Options::new()))
            .target_potential()
            .unwrap()
            .to_vec();
        let (own, new) = (
            &mut solver(BarycentricMap::new().epsilon(epsilon), Options::new()),
            Random::new(1).normals(count * d, 0.0),
        );
        let fitted =
            by_rows(own.fit(&[clouds.side(0), clouds.side(1)]).unwrap().mapped(0).unwrap());
        let image = |x: &[f64]| {
            let logs: Vec<f64> = (0..m)
                .map(|j| {
                    clouds.weights[1][j].ln()
                        + (g[j] - squared(x, &clouds.points[1][j * d..][..d])) / epsilon
                })
                .collect();
            let top = logs.iter().copied().fold(-INF, f64::max);
            let shares = normalised(logs.iter().map(|log| (log - top).exp()).collect());
            (0..d)
                .map(|k| total((0..m).map(|j| shares[j] * clouds.points[1][j * d + k])))
                .collect::<Vec<_>>()
        };
        assert_all_close(
            &fitted,
            &clouds.points[0].chunks(d).flat_map(image).collect::<Vec<_>>(),
            1e-7,
        );
        assert_all_close(
            &images(own, &new, d),
            &new.chunks(d).flat_map(image).collect::<Vec<_>>(),
            1e-7,
        );
        let (bytes, loaded) =
            (own.save().unwrap(), &mut solver(BarycentricMap::new(), Options::new().power(1.0)));
        assert_eq!(bytes.len(), 8 * (14 + (m - 1) * (d + 1)));
        loaded.load(&bytes).unwrap();
        assert_eq!(images(loaded, &new, d), images(own, &new, d));
    }
    let (clouds, both) =
        (Clouds::random(1, 1, 1, 0), BarycentricMap::new().epsilon(1.0).plan(&[1.0][..]).unwrap());
    let refusal = solver(both, Options::new()).fit(&[clouds.side(0), clouds.side(1)]).unwrap_err();
    assert_says(&refusal.to_string(), "epsilon is set together with plan");
}

#[test]
fn boxes_find_the_source_that_all_pairs_would() {
    // Whole coordinates make ties.
    let clouds =
        Clouds::random(500, 400, 2, 2).mapped(|x| x.iter().map(|x| (4.0 * x).round()).collect());
    let own = &mut solver(BarycentricMap::new(), Options::new());
    own.fit(&[clouds.side(0), clouds.side(1)]).unwrap();
    let new: Vec<f64> =
        Random::new(3).normals(1200, 0.0).iter().map(|x| 0.5 * (12.0 * x).round()).collect();
    let few_at_a_time: Vec<f64> = new.chunks(20).flat_map(|few| images(own, few, 2)).collect();
    assert_eq!(images(own, &new, 2), few_at_a_time);
}

/// The map from 0 and 1 to 0 and 2 at an epsilon of 1, whose plan has the cross ratio exp(4).
#[test]
fn a_stored_entropic_map_gives_its_closed_form() {
    let loaded = &mut solver(BarycentricMap::new(), Options::new());
    loaded.load(include_bytes!("../../fixtures/barycentric_map.format3")).unwrap();
    assert_all_close(&images(loaded, &[0.0, 0.5], 1), &[2.0 / (1.0 + 2f64.exp()), 1.0], 1e-8);
}
