//! The methods `sliced` and `generalized_sliced`: the mean over directions.

use super::directions::{self, standard_error};
use super::distributed::RankSizes;
use super::price::{ORDER, Price};
use super::projector::Slicer;
use super::slices::Slices;
use super::together::{self, Member};
use crate::distributed::Distribution;
use crate::input::{Balance, Shape};
use crate::runtime::{Allocator, Buffer, Limits, Result, Team};
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Method, Options, Pairs, Parts, Solves, Solving, Summary,
    sample_size,
};
use faer::{MatMut, MatRef};

/// The mean of W_p^p over projections to a line. `Options` holds p and the directions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sliced {
    pub(crate) slicer: Slicer,
}

impl Sliced {
    /// Projects x to its dot product with the direction.
    pub fn new() -> Self {
        Self::default()
    }

    /// Projects x to its distance from `radius` times the direction.
    pub fn circular(radius: f64) -> Self {
        Self { slicer: Slicer::circular(radius) }
    }

    /// Projects x by a homogeneous polynomial of odd degree, whose coefficients are the direction.
    pub fn polynomial(degree: u32) -> Self {
        Self { slicer: Slicer::polynomial(degree) }
    }
}

#[derive(Default)]
pub struct Workspace {
    slices: Slices,
    values: Buffer<f64>,
    shares: Buffer<f64>,
    /// The measures of a pairwise call.
    members: Vec<Member>,
    /// Present on ranks.
    distributed: Option<RankSizes>,
}

impl Method for Sliced {
    type Calls = Solves;
}

impl Algorithm for Sliced {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("fewer projections");
    const POWER: Limits = ORDER;

    fn check(&self) -> Result<()> {
        self.slicer.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        let (done, width) = (space.slices.done, space.slices.scene.projector.width);
        Parts {
            directions: Some(MatRef::from_row_major_slice(
                &space.slices.directions[..done * width],
                done,
                width,
            )),
            direction_values: Some(&space.values[..done]),
            derivatives: Some(space),
            ..Parts::default()
        }
    }
}

impl Solving for Sliced {
    const DISTRIBUTION: Distribution = Distribution::BothSides;

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        space.slices.reserve(
            allocator,
            self.slicer,
            RankSizes::own_shape(shape),
            options,
            threads,
        )?;
        match shape.distributed {
            Some(_) => space.distributed.get_or_insert_default().reserve(
                allocator,
                shape,
                options.spread_gradients,
                threads,
            )?,
            None => space.distributed = None,
        }
        allocator
            .reserve_each([&mut space.values, &mut space.shares], directions::count(options, 1))
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        worth_threads(shape)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace { slices, values, shares, distributed, .. } = space;
        let block = slices.aim(call.options, call.team)?;
        let stop = match distributed {
            Some(distributed) => distributed.price(slices, call).map(|()| call.team.poll())?,
            None => slices.price(call)?,
        };
        let (prices, power) = (&slices.prices[..slices.done], call.options.power);
        values.iter_mut().zip(prices).for_each(|(out, price)| *out = price.value);
        Price::shares(prices, power, shares);
        let Price { value, distance } = Price::mean(prices, power);
        Ok(Summary {
            status: stop.unwrap_or_default(),
            value,
            distance: Some(distance),
            iterations: prices.len() as u64,
            standard_error: standard_error(&values[..prices.len()], block)
                .filter(|_| power.is_finite()),
            ..Summary::default()
        })
    }

    fn solve_together(
        &self,
        space: &mut Workspace,
        pairs: &Pairs<'_, '_>,
        team: Team<'_>,
        values: &mut [f64],
    ) -> Result<()> {
        together::solve(self.slicer, (&mut space.slices, &mut space.members), pairs, team, values)
    }
}

/// With the usual hundred directions.
pub fn worth_threads(shape: Shape) -> bool {
    (shape.n + shape.m).saturating_mul(16 + shape.d) > super::WORTH_THREADS
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        let (len, width) =
            sample_size(&self.slices.scene.samples[side], input, self.slices.scene.power)?;
        Some((
            self.distributed
                .as_ref()
                .map_or(len, |distributed| distributed.gradients[side][1].len()),
            width,
        ))
    }

    fn balance(&self) -> Balance {
        self.slices.scene.balance
    }

    fn add(&self, input: Input, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        if let Some(distributed) = &self.distributed {
            distributed.add(input, side, out);
            return Ok(());
        }
        let (done, width) = (self.slices.done, self.slices.scene.projector.width);
        let mixture = (&self.slices.directions[..done * width], &self.shares[..done]);
        self.slices.add_gradient(mixture, (input, side), team, out)
    }
}
