//! A kernel between two distributed clouds. If it is stored, each rank holds its own rows against
//! all the targets; otherwise every pass sends the points round the ranks.

use super::super::tuning::{ONLINE_SINGLE_ERROR, STORED_SINGLE_ERROR};
use super::operator::{Accuracy, Kernel, Pass};
use super::ring_gradient::RingGradient;
use super::rows;
use crate::distributed::{Ring, Visit};
use crate::geometry::{BandSpace, Bands, BlockVisitor, Clouds, Combine, Ground, Passes, Problem};
use crate::input::{Inputs, Shape};
use crate::plan::{Gibbs, ScaledKernel, Stored};
use crate::runtime::{Allocator, Buffer, Result, Team, lock, unlocked};
use crate::simd::{self, Real};
use bytemuck::cast_slice_mut;
use faer::MatMut;
use std::sync::Mutex;

#[derive(Default)]
pub struct RingKernel {
    /// Locked, because gradients are computed through a shared workspace.
    ring: Mutex<(Ring, RingGradient)>,
    /// On the squared distances among all ranks' points.
    bound: f64,
    is_stored: bool,
    matrix: ScaledKernel,
    /// For a sweep over all the columns.
    bands: BandSpace,
    columns: Buffer<f64>,
}

impl RingKernel {
    /// `entries` is present if they are stored, and tells whether only in f32.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (shape, entries): (Shape, Option<bool>),
        ground: Ground,
        threads: usize,
    ) -> Result<()> {
        self.is_stored = entries.is_some();
        if let Some(is_single) = entries {
            let rows = Shape { m: shape.whole().m, ..shape };
            self.matrix.reserve(allocator, rows, is_single)?;
            self.bands.reserve(allocator, rows, threads)?;
            allocator.reserve(&mut self.columns, rows.m)?;
        }
        let (ring, gradient) = unlocked(&mut self.ring);
        ring.reserve(allocator, shape, ground, threads)?;
        gradient.reserve(allocator, shape)
    }

    pub fn add_gradient(
        &self,
        plan: &Gibbs,
        side: usize,
        team: Team<'_>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        let (ring, gradient) = &mut *lock(&self.ring);
        gradient.add((ring, plan), side, team, out)
    }

    fn ring(&mut self) -> &mut Ring {
        &mut unlocked(&mut self.ring).0
    }

    /// One round finds the rows' minima, and a second writes the entries.
    fn write_entries<T: Real>(&mut self, pass: &mut Pass<'_, '_>) -> Result<()> {
        let (rate, Pass { team, masses, offsets, least, .. }) = (1.0 / pass.epsilon, pass);
        let (ring, matrix) = (&mut unlocked(&mut self.ring).0, &mut self.matrix);
        least.copy_from_slice(ring.soft_min(*team, (0, 0.0), offsets)?);
        let width = matrix.v.len();
        ring.circuit.round(*team, 0, offsets, |Visit { problem, carried, first }| {
            let bands =
                problem.bands.split_at(cast_slice_mut::<f64, T>(&mut matrix.words), |i| i * width);
            problem.each_row(*team, bands, Combine::Nothing, |row, band, scratch| {
                let entries = &mut band[row.in_band * width + first..][..carried.len()];
                if masses.weights[row.index] == 0.0 {
                    return entries.fill(T::zeroed());
                }
                let (reduced, _) = row.reduce(carried, scratch.reduced);
                simd::active().decay(reduced, least[row.index], rate, entries, &[]);
            })
        })
    }
}

impl Passes for RingKernel {
    fn soft_minima(
        &mut self,
        (team, _): (Team<'_>, &Problem<'_>),
        of: (usize, f64),
        offsets: &[f64],
    ) -> Result<Option<&[f64]>> {
        self.ring().soft_min(team, of, offsets).map(Some)
    }

    fn each_block(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        visit: BlockVisitor<'_>,
    ) -> Result<()> {
        self.ring().circuit.round(team, 0, problem.b, |Visit { problem, carried, first }| {
            visit(problem, carried, first)
        })
    }
}

impl Kernel for RingKernel {
    fn name(&self) -> &'static str {
        if self.is_stored { "stored ring kernel" } else { "online ring kernel" }
    }

    fn load(&mut self, _: &mut Problem<'_>, inputs: &Inputs<'_>) -> Result<()> {
        (self.bound, self.matrix.is_stale) = (self.ring().load(inputs)?, !self.is_stored);
        Ok(())
    }

    fn prepare(&mut self, _: &mut Problem<'_>, accuracy: Accuracy) -> Option<f64> {
        self.ring().is_tiled = accuracy.allows(self.bound);
        Some(if self.is_stored { STORED_SINGLE_ERROR } else { ONLINE_SINGLE_ERROR })
    }

    fn rebuild(&mut self, mut pass: Pass<'_, '_>, _: bool) -> Result<Option<f64>> {
        if !self.is_stored {
            return rows::by_soft_minima(self, pass).map(|()| None);
        }
        self.matrix.is_single = pass.is_single;
        if pass.is_single {
            self.write_entries::<f32>(&mut pass)
        } else {
            self.write_entries::<f64>(&mut pass)
        }?;
        pass.sums.fill(0.0);
        self.sweep(pass).map(|()| None)
    }

    /// The scalings and the column sums are whole for its length; no point is.
    fn sweep(&mut self, pass: Pass<'_, '_>) -> Result<()> {
        let Pass { team, masses, x, least, sums, columns, .. } = pass;
        let (ranks, m) = (team.ranks(), self.matrix.v.len());
        let (own, v) = (self.ring().circuit.own(1, ranks.own()), &mut self.matrix.v);
        v.fill(0.0);
        v[own.clone()].copy_from_slice(&x[..own.len()]);
        ranks.sum(v);
        simd::active().exp(v);
        let (bands, matrix) = (Bands::new(Shape::of_points(sums.len(), m, 0)), &self.matrix);
        self.bands.run(
            team,
            (bands, m, ranks),
            bands.split(sums),
            Combine::Sum(&mut self.columns),
            |_, rows, sums, _, scratch| {
                masses.scale_band((matrix, rows), least, sums, scratch.totals);
                Ok(())
            },
        )?;
        columns.fill(0.0);
        columns.iter_mut().zip(own).for_each(|(out, j)| *out = self.columns[j] * matrix.v[j]);
        Ok(())
    }

    fn matrix(&self) -> Option<&ScaledKernel> {
        (!self.matrix.is_stale).then_some(&self.matrix)
    }

    fn matrix_mut(&mut self) -> Option<&mut ScaledKernel> {
        (!self.matrix.is_stale).then_some(&mut self.matrix)
    }

    fn cost(
        &mut self,
        _: &mut Problem<'_>,
        team: Team<'_>,
        plan: &Gibbs,
        _: &mut [f64],
    ) -> Result<f64> {
        self.ring().price(team, plan.epsilon, [&plan.factors, &plan.least, &plan.offsets])
    }

    fn plan<'a>(&'a self, _: &'a Gibbs, _: Option<&'a Clouds>) -> Option<Stored<'a>> {
        self.matrix().map(Stored::Scaled)
    }
}
