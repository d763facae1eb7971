//! Methods that make one result from a collection of measures.

use super::distributed::check_products;
use super::{
    Algorithm, Call, Collection, Method, Options, Parts, Sharing, Solution, Solver, Summary,
};
use crate::input::{Inputs, Measure, Shape};
use crate::runtime::{Allocator, Error, Limits, Result, Status, Team, reserve_products};
use std::fmt::Debug;

/// A method that `Solver::fit` runs, such as a barycenter. Only this crate implements it.
pub trait Model: Method {}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Fit,
    Update,
    Transform,
}

/// The measures of a fit, as a method receives them.
#[derive(Clone, Copy)]
pub struct Gathering<'a, 'm> {
    pub verb: Verb,
    pub measures: Collection<'a, 'm>,
    pub options: &'a Options,
    pub team: Team<'a>,
    pub threads: usize,
    /// Whether the workspace holds the last fit, and may begin from it.
    pub is_warm: bool,
}

/// What a `Model` gives the solver. Its workspace grows inside `run`.
pub trait Fitting: Clone + Debug + Default + Send + Sync + 'static {
    type Space: Default + Send;
    const ITERATION_LIMIT: u64 = 10_000;
    const USUAL_RESTARTS: u64 = 0;
    /// Whether it takes any metric and power, or only squared distances.
    const TAKES_GROUND: bool = false;

    fn usual_tolerance(&self) -> f64 {
        1e-9
    }

    fn check_own(&self) -> Result<()> {
        Ok(())
    }

    fn shared(&self) -> Sharing {
        Sharing::Nothing
    }

    fn serves(&self, verb: Verb) -> bool {
        verb == Verb::Fit
    }

    /// The sizes of the largest measures of later calls, if the model can reserve for them.
    fn largest(&self, _: &Inputs<'_>) -> Result<Shape> {
        only_fits()
    }

    fn reserve_calls(
        &self,
        _: &mut Self::Space,
        _: &mut Allocator,
        _: Shape,
        _: &Options,
        _threads: usize,
    ) -> Result<()> {
        only_fits()
    }

    fn run(&self, space: &mut Self::Space, gathering: &Gathering<'_, '_>) -> Result<Summary>;

    fn results(space: &Self::Space) -> Parts<'_>;
}

pub fn only_fits<T>() -> Result<T> {
    Err(Error::Input(text!("this method does not serve that call; it is run by kantor_fit")))
}

impl<F: Fitting> Algorithm for F {
    type Workspace = F::Space;
    const IS_MODEL: bool = true;
    const MAX_ITERATIONS: u64 = F::ITERATION_LIMIT;
    const RESTARTS: u64 = F::USUAL_RESTARTS;
    const TAKES_METRIC: bool = F::TAKES_GROUND;
    const POWER: Limits =
        if F::TAKES_GROUND { Limits::POSITIVE } else { Limits { min: 2.0, max: 2.0 } };

    fn tolerance(&self) -> f64 {
        self.usual_tolerance()
    }

    fn sharing(&self) -> Sharing {
        self.shared()
    }

    fn check(&self) -> Result<()> {
        self.check_own()
    }

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        self.largest(inputs)
    }

    fn reserve(
        &self,
        space: &mut F::Space,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        self.reserve_calls(space, allocator, shape, options, threads)
    }

    fn worth_threads(&self, _: Shape) -> bool {
        false
    }

    fn solve(&self, _: &mut F::Space, _: &Call<'_>) -> Result<Summary> {
        only_fits()
    }

    fn gather(&self, space: &mut F::Space, gathering: &Gathering<'_, '_>) -> Result<Summary> {
        if !self.serves(gathering.verb) {
            return only_fits();
        } else if gathering.measures.len == 0 {
            return Err(Error::Input(text!("measures is empty: the call needs at least one")));
        }
        self.run(space, gathering)
    }

    fn parts(space: &F::Space) -> Parts<'_> {
        F::results(space)
    }
}

impl<M: Model> Solver<M> {
    /// Fits the model to these measures. For the barycenters of points, a later fit to measures
    /// that are no larger, on one thread, allocates nothing.
    ///
    /// Check `Solution::status`: a fit that stopped early also returns `Ok`.
    pub fn fit(&mut self, measures: &[Measure<'_>]) -> Result<Solution<'_>> {
        self.gather_slice(Verb::Fit, measures)
    }

    pub(crate) fn gather_slice(
        &mut self,
        verb: Verb,
        measures: &[Measure<'_>],
    ) -> Result<Solution<'_>> {
        self.gather(verb, Collection { len: measures.len(), get: &|k| Ok(measures[k]) })
    }
}

impl<M: Method> Solver<M> {
    pub(crate) fn gather(
        &mut self,
        verb: Verb,
        measures: Collection<'_, '_>,
    ) -> Result<Solution<'_>> {
        let (had_result, threads) = (self.take_finished().is_some(), self.shared.pool().threads());
        let summary = self.shared.run(&(verb, &self.method), true, |team, options, _| {
            let (ranks, sharing) = (team.ranks(), self.method.sharing());
            measures.check_same("measures", ranks.only_if(sharing != Sharing::Measures))?;
            // Any model may multiply matrices, and ranks that repeat each other's work must agree.
            reserve_products(&mut Allocator::allocating())?;
            check_products(ranks.only_if(sharing != Sharing::Measures))?;
            let team = if sharing == Sharing::Nothing { team.apart() } else { team };
            let is_warm = had_result && options.warm_start;
            let gathering = Gathering { verb, measures, options, team, threads, is_warm };
            let summary =
                Summary::of_call(team, self.method.gather(&mut self.workspace, &gathering))?;
            let stop = ranks.first_stop(
                (summary.status != Status::Solved).then_some((ranks.own(), summary.status)),
            );
            Ok(Summary { status: stop.map_or(Status::Solved, |(_, status)| status), ..summary })
        })?;
        self.last = Some((Shape::default(), summary));
        Ok(self.solution().expect("just stored"))
    }
}
