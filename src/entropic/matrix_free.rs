//! The passes that need neither a kernel nor rows of the cost: on grids, round a ring, and on squared distances.

use super::scaling::{Scaling, ScalingSpace};
use super::single_points::SinglePoints;
use super::sweep::RowMasses;
use crate::geometry::{Combine, Ground, NEAR};
use crate::runtime::{Result, Team};
use crate::simd::{self, GibbsRows, PANEL, TOGETHER};
use std::ops::Range;

impl Scaling<'_, '_> {
    /// Finds the row and column sums from the offsets, if there is such a pass for this cost.
    pub(super) fn pass_without_cost(&mut self) -> Result<bool> {
        Ok(self.pass_by_soft_minima()? || (self.is_fused && self.pass_by_points()?))
    }

    fn pass_by_soft_minima(&mut self) -> Result<bool> {
        let (epsilon, team, weights) = (self.epsilon, self.team, self.problem.a);
        let ScalingSpace { a, offsets, columns, least, sums, row_work, .. } = &mut *self.space;
        let masses = RowMasses::new(self.proxes, [a, weights], epsilon);
        let Some(soft) = self.problem.soft_minima(team, (0, epsilon), offsets)? else {
            return Ok(false);
        };
        least.copy_from_slice(soft);
        for (i, (sum, mass)) in sums.iter_mut().zip(&mut **row_work).enumerate() {
            (*sum, *mass) = (f64::from(weights[i] > 0.0), masses.factor(i, least[i], 1.0));
        }
        simd::active().log(row_work);
        row_work.iter_mut().zip(&**least).for_each(|(log, soft)| *log = soft + epsilon * *log);
        let soft =
            self.problem.soft_minima(team, (1, epsilon), row_work)?.expect("as for the rows");
        for ((out, offset), soft) in columns.iter_mut().zip(&**offsets).zip(soft) {
            *out = ((offset - soft) / epsilon).min(700.0);
        }
        simd::active().exp(columns);
        Ok(true)
    }

    fn pass_by_points(&mut self) -> Result<bool> {
        let Some(clouds) =
            self.problem.safe_clouds().filter(|clouds| clouds.ground == Ground::SQUARED)
        else {
            return Ok(false);
        };
        let ScalingSpace { a, b, offsets, columns, least, sums, .. } = &mut *self.space;
        let masses = RowMasses::new(self.proxes, [a, self.problem.a], self.epsilon);
        let (bands, rate, panels) =
            (self.problem.bands, 1.0 / self.epsilon, clouds.panels(0..offsets.len()));
        let single_points =
            self.single_points.as_deref_mut().filter(|_| self.is_single).map(|single_points| {
                single_points.prepare(clouds, self.epsilon, offsets, b);
                &*single_points
            });
        let states = bands.split(least).zip(bands.split(sums));
        self.problem.each_tiled_band(
            self.team,
            states,
            Combine::Sum(columns),
            |team, rows, (least, sums), tile, scratch| {
                let band = Band { team, rows, least, sums, masses, rate };
                let Some(single_points) = single_points else {
                    let entries = &mut tile[..TOGETHER * offsets.len().next_multiple_of(PANEL)];
                    return band.sweep(NEAR, entries, |group, [shifts, factors], entries| {
                        let sources = group.map(|i| clouds.sources(i..i + 1));
                        let rows = GibbsRows { sources, shifts, panels, offsets, rate };
                        simd::active().gibbs_pass(rows, factors, entries, scratch.totals)
                    });
                };
                let (entries, totals) = single_points.split(tile);
                totals.fill(0.0);
                band.sweep(SinglePoints::NEAR, entries, |group, rows, entries| {
                    single_points.pass(group, rows, entries, totals)
                })?;
                SinglePoints::add_totals(totals, scratch.totals);
                Ok(())
            },
        )?;
        Ok(true)
    }
}

/// A number for each row of a group.
type Group = [f64; TOGETHER];

struct Band<'a> {
    team: Team<'a>,
    rows: Range<usize>,
    least: &'a mut [f64],
    sums: &'a mut [f64],
    masses: RowMasses<'a>,
    rate: f64,
}

impl Band<'_> {
    /// `pass` takes a group's shifts and the factors of the group before, and gives sums and minima.
    /// A group whose minima have moved more than `near` epsilons is passed again.
    fn sweep<T: bytemuck::Zeroable>(
        self,
        near: f64,
        entries: &mut [T],
        mut pass: impl FnMut([usize; TOGETHER], [Group; 2], &mut [T]) -> [Group; 2],
    ) -> Result<()> {
        let Self { team, rows, least, sums, masses, rate } = self;
        let mut live = rows.clone().filter(|&i| masses.weights[i] > 0.0);
        let mut factors = [0.0; TOGETHER];
        sums.fill(0.0);
        bytemuck::fill_zeroes(entries);
        loop {
            team.proceed()?;
            // A short group is filled up with a row whose factor stays zero.
            let members = [(); TOGETHER].map(|()| live.next());
            let group = members.map(|i| i.or(members[0]).unwrap_or(rows.start));
            let mut shifts = group.map(|i| least[i - rows.start]);
            let [mut found, minima] = pass(group, [shifts, std::mem::take(&mut factors)], entries);
            if members[0].is_none() {
                return Ok(());
            } else if (0..TOGETHER).any(|r| (minima[r] - shifts[r]).abs() * rate > near) {
                shifts = minima;
                bytemuck::fill_zeroes(entries);
                [found, _] = pass(group, [shifts, factors], entries);
            }
            for (r, i) in members.into_iter().flatten().enumerate() {
                factors[r] = masses.factor(i, shifts[r], found[r]);
                least[i - rows.start] = minima[r];
                sums[i - rows.start] = found[r] * ((minima[r] - shifts[r]) * rate).exp();
            }
        }
    }
}
