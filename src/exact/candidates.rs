//! The few arcs of a long shortlist that are about to enter the basis.
//!
//! Near the optimum few arcs improve the basis, and the search for one costs more than its pivot. Only
//! those of least reduced cost are searched, and they are chosen anew after a few passes' worth of work.

use super::basis::{Arc, Basis};
use super::tuning::{CANDIDATES, SEARCH_BY_LIST, SEARCH_BY_PIVOT};
use crate::geometry::Shortlist;
use crate::simd::lesser;
use std::hint::select_unpredictable;

const SAMPLE: usize = 1024;

pub struct Candidates<'a> {
    arcs: &'a mut [Arc],
    cursor: usize,
    /// Where the last entering arc was.
    slot: usize,
    /// A running mean of the nodes that a pivot visits.
    pivot_work: f64,
    /// The arcs that have been looked at.
    pub searched: usize,
}

impl<'a> Candidates<'a> {
    /// With fresh potentials. If `space` fills up, the rows from `first_row` on come first.
    pub fn gather(basis: &Basis, list: &Shortlist, first_row: usize, space: &'a mut [Arc]) -> Self {
        let (n, parent, potential) = (basis.n, &*basis.parent, &*basis.potential);
        let (cutoff, mut len) = (cutoff(basis, list), 0);
        'rows: for i in (first_row..n).chain(0..first_row) {
            let ((columns, costs), limit) =
                (list.row(i), potential[i] + basis.rounding[i] + cutoff);
            for (&j, &cost) in columns.iter().zip(costs) {
                let (Some(slot), target) = (space.get_mut(len), n + j as usize) else {
                    break 'rows;
                };
                *slot = Arc { source: i as u32, target: target as u32, cost };
                let is_outside = (parent[i] as usize != target) & (parent[target] as usize != i);
                len += usize::from((cost + potential[target] <= limit) & is_outside);
            }
        }
        Self { arcs: &mut space[..len], cursor: 0, slot: usize::MAX, pivot_work: 0.0, searched: 0 }
    }

    /// The best of the next run that has an arc whose reduced cost is negative beyond `floor`, and
    /// beyond `drift` times its rounding.
    pub fn find_entering(&mut self, basis: &Basis, drift: f64, floor: f64) -> Option<(Arc, f64)> {
        let (reduced_cost, len) = (basis.reduced_costs(), self.arcs.len());
        let run =
            8 + (SEARCH_BY_LIST * (len as f64).sqrt() + SEARCH_BY_PIVOT * self.pivot_work) as usize;
        let give_up = self.searched + len;
        while self.searched < give_up {
            let (first, end) = (self.cursor, len.min(self.cursor + run));
            let (mut best, mut at) = (-(floor + 2.0 * drift * basis.least_rounding), usize::MAX);
            for (k, arc) in self.arcs[first..end].iter().enumerate() {
                let reduced = reduced_cost(arc);
                at = select_unpredictable(reduced < best, first + k, at);
                best = lesser(reduced, best);
            }
            (self.cursor, self.searched) =
                (if end == len { 0 } else { end }, self.searched + end - first);
            if let Some(arc) = self.arcs.get_mut(at) {
                if -best
                    > drift
                        * (basis.rounding[arc.source as usize]
                            + basis.rounding[arc.target as usize])
                {
                    self.slot = at;
                    return Some((*arc, best));
                }
                // It would hide the others of its run.
                (arc.cost, self.cursor) = (f64::INFINITY, first);
            }
        }
        None
    }

    /// The arc that has left the tree takes the place of the one that has entered.
    pub fn exchange(&mut self, left: Option<Arc>, work: usize) {
        self.pivot_work += (work as f64 - self.pivot_work) / 16.0;
        if let (Some(slot), Some(left)) = (self.arcs.get_mut(self.slot), left) {
            *slot = left;
        }
    }
}

/// About the reduced cost below which there are as many arcs as are wanted, and at least 0.
fn cutoff(basis: &Basis, list: &Shortlist) -> f64 {
    let (n, listed) = (basis.n, list.len());
    let (mut sample, mut len, mut seen) = ([0.0; SAMPLE], 0, 0);
    let rows = (0..n).step_by(2 * listed / SAMPLE + 1);
    let arcs = rows.flat_map(|i| {
        let (columns, costs) = list.row(i);
        columns.iter().zip(costs).take(32).map(move |(&j, cost)| (i, n + j as usize, cost))
    });
    for (i, target, cost) in arcs.take(SAMPLE) {
        sample[len] = cost + basis.potential[target] - basis.potential[i];
        len +=
            usize::from(basis.parent[i] as usize != target && basis.parent[target] as usize != i);
        seen += 1;
    }
    let wanted = (CANDIDATES * (basis.root() * seen) as f64 / listed as f64) as usize;
    if wanted >= len {
        return f64::INFINITY;
    }
    sample[..len].select_nth_unstable_by(wanted, f64::total_cmp).1.max(0.0)
}
