//! The kernels of a truncated row: the walk to the panels of targets that matter, and their sums.

use super::boxes::{by_dimension, costs_to, floors_of, lanes_within, least_lane};
use super::lanes::widen;
use super::{Boxes, Lanes, PANEL, QueryPoint, Real};
use pulp::Simd;

/// A box of one tier holds `PANEL` of the tier below, so this many cover every measure.
pub const MAX_TIERS: usize = 8;

/// Nested boxes, and the panels of points in them.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub boxes: &'a [Lanes],
    /// Where each tier's panels of boxes begin, up to the tier that has only one.
    pub starts: &'a [usize],
    pub points: &'a [Lanes],
}

/// How far a walk down a tree has come. By default it has not begun.
#[derive(Default)]
pub struct Walk {
    /// For each tier below the top, the panel above it and the boxes there that are still to be opened.
    pending: [(u32, u32); MAX_TIERS],
    has_begun: bool,
}

/// The offsets of the targets, and for each panel by how much more than that it is sought.
#[derive(Clone, Copy)]
pub struct Offsets<'a> {
    pub values: &'a [Lanes],
    pub lifts: &'a [f64],
}

/// The panels that a row keeps, with their costs less offsets. `costs` may be empty.
pub struct Kept<'a> {
    pub panels: &'a mut [u32],
    pub reduced: &'a mut [Lanes],
    pub costs: &'a mut [Lanes],
}

#[inline(always)]
fn walk_in<S: Simd>(
    simd: S,
    tree: Tree<'_>,
    point: &QueryPoint<'_>,
    limit: f64,
    walk: &mut Walk,
    out: &mut [u32],
) -> usize {
    let (d, top, mut len) = (point.at.len(), tree.starts.len() - 1, 0);
    if !std::mem::replace(&mut walk.has_begun, true) {
        walk.pending[top] = (0, 1);
    }
    let mut tier = 0;
    while tier <= top && len + PANEL <= out.len() {
        let (parent, open) = walk.pending[tier];
        if open == 0 {
            tier += 1;
            continue;
        }
        walk.pending[tier].1 = open & (open - 1);
        let index = parent * PANEL as u32 + open.trailing_zeros();
        let boxes =
            Boxes::of(&tree.boxes[(tree.starts[tier] + index as usize) * Boxes::fields(d)..], d);
        let mut near = lanes_within(simd, &floors_of(simd, point, &boxes), limit);
        if tier > 0 {
            tier -= 1;
            walk.pending[tier] = (index, near);
            continue;
        }
        // Four at a time, since the end of a shorter loop is hard to predict.
        let (slots, count) =
            (out[len..len + PANEL].as_chunks_mut::<4>().0, near.count_ones() as usize);
        for slots in &mut slots[..count.div_ceil(4)] {
            for slot in slots {
                (*slot, near) =
                    (index * PANEL as u32 + near.trailing_zeros(), near & near.wrapping_sub(1));
            }
        }
        len += count;
    }
    len
}

#[inline(always)]
fn keep_in<S: Simd>(
    simd: S,
    (tree, offsets): (Tree<'_>, Offsets<'_>),
    point: &QueryPoint<'_>,
    limit: f64,
    kept: Kept<'_>,
) -> (usize, f64, u32) {
    let (d, mut len, mut least, mut best) = (point.at.len(), 0, f64::INFINITY, 0);
    for at in 0..kept.panels.len() {
        let panel = kept.panels[at];
        let [costs, reduced] = costs_to(
            simd,
            point,
            &tree.points[panel as usize * d..][..d],
            &offsets.values[panel as usize],
        );
        let own = least_lane(simd, &reduced);
        (kept.panels[len], kept.reduced[len]) = (panel, reduced);
        if let Some(out) = kept.costs.get_mut(len) {
            *out = costs;
        }
        (least, best) = std::hint::select_unpredictable(own < least, (own, panel), (least, best));
        len += usize::from(own - offsets.lifts[panel as usize] <= limit);
    }
    (len, least, best)
}

kernel! {
    /// Lists the next panels whose box may hold a cost less potential of at most `limit`, and returns
    /// their number. The walk has ended if that leaves `PANEL` slots free.
    pub fn walk(simd, tree: Tree<'_>, point: &QueryPoint<'_>, limit: f64, state: &mut Walk, out: &mut [u32]) -> usize {
        by_dimension!(point, walk_in(simd, tree, point, limit, state, out))
    }

    /// Keeps those of the listed panels that do hold one. Returns their number, the least cost less
    /// offset, and the panel of that.
    pub fn keep_panels(simd, targets: (Tree<'_>, Offsets<'_>), point: &QueryPoint<'_>, limit: f64, kept: Kept<'_>) -> (usize, f64, u32) {
        by_dimension!(point, keep_in(simd, targets, point, limit, kept))
    }

    /// totals[panel] += factor * entries.
    pub fn add_panels<T: Real>(simd, factor: f64, panels: &[u32], entries: &[[T; PANEL]], totals: &mut [Lanes]) {
        for (&panel, entries) in panels.iter().zip(entries) {
            for (k, total) in S::as_mut_simd_f64s(&mut totals[panel as usize]).0.iter_mut().enumerate() {
                *total = simd.mul_add_e_f64s(simd.splat_f64s(factor), widen::<S, T>(&entries[k * S::F64_LANES..]), *total);
            }
        }
    }
}
