//! Methods that make one result from a collection of measures.

use super::algorithm::Algorithm;
use super::measures::Collection;
use super::options::Options;
use super::summary::Summary;
use crate::input::{Inputs, Shape};
use crate::runtime::{Allocator, Result, Team};

/// What the ranks of a fit divide among them.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Each makes the whole fit.
    Nothing,
    /// Each holds all the measures.
    Work,
    Measures,
}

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

pub trait Fitting: Algorithm {
    fn sharing(&self) -> Sharing {
        Sharing::Nothing
    }

    fn serves(&self, verb: Verb) -> bool {
        verb == Verb::Fit
    }

    /// Sizes the workspace for updates and transforms of measures like these, if the model can.
    fn reserve(
        &self,
        _: &mut Self::Workspace,
        _: &mut Allocator,
        _: &Inputs<'_>,
        _: &Options,
        _threads: usize,
    ) -> Option<Result<Shape>> {
        None
    }

    /// The workspace grows in here as the measures need.
    fn run(&self, space: &mut Self::Workspace, gathering: &Gathering<'_, '_>) -> Result<Summary>;
}
