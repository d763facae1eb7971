//! The passes of Sinkhorn: over the cost, to build the kernel, and over the kernel.

use super::prox::{Marginal, MarginalProx};
use super::scaling::{DORMANT, Scaling, ScalingSpace};
use crate::geometry::{Combine, Scratch, offsets};
use crate::plan::Gibbs;
use crate::runtime::{Result, sum};
use crate::simd::{self, Level, Real};
use bytemuck::{cast_slice, cast_slice_mut};
use std::ops::Range;

/// Runs a generic method in the type of the kernel's entries.
macro_rules! in_stored_type {
    ($scaling:ident.$method:ident($($argument:expr)?)) => {
        if $scaling.is_single { $scaling.$method::<f32>($($argument)?) } else { $scaling.$method::<f64>($($argument)?) }
    };
}
pub(super) use in_stored_type;

/// The mass that a pass gives each row.
#[derive(Clone, Copy)]
pub struct RowMasses<'a> {
    pub weights: &'a [f64],
    prox: Option<MarginalProx>,
    epsilon: f64,
}

impl<'a> RowMasses<'a> {
    /// `weights` are those of the last pass, and `given` those of the problem.
    pub fn new(
        proxes: Option<[MarginalProx; 2]>,
        [weights, given]: [&'a [f64]; 2],
        epsilon: f64,
    ) -> Self {
        let prox = proxes.map(|[rows, _]| rows).filter(|prox| prox.marginal != Marginal::Fixed);
        Self { weights: if prox.is_some() { given } else { weights }, prox, epsilon }
    }

    /// The row's mass over its weight.
    #[inline]
    fn density(&self, least: f64, sum: f64) -> f64 {
        self.prox.map_or(1.0, |prox| prox.log_density(least - self.epsilon * sum.ln()).exp())
    }

    /// What scales a row of the kernel to its mass.
    #[inline]
    pub fn factor(&self, i: usize, least: f64, sum: f64) -> f64 {
        Level::row_factor(self.weights[i] * self.density(least, sum), sum)
    }

    /// Both half-steps on these rows of a dense kernel.
    #[inline]
    pub fn scale_band<T: Real>(
        &self,
        (band, rows): (&[T], Range<usize>),
        v: &[f64],
        least: &[f64],
        sums: &mut [f64],
        totals: &mut [f64],
    ) {
        let density = |k: usize, sum: f64| self.density(least[rows.start + k], sum);
        let reweighted = (&self.weights[rows.clone()], self.prox.map(|_| &density as _));
        simd::active().scaling_pass(band, v, reweighted, sums, totals);
    }
}

impl Scaling<'_, '_> {
    /// Evaluates the dual from the cost, and stores the kernel if there is room for one, in which
    /// case x must be zero. Each row's minimum is taken out first, so no epsilon overflows.
    pub(super) fn rebuild(&mut self) -> Result<()> {
        self.last_whole.iter_mut().for_each(|iterate| iterate.has_kernel = false);
        self.evaluate(|scaling| {
            scaling.write_offsets();
            if scaling.stored.is_none() && scaling.pass_without_cost()? {
                return Ok(());
            } else if scaling.problem.ring.is_some() {
                return in_stored_type!(scaling.rebuild_round());
            }
            in_stored_type!(scaling.rebuild_in())
        })
    }

    /// Evaluates the dual at the present x.
    pub(super) fn sweep(&mut self) -> Result<()> {
        if self.stored.is_none() {
            return self.rebuild();
        }
        self.evaluate(|scaling| match scaling.problem.ring {
            Some(_) => in_stored_type!(scaling.sweep_wide()),
            None => in_stored_type!(scaling.sweep_in()),
        })
    }

    fn evaluate(&mut self, pass: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        self.transport_cost = None;
        pass(self)?;
        match self.prox_rows() {
            None => pass(self)?,
            Some(1.0) => {}
            Some(factor) => {
                self.space
                    .columns
                    .iter_mut()
                    .chain(&mut self.transport_cost)
                    .for_each(|x| *x *= factor);
            }
        }
        self.measure();
        Ok(())
    }

