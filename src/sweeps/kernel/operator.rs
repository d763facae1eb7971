//! What the Sinkhorn iteration asks of a kernel.

use super::super::prox::MarginalProx;
use super::super::tuning::ROUNDING;
use crate::geometry::{BoundingHierarchy, Clouds, Passes, Problem, Shortlist};
use crate::input::{Inputs, Marginal};
use crate::plan::{Engine, Gibbs, Implicit, ScaledKernel, Stored};
use crate::runtime::{Result, Team};
use crate::simd::{self, Level};
use bytemuck::cast_slice;
use std::ops::Range;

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
    pub fn scale_band(
        &self,
        (matrix, rows): (&ScaledKernel, Range<usize>),
        least: &[f64],
        sums: &mut [f64],
        totals: &mut [f64],
    ) {
        let density = |k: usize, sum: f64| self.density(least[rows.start + k], sum);
        let masses = (&self.weights[rows.clone()], self.prox.map(|_| &density as _));
        let (v, band) = (&matrix.v, rows.start * matrix.v.len()..rows.end * matrix.v.len());
        if matrix.is_single {
            simd::active().scaling_pass(
                &cast_slice::<f64, f32>(&matrix.words)[band],
                v,
                masses,
                sums,
                totals,
            );
        } else {
            simd::active().scaling_pass(&matrix.words[band], v, masses, sums, totals);
        }
    }
}

/// One fused pass: it scales every row to its mass, and sums the columns of the plan that this gives.
pub struct Pass<'a, 'p> {
    pub problem: &'a mut Problem<'p>,
    pub team: Team<'a>,
    pub epsilon: f64,
    /// Whether the entries may be taken in f32.
    pub is_single: bool,
    pub masses: RowMasses<'a>,
    /// The sums that the columns should have.
    pub wanted: &'a [f64],
    /// g + epsilon (x + ln b).
    pub offsets: &'a [f64],
    /// The logarithms of the column scalings since the last rebuild. A stored kernel sweeps by these alone.
    pub x: &'a [f64],
    /// Results: the least of cost less offset in each row, and the row's sum once that is taken out.
    pub least: &'a mut [f64],
    pub sums: &'a mut [f64],
    pub columns: &'a mut [f64],
    pub row_scratch: &'a mut [f64],
}

/// What a solve needs of its passes.
#[derive(Clone, Copy)]
pub struct Accuracy {
    pub epsilon: f64,
    pub tolerance: f64,
    pub is_balanced: bool,
}

impl Accuracy {
    /// Whether costs up to `bound` may round differently in a pass than when the plan is read.
    pub fn allows(self, bound: f64) -> bool {
        f64::EPSILON * bound / self.epsilon <= ROUNDING * self.tolerance.max(1e-9)
    }

    /// The points, if their cost may be computed inside a pass.
    pub fn clouds<'p>(self, problem: &mut Problem<'p>) -> Option<&'p Clouds> {
        problem.safe_clouds().filter(|clouds| self.allows(clouds.separable_bound()))
    }
}

pub trait Kernel: Passes {
    /// The route, as the report names it.
    fn name(&self) -> &'static str;

    /// Takes in a problem, before epsilon is known.
    fn load(&mut self, _problem: &mut Problem<'_>, _inputs: &Inputs<'_>) -> Result<()> {
        Ok(())
    }

    /// Settles how it computes its entries. Returns nothing if it cannot meet `accuracy`, and
    /// otherwise the marginal error that its passes in f32 cannot get below.
    fn prepare(&mut self, problem: &mut Problem<'_>, accuracy: Accuracy) -> Option<f64>;

    /// A pass from the cost, at the pass's epsilon. A kernel that stores entries writes them, and x
    /// must then be zero. If `with_cost`, it may return the transport cost that it met on its way.
    fn rebuild(&mut self, pass: Pass<'_, '_>, with_cost: bool) -> Result<Option<f64>>;

    /// A pass at the epsilon of the last rebuild.
    fn sweep(&mut self, pass: Pass<'_, '_>) -> Result<()> {
        self.rebuild(pass, false).map(drop)
    }

    /// At most this much marginal error lies in the entries that a final pass leaves out.
    fn left_out(&self) -> f64 {
        0.0
    }

    /// If the last pass rounded too much for the tolerance, the error that such passes can reach.
    /// After `hand_over`, it has none.
    fn shortfall(&self) -> Option<f64> {
        None
    }

    fn hand_over(&mut self) {}

    /// The order of the sources and of the targets, if it keeps neighbours together.
    fn boxes(&self) -> Option<&[BoundingHierarchy; 2]> {
        None
    }

    /// If it has `boxes`, fills `lists` with a sample of each row of the last pass, in their order, of
    /// about so many entries for each point.
    fn draw(&mut self, _pass: Pass<'_, '_>, _lists: (&mut Shortlist, usize)) -> Result<()> {
        Ok(())
    }

    /// Is shown the plan before that is priced or read.
    fn take_plan(
        &mut self,
        _problem: &mut Problem<'_>,
        _team: Team<'_>,
        _plan: &Gibbs,
    ) -> Result<()> {
        Ok(())
    }

    /// Its entries, if it stores them.
    fn matrix(&self) -> Option<&ScaledKernel> {
        None
    }

    fn matrix_mut(&mut self) -> Option<&mut ScaledKernel> {
        None
    }

    /// The transport cost of the plan, on this rank's rows.
    fn cost(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        plan: &Gibbs,
        row_scratch: &mut [f64],
    ) -> Result<f64>;

    /// The plan as an operator, by which it is read and applied.
    fn plan<'a>(&'a self, plan: &'a Gibbs, clouds: Option<&'a Clouds>) -> Option<Stored<'a>> {
        match self.matrix() {
            Some(matrix) => Some(Stored::Scaled(matrix)),
            None => {
                Some(Stored::Implicit(Implicit { plan, clouds: clouds?, engine: Engine::Tiles }))
            }
        }
    }

    /// The steps between two looks at whether to factor the Hessian, if passes are much cheaper than that.
    fn steps_between_reviews(&self, _problem: &Problem<'_>) -> Option<u64> {
        None
    }
}
