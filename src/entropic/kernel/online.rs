//! A kernel that stores nothing, and computes its entries in every pass.

use super::super::tuning::ONLINE_SINGLE_ERROR;
use super::operator::{Accuracy, Kernel, Pass, RowMasses};
use super::rows;
use super::single_points::SinglePoints;
use crate::distributed::NEAR;
use crate::geometry::{Clouds, Combine, Ground, Passes, Problem};
use crate::input::Shape;
use crate::plan::Gibbs;
use crate::runtime::{Allocator, Result, Team};
use crate::simd::{self, GibbsRows, PANEL, TOGETHER};
use std::ops::Range;

#[derive(Default)]
pub struct Online {
    /// Whether squared distances are computed inside the pass, and not read as rows of the cost.
    is_tiled: bool,
    single: SinglePoints,
    /// Without these points, that pass is always in f64.
    has_single: bool,
}

impl Online {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        self.single.reserve(allocator, shape)
    }

    fn pass_by_points(&mut self, clouds: &Clouds, pass: Pass<'_, '_>) -> Result<()> {
        let Pass { problem, team, epsilon, masses, offsets, wanted, least, sums, columns, .. } =
            pass;
        let (bands, rate, panels) = (problem.bands, 1.0 / epsilon, clouds.panels(0..offsets.len()));
        let single = (self.has_single && pass.is_single).then(|| {
            self.single.prepare(clouds, epsilon, offsets, wanted);
            &self.single
        });
        let states = bands.split(least).zip(bands.split(sums));
        problem.each_tiled_band(
            team,
            states,
            Combine::Sum(columns),
            |team, rows, (least, sums), tile, scratch| {
                let band = Band { team, rows, least, sums, masses, rate };
                let Some(single) = single else {
                    let entries = &mut tile[..TOGETHER * offsets.len().next_multiple_of(PANEL)];
                    return band.sweep(NEAR, entries, |group, [shifts, factors], entries| {
                        let sources = group.map(|i| clouds.sources(i..i + 1));
                        let rows = GibbsRows { sources, shifts, panels, offsets, rate };
                        simd::active().gibbs_pass(rows, factors, entries, scratch.totals)
                    });
                };
                let (entries, totals) = single.split(tile);
                totals.fill(0.0);
                band.sweep(SinglePoints::NEAR, entries, |group, rows, entries| {
                    single.pass(group, rows, entries, totals)
                })?;
                SinglePoints::add_totals(totals, scratch.totals);
                Ok(())
            },
        )
    }
}

impl Passes for Online {}

impl Kernel for Online {
    fn name(&self) -> &'static str {
        "online kernel"
    }

    fn prepare(&mut self, problem: &mut Problem<'_>, accuracy: Accuracy) -> Option<f64> {
        let clouds = accuracy.clouds(problem).filter(|clouds| clouds.ground == Ground::SQUARED);
        let noise = clouds
            .filter(|_| accuracy.is_balanced)
            .and_then(|clouds| self.single.load(problem, clouds, accuracy.epsilon));
        (self.is_tiled, self.has_single) = (clouds.is_some(), noise.is_some());
        Some(problem.ranks()[0].most(noise.unwrap_or(0.0).max(ONLINE_SINGLE_ERROR)))
    }

    fn rebuild(&mut self, pass: Pass<'_, '_>, with_cost: bool) -> Result<Option<f64>> {
        match pass.problem.clouds().filter(|_| self.is_tiled) {
            Some(clouds) => self.pass_by_points(clouds, pass).map(|()| None),
            None => rows::rebuild(pass, None, with_cost),
        }
    }

    fn cost(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        plan: &Gibbs,
        row_scratch: &mut [f64],
    ) -> Result<f64> {
        rows::cost(problem, team, (plan, None), row_scratch)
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
