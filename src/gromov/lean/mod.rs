//! Balanced Gromov-Wasserstein in linear memory: on features of the nodes, or between sparse graphs.

mod derivatives;
mod descent;
mod descriptors;
mod embedded;
mod features;
mod found;
mod graphs;
mod levels;
mod movers;
mod objective;
mod route;
mod rows;
mod step;
mod value;

pub use route::Route;

use super::Gromov;
use super::problem::QuadraticProblem;
use crate::geometry::Start;
use crate::input::Shape;
use crate::plan::Stored;
use crate::runtime::{Allocator, Phase, Result, lock};
use crate::solver::{Call, Options, Parts, Summary};
use embedded::Embedded;
use found::Found;
use graphs::Graphs;
use rows::Rows;
use std::sync::Mutex;

#[derive(Default)]
pub struct Lean {
    /// That of the last reservation, if it was not dense.
    pub route: Option<Route>,
    pub reads_whole: bool,
    problem: QuadraticProblem,
    embedded: Embedded,
    graphs: Graphs,
    found: Found,
    /// Locked, because gradients are computed when they are read.
    lent_rows: Mutex<Rows>,
}

impl Lean {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (method, shape): (&Gromov, Shape),
        (options, route): (&Options, Route),
        threads: usize,
    ) -> Result<()> {
        self.problem.is_lean = true;
        match route {
            Route::Graphs => self.graphs.reserve(allocator, shape, threads)?,
            Route::Features { .. } => {
                self.embedded.reserve(allocator, (method, shape), route, threads)?
            }
        }
        self.problem.reserve(allocator, method, shape, options)?;
        self.found.reserve(allocator, shape.counts(), threads)?;
        self.found.terms.reserve(allocator, shape, method.ground(options))?;
        lock(&self.lent_rows).reserve(allocator, shape.counts(), threads)
    }

    /// Tells whether the structures suit the route, as factored ones may not.
    pub fn load(&mut self, method: &Gromov, call: &Call<'_>) -> Result<bool> {
        call.team.enter(Phase::Setup);
        self.problem.load(method, call, false)?;
        if matches!(self.route, Some(Route::Graphs)) {
            Ok(true)
        } else {
            self.embedded.load(&self.problem, call.team)
        }
    }

    pub fn scale(&mut self) -> Result<f64> {
        if self.problem.method.takes_epsilon() {
            self.embedded.scale(&self.problem)
        } else {
            Ok(1.0)
        }
    }

    pub fn solve(&mut self, call: &Call<'_>) -> Result<Summary> {
        let is_warm = matches!(call.start, Start::Warm) && !self.found.plan.entries().is_empty();
        let summary = if matches!(self.route, Some(Route::Graphs)) {
            call.team.tell_route("sparse steps");
            self.graphs.solve((&self.problem, &mut self.found), is_warm, call)
        } else {
            call.team.tell_route("steps on features");
            self.embedded.solve((&self.problem, &mut self.found), is_warm, call)
        }?;
        self.found.centre(&self.problem);
        Ok(Summary { warm_started: is_warm, ..summary })
    }

    pub fn parts(&self) -> Parts<'_> {
        let plan = if matches!(self.route, Some(Route::Graphs)) {
            Stored::Sparse(&self.found.plan)
        } else {
            self.embedded.descent.step.plan()
        };
        Parts {
            plan: Some(plan),
            reads_whole: self.reads_whole,
            target_weights: Some(&self.problem.weights[1]),
            derivatives: Some(self),
            ..Parts::default()
        }
    }

    pub fn matching(&self) -> &[usize] {
        &self.found.matching
    }
}
