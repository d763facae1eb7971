//! Kernels that look at a panel of boxes, or of points, from one point.

use super::{Lanes, PANEL};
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

#[derive(Clone, Copy)]
pub struct QueryPoint<'a> {
    pub at: &'a [f64],
    /// Absent if the costs are the squared distances.
    pub profile: Option<&'a dyn Profile>,
    /// The lengths of a periodic box, within half of which all points lie of 0. Empty in open space.
    pub period: &'a [f64],
}

/// Runs `body` on the point, with loops of a known length in the usual dimensions, and in open space
/// with no test of a period.
macro_rules! by_dimension {
    ($point:ident, $body:expr) => {
        match ($point.at, $point.profile, $point.period) {
            (&[x, y], None, []) => by_dimension!($point = &[x, y], None, &[], $body),
            (&[x, y, z], None, []) => by_dimension!($point = &[x, y, z], None, &[], $body),
            (&[x, y], None, &[p, q]) => by_dimension!($point = &[x, y], None, &[p, q], $body),
            (&[x, y, z], None, &[p, q, r]) => {
                by_dimension!($point = &[x, y, z], None, &[p, q, r], $body)
            }
            (at, profile, []) => by_dimension!($point = at, profile, &[], $body),
            _ => $body,
        }
    };
    ($point:ident = $at:expr, $profile:expr, $period:expr, $body:expr) => {{
        let $point = &QueryPoint { at: $at, profile: $profile, period: $period };
        $body
    }};
}
pub(super) use by_dimension;

impl<'a> Boxes<'a> {
    /// The items of `Lanes` that a panel of boxes takes.
    pub const fn fields(d: usize) -> usize {
        3 * d + 3
    }

    /// From the fields, one after the other.
    #[inline(always)]
    pub fn of(fields: &'a [Lanes], d: usize) -> Self {
        let fields = &fields[..Self::fields(d)];
        Self {
            centres: &fields[..d],
            reaches: &fields[d..2 * d],
            slopes: &fields[2 * d..3 * d],
            offsets: &fields[3 * d],
            bends: &fields[3 * d + 1],
            spans: &fields[3 * d + 2],
        }
    }
}

#[inline(always)]
pub(super) fn least_lane<S: Simd>(simd: S, values: &Lanes) -> f64 {
    let vectors = S::as_simd_f64s(values).0;
    let mut least = vectors[0];
    for &vector in &vectors[1..] {
        least = simd.min_f64s(least, vector);
    }
    simd.reduce_min_f64s(least)
}

#[inline(always)]
fn vectors<S: Simd>(values: &Lanes) -> &[S::f64s] {
    S::as_simd_f64s(values).0
}

#[inline(always)]
fn vectors_mut<S: Simd>(values: &mut Lanes) -> &mut [S::f64s] {
    S::as_mut_simd_f64s(values).0
}

/// The size of the shorter way round, for a gap of at most `length`.
#[inline(always)]
pub(super) fn nearest_gap<S: Simd>(simd: S, gap: S::f64s, length: f64) -> S::f64s {
    let size = magnitude(simd, gap);
    least_or(simd, simd.sub_f64s(simd.splat_f64s(length), size), size)
}

/// With the bits that `norms` gives.
#[inline(always)]
fn squared_distances<S: Simd>(simd: S, point: &QueryPoint<'_>, points: &[Lanes]) -> Lanes {
    let mut squares = [0.0; PANEL];
    for (k, out) in vectors_mut::<S>(&mut squares).iter_mut().enumerate() {
        let mut sum = simd.splat_f64s(0.0);
        for (axis, (&x, ys)) in point.at.iter().zip(points).enumerate() {
            let gap = simd.sub_f64s(simd.splat_f64s(x), vectors::<S>(ys)[k]);
            let gap = match point.period.get(axis) {
                Some(&length) => nearest_gap(simd, gap, length),
                None => gap,
            };
            sum = simd.mul_add_e_f64s(gap, gap, sum);
        }
        *out = sum;
    }
    squares
}

/// The costs, and those less the potential.
#[inline(always)]
pub(super) fn costs_to<S: Simd>(
    simd: S,
    point: &QueryPoint<'_>,
    points: &[Lanes],
    potential: &Lanes,
) -> [Lanes; 2] {
    let (mut costs, mut reduced) = (squared_distances(simd, point, points), [0.0; PANEL]);
    if let Some(profile) = point.profile {
        let mut own = costs;
        profile.costs(point.at, points, &mut own);
        costs = own;
    }
    for (k, out) in vectors_mut::<S>(&mut reduced).iter_mut().enumerate() {
        *out = simd.sub_f64s(vectors::<S>(&costs)[k], vectors::<S>(potential)[k]);
    }
    [costs, reduced]
}

