//! The largest entries of the plan, which stand for the dual's Hessian.

use super::scaling::{Scaling, ScalingSpace};
use super::sweep::in_stored_type;
use crate::geometry::{Combine, List, Row, Scratch};
use crate::numeric::{DualPoint, select_least};
use crate::runtime::Result;
use crate::simd::{self, Real};

/// Entries below this share of their row are lost in the damping.
const NEGLIGIBLE: f64 = 1e-14;
/// A factor of entries that hold less of the plan's mass costs more steps than it saves.
const NARROW_SHARE: f64 = 0.9;
const SAMPLED_ROWS: usize = 64;

impl Scaling<'_, '_> {
    /// Whether the largest entries stand for too little of the plan, in a sample of its rows.
    pub(super) fn is_wide(&mut self) -> Result<bool> {
        let stride = self.space.a.len().div_ceil(SAMPLED_ROWS);
        self.write_offsets();
        in_stored_type!(self.list_largest(stride))?;
        let Some(preconditioner) = &self.preconditioner else { return Ok(true) };
        let rows = self.space.a.iter().enumerate().step_by(stride);
        let lack = |(i, a): (usize, &f64)| {
            NARROW_SHARE * a - preconditioner.largest.row(i).1.iter().sum::<f64>()
        };
        Ok(rows.map(lack).sum::<f64>() > 0.0)
    }

    pub(super) fn factor_hessian(&mut self) -> Result<()> {
        self.write_offsets();
        in_stored_type!(self.list_largest(1))?;
        let Some(preconditioner) = &mut self.preconditioner else { return Ok(()) };
        let ScalingSpace { a, b, columns, least, sums, row_work, relaxed, .. } = &mut *self.space;
        // A row whose sum gives way ties its columns less tightly, as if it had more entries.
        for (i, out) in row_work.iter_mut().enumerate() {
            let curvature = self.proxes.map(|[prox, _]| {
                prox.curvature(least[i] - self.epsilon * sums[i].ln(), self.epsilon)
            });
            *out = a[i] / (1.0 - curvature.unwrap_or(0.0)).max(1e-9);
        }
        // Damping bounds the step of a group that is cut off from the rest, and fades with the error.
        let damping = (1e-5 * self.error).max(1e-13);
        let at = DualPoint {
            dual: self.dual,
            columns,
            wanted: b,
            curvature: &relaxed.curvature,
            ranks: Default::default(),
        };
        preconditioner.factor(self.team, row_work, at, damping)?;
        Ok(())
    }

    /// In every `stride`th row.
    fn list_largest<T: Real>(&mut self, stride: usize) -> Result<()> {
        let Some(preconditioner) = &mut self.preconditioner else { return Ok(()) };
        let ScalingSpace { a, least, sums, offsets, .. } = &*self.space;
        preconditioner.begin(self.problem);
        let states = preconditioner.largest.split(self.problem.bands);
        let is_listed = |i: usize| i.is_multiple_of(stride) && sums[i] > 0.0;
        // The negated entries of the row are in `scratch.reduced`.
        let keep = |row: Row<'_>, mut list: List<'_>, scratch: &mut Scratch<'_>| {
            let (i, negated) =
                (row.index, &scratch.reduced[..row.columns.map_or(offsets.len(), <[u32]>::len)]);
            let (bound, favoured) = (-NEGLIGIBLE * sums[i], i * negated.len() / a.len());
            for &at in
                select_least(negated, bound, list.slots(), favoured, scratch.spare, scratch.indices)
            {
                let mass = -negated[at as usize] / sums[i] * a[i];
                if mass > 0.0 {
                    list.push(row.column(at as usize), mass);
                }
            }
        };
        let Some(kernel) = self.stored.as_deref() else {
            let rate = 1.0 / self.epsilon;
            return self.problem.each_row(
                self.team,
                states,
                Combine::Nothing,
                |row, lists, scratch| {
                    if is_listed(row.index) {
                        let reduced = row.reduce(offsets, scratch.reduced).0;
                        simd::active().decay(reduced, least[row.index], rate, scratch.spare, &[]);
                        reduced
                            .iter_mut()
                            .zip(&*scratch.spare)
                            .for_each(|(out, entry)| *out = -entry);
                        keep(row, lists.row(row.in_band), scratch);
                    }
                },
            );
        };
        let pattern = self.problem.pattern();
        self.problem.each_band(
            self.team,
            states,
            Combine::Nothing,
            |rows, mut lists, mut scratch| {
                for (k, i) in rows.enumerate().filter(|&(_, i)| is_listed(i)) {
                    let row = Row::of(pattern, i);
                    let entries =
                        kernel.row::<T>(i).iter().zip(row.gather(&kernel.v, scratch.spare));
                    scratch
                        .reduced
                        .iter_mut()
                        .zip(entries)
                        .for_each(|(out, (&k, v))| *out = -k.into() * v);
                    keep(row, lists.row(k), &mut scratch);
                }
            },
        )?;
        Ok(())
    }
}
