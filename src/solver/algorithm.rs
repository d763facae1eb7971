//! What a method gives the solver.

use super::{Derivatives, Gathering, Linear, Options, Pairs};
use crate::distributed::Distribution;
use crate::geometry::{Bands, Layout, Sample, Start};
use crate::input::{Balance, Inputs, SIDES, Shape};
use crate::plan::Stored;
use crate::runtime::{Allocator, Error, Limits, Result, Status, Team};
use faer::MatRef;
use std::fmt::Debug;

/// A way to solve transport problems, with its own options. Only this crate implements it.
pub trait Method: Algorithm {}

pub trait Algorithm: Clone + Debug + Default + Send + Sync + 'static {
    #[doc(hidden)]
    type Workspace: Default + Send;

    #[doc(hidden)]
    const MAX_ITERATIONS: u64 = i64::MAX as u64;

    #[doc(hidden)]
    const RESTARTS: u64 = 0;

    #[doc(hidden)]
    fn tolerance(&self) -> f64 {
        1e-9
    }

    #[doc(hidden)]
    const POWER: Limits = Limits::POSITIVE;

    #[doc(hidden)]
    const TAKES_METRIC: bool = false;

    #[doc(hidden)]
    const TAKES_POTENTIALS: bool = false;

    #[doc(hidden)]
    const IS_MODEL: bool = false;

    #[doc(hidden)]
    const DISTRIBUTION: Distribution = Distribution::None;

    #[doc(hidden)]
    fn sharing(&self) -> Sharing {
        Sharing::Nothing
    }

    /// Checks the method's own options.
    #[doc(hidden)]
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Checks the sizes of the inputs. By default the method works on points alone.
    #[doc(hidden)]
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        inputs.shape_of_points()
    }

    /// Sizes every array. No length may shrink as the shape grows.
    #[doc(hidden)]
    fn reserve(
        &self,
        workspace: &mut Self::Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()>;

    #[doc(hidden)]
    fn worth_threads(&self, shape: Shape) -> bool {
        Bands::new(shape).count() > 1
    }

    /// Solves in a workspace that has been fitted, and allocates nothing.
    #[doc(hidden)]
    fn solve(&self, workspace: &mut Self::Workspace, call: &Call<'_>) -> Result<Summary>;

    /// The fit of a `Model`.
    #[doc(hidden)]
    fn gather(&self, _: &mut Self::Workspace, _: &Gathering<'_, '_>) -> Result<Summary> {
        Err(Error::Input(text!(
            "this method does not serve that call; it is run by kantor_solve or kantor_pairwise"
        )))
    }

    #[doc(hidden)]
    fn parts(workspace: &Self::Workspace) -> Parts<'_>;

    /// Writes the values of those pairs that are quicker to solve together, and leaves the rest NaN.
    #[doc(hidden)]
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
    #[doc(hidden)]
    fn is_symmetric(&self) -> bool {
        true
    }

    /// Whether an option's default depends on the scale of the cost. A pairwise call then takes
    /// the mean `cost_scale` of its pairs, and solves them all `with_scale`.
    #[doc(hidden)]
    fn needs_scale(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn cost_scale(&self, _workspace: &mut Self::Workspace, _call: &Call<'_>) -> Result<f64> {
        Ok(1.0)
    }

    /// The method with its defaults fixed for this scale, and its epsilon.
    #[doc(hidden)]
    fn with_scale(&self, _scale: f64) -> Result<(Self, Option<f64>)> {
        Ok((self.clone(), None))
    }
}

/// Sizes the workspace, and solves in it: for a method that is a part of another.
pub fn solve_part<M: Algorithm>(
    (method, space): (&M, &mut M::Workspace),
    (inputs, options, start): (Inputs<'_>, &Options, Start<'_>),
    (team, threads): (Team<'_>, usize),
) -> Result<Summary> {
    let shape = method.shape(&inputs)?;
    method.reserve(space, &mut Allocator::allocating(), shape, options, threads)?;
    method.solve(space, &Call { inputs, shape, options, team, start })
}

/// What the ranks of a fit divide among them.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Each makes the whole fit.
    Nothing,
    /// Each holds all the measures.
    Work,
    Measures,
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

/// Which results a call had time for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Finished {
    #[default]
    All,
    /// The plan and its factors, but no potentials or derivatives.
    Plan,
    Nothing,
}

/// The scalar results of a solve.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub status: Status,
    pub finished: Finished,
    pub value: f64,
    pub iterations: u64,
    pub warm_started: bool,
    pub transport_cost: Option<f64>,
    pub marginal_error: Option<f64>,
    pub duality_gap: Option<f64>,
    pub distance: Option<f64>,
    pub epsilon: Option<f64>,
    pub standard_error: Option<f64>,
    pub estimated_error: Option<f64>,
    pub structure_cost: Option<f64>,
    pub regularized_value: Option<f64>,
    pub mass: Option<f64>,
    pub bytes_sent: Option<u64>,
}

impl Summary {
    /// Of a call that had no time for its value.
    pub fn unfinished(finished: Finished) -> Self {
        Self { finished, value: f64::NAN, ..Self::default() }
    }

    /// What a call returns. One that was abandoned has only its status, and one that ran out of grace
    /// time is not solved, whatever it has.
    pub fn of_call(team: Team<'_>, outcome: Result<Self>) -> Result<Self> {
        let nothing = Self { iterations: team.iterations(), ..Self::unfinished(Finished::Nothing) };
        let found = team.salvage(outcome)?.unwrap_or(nothing);
        let is_cut_short =
            team.ranks().any(team.has_abandoned()) || found.finished != Finished::All;
        let status = is_cut_short.then(|| team.poll()).flatten().unwrap_or(found.status);
        let found = Self { status, ..found };
        if found.value.is_nan() && status.is_interruption() { Ok(found) } else { found.checked() }
    }

    /// Refuses a value that has left the range of a double, unless its distance has not.
    /// A gap between two objectives that have is dropped.
    pub fn checked(self) -> Result<Self> {
        if self.value.is_finite() || self.distance.is_some_and(f64::is_finite) {
            return Ok(Self { duality_gap: self.duality_gap.filter(|gap| !gap.is_nan()), ..self });
        }
        let message = text!("the value overflows to {}; scale the inputs down", self.value);
        Err(Error::Range(message))
    }
}

#[derive(Clone, Copy)]
pub enum Duals<'a> {
    Ready([&'a [f64]; 2]),
    OnDemand(&'a dyn FindsPotentials),
}

/// A workspace whose potentials are not needed for its value.
pub trait FindsPotentials: Sync {
    fn potentials(&self, team: Team<'_>) -> Option<[&[f64]; 2]>;
}

#[derive(Clone, Copy)]
pub enum List {
    Plans,
    Potentials,
    Mapped,
    Maps,
    MapOffsets,
    References,
    Completed,
    CompletedFeatures,
}

/// A workspace with results for each measure of a collection.
pub trait Lists: Sync {
    fn item(&self, list: List, measure: usize) -> Option<MatRef<'_, f64>>;

    fn labels(&self, _measure: usize) -> Option<&[usize]> {
        None
    }
}

/// The array results of a solve.
#[derive(Clone, Copy, Default)]
pub struct Parts<'a> {
    pub plan: Option<Stored<'a>>,
    pub potentials: Option<Duals<'a>>,
    pub derivatives: Option<&'a dyn Derivatives>,
    pub weights: Option<&'a [f64]>,
    pub points: Option<MatRef<'a, f64>>,
    pub covariance: Option<MatRef<'a, f64>>,
    pub directions: Option<MatRef<'a, f64>>,
    pub direction: Option<&'a [f64]>,
    pub direction_values: Option<&'a [f64]>,
    pub matching: Option<&'a [usize]>,
    pub target_weights: Option<&'a [f64]>,
    pub map: Option<(MatRef<'a, f64>, &'a [f64])>,
    pub labels: Option<&'a [usize]>,
    pub losses: Option<&'a [f64]>,
    pub loss_history: Option<&'a [f64]>,
    pub embeddings: Option<MatRef<'a, f64>>,
    pub weight_embeddings: Option<MatRef<'a, f64>>,
    pub parameters: Option<&'a [f64]>,
    pub parameter_gradient: Option<&'a [f64]>,
    pub view_values: Option<MatRef<'a, f64>>,
    pub view_plan: Option<MatRef<'a, f64>>,
    pub structure: Option<MatRef<'a, f64>>,
    pub lists: Option<&'a dyn Lists>,
}

impl<'a> Parts<'a> {
    /// The workspace is read only for what it has finished.
    pub fn of<M: Algorithm>(space: &'a M::Workspace, finished: Finished) -> Self {
        match finished {
            Finished::All => M::parts(space),
            Finished::Plan => Self { plan: M::parts(space).plan, ..Self::default() },
            Finished::Nothing => Self::default(),
        }
    }

    pub fn linear(space: &'a impl Linear, potentials: [&'a [f64]; 2]) -> Self {
        let potentials = Some(Duals::Ready(potentials));
        Self { plan: space.plan(), potentials, derivatives: Some(space), ..Self::default() }
    }
}
