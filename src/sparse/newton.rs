//! The Newton direction of the quadratic semi-dual, by preconditioned conjugate gradients.
//!
//! The Hessian is the Laplacian that joins the columns in the support of each row.

use crate::entropic::{Cholesky, KEPT, Point};
use crate::geometry::{Problem, Shape};
use crate::plan::Entry;
use crate::runtime::{Buffer, Result, Room, Team};
use crate::simd;

const MAX_STEPS: usize = 60;

#[derive(Default)]
pub struct Newton {
    pub direction: Buffer<f64>,
    cholesky: Cholesky,
    pub counts: Buffer<f64>,
    diagonal: Buffer<f64>,
    residual: Buffer<f64>,
    search: Buffer<f64>,
    work: Buffer<f64>,
}

impl Newton {
    pub fn fit(&mut self, room: &mut Room, shape: Shape) -> Result<()> {
        let Self { direction, cholesky, counts, diagonal, residual, search, work } = self;
        room.fit_each([direction, diagonal, residual, search, work], shape.m)?;
        room.fit(counts, shape.n)?;
        cholesky.fit(room, shape)
    }

    /// Solves (Hessian + damping) direction = gradient, until the residual has fallen by `accuracy`.
    pub fn solve(
        &mut self,
        problem: &Problem<'_>,
        team: Team<'_>,
        support: &[Entry],
        gradient: &[f64],
        [damping, accuracy]: [f64; 2],
    ) {
        let Self { direction, cholesky, counts, diagonal, residual, search, work } = self;
        let (simd, rows) = (simd::active(), || support.chunk_by(|p, q| p.source == q.source));
        diagonal.fill(damping);
        counts.fill(0.0);
        support.iter().for_each(|entry| diagonal[entry.target as usize] += 1.0);
        cholesky.largest.allot(problem, KEPT);
        let mut remaining = rows().peekable();
        for (band, mut lists) in problem.bands.ranges().zip(cholesky.largest.split(problem.bands)) {
            while let Some(row) = remaining.next_if(|row| band.contains(&(row[0].source as usize)))
            {
                let (i, mut list) =
                    (row[0].source as usize, lists.row(row[0].source as usize - band.start));
                counts[i] = row.len() as f64;
                let kept = row.iter().cycle().skip(i % row.len()).take(list.slots().min(row.len()));
                kept.for_each(|entry| list.push(entry.target as usize, 1.0));
            }
        }
        cholesky.factor(
            team,
            counts,
            Point { dual: 0.0, columns: diagonal, wanted: diagonal, give: &[] },
            1e-13,
        );
        direction.fill(0.0);
        search.fill(0.0);
        residual.copy_from_slice(gradient);
        let (goal, mut last) = (accuracy * simd.magnitude(gradient), f64::INFINITY);
        for _ in 0..MAX_STEPS {
            work.copy_from_slice(residual);
            cholesky.solve(work);
            let size = simd.dot(work, residual);
            search.iter_mut().zip(&**work).for_each(|(p, z)| *p = z + size / last * *p);
            work.iter_mut().zip(&**search).for_each(|(out, p)| *out = damping * p);
            for row in rows().filter(|row| row.len() > 1) {
                let mean = row.iter().map(|entry| search[entry.target as usize]).sum::<f64>()
                    / row.len() as f64;
                row.iter().for_each(|entry| {
                    work[entry.target as usize] += search[entry.target as usize] - mean
                });
            }
            let length = size / simd.dot(work, search);
            if !length.is_finite() {
                break;
            }
            simd.add_scaled(length, search, direction);
            simd.add_scaled(-length, work, residual);
            if simd.magnitude(residual) <= goal || team.poll().is_some() {
                break;
            }
            last = size;
        }
    }
}