/// The gap along an axis from the point to the centres of the `k`th vector of boxes. On a periodic axis
/// it also tells which boxes are cut by the point's antipode, and gives their least gap instead.
#[inline(always)]
fn way_to<S: Simd>(
    simd: S,
    point: &QueryPoint<'_>,
    boxes: &Boxes<'_>,
    [axis, k]: [usize; 2],
) -> (S::f64s, Option<S::m64s>) {
    let gap = simd.sub_f64s(vectors::<S>(&boxes.centres[axis])[k], simd.splat_f64s(point.at[axis]));
    let length = match point.period.get(axis) {
        Some(&length) if length < f64::INFINITY => length,
        _ => return (gap, None),
    };
    let (half, zero, reach) = (
        simd.splat_f64s(0.5 * length),
        simd.splat_f64s(0.0),
        vectors::<S>(&boxes.reaches[axis])[k],
    );
    let turn = simd.or_f64s(simd.and_f64s(gap, simd.splat_f64s(-0.0)), simd.splat_f64s(length));
    let gap = simd.select_f64s(
        simd.less_than_f64s(half, magnitude(simd, gap)),
        simd.sub_f64s(gap, turn),
        gap,
    );
    let is_cut = simd.less_than_f64s(half, simd.add_f64s(magnitude(simd, gap), reach));
    let least = least_or(simd, simd.sub_f64s(reach, magnitude(simd, gap)), zero);
    (simd.select_f64s(is_cut, least, gap), Some(is_cut))
}

/// The least, over each box, of the cost's tangent less the paraboloid.
#[inline(always)]
pub(super) fn floors_of<S: Simd>(simd: S, point: &QueryPoint<'_>, boxes: &Boxes<'_>) -> Lanes {
    // Most panels lie wholly within half a period of the point, and look as they would in open space.
    let mut room = simd.splat_f64s(1.0);
    for (axis, (&x, &length)) in point.at.iter().zip(point.period).enumerate() {
        for (&centre, &reach) in
            vectors::<S>(&boxes.centres[axis]).iter().zip(vectors::<S>(&boxes.reaches[axis]))
        {
            let furthest =
                simd.add_f64s(magnitude(simd, simd.sub_f64s(centre, simd.splat_f64s(x))), reach);
            room = simd.min_f64s(room, simd.sub_f64s(simd.splat_f64s(0.5 * length), furthest));
        }
    }
    if point.period.is_empty() || simd.reduce_min_f64s(room) >= 0.0 {
        tangent_floors(simd, &QueryPoint { period: &[], ..*point }, boxes)
    } else {
        tangent_floors(simd, point, boxes)
    }
}

