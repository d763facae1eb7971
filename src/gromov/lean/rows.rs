//! Passes over the rows of the structures themselves, which no features stand in for.

use crate::geometry::{Clouds, Ground, Structure};
use crate::input::Shape;
use crate::plan::Entry;
use crate::runtime::{Allocator, Buffer, Result, Team, sum};
use crate::simd;

/// The rows that a thread takes at a time.
pub const RUN: usize = 16;

/// Three arrays as long as both sides together.
pub type Lines = [Buffer<f64>; 3];

#[derive(Default)]
pub struct Rows {
    lines: Vec<Lines>,
    threads: usize,
}

impl Rows {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        [n, m]: [usize; 2],
        threads: usize,
    ) -> Result<()> {
        self.threads = threads;
        allocator.reserve_many(&mut self.lines, threads, |allocator, _, lines| {
            allocator.reserve_each(lines.each_mut(), n + m)
        })
    }

    /// Those of each thread.
    pub fn lines(&mut self) -> std::slice::IterMut<'_, Lines> {
        self.lines[..self.threads].iter_mut()
    }
}

/// The sum of (A_ik - B_jl)^2 T_ij T_kl over a vertex, term by term.
#[derive(Default)]
pub struct Terms {
    /// Each side's points, in the order of the entries.
    clouds: [Clouds; 2],
    masses: Buffer<f64>,
    sums: Buffer<f64>,
}

impl Terms {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        ground: Ground,
    ) -> Result<()> {
        let len = shape.n + shape.m;
        for (clouds, form) in self.clouds.iter_mut().zip(shape.forms) {
            clouds.reserve(allocator, Shape::of_points(len, len, form.dimension()), ground)?;
        }
        allocator.reserve(&mut self.masses, len)?;
        allocator.reserve(&mut self.sums, len.div_ceil(RUN))
    }

    pub fn sum(
        &mut self,
        (structures, entries): (&[Structure; 2], &[Entry]),
        rows: &mut Rows,
        team: Team<'_>,
    ) -> Result<f64> {
        let (Self { clouds, masses, sums }, simd) = (self, simd::active());
        let node = |side: usize, entry: &Entry| [entry.source, entry.target][side] as usize;
        for (at, entry) in entries.iter().enumerate() {
            masses[at] = entry.mass;
            for (side, clouds) in clouds.iter_mut().enumerate().filter(|(_, clouds)| clouds.d > 0) {
                let point =
                    structures[side].clouds.sources(node(side, entry)..node(side, entry) + 1);
                (0..2).for_each(|copy| clouds.assign(copy, at, point));
            }
        }
        let sums = &mut sums[..entries.len().div_ceil(RUN)];
        team.pass(
            rows.lines(),
            sums.iter_mut().enumerate(),
            |_, [first, second, spare], (run, out)| {
                *out = 0.0;
                // The structures are symmetric, so each pair of entries is taken once.
                for (at, entry) in entries.iter().enumerate().skip(run * RUN).take(RUN) {
                    for (side, line) in
                        [&mut first[..=at], &mut second[..=at]].into_iter().enumerate()
                    {
                        if clouds[side].d > 0 {
                            clouds[side].fill(at..at + 1, 0..at + 1, line);
                        } else {
                            let row = structures[side].row(node(side, entry), false, spare);
                            line.iter_mut()
                                .zip(entries)
                                .for_each(|(out, other)| *out = row[node(side, other)]);
                        }
                    }
                    first[..=at]
                        .iter_mut()
                        .zip(&**second)
                        .for_each(|(x, y)| *x = (*x - y) * (*x - y));
                    *out += entry.mass
                        * (entry.mass * first[at] + 2.0 * simd.dot(&first[..at], masses));
                }
                Ok(())
            },
        )?;
        Ok(sum(sums.iter().copied()))
    }
}
