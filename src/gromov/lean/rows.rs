//! Passes over the rows of the structures themselves, which no features stand in for.

use crate::geometry::Structure;
use crate::plan::Entry;
use crate::runtime::{Allocator, Buffer, Result, Team, sum};

/// The rows that a thread takes at a time.
pub const RUN: usize = 16;

/// Three arrays as long as the longer side.
pub type Lines = [Buffer<f64>; 3];

#[derive(Default)]
pub struct Rows {
    lines: Vec<Lines>,
    threads: usize,
    sums: Buffer<f64>,
}

impl Rows {
    pub fn reserve(&mut self, allocator: &mut Allocator, [n, m]: [usize; 2], threads: usize) -> Result<()> {
        self.threads = threads;
        allocator.reserve(&mut self.sums, (n + m).div_ceil(RUN))?;
        allocator.reserve_many(&mut self.lines, threads, |allocator, _, lines| allocator.reserve_each(lines.each_mut(), n.max(m)))
    }

    /// Those of each thread.
    pub fn lines(&mut self) -> std::slice::IterMut<'_, Lines> {
        self.lines[..self.threads].iter_mut()
    }

    /// The sum of (A_ik - B_jl)^2 T_ij T_kl, term by term.
    pub fn structure_cost(&mut self, structures: &[Structure; 2], entries: &[Entry], team: Team<'_>) -> Result<f64> {
        let sums = &mut self.sums[..entries.len().div_ceil(RUN)];
        team.pass(self.lines[..self.threads].iter_mut(), sums.iter_mut().enumerate(), |_, [first, second, _], (run, out)| {
            *out = 0.0;
            // The structures are symmetric, so each pair of entries is taken once.
            for (at, entry) in entries.iter().enumerate().skip(run * RUN).take(RUN) {
                let own = structures[0].row(entry.source as usize, false, first);
                let other = structures[1].row(entry.target as usize, false, second);
                let term = |e: &Entry| e.mass * (own[e.source as usize] - other[e.target as usize]).powi(2);
                *out += entry.mass * (term(entry) + 2.0 * entries[..at].iter().map(term).sum::<f64>());
            }
            Ok(())
        })?;
        Ok(sum(sums.iter().copied()))
    }
}
