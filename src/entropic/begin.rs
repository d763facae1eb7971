//! Where the target potential of a solve comes from, and the solves that find it.

use super::options::Sinkhorn;
use super::tuning::STEP_DOWN;
use crate::geometry::{BoundingHierarchy, Clouds};
use crate::input::Shape;
use crate::runtime::{Allocator, Result, Team};
use crate::solver::{Call, Options, Summary};
use crate::sweeps::{COOLING, HOTTEST};

#[derive(Clone, Copy)]
pub enum Begin<'a> {
    AsCalled,
    /// From a coarser copy.
    Refine(&'a Solved),
    /// From exact transport.
    Exact,
    /// It has been found already.
    InPlace,
}

/// A level that is solved, as the next one needs it.
#[derive(Default)]
pub struct Solved {
    /// Around its sources.
    pub boxes: BoundingHierarchy,
    pub epsilon: f64,
    pub margin: f64,
    /// A target's potential is its c-transform times the first of these, or the second if that is less.
    pub damping: f64,
    pub ceiling: f64,
}

impl Solved {
    /// Writes the potential of these targets.
    pub fn refine(&self, clouds: &Clouds, team: Team<'_>, g: &mut [f64]) -> Result<()> {
        self.boxes.soft_minima((clouds, 1), [self.epsilon, self.margin], team, g)?;
        g.iter_mut().for_each(|g| {
            *g = if g.is_finite() { (self.damping * *g).min(self.ceiling) } else { 0.0 }
        });
        Ok(())
    }

    /// The stage of annealing at which the next level begins.
    pub fn stage(&self, epsilon: f64) -> i32 {
        (self.epsilon / epsilon / STEP_DOWN).clamp(1.0, HOTTEST).log(COOLING).round() as i32
    }
}

/// The results of a solve, and its potentials.
pub type Found<'a> = (Summary, [&'a [f64]; 2]);

/// Sinkhorn's workspace, as a start holds one of its own.
pub trait Nested: Default {
    /// The flag tells whether the problem is a coarser copy, which has no starts of its own.
    fn reserve_nested(
        &mut self,
        allocator: &mut Allocator,
        problem: (&Sinkhorn, Shape, bool),
        options: &Options,
        threads: usize,
    ) -> Result<()>;

    /// The flag tells whether a measure meets itself. Returns nothing if a coarser copy's
    /// potentials have too far to go.
    fn solve_nested(
        &mut self,
        method: &Sinkhorn,
        call: &Call<'_>,
        start: (Begin<'_>, bool),
    ) -> Result<Option<Found<'_>>>;
}