    pub(super) fn write_offsets(&mut self) {
        let (problem, h) = (&*self.problem, &mut self.space.offsets);
        offsets(&self.potentials.g, problem.b, problem.mass, self.epsilon, h);
        simd::active().add_scaled(self.epsilon, &self.space.x, h);
    }

    fn rebuild_in<T: Real>(&mut self) -> Result<()> {
        let (problem, epsilon, is_final) = (&mut *self.problem, self.epsilon, self.is_final);
        let ScalingSpace { a, offsets: h, columns, least, sums, row_work, .. } = &mut *self.space;
        let masses = RowMasses::new(self.proxes, [a, problem.a], epsilon);
        let (bands, start, h) = (problem.bands, problem.row_start(), &**h);
        let mut kernel = self.stored.as_mut().map(|kernel| {
            kernel.v.fill(1.0);
            kernel.is_single = self.is_single;
            bands.split_at(cast_slice_mut::<f64, T>(&mut kernel.words), start)
        });
        let outputs = bands.split(least).zip(bands.split(sums)).zip(bands.split(row_work));
        let states =
            outputs.map(move |outputs| (outputs, kernel.as_mut().and_then(Iterator::next)));
        problem.each_row(self.team, states, Combine::Sum(columns), |row, state, scratch| {
            let (((least, sums), priced), kernel) = state;
            let Scratch { reduced, spare, totals, .. } = scratch;
            let (k, len, simd) = (row.in_band, row.costs.len(), simd::active());
            let entries = match kernel {
                Some(kernel) => &mut kernel[start(row.index) - start(row.index - k)..][..len],
                None => &mut cast_slice_mut(spare)[..len],
            };
            (least[k], sums[k], priced[k]) = (0.0, 0.0, 0.0);
            let reduced = (masses.weights[row.index] > 0.0).then(|| row.reduce(h, reduced));
            let Some((reduced, minimum)) = reduced.filter(|(_, minimum)| minimum.is_finite())
            else {
                return entries.fill(T::zeroed());
            };
            simd.decay(reduced, minimum, 1.0 / epsilon, entries, row.upcoming);
            (least[k], sums[k]) = (minimum, simd.total(entries));
            let factor = masses.factor(row.index, minimum, sums[k]);
            row.scatter(factor, entries, totals);
            if is_final {
                reduced.fill(1.0);
                priced[k] = factor * simd.priced_dot(entries, reduced, row.costs);
            }
        })?;
        self.transport_cost = is_final.then(|| sum(row_work.iter().copied()));
        Ok(())
    }

    fn sweep_in<T: Real>(&mut self) -> Result<()> {
        let Some(kernel) = &mut self.stored else { return Ok(()) };
        let ScalingSpace { a, x, columns, least, sums, .. } = &mut *self.space;
        kernel.v.copy_from_slice(x);
        simd::active().exp(&mut kernel.v);
        let masses = RowMasses::new(self.proxes, [a, self.problem.a], self.epsilon);
        let (kernel, least, m) = (&**kernel, &**least, x.len());
        let (states, pattern) = (self.problem.bands.split(sums), self.problem.pattern());
        self.problem.each_band(
            self.team,
            states,
            Combine::Sum(columns),
            |rows, sums, scratch| {
                let Some(pattern) = pattern else {
                    let band = &cast_slice::<f64, T>(&kernel.words)[rows.start * m..rows.end * m];
                    return masses.scale_band((band, rows), &kernel.v, least, sums, scratch.totals);
                };
                for (i, sum) in rows.zip(sums) {
                    let entries = || kernel.row::<T>(i).iter().zip(pattern.columns(i));
                    *sum = entries().map(|(&entry, &j)| entry.into() * kernel.v[j as usize]).sum();
                    let factor = masses.factor(i, least[i], *sum);
                    entries().for_each(|(&entry, &j)| {
                        scratch.totals[j as usize] += factor * entry.into()
                    });
                }
            },
        )?;
        columns.iter_mut().zip(&*kernel.v).for_each(|(total, v)| *total *= v);
        Ok(())
    }

