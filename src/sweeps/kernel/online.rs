//! A kernel that stores nothing, and computes its entries in every pass.

use super::super::tuning::{
    LEFT_OUT, MAX_NOISE, MAX_POINT_NOISE, ONLINE_SINGLE_ERROR, WORTH_PRODUCTS,
};
use super::centred::{CentredPoints, Factor};
use super::operator::{Accuracy, Kernel, Pass, RowMasses};
use super::rows;

use crate::device::Centred;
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
    centred: CentredPoints,
    /// Whether they come from products, in f32 and in f64. Otherwise they come from differences, in f64.
    has_products: [bool; 2],
}

impl Online {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        ground: Ground,
    ) -> Result<()> {
        self.centred
            .reserve(allocator, if ground == Ground::SQUARED { shape } else { Shape::default() })
    }

    /// The centres and the terms, if products in f32, or in f64, are exact enough.
    pub fn products(&self, is_single: bool) -> Option<Centred<'_>> {
        self.has_products[usize::from(!is_single)].then(|| self.centred.parts())
    }

    fn pass_by_products<T: Factor>(&mut self, clouds: &Clouds, pass: Pass<'_, '_>) -> Result<()> {
        self.centred.prepare::<T>(clouds, pass.epsilon, pass.offsets, pass.wanted);
        let centred = &self.centred;
        each_band(pass, |band, tile, columns| {
            let [entries, totals, sources] = centred.split::<T>(tile);
            bytemuck::fill_zeroes(totals);
            band.sweep(T::NEAR, entries, |group, rows, entries| {
                centred.pass((clouds, group), rows, [entries, totals, sources])
            })?;
            CentredPoints::add_totals(totals, columns);
            Ok(())
        })
    }
}

fn pass_by_differences(clouds: &Clouds, pass: Pass<'_, '_>) -> Result<()> {
    let (offsets, rate) = (pass.offsets, 1.0 / pass.epsilon);
    let panels = clouds.panels(0..offsets.len());
    each_band(pass, |band, tile, columns| {
        let entries = &mut tile[..TOGETHER * offsets.len().next_multiple_of(PANEL)];
        band.sweep(NEAR, entries, |group: [usize; TOGETHER], [shifts, factors], entries| {
            let sources = group.map(|i| clouds.sources(i..i + 1));
            simd::active().gibbs_pass(
                GibbsRows { sources, shifts, panels, offsets, rate },
                factors,
                entries,
                columns,
            )
        })
    })
}

/// Runs `work` on each band, with a tile and the band's column totals.
fn each_band(
    pass: Pass<'_, '_>,
    work: impl Fn(Band<'_>, &mut [f64], &mut [f64]) -> Result<()> + Sync,
) -> Result<()> {
    let Pass { problem, team, epsilon, masses, least, sums, columns, .. } = pass;
    let states = problem.bands.split(least).zip(problem.bands.split(sums));
    problem.each_tiled_band(
        team,
        states,
        Combine::Sum(columns),
        |team, rows, (least, sums), tile, scratch| {
            work(
                Band { team, rows, least, sums, masses, rate: 1.0 / epsilon },
                tile,
                scratch.totals,
            )
        },
    )
}

impl Passes for Online {}

impl Kernel for Online {
    fn name(&self) -> &'static str {
        "online kernel"
    }

    fn prepare(&mut self, problem: &mut Problem<'_>, accuracy: Accuracy) -> Option<f64> {
        let clouds = accuracy.clouds(problem).filter(|clouds| clouds.ground == Ground::SQUARED);
        let [mean, worst] = clouds.map_or([f64::INFINITY; 2], |clouds| {
            self.centred.load(problem, clouds, accuracy.epsilon)
        });
        let has_single = f32::NOISE * mean <= MAX_NOISE && f32::NOISE * worst <= MAX_POINT_NOISE;
        // Where sums give way, any point may come to hold the mass.
        let noise = f64::NOISE * if accuracy.is_balanced { mean } else { worst };
        let has_double = problem.shape.d >= WORTH_PRODUCTS
            && noise <= LEFT_OUT * accuracy.tolerance
            && f64::NOISE * worst <= MAX_NOISE;
        (self.is_tiled, self.has_products) = (clouds.is_some(), [has_single, has_double]);
        Some(problem.ranks()[0].most(ONLINE_SINGLE_ERROR.max(if has_single {
            f32::NOISE * mean
        } else {
            0.0
        })))
    }

    fn rebuild(&mut self, pass: Pass<'_, '_>, with_cost: bool) -> Result<Option<f64>> {
        match pass.problem.clouds().filter(|_| self.is_tiled) {
            Some(clouds) => match self.has_products {
                [true, _] if pass.is_single => self.pass_by_products::<f32>(clouds, pass),
                [_, true] => self.pass_by_products::<f64>(clouds, pass),
                _ => pass_by_differences(clouds, pass),
            }
            .map(|()| None),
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
    fn sweep<T: bytemuck::Zeroable, const ROWS: usize>(
        self,
        near: f64,
        entries: &mut [T],
        mut pass: impl FnMut([usize; ROWS], [[f64; ROWS]; 2], &mut [T]) -> [[f64; ROWS]; 2],
    ) -> Result<()> {
        let Self { team, rows, least, sums, masses, rate } = self;
        let mut live = rows.clone().filter(|&i| masses.weights[i] > 0.0);
        let mut factors = [0.0; ROWS];
        sums.fill(0.0);
        bytemuck::fill_zeroes(entries);
        loop {
            team.proceed()?;
            // A short group is filled up with a row whose factor stays zero.
            let members = [(); ROWS].map(|()| live.next());
            let group = members.map(|i| i.or(members[0]).unwrap_or(rows.start));
            let mut shifts = group.map(|i| least[i - rows.start]);
            let [mut found, minima] =
                pass(group, [shifts, std::mem::replace(&mut factors, [0.0; ROWS])], entries);
            if members[0].is_none() {
                return Ok(());
            } else if (0..ROWS).any(|r| (minima[r] - shifts[r]).abs() * rate > near) {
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
