//! Methods that solve a problem between two measures.

use super::algorithm::Algorithm;
use super::measures::Collection;
use super::options::Options;
use super::summary::Summary;
use crate::distributed::Distribution;
use crate::geometry::{Bands, Layout, Sample, Start};
use crate::input::{Balance, Inputs, SIDES, Shape};
use crate::runtime::{Allocator, Result, Team};

pub trait Solving: Algorithm {
    const DISTRIBUTION: Distribution = Distribution::None;

    /// Checks the sizes of the inputs. By default the method works on points alone.
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        inputs.shape_of_points()
    }

    /// Sizes every array. No length may shrink as the shape grows.
    fn reserve(
        &self,
        workspace: &mut Self::Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()>;

    fn worth_threads(&self, shape: Shape) -> bool {
        Bands::new(shape).count() > 1
    }

    /// Solves in a workspace that has been reserved, and allocates nothing.
    fn solve(&self, workspace: &mut Self::Workspace, call: &Call<'_>) -> Result<Summary>;

    /// Writes the values of those pairs that are quicker to solve together, and leaves the rest NaN.
    fn solve_together(
        &self,
        _workspace: &mut Self::Workspace,
        _pairs: &Pairs<'_, '_>,
        _team: Team<'_>,
        _values: &mut [f64],
    ) -> Result<()> {
        Ok(())
    }

    /// Whether exchanging the measures leaves the value as it is.
    fn is_symmetric(&self) -> bool {
        true
    }

    /// Whether a value is symmetric whatever the two totals, for measures that all have prices, or not.
    fn keeps_totals(&self, _have_prices: bool) -> bool {
        false
    }

    /// Whether an option's default depends on the scale of the cost. A pairwise call then takes
    /// the mean `cost_scale` of its pairs, and solves them all `with_scale`.
    fn needs_scale(&self) -> bool {
        false
    }

    fn cost_scale(&self, _workspace: &mut Self::Workspace, _call: &Call<'_>) -> Result<f64> {
        Ok(1.0)
    }

    /// The method with its defaults fixed for this scale, and its epsilon.
    fn with_scale(&self, _scale: f64) -> Result<(Self, Option<f64>)> {
        Ok((self.clone(), None))
    }
}

/// Sizes the workspace, and solves in it: for a method that is a part of another.
pub fn solve_part<M: Solving>(
    (method, space): (&M, &mut M::Workspace),
    (inputs, options, start): (Inputs<'_>, &Options, Start<'_>),
    (team, threads): (Team<'_>, usize),
) -> Result<Summary> {
    let shape = method.shape(&inputs)?;
    method.reserve(space, &mut Allocator::allocating(), shape, options, threads)?;
    method.solve(space, &Call { inputs, shape, options, team, start })
}

/// One problem, as a method receives it.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub inputs: Inputs<'a>,
    pub shape: Shape,
    pub options: &'a Options,
    pub team: Team<'a>,
    pub start: Start<'a>,
}

impl Call<'_> {
    /// Checks and packs both measures.
    pub fn load_samples(
        &self,
        samples: &mut [Sample; 2],
        layout: Layout,
        centred: bool,
    ) -> Result<Balance> {
        let measures = self.inputs.sides();
        let totals = self.team.both(samples.each_mut(), |_, side, sample| {
            sample.load(measures[side], SIDES[side], layout, centred).map(|()| sample.total)
        })?;
        Balance::new(totals, self.options.normalize)
    }
}

pub struct Pairs<'a, 'm> {
    pub left: Collection<'a, 'm>,
    pub right: Collection<'a, 'm>,
    /// Whether `right` is `left`, and the method is symmetric.
    pub is_symmetric: bool,
    pub(super) keeps_totals: bool,
    pub options: &'a Options,
    pub threads: usize,
    /// The pairs that are solved at once. If it is 1, the threads share each pair.
    pub(super) lanes: usize,
}
