//! What a method gives the solver.

use super::Options;
use crate::geometry::{Bands, Inputs, Shape, Start};
use crate::plan::Stored;
use crate::runtime::{Error, Result, Room, Status, Team};
use std::fmt::Debug;

/// A way to solve transport problems, with its own options. Only this crate implements it.
pub trait Method: Algorithm {}

pub trait Algorithm: Clone + Debug + Default + Send + Sync + 'static {
    #[doc(hidden)]
    type Workspace: Default + Send;

    #[doc(hidden)]
    const MAX_ITERATIONS: u64;

    /// Checks the method's own options.
    #[doc(hidden)]
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Sizes every array. No length may shrink as the shape grows.
    #[doc(hidden)]
    fn fit(
        &self,
        workspace: &mut Self::Workspace,
        room: &mut Room,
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

    #[doc(hidden)]
    fn parts(workspace: &Self::Workspace) -> Parts<'_>;

    /// Whether an option's default depends on the scale of the cost. A pairwise call then takes
    /// the mean `cost_scale` of its pairs, and solves them all `with_scale`.
    #[doc(hidden)]
    fn needs_scale(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn cost_scale(_workspace: &mut Self::Workspace, _call: &Call<'_>) -> Result<f64> {
        Ok(1.0)
    }

    /// The method with its defaults fixed for this scale, and its epsilon.
    #[doc(hidden)]
    fn with_scale(&self, _scale: f64) -> Result<(Self, Option<f64>)> {
        Ok((self.clone(), None))
    }
}

/// One problem, as a method receives it.
pub struct Call<'a> {
    pub inputs: Inputs<'a>,
    pub shape: Shape,
    pub options: &'a Options,
    pub team: Team<'a>,
    pub start: Start<'a>,
}

/// The scalar results of a solve.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub status: Status,
    pub value: f64,
    pub iterations: u64,
    pub warm_started: bool,
    pub transport_cost: Option<f64>,
    pub marginal_error: Option<f64>,
    pub duality_gap: Option<f64>,
    pub distance: Option<f64>,
    pub epsilon: Option<f64>,
}

impl Summary {
    /// Refuses a value that has left the range of a double.
    pub fn checked(self) -> Result<Self> {
        if self.value.is_finite() {
            return Ok(self);
        }
        let message =
            format!("the value overflows to {}; scale the weights or the cost down", self.value);
        Err(Error::Range(message))
    }
}

/// The array results of a solve.
#[derive(Clone, Copy, Default)]
pub struct Parts<'a> {
    pub plan: Option<Stored<'a>>,
    pub potentials: Option<[&'a [f64]; 2]>,
}