    /// Sets the dual, up to a constant, and the marginal error.
    pub(super) fn measure(&mut self) {
        let relaxed_dual = self.prox_columns();
        let ScalingSpace { a, b, x, columns, least, sums, row_work, offsets, .. } =
            &mut *self.space;
        let simd = simd::active();
        for (b, &drawn) in b.iter_mut().zip(&**columns) {
            *b = if *b > DORMANT {
                *b
            } else if drawn > DORMANT {
                DORMANT
            } else {
                0.0
            };
        }
        let mut stranded = 0.0;
        for ((out, &sum), a) in row_work.iter_mut().zip(&**sums).zip(&**a) {
            *out = if sum > 0.0 { sum } else { 1.0 };
            stranded += if sum > 0.0 { 0.0 } else { *a };
        }
        simd.log(row_work);
        simd.subtract(columns, b, offsets);
        let [by_rows, by_columns] = self.problem.ranks();
        let shifts = if self.stored.is_none() { simd.dot(a, least) / self.epsilon } else { 0.0 };
        let [logs, shifts, stranded] = by_rows.totals([simd.dot(a, row_work), shifts, stranded]);
        let [gain, misplaced] = by_columns.totals([simd.dot(b, x), simd.magnitude(offsets)]);
        (self.dual, self.error) =
            (relaxed_dual.unwrap_or(gain - logs + shifts), stranded + misplaced);
    }

    /// Makes `gibbs`, and any stored kernel, the plan of this mass. Returns its transport cost.
    pub(super) fn publish(&mut self, mass: f64, gibbs: &mut Gibbs) -> Result<f64> {
        let weights = if self.proxes.is_some() { &self.space.a } else { self.problem.a };
        for ((out, a), &sum) in gibbs.factors.iter_mut().zip(weights).zip(&*self.space.sums) {
            *out = Level::row_factor(a * (mass / self.problem.mass), sum);
        }
        self.write_offsets();
        gibbs.least.copy_from_slice(&self.space.least);
        gibbs.offsets.copy_from_slice(&self.space.offsets);
        gibbs.epsilon = self.epsilon;
        if let Some(kernel) = &mut self.stored {
            kernel.u.copy_from_slice(&gibbs.factors);
        }
        let plan: [&[f64]; 3] = [&gibbs.factors, &gibbs.least, &gibbs.offsets];
        let own = match (self.transport_cost, &mut self.problem.grid, &mut self.problem.ring) {
            (Some(known), ..) => known * mass,
            (_, Some((grid, stages)), _) => grid.price(stages, self.team, self.epsilon, plan)?,
            (.., Some(ring)) => ring.price(self.team, self.epsilon, plan)?,
            _ => in_stored_type!(self.price_in(&gibbs.factors))?,
        };
        Ok(self.problem.ranks()[0].total(own))
    }

    fn price_in<T: Real>(&mut self, factors: &[f64]) -> Result<f64> {
        let (kernel, rate, simd) = (self.stored.as_deref(), 1.0 / self.epsilon, simd::active());
        let ScalingSpace { offsets, least, row_work, .. } = &mut *self.space;
        let states = self.problem.bands.split(row_work);
        self.problem.each_row(self.team, states, Combine::Nothing, |row, priced, scratch| {
            let i = row.index;
            priced[row.in_band] = match kernel {
                Some(kernel) => {
                    kernel.u[i]
                        * simd.priced_dot(
                            kernel.row::<T>(i),
                            row.gather(&kernel.v, scratch.spare),
                            row.costs,
                        )
                }
                None if factors[i] == 0.0 => 0.0,
                None => {
                    simd.decay(
                        row.reduce(offsets, scratch.reduced).0,
                        least[i],
                        rate,
                        scratch.spare,
                        &[],
                    );
                    scratch.reduced.fill(1.0);
                    factors[i] * simd.priced_dot(scratch.spare, scratch.reduced, row.costs)
                }
            };
        })?;
        Ok(sum(row_work.iter().copied()))
    }
}
