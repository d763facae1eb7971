//! Kernels that look at a panel of boxes, or of points, from one point.

use super::{Lanes, PANEL, lesser};
use pulp::Simd;
use std::array::from_fn;

/// The share of each term by which a bound is loosened, far above its rounding.
pub const SLACK: f64 = 1e-13;
/// No floor is further from zero. That of an absent box is so far above.
pub const FAR: f64 = 1e308;

/// A panel of boxes, and over each the paraboloid offset + slope . z - bend |z|^2, where z is measured
/// from its centre. An absent box has the offset -inf.
pub struct Boxes<'a> {
    /// These three have an item an axis.
    pub centres: &'a [Lanes],
    /// Half the sides.
    pub reaches: &'a [Lanes],
    pub slopes: &'a [Lanes],
    pub offsets: &'a Lanes,
    /// These are not negative, and the spans are half their inverses.
    pub bends: &'a Lanes,
    pub spans: &'a Lanes,
}

/// How squared distances become costs.
pub trait Profile {
    /// In place, for a panel of points.
    fn costs(&self, at: &[f64], points: &[Lanes], squares: &mut Lanes);

    /// The costs, and the factors that turn offsets from the point into their gradients. A factor is NaN
    /// where there is no tangent.
    fn tangents(&self, squares: &Lanes) -> [Lanes; 2];
}

pub struct QueryPoint<'a> {
    pub at: &'a [f64],
    /// Absent if the costs are the squared distances.
    pub profile: Option<&'a dyn Profile>,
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

/// With the bits that `norms` gives.
#[inline(always)]
fn squared_distances<S: Simd>(simd: S, point: &QueryPoint<'_>, points: &[Lanes]) -> Lanes {
    let mut squares = [0.0; PANEL];
    for (&x, ys) in point.at.iter().zip(points) {
        for (sum, &y) in S::as_mut_simd_f64s(&mut squares).0.iter_mut().zip(S::as_simd_f64s(ys).0) {
            let gap = simd.sub_f64s(simd.splat_f64s(x), y);
            *sum = simd.mul_add_e_f64s(gap, gap, *sum);
        }
    }
    squares
}

/// The box that a floor belongs to.
pub fn lane_of(floor: f64) -> usize {
    floor.to_bits() as usize % PANEL
}

kernel! {
    /// Writes the least, over each box, of the cost's tangent less the paraboloid. The last bits of each
    /// tell its lane.
    pub fn find_floors(simd, point: &QueryPoint<'_>, boxes: &Boxes<'_>, floors: &mut Lanes) {
        let squares = squared_distances(simd, point, boxes.centres);
        let [costs, rates] = match point.profile {
            Some(profile) => profile.tangents(&squares),
            None => [squares, [2.0; PANEL]],
        };
        let mut losses: Lanes = from_fn(#[inline(always)] |lane| SLACK * costs[lane] + 1e-300);
        for (((x, centres), slopes), reaches) in point.at.iter().zip(boxes.centres).zip(boxes.slopes).zip(boxes.reaches) {
            for lane in 0..PANEL {
                let (rise, slope) = (rates[lane] * (centres[lane] - x), slopes[lane]);
                let fall = (rise - slope).abs() + SLACK * (rise.abs() + slope.abs());
                let lowest = lesser(fall * boxes.spans[lane], reaches[lane]);
                losses[lane] += (fall - boxes.bends[lane] * lowest) * lowest;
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
        let mut costs = squared_distances(simd, point, points);
        if let Some(profile) = point.profile {
            profile.costs(point.at, points, &mut costs);
        }
        *out = [costs, from_fn(#[inline(always)] |lane| costs[lane] - potential[lane])];
        least_lane(simd, &out[1])
    }
}
