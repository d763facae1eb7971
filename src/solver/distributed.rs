//! One problem, solved by all the ranks of a communicator.

use super::{Call, Derivatives, Finished, Input, Method, Solver, Summary};
use crate::distributed::{Own, Shares};
use crate::geometry::Start;
use crate::input::{Balance, Inputs, Kind, Shape};
use crate::numeric::{product_signature, view, view_mut};
use crate::runtime::{Allocator, Buffer, Communicator, Error, Peers, Ranks, Result, Team, sum};
use faer::MatMut;

const INPUTS: [Input; 2] = [Input::Points, Input::Weights];

/// The derivatives of the last solve. They take communication, and a getter is called by one rank alone.
#[derive(Default)]
pub struct StoredGradients {
    /// For each side, by its points and by its weights.
    derivatives: [[Buffer<f64>; 2]; 2],
    widths: [[Option<usize>; 2]; 2],
    means: [f64; 2],
    balance: Balance,
    pub own: Own,
}

impl StoredGradients {
    fn reserve(&mut self, shape: Shape, is_wanted: bool) -> Result<()> {
        self.widths = Default::default();
        for ([points, weights], len) in
            self.derivatives.iter_mut().zip(shape.counts()).filter(|_| is_wanted)
        {
            Allocator::allocating().reserve(points, len * shape.d)?;
            Allocator::allocating().reserve(weights, len)?;
        }
        Ok(())
    }

    fn take(
        &mut self,
        derivatives: &dyn Derivatives,
        inputs: &Inputs<'_>,
        team: Team<'_>,
    ) -> Result<()> {
        self.balance = derivatives.balance();
        for (side, measure) in inputs.sides().into_iter().enumerate() {
            let ranks = measure.part.ranks;
            for (k, input) in INPUTS.into_iter().enumerate() {
                let Some((len, width)) = derivatives.size(input, side) else { continue };
                let out = &mut *self.derivatives[side][k];
                out.fill(0.0);
                derivatives.add(input, side, team, view_mut(out, len, width))?;
                team.ranks().only_if(input == Input::Points && !ranks.exist()).sum(out);
                self.widths[side][k] = Some(width);
            }
            let Some(Kind::F64(weights)) = measure.weights.map(|weights| weights.0) else {
                continue;
            };
            let terms = self.derivatives[side][1].iter().zip(weights.col(0).iter());
            self.means[side] = self.balance.factors[side]
                * ranks.total(sum(terms.map(|(slope, weight)| slope * weight)));
        }
        Ok(())
    }
}

impl Derivatives for StoredGradients {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        Some((self.own[side].1, self.widths[side][INPUTS.iter().position(|&kept| kept == input)?]?))
    }

    fn balance(&self) -> Balance {
        self.balance
    }

    fn mean_derivative(&self, _: f64, side: usize) -> f64 {
        self.means[side]
    }

    fn add(&self, input: Input, side: usize, _: Team<'_>, mut out: MatMut<'_, f64>) -> Result<()> {
        let (derivatives, (len, width)) =
            (&self.derivatives[side][usize::from(input == Input::Weights)], out.shape());
        out += view(&derivatives[self.own[side].0 * width..], len, width);
        Ok(())
    }
}

/// Fails unless dense products round alike on all ranks. `KANTOR_SIMD` does not bind faer.
pub(super) fn check_products(ranks: Ranks<'_>) -> Result<()> {
    if !ranks.exist() {
        return Ok(());
    }
    ranks.same(product_signature()?, || {
        Error::Option(text!(
            "its processor rounds dense products otherwise than that of rank 0, and this call needs \
             the same bits on every rank; run it on ranks with one kind of processor"
        ))
    })
}

#[derive(Default)]
pub struct DistributedSpace {
    shares: Shares,
    pub kept: StoredGradients,
}

impl<M: Method> Solver<M> {
    /// Joins this solver with those of the other ranks. Every rank must then make the same calls of
    /// `reserve`, `solve`, `pairwise`, `fit`, `update` and `transform`, with the same options, and all
    /// get the same status or error. In a solve each passes its own rows of the source, possibly none.
    /// The last result is dropped.
    pub fn set_communicator(&mut self, communicator: Option<Box<dyn Communicator>>) -> Result<()> {
        self.shared.peers = communicator.map(Peers::new).transpose()?;
        self.last = None;
        Ok(())
    }

    /// The rank whose cancellation or time limit stopped the last call.
    pub fn stopping_rank(&self) -> Option<usize> {
        self.shared.peers.as_ref()?.stopper()
    }

    pub(super) fn reserve_distributed(&mut self, given: &Inputs<'_>) -> Result<()> {
        let Self {
            method, shared, workspace, distributed: DistributedSpace { shares, kept }, ..
        } = self;
        let shape = shared.run(&("reserve", &*method), false, |team, options, _| {
            let inputs = if M::IS_MODEL {
                *given
            } else {
                shares.load(given, (M::DISTRIBUTION, options.spread_target), team.ranks(), false)?
            };
            let shape = method.shape(&inputs)?;
            method.reserve(
                workspace,
                &mut Allocator::reserving(),
                shape,
                options,
                shared.pool().threads(),
            )?;
            kept.reserve(shape, options.spread_gradients).map(|()| shape)
        })?;
        // Room for given potentials is a convenience, whose lack the other ranks need not hear of.
        if M::TAKES_POTENTIALS {
            shared.reserve(&mut Allocator::allocating(), shape).ok();
        }
        Ok(())
    }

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
            let solved = method.solve(workspace, &Call { inputs, shape, options, team, start });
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
