//! The Newton direction of the quadratic semi-dual, by preconditioned conjugate gradients.
//!
//! The Hessian is the Laplacian that joins the columns in the support of each row.

use crate::geometry::Problem;
use crate::input::Shape;
use crate::numeric::DualPoint;
use crate::plan::Entry;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;
use crate::sweeps::Preconditioner;

const MAX_STEPS: usize = 60;
/// A gradient that a step changes by a smaller share is steady.
const STEADY: f64 = 0.3;

#[derive(Default)]
pub struct Newton {
    pub direction: Buffer<f64>,
    preconditioner: Preconditioner,
    pub counts: Buffer<f64>,
    /// Each column's own factor of the damping, and its gradient at the last step.
    brakes: Buffer<f64>,
    last: Buffer<f64>,
    /// The least of those factors.
    least_brake: f64,
    diagonal: Buffer<f64>,
    residual: Buffer<f64>,
    search: Buffer<f64>,
    work: Buffer<f64>,
}

impl Newton {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let Self {
            direction,
            preconditioner,
            counts,
            brakes,
            last,
            diagonal,
            residual,
            search,
            work,
            ..
        } = self;
        allocator
            .reserve_each([direction, brakes, last, diagonal, residual, search, work], shape.m)?;
        allocator.reserve(counts, shape.n)?;
        preconditioner.reserve(allocator, shape)
    }

    /// Unless it `eases`, all columns are damped alike from here on.
    pub fn begin(&mut self, eases: bool) {
        self.least_brake = if eases { 1e-12 } else { 1.0 };
        self.brakes.fill(1.0);
        self.last.fill(0.0);
    }

    /// A light column may have far to go while a kink elsewhere keeps the damping high. So a
    /// column is damped less for as long as its gradient is steady.
    fn ease(&mut self, gradient: &[f64]) {
        for ((brake, last), &now) in self.brakes.iter_mut().zip(&mut *self.last).zip(gradient) {
            let is_steady = (now - *last).abs() < STEADY * last.abs();
            (*brake, *last) =
                ((*brake * if is_steady { 0.5 } else { 4.0 }).clamp(self.least_brake, 1.0), now);
        }
    }

    /// Solves (Hessian + damping) direction = gradient, until the residual has fallen by `accuracy`.
    pub fn solve(
        &mut self,
        problem: &Problem<'_>,
        team: Team<'_>,
        support: &[Entry],
        gradient: &[f64],
        [damping, accuracy]: [f64; 2],
    ) -> Result<()> {
        self.ease(gradient);
        let Self {
            direction,
            preconditioner,
            counts,
            brakes,
            diagonal,
            residual,
            search,
            work,
            ..
        } = self;
        let (simd, rows) = (simd::active(), || support.chunk_by(|p, q| p.source == q.source));
        let damping = |brake: &f64| (damping * brake).max(1e-13);
        diagonal.iter_mut().zip(&**brakes).for_each(|(out, brake)| *out = damping(brake));
        counts.fill(0.0);
        support.iter().for_each(|entry| diagonal[entry.target as usize] += 1.0);
        work.fill(0.0);
        support.iter().for_each(|entry| work[entry.target as usize] = 1.0);
        preconditioner.begin(problem);
        let mut remaining = rows().peekable();
        for (band, mut lists) in
            problem.bands.ranges().zip(preconditioner.largest.split(problem.bands))
        {
            while let Some(row) = remaining.next_if(|row| band.contains(&(row[0].source as usize)))
            {
                let (i, mut list) =
                    (row[0].source as usize, lists.row(row[0].source as usize - band.start));
                counts[i] = row.len() as f64;
                let kept = row.iter().cycle().skip(i % row.len()).take(list.slots().min(row.len()));
                kept.for_each(|entry| list.push(entry.target as usize, 1.0));
            }
        }
        preconditioner.factor(
            (team, Default::default()),
            (counts, None),
            DualPoint {
                dual: 0.0,
                columns: diagonal,
                wanted: diagonal,
                curvature: &[],
                ranks: Default::default(),
            },
            1e-13,
        )?;
        direction.fill(0.0);
        search.fill(0.0);
        // A light column that nothing reaches would only jump in and out, until its weight matters.
        let negligible = 0.1 * simd.magnitude(gradient) / gradient.len() as f64;
        for ((out, &slope), &degree) in residual.iter_mut().zip(gradient).zip(&**work) {
            *out = if degree == 0.0 && slope < negligible { 0.0 } else { slope };
        }
        let (goal, mut last) = (accuracy * simd.magnitude(gradient), f64::INFINITY);
        for _ in 0..MAX_STEPS {
            work.copy_from_slice(residual);
            preconditioner.inverse.solve(work);
            let size = simd.dot(work, residual);
            search.iter_mut().zip(&**work).for_each(|(p, z)| *p = z + size / last * *p);
            work.iter_mut()
                .zip(&**search)
                .zip(&**brakes)
                .for_each(|((out, p), brake)| *out = damping(brake) * p);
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
        Ok(())
    }
}
