//! `sliced_gw`, against the four-index sum on each line.

use crate::gromov::{Network, Pair, square};
use crate::support::*;
use kantor::{Options, SlicedGromov};

#[test]
fn each_direction_takes_the_better_of_the_two_monotone_couplings() {
    for_seeds(30, |seed| {
        let (clouds, power) = (Clouds::awkward(seed, 12, 3), 1 + seed as u32 % 2);
        let directions = [0.6, 0.0, 0.8, 0.0, -1.0, 0.0];
        let options = Options::new().directions(rows(&directions, 3)).unwrap();
        let values = directions.chunks(3).map(|direction| {
            let line = clouds.mapped(|x| vec![dot(x, direction)]);
            let pair =
                Pair(line.points.each_ref().map(|x| {
                    Network::of(x.len(), |(i, k)| (x[i] - x[k]).abs().powi(power as i32))
                }));
            let sum = |sign: f64| {
                pair.sum(&line.dense(|x, y| square(x[0], sign * y[0])).exact().plan, square)
            };
            sum(1.0).min(sum(-1.0))
        });
        let got = clouds.value(SlicedGromov::new().structure_power(power), options);
        let wanted = values.sum::<f64>() / 2.0;
        assert!((got - wanted).abs() <= 1e-11 * (1.0 + wanted), "{got} for {wanted}");
    });
}

#[test]
fn the_lower_dimension_is_padded_and_shifts_do_not_count() {
    let (x, y) = (Random::new(0).normals(2 * 30, 0.0), Random::new(1).normals(3 * 20, 0.0));
    let padded: Vec<f64> = x.chunks(2).flat_map(|x| [x[0] + 1e3, x[1], -7.0]).collect();
    let mut solver = solver(SlicedGromov::new(), Options::new());
    let value = solver.solve(&cloud(&x, 2), &cloud(&y, 3), None).unwrap().value();
    assert_close(Clouds::uniform(&padded, &y, 3).solve(&mut solver).value(), value, 1e-10);
    assert!(Clouds::uniform(&y, &scaled(&y, -1.0), 3).solve(&mut solver).value() < 1e-13);
}

#[test]
fn gradients_agree_with_differences() {
    for_seeds(8, |seed| {
        let method = SlicedGromov::new().structure_power(1 + seed as u32 % 2);
        crate::gradients::check(
            method,
            Options::new().projections(7),
            &Clouds::random(11, 19, 3, seed),
            1e-5,
        );
    });
}
