//! The passes of Sinkhorn: over the cost, to build the kernel, and over the kernel.

use super::cholesky::KEPT;
use super::scaling::{DORMANT, Scaling, ScalingSpace};
use crate::geometry::{Combine, Row, Scratch, offsets, select_least};
use crate::runtime::{Result, sum};
use crate::simd::{self, Level, Real};
use bytemuck::{cast_slice, cast_slice_mut};

/// Runs a generic method in the type that the kernel is stored in.
macro_rules! in_stored_type {
    ($scaling:ident.$method:ident()) => {
        match &$scaling.stored {
            Some((kernel, _)) if !kernel.is_single => $scaling.$method::<f64>(),
            _ => $scaling.$method::<f32>(),
        }
    };
}

impl Scaling<'_, '_> {
    /// Evaluates the dual from the cost, and stores the kernel if there is room for one, in which
    /// case x must be zero. Each row's minimum is taken out first, so no epsilon overflows.
    pub(super) fn rebuild(&mut self) -> Result<()> {
        in_stored_type!(self.rebuild_in())
    }

    fn rebuild_in<T: Real>(&mut self) -> Result<()> {
        let (problem, epsilon, is_final) = (&mut *self.problem, self.epsilon, self.is_final);
        let ScalingSpace { a, x, offsets: h, columns, least, sums, row_work, .. } =
            &mut *self.space;
        offsets(&self.potentials.g, problem.b, problem.mass, epsilon, h);
        simd::active().add_scaled(epsilon, x, h);

        let (bands, start, a, h) = (problem.bands, problem.row_start(), &**a, &**h);
        let (mut kernel, ones) = match &mut self.stored {
            Some((kernel, _)) => {
                kernel.v.fill(1.0);
                (
                    Some(bands.split_at(cast_slice_mut::<f64, T>(&mut kernel.words), start)),
                    &*kernel.v,
                )
            }
            None => (None, &[][..]),
        };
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
            let reduced = (a[row.index] > 0.0).then(|| row.reduce(h, reduced));
            let Some((reduced, minimum)) = reduced.filter(|(_, minimum)| minimum.is_finite())
            else {
                return entries.fill(T::zeroed());
            };
            simd.decay(reduced, minimum, 1.0 / epsilon, entries, row.upcoming);
            (least[k], sums[k]) = (minimum, simd.total(entries));
            let factor = a[row.index] / sums[k];
            row.scatter(factor, entries, totals);
            if is_final {
                priced[k] = factor * simd.priced_dot(entries, &ones[..len], row.costs);
            }
        })?;
        self.transport_cost = is_final.then(|| sum(row_work.iter().copied()));
        self.measure();
        Ok(())
    }

    /// Evaluates the dual at the present x.
    pub(super) fn sweep(&mut self) -> Result<()> {
        if self.stored.is_none() {
            return self.rebuild();
        }
        in_stored_type!(self.sweep_in());
        Ok(())
    }

    fn sweep_in<T: Real>(&mut self) {
        let Some((kernel, _)) = &mut self.stored else { return };
        let ScalingSpace { a, x, columns, sums, .. } = &mut *self.space;
        kernel.v.copy_from_slice(x);
        simd::active().exp(&mut kernel.v);
        let (kernel, a, m) = (&**kernel, &**a, x.len());
        let states = self.problem.bands.split(sums);
        self.problem.each_band(self.team, states, Combine::Sum(columns), |rows, sums, scratch| {
            let Some(pattern) = kernel.pattern() else {
                let band = &cast_slice::<f64, T>(&kernel.words)[rows.start * m..rows.end * m];
                return simd::active().scaling_pass(
                    band,
                    &kernel.v,
                    &a[rows],
                    sums,
                    scratch.totals,
                );
            };
            for (i, sum) in rows.zip(sums) {
                let entries = || kernel.row::<T>(i).iter().zip(pattern.columns(i));
                *sum = entries().map(|(&entry, &j)| entry.into() * kernel.v[j as usize]).sum();
                let factor = Level::row_factor(a[i], *sum);
                entries()
                    .for_each(|(&entry, &j)| scratch.totals[j as usize] += factor * entry.into());
            }
        });
        columns.iter_mut().zip(&*kernel.v).for_each(|(total, v)| *total *= v);
        self.transport_cost = None;
        self.measure();
    }

    /// Sets the dual, up to a constant, and the marginal error.
    fn measure(&mut self) {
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
        self.dual = simd.dot(b, x) - simd.dot(a, row_work);
        if self.stored.is_none() {
            self.dual += simd.dot(a, least) / self.epsilon;
        }
        simd.subtract(columns, b, offsets);
        self.error = stranded + simd.magnitude(offsets);
    }

    pub(super) fn factor_hessian(&mut self) {
        in_stored_type!(self.factor_hessian_in());
    }

    fn factor_hessian_in<T: Real>(&mut self) {
        /// Entries below this share of their row are lost in the damping.
        const NEGLIGIBLE: f64 = 1e-14;
        let Some((kernel, cholesky)) = &mut self.stored else { return };
        let (kernel, space) = (&**kernel, &*self.space);
        let (a, sums) = (&*space.a, &*space.sums);
        cholesky.largest.allot(self.problem, KEPT);
        let states = cholesky.largest.split(self.problem.bands);
        self.problem.each_band(self.team, states, Combine::Nothing, |rows, mut lists, scratch| {
            for (k, i) in rows.enumerate().filter(|&(_, i)| sums[i] > 0.0) {
                let (entries, mut list) = (kernel.row::<T>(i), lists.row(k));
                let negated = &mut scratch.reduced[..entries.len()];
                let columns = kernel.pattern().map(|pattern| pattern.columns(i));
                let row = Row { index: i, in_band: k, costs: &[], columns, upcoming: &[] };
                let v = row.gather(&kernel.v, scratch.spare);
                negated
                    .iter_mut()
                    .zip(entries)
                    .zip(v)
                    .for_each(|((out, &k), v)| *out = -k.into() * v);
                let bound = -NEGLIGIBLE * sums[i];
                for &at in select_least(
                    negated,
                    bound,
                    list.slots(),
                    i * negated.len() / a.len(),
                    scratch.spare,
                    scratch.indices,
                ) {
                    let mass = -negated[at as usize] / sums[i] * a[i];
                    if mass > 0.0 {
                        list.push(row.column(at as usize), mass);
                    }
                }
            }
        });
        // Damping bounds the step of a group that is cut off from the rest, and fades with the error.
        let damping = (1e-5 * self.error).max(1e-13);
        cholesky.factor(self.team, a, &space.columns, &space.b, damping);
    }

    /// Makes the stored kernel the plan of the given mass, and returns its transport cost.
    pub(super) fn publish(&mut self) -> Result<f64> {
        in_stored_type!(self.publish_in())
    }

    fn publish_in<T: Real>(&mut self) -> Result<f64> {
        let Some((kernel, _)) = &mut self.stored else { unreachable!("a plan has a kernel") };
        for ((u, &a), &sum) in kernel.u.iter_mut().zip(self.problem.a).zip(&*self.space.sums) {
            *u = Level::row_factor(a, sum);
        }
        if let Some(known) = self.transport_cost {
            return Ok(known * self.problem.mass);
        }
        let (kernel, states) = (&**kernel, self.problem.bands.split(&mut self.space.row_work));
        self.problem.each_row(self.team, states, Combine::Nothing, |row, priced, scratch| {
            let (entries, v) = (kernel.row::<T>(row.index), row.gather(&kernel.v, scratch.spare));
            priced[row.in_band] =
                kernel.u[row.index] * simd::active().priced_dot(entries, v, row.costs);
        })?;
        Ok(sum(self.space.row_work.iter().copied()))
    }
}
