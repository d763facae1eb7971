//! One problem, solved by all the ranks of a communicator.

use super::solving::Solving;
use super::stored::DistributedSpace;
use super::{Call, Finished, Method, Solver, Summary};
use crate::distributed::check_products;
use crate::geometry::Start;
use crate::input::{Inputs, Shape};
use crate::runtime::{Allocator, Result};

impl<M: Method + Solving> Solver<M> {
    /// `previous` is the last solve's number of targets, if there was one.
    pub(super) fn solve_distributed(
        &mut self,
        given: &Inputs<'_>,
        is_given: [bool; 2],
        previous: Option<usize>,
    ) -> Result<(Shape, Summary)> {
        let Self {
            method, shared, workspace, distributed: DistributedSpace { shares, kept }, ..
        } = self;
        let solved = shared.run(&("solve", &*method), true, |team, options, potentials| {
            let ranks = team.ranks();
            let inputs =
                shares.load(given, (M::DISTRIBUTION, options.spread_target), ranks, true)?;
            let shape = method.shape(&inputs)?;
            let own_len = |side: usize| {
                inputs.sides()[side].part.counts.get(ranks.own()).copied().unwrap_or(shape.m)
            };
            shared.check_given(is_given, [0, 1].map(own_len))?;
            let allocator = &mut Allocator::allocating();
            method.reserve(workspace, allocator, shape, options, shared.pool().threads())?;
            check_products(ranks.only_if(ranks.any(allocator.has_products)))?;
            kept.reserve(shape, options.spread_gradients)?;
            // Only the target's potential carries over, so sources may have moved between the ranks.
            let start = if ranks.any(is_given.contains(&true)) {
                Start::Given([0, 1].map(|side| is_given[side].then_some(potentials[side])))
            } else if options.warm_start && !ranks.any(previous != Some(shape.m)) {
                Start::Warm
            } else {
                Start::Cold
            };
            ranks.agreed()?;
            let call =
                &Call { inputs, shape, options, team: team.with_phases(M::HAS_PHASES), start };
            let solved = method.solve(workspace, call);
            let summary = Summary::of_call(team, solved)?;
            if options.spread_gradients
                && summary.finished == Finished::All
                && let Some(derivatives) = M::parts(workspace).derivatives
                && team.salvage(kept.take(derivatives, &inputs, team))?.is_none()
            {
                kept.widths = Default::default();
                return Ok((shape, Summary { status: team.poll().unwrap_or_default(), ..summary }));
            }
            Ok((shape, summary))
        });
        kept.own = shares.own();
        solved
    }
}
