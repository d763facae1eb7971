//! Kernels that look at a panel of boxes, or of points, from one point.

use super::{Lanes, PANEL, lesser};
use pulp::Simd;
use std::array::from_fn;

/// The share of each term by which a bound is loosened, far above its rounding.
pub const SLACK: f64 = 1e-13;
/// No floor is further from zero. That of an absent box is so far above.
pub const FAR: f64 = 1e308;

/// A panel of boxes, and over each the plane offset + slope . (y - centre). An absent box has the offset -inf.
pub struct Boxes<'a> {
    /// These three have an item an axis.
    pub centres: &'a [Lanes],
    /// Half the sides.
    pub reaches: &'a [Lanes],
    pub slopes: &'a [Lanes],
    pub offsets: &'a Lanes,
}

/// A point, and how its squared distances become costs.
pub struct QueryPoint<'a> {
    pub at: &'a [f64],
    pub power: f64,
    pub raise: fn(&mut [f64], f64),
}

#[inline(always)]
fn least_lane<S: Simd>(simd: S, values: &Lanes) -> f64 {
    let vectors = S::as_simd_f64s(values).0;
    let mut least = vectors[0];
    for &vector in &vectors[1..] {
        least = simd.min_f64s(least, vector);
    }
    simd.reduce_min_f64s(least)
}

/// The squared distances and the costs, with the bits that `norms` gives.
#[inline(always)]
fn distances<S: Simd>(simd: S, point: &QueryPoint<'_>, points: &[Lanes]) -> [Lanes; 2] {
    let mut squares = [0.0; PANEL];
    for (&x, ys) in point.at.iter().zip(points) {
        for (sum, &y) in S::as_mut_simd_f64s(&mut squares).0.iter_mut().zip(S::as_simd_f64s(ys).0) {
            let gap = simd.sub_f64s(simd.splat_f64s(x), y);
            *sum = simd.mul_add_e_f64s(gap, gap, *sum);
        }
    }
    if point.power == 2.0 {
        return [squares; 2];
    }
    let mut costs = squares;
    (point.raise)(&mut costs, 0.5 * point.power);
    [squares, costs]
}

/// The box that a floor belongs to.
pub fn lane_of(floor: f64) -> usize {
    floor.to_bits() as usize % PANEL
}

kernel! {
    /// Writes the least, over each box, of the cost's tangent less the plane. The last bits of each
    /// tell its lane.
    pub fn find_floors(simd, point: &QueryPoint<'_>, boxes: &Boxes<'_>, floors: &mut Lanes) {
        let [squares, costs] = distances(simd, point, boxes.centres);
        let mut rates = [2.0; PANEL];
        if point.power != 2.0 {
            for lane in 0..PANEL {
                // Too near the centre for a tangent, the box has to be opened.
                rates[lane] = if squares[lane] > 1e-290 { point.power * costs[lane] / squares[lane] } else { f64::NAN };
            }
        }
        let mut losses: Lanes = from_fn(#[inline(always)] |lane| SLACK * costs[lane] + 1e-300);
        for (((x, centres), slopes), reaches) in point.at.iter().zip(boxes.centres).zip(boxes.slopes).zip(boxes.reaches) {
            for lane in 0..PANEL {
                let (rise, slope) = (rates[lane] * (centres[lane] - x), slopes[lane]);
                losses[lane] += ((rise - slope).abs() + SLACK * (rise.abs() + slope.abs())) * reaches[lane];
            }
        }
        for lane in 0..PANEL {
            let floor = lesser(costs[lane] - lesser(losses[lane], 0.1 * FAR) - boxes.offsets[lane], FAR);
            floors[lane] = f64::from_bits(floor.to_bits() & !(PANEL as u64 - 1) | lane as u64);
        }
    }

    /// The least floor above `last`.
    pub fn next_floor(simd, floors: &Lanes, last: f64) -> f64 {
        least_lane(simd, &from_fn(#[inline(always)] |lane| if floors[lane] > last { floors[lane] } else { FAR }))
    }

    /// Writes the costs, and those less the potential, and returns the least of these.
    pub fn reduce_panel(simd, point: &QueryPoint<'_>, points: &[Lanes], potential: &Lanes, out: &mut [Lanes; 2]) -> f64 {
        let [_, costs] = distances(simd, point, points);
        *out = [costs, from_fn(#[inline(always)] |lane| costs[lane] - potential[lane])];
        least_lane(simd, &out[1])
    }
}
