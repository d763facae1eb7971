//! Sums of exp((potential - cost) / epsilon) over the points that matter to them (Schmitzer).
//!
//! A term that lies a margin above the least is left out. Each is then below exp(-margin) of the sum,
//! so the number of points bounds what they hold together.

use super::bounds::BoundingHierarchy;
use super::points::Clouds;
use crate::runtime::{Result, Team};
use crate::simd::{self, FAR, Lanes, PANEL, Walk};

/// Boxes in more dimensions than this seldom leave out anything.
pub const MAX_TRUNCATED_DIMENSION: usize = 8;
/// The panels whose terms are taken together, on the stack.
const BATCH: usize = 3 * PANEL;
/// The points that a thread takes at a time.
pub const QUERIES: usize = 256;

/// The margin, in epsilons, at which a sum over `len` points leaves out at most this share.
pub fn margin_for(len: usize, share: f64) -> f64 {
    (len as f64 / share.max(0.25 * f64::EPSILON)).ln()
}

impl Clouds {
    /// A point of few dimensions, as a search takes it.
    #[inline]
    pub fn query<'a>(
        &self,
        side: usize,
        k: usize,
        out: &'a mut [f64; MAX_TRUNCATED_DIMENSION],
    ) -> &'a [f64] {
        out.iter_mut().zip(self.point(side, k)).for_each(|(out, x)| *out = x);
        &out[..self.d]
    }
}

impl BoundingHierarchy {
    /// Takes all the points of one side.
    pub fn arrange_side(&mut self, clouds: &Clouds, side: usize, team: Team<'_>) -> Result<()> {
        let coordinate = |k, axis| clouds.coordinate(side, k, axis);
        self.arrange(0..clouds.counts()[side], (clouds.d, coordinate), clouds.ground, team)
    }

    /// Shows `visit` each panel that has a cost less potential of at most `limit`: its first place in
    /// the order, its costs, and those less the potential.
    pub fn each_below(&self, from: &[f64], limit: f64, mut visit: impl FnMut(usize, &[Lanes; 2])) {
        let (simd, tree, point, d) = (simd::active(), self.tree(), &self.seen_from(from), self.d);
        let (mut walk, mut panels, mut found) = (Walk::default(), [0; BATCH], [[0.0; PANEL]; 2]);
        let limit = limit.min(0.5 * FAR);
        loop {
            let len = simd.walk(tree, point, limit, &mut walk, &mut panels);
            for panel in panels[..len].iter().map(|&panel| panel as usize) {
                let points = &tree.points[panel * d..][..d];
                if simd.reduce_panel(point, points, &self.potential[panel], &mut found) <= limit {
                    visit(panel * PANEL, &found);
                }
            }
            if len + PANEL <= BATCH {
                return;
            }
        }
    }

    /// The soft minimum of cost less potential, or +inf if no point has a potential.
    pub fn soft_min(&self, from: &[f64], [epsilon, margin]: [f64; 2]) -> f64 {
        let (simd, least) = (simd::active(), self.least(from));
        if least >= 0.5 * FAR {
            return f64::INFINITY;
        }
        let (mut reduced, mut terms, mut len, mut sum) =
            ([[0.0; PANEL]; PANEL], [0.0; PANEL * PANEL], 0, 0.0);
        let mut add = |reduced: &[Lanes]| {
            let terms = &mut terms[..reduced.len() * PANEL];
            simd.decay(reduced.as_flattened(), least, 1.0 / epsilon, terms, &[]);
            sum += simd.total(terms);
        };
        self.each_below(from, least + margin * epsilon, |_, [_, own]| {
            (reduced[len], len) = (*own, (len + 1) % PANEL);
            if len == 0 {
                add(&reduced);
            }
        });
        add(&reduced[..len]);
        least - epsilon * sum.ln()
    }

    /// `soft_min` from every point of one side.
    pub fn soft_minima(
        &self,
        (clouds, side): (&Clouds, usize),
        scales: [f64; 2],
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        team.each(out.chunks_mut(QUERIES).enumerate(), |(run, out)| {
            let from = &mut [0.0; MAX_TRUNCATED_DIMENSION];
            for (k, out) in (run * QUERIES..).zip(out) {
                *out = self.soft_min(clouds.query(side, k, from), scales);
            }
        })
    }
}