#[inline(always)]
fn tangent_floors<S: Simd>(simd: S, point: &QueryPoint<'_>, boxes: &Boxes<'_>) -> Lanes {
    let mut squares = [0.0; PANEL];
    for (k, out) in vectors_mut::<S>(&mut squares).iter_mut().enumerate() {
        for axis in 0..point.at.len() {
            let gap = way_to(simd, point, boxes, [axis, k]).0;
            *out = simd.mul_add_e_f64s(gap, gap, *out);
        }
    }
    let [costs, rates] = match point.profile {
        Some(profile) => profile.tangents(&{ squares }),
        None => [squares, [2.0; PANEL]],
    };
    let (slack, mut floors) = (simd.splat_f64s(SLACK), [0.0; PANEL]);
    for (k, out) in vectors_mut::<S>(&mut floors).iter_mut().enumerate() {
        let (cost, rate) = (vectors::<S>(&costs)[k], vectors::<S>(&rates)[k]);
        let (bend, span) = (vectors::<S>(boxes.bends)[k], vectors::<S>(boxes.spans)[k]);
        let mut loss = simd.mul_add_e_f64s(slack, cost, simd.splat_f64s(1e-300));
        for (axis, (slopes, reaches)) in
            boxes.slopes.iter().zip(boxes.reaches).enumerate().take(point.at.len())
        {
            let (gap, is_cut) = way_to(simd, point, boxes, [axis, k]);
            let (mut rise, mut bend, mut span) = (simd.mul_f64s(rate, gap), bend, span);
            if let Some(is_cut) = is_cut {
                // The gap was rounded at the size of the period.
                loss = simd.mul_add_e_f64s(
                    magnitude(simd, rise),
                    simd.splat_f64s(1e-15 * point.period[axis]),
                    loss,
                );
                // Across the cut, the cost has neither its slope nor the bend that the paraboloid relies on.
                let (zero, known) =
                    (simd.splat_f64s(0.0), simd.splat_f64s(f64::from(point.profile.is_none())));
                rise = simd.select_f64s(is_cut, zero, rise);
                bend = simd.select_f64s(
                    is_cut,
                    least_or(simd, simd.sub_f64s(bend, known), zero),
                    bend,
                );
                span = simd.select_f64s(is_cut, simd.splat_f64s(f64::INFINITY), span);
            }
            let (slope, reach) = (vectors::<S>(slopes)[k], vectors::<S>(reaches)[k]);
            let size = simd.add_f64s(magnitude(simd, rise), magnitude(simd, slope));
            let fall =
                simd.mul_add_e_f64s(slack, size, magnitude(simd, simd.sub_f64s(rise, slope)));
            let lowest = least_or(simd, simd.mul_f64s(fall, span), reach);
            loss =
                simd.mul_add_e_f64s(simd.sub_f64s(fall, simd.mul_f64s(bend, lowest)), lowest, loss);
        }
        let floor = simd.sub_f64s(cost, least_or(simd, loss, simd.splat_f64s(0.1 * FAR)));
        *out = least_or(
            simd,
            simd.sub_f64s(floor, vectors::<S>(boxes.offsets)[k]),
            simd.splat_f64s(FAR),
        );
    }
    floors
}

/// The lesser, or `other` if the first is NaN.
#[inline(always)]
fn least_or<S: Simd>(simd: S, first: S::f64s, other: S::f64s) -> S::f64s {
    simd.select_f64s(simd.less_than_f64s(first, other), first, other)
}

/// A bit for each value that is at most `limit`.
#[inline(always)]
pub(super) fn lanes_within<S: Simd>(simd: S, values: &Lanes, limit: f64) -> u32 {
    const BITS: Lanes = {
        let (mut bits, mut lane) = ([1.0; PANEL], 1);
        while lane < PANEL {
            (bits[lane], lane) = (2.0 * bits[lane - 1], lane + 1);
        }
        bits
    };
    let (zero, mut sum) = (simd.splat_f64s(0.0), simd.splat_f64s(0.0));
    for (&values, &bits) in vectors::<S>(values).iter().zip(vectors::<S>(&BITS)) {
        let is_within = simd.less_than_or_equal_f64s(values, simd.splat_f64s(limit));
        sum = simd.add_f64s(sum, simd.select_f64s(is_within, bits, zero));
    }
    // This leaves the whole number in the low bits.
    (simd.reduce_sum_f64s(sum) + (1u64 << 52) as f64).to_bits() as u32
}

/// The box that a floor belongs to.
pub fn lane_of(floor: f64) -> usize {
    floor.to_bits() as usize % PANEL
}

kernel! {
    /// Writes `floors_of` the boxes. The last bits of each tell its lane.
    pub fn find_floors(simd, point: &QueryPoint<'_>, boxes: &Boxes<'_>, floors: &mut Lanes) {
        let found = by_dimension!(point, floors_of(simd, point, boxes));
        for lane in 0..PANEL {
            floors[lane] = f64::from_bits(found[lane].to_bits() & !(PANEL as u64 - 1) | lane as u64);
        }
    }

    /// The least floor above `last`.
    pub fn next_floor(simd, floors: &Lanes, last: f64) -> f64 {
        least_lane(simd, &from_fn(#[inline(always)] |lane| if floors[lane] > last { floors[lane] } else { FAR }))
    }

    /// Writes the costs, and those less the potential, and returns the least of these.
    pub fn reduce_panel(simd, point: &QueryPoint<'_>, points: &[Lanes], potential: &Lanes, out: &mut [Lanes; 2]) -> f64 {
        *out = by_dimension!(point, costs_to(simd, point, points, potential));
        least_lane(simd, &out[1])
    }
}

/// That of pulp has a step that may not be inlined.
#[inline(always)]
fn magnitude<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    simd.and_f64s(x, simd.splat_f64s(f64::from_bits(u64::MAX >> 1)))
}
