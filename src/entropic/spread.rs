//! What Sinkhorn needs on ranks beyond sums and soft minima: symmetric steps, a stored kernel of
//! this rank's rows against all of a spread target, and the pull of its plan.

use super::scaling::{ABSORB, Scaling, ScalingSpace};
use super::sweep::RowMasses;
use crate::geometry::{BandSpace, Bands, Combine, Ring, Visit};
use crate::input::Shape;
use crate::plan::{Gibbs, Implicit, Stored};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{self, Real};
use bytemuck::{cast_slice, cast_slice_mut};
use faer::MatMut;

/// What a sweep of such a kernel needs.
#[derive(Default)]
pub struct Wide {
    bands: BandSpace,
    columns: Buffer<f64>,
}

impl Wide {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        threads: usize,
    ) -> Result<()> {
        self.bands.reserve(allocator, shape, threads)?;
        allocator.reserve(&mut self.columns, shape.m)
    }
}

impl Scaling<'_, '_> {
    /// Moves g half way to f. For a measure against itself that about halves the error, however
    /// loosely its points are tied, where one process would need its Newton steps.
    pub(super) fn mirror_step(&mut self) -> Result<()> {
        self.update_source();
        let (ScalingSpace { a, b, x, offsets: steps, .. }, [rows, columns]) =
            (&mut *self.space, self.problem.ranks());
        let first = if columns.exist() { 0 } else { self.problem.parts[0].first };
        steps.fill(0.0);
        for (j, (f, _)) in
            (first..).zip(self.potentials.f.iter().zip(&**a)).filter(|(_, (_, a))| **a > 0.0)
        {
            steps[j] = 0.5 * ((f - self.potentials.g[j]) / self.epsilon - x[j]);
        }
        rows.only_if(!columns.exist()).sum(steps);
        let common = columns.total(simd::active().dot(steps, b));
        for ((x, step), _) in x.iter_mut().zip(&**steps).zip(&**b).filter(|(_, b)| **b > 0.0) {
            *x += (step - common).clamp(-ABSORB, ABSORB);
        }
        self.sweep()
    }

    /// One round finds the rows' minima, and a second writes the kernel.
    pub(super) fn rebuild_round<T: Real>(&mut self) -> Result<()> {
        let (Some(kernel), Some(ring)) = (&mut self.stored, &mut self.problem.ring) else {
            return Ok(());
        };
        let ScalingSpace { a, offsets, least, sums, .. } = &mut *self.space;
        let (team, width, rate) = (self.team, kernel.v.len(), 1.0 / self.epsilon);
        let weights = RowMasses::new(self.proxes, [a, self.problem.a], self.epsilon).weights;
        least.copy_from_slice(ring.soft_min(team, (0, 0.0), offsets)?);
        kernel.is_single = self.is_single;
        ring.circuit.round(team, 0, offsets, |Visit { problem, carried, first }| {
            let bands =
                problem.bands.split_at(cast_slice_mut::<f64, T>(&mut kernel.words), |i| i * width);
            problem.each_row(team, bands, Combine::Nothing, |row, band, scratch| {
                let entries = &mut band[row.in_band * width + first..][..carried.len()];
                if weights[row.index] == 0.0 {
                    return entries.fill(T::zeroed());
                }
                let (reduced, _) = row.reduce(carried, scratch.reduced);
                simd::active().decay(reduced, least[row.index], rate, entries, &[]);
            })
        })?;
        sums.fill(0.0);
        self.sweep_wide::<T>()
    }

    /// The scalings and the column sums are whole for its length; no point is.
    pub(super) fn sweep_wide<T: Real>(&mut self) -> Result<()> {
        let (Some(kernel), Some(ring)) = (&mut self.stored, &self.problem.ring) else {
            return Ok(());
        };
        let ScalingSpace { a, x, columns, least, sums, wide, .. } = &mut *self.space;
        let (ranks, m) = (self.team.ranks(), kernel.v.len());
        let own = ring.circuit.own(1, ranks.own());
        kernel.v.fill(0.0);
        kernel.v[own.clone()].copy_from_slice(&x[..own.len()]);
        ranks.sum(&mut kernel.v);
        simd::active().exp(&mut kernel.v);
        let masses = RowMasses::new(self.proxes, [a, self.problem.a], self.epsilon);
        let (bands, least, kernel) =
            (Bands::new(Shape::of_points(a.len(), m, 0)), &**least, &**kernel);
        wide.bands.run(
            self.team,
            (bands, m, ranks),
            bands.split(sums),
            Combine::Sum(&mut wide.columns),
            |_, rows, sums, _, scratch| {
                let band = &cast_slice::<f64, T>(&kernel.words)[rows.start * m..rows.end * m];
                masses.scale_band((band, rows), &kernel.v, least, sums, scratch.totals);
                Ok(())
            },
        )?;
        columns.fill(0.0);
        columns.iter_mut().zip(own).for_each(|(out, j)| *out = wide.columns[j] * kernel.v[j]);
        Ok(())
    }
}

/// A plan in the form exp((p_i + q_j - C_ij) / epsilon), which serves either side as the rows.
#[derive(Default)]
pub struct RingGradient {
    block: Gibbs,
    exponents: [Buffer<f64>; 2],
}

impl RingGradient {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let [n, m] = shape.distributed.unwrap_or_default().largest;
        self.block.reserve(allocator, Shape::of_points(shape.n.max(shape.m), n.max(m), 0))?;
        self.exponents
            .iter_mut()
            .zip(shape.counts())
            .try_for_each(|(own, len)| allocator.reserve(own, len))
    }

    /// Adds the derivative by this rank's points of one side to `out`.
    pub fn add(
        &mut self,
        (ring, plan): (&mut Ring, &Gibbs),
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let Self { block, exponents } = self;
        for ((out, least), factor) in exponents[0].iter_mut().zip(&*plan.least).zip(&*plan.factors)
        {
            *out = least + plan.epsilon * factor.ln();
        }
        exponents[1].copy_from_slice(&plan.offsets);
        for ((factor, least), &own) in
            block.factors.iter_mut().zip(&mut *block.least).zip(&*exponents[side])
        {
            (*factor, *least) = (f64::from(own.is_finite()), own);
        }
        block.epsilon = plan.epsilon;
        ring.circuit.round(
            team,
            side,
            &exponents[1 - side],
            |Visit { problem, carried, .. }| {
                block.offsets[..carried.len()].copy_from_slice(carried);
                let clouds = problem.clouds().expect("a ring is of points");
                Stored::Implicit(Implicit { plan: block, clouds, axes: None }).add_gradient(
                    clouds,
                    0,
                    team,
                    out.as_mut(),
                )
            },
        )
    }
}
