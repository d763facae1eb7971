//! Soft minima along one axis of a grid, under the squared distance.

use super::math::exp_f64;
use super::{Lanes, PANEL};
use pulp::Simd;

/// Terms whose exponentials are taken together.
const TOGETHER: usize = 4;

kernel! {
    /// For each of the points `at`, the least of value plus squared distance over some terms, and the
    /// sum of their exponentials once that is taken out.
    pub fn window_sums(simd, at: &Lanes, values: &[f64], places: &[f64], rate: f64) -> [Lanes; 2] {
        let (mut minima, mut sums) = ([0.0; PANEL], [0.0; PANEL]);
        let outputs = S::as_mut_simd_f64s(&mut minima).0.iter_mut().zip(S::as_mut_simd_f64s(&mut sums).0);
        for (&at, (minimum, total)) in S::as_simd_f64s(at).0.iter().zip(outputs) {
            let (mut least, mut sum) = (simd.splat_f64s(f64::MAX), simd.splat_f64s(0.0));
            for (&value, &place) in values.iter().zip(places) {
                least = simd.min_f64s(least, term(simd, at, value, place));
            }
            for (values, places) in values.chunks(TOGETHER).zip(places.chunks(TOGETHER)) {
                let mut logs = [simd.splat_f64s(f64::NEG_INFINITY); TOGETHER];
                for (k, log) in logs.iter_mut().enumerate() {
                    if let (Some(&value), Some(&place)) = (values.get(k), places.get(k)) {
                        *log = simd.mul_f64s(simd.sub_f64s(least, term(simd, at, value, place)), simd.splat_f64s(rate));
                    }
                }
                for entry in exp_f64(simd, logs) {
                    sum = simd.add_f64s(sum, entry);
                }
            }
            (*minimum, *total) = (least, sum);
        }
        [minima, sums]
    }
}

#[inline(always)]
fn term<S: Simd>(simd: S, at: S::f64s, value: f64, place: f64) -> S::f64s {
    let gap = simd.sub_f64s(at, simd.splat_f64s(place));
    simd.mul_add_e_f64s(gap, gap, simd.splat_f64s(value))
}
