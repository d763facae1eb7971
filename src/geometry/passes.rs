//! The passes over a cost that a kernel may have its own way of making.

use super::problem::Problem;
use crate::runtime::{Result, Team};

/// Is shown a block of the cost, the weights of its targets, and the first of them.
pub type BlockVisitor<'a> = &'a mut dyn FnMut(&mut Problem<'_>, &[f64], usize) -> Result<()>;

pub trait Passes {
    /// For each point of a side, the soft minimum at an epsilon of the cost less the other side's
    /// offsets. Absent if they come from the rows of the cost.
    fn soft_minima(
        &mut self,
        _call: (Team<'_>, &Problem<'_>),
        _of: (usize, f64),
        _offsets: &[f64],
    ) -> Result<Option<&[f64]>> {
        Ok(None)
    }

    /// Goes through this rank's rows against all the targets.
    fn each_block(
        &mut self,
        problem: &mut Problem<'_>,
        _team: Team<'_>,
        visit: BlockVisitor<'_>,
    ) -> Result<()> {
        let b = problem.b;
        visit(problem, b, 0)
    }
}

/// The problem's own rows are all that there is.
pub struct ByRows;

impl Passes for ByRows {}

/// A problem, and the way to pass over its cost.
pub type Costs<'a, 'p> = (&'a mut Problem<'p>, &'a mut dyn Passes);
