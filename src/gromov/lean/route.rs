//! Which problems are solved in linear memory.

use super::features::Columns;
use crate::geometry::{Ground, Metric};
use crate::gromov::options::Role;
use crate::gromov::tuning::{
    FEW_COLUMNS, LARGE_GRAPHS, LARGE_PLAN, LARGE_SAMPLED_PLAN, LARGE_STRUCTURE, RANK_STEP,
};
use crate::gromov::{Gromov, GromovAlgorithm, GromovStart, Loss};
use crate::input::{Form, Shape};
use crate::solver::Options;

/// The most columns of a step's points, and the most axes of a structure that has no exact ones.
pub const MAX_WIDTH: usize = 64;
const MAX_RANK: usize = 3 * RANK_STEP;

#[derive(Clone, Copy)]
pub enum Route {
    Features { columns: Columns, exact_ranks: [Option<usize>; 2] },
    Graphs,
}

impl Route {
    /// The route that could serve a problem, whatever its size.
    pub fn of(method: &Gromov, shape: Shape, options: &Options) -> Option<Self> {
        let is_plain = method.role == Role::Caller
            && options.place().is_none()
            && options.period.is_open()
            && method.marginals.are_fixed()
            && method.loss == Loss::Square
            && method.start == GromovStart::Auto
            && method.initial_plan.is_none();
        let is_exact = method.algorithm == GromovAlgorithm::ConditionalGradient;
        if !is_plain || !(is_exact || method.algorithm == GromovAlgorithm::Entropic) {
            return None;
        } else if let [Form::Sparse { .. }, Form::Sparse { .. }] = shape.forms {
            return (is_exact && !method.is_fused).then_some(Self::Graphs);
        } else if method.is_fused && (shape.d == 0 || options.ground() != Ground::SQUARED) {
            return None;
        }
        let ground = method.ground(options);
        // The highest power at which the metric is a squared distance in some space.
        let highest = match ground.metric {
            Metric::Euclidean => 2.0,
            Metric::Chebyshev => 0.0,
            _ => 1.0,
        };
        let is_square =
            ground.power == highest && matches!(ground.metric, Metric::Euclidean | Metric::Cosine);
        let [source, target] = shape.forms.map(|form| match form {
            Form::Factored { rank } => Some(Some(rank.max(1))),
            Form::Points { d } => (ground.power <= highest).then_some(is_square.then_some(d)),
            _ => None,
        });
        let (exact_ranks, room) = ([source?, target?], MAX_WIDTH.checked_sub(shape.d + 1)?);
        let [least, most] = [RANK_STEP, MAX_RANK]
            .map(|rank| exact_ranks[0].unwrap_or(rank).max(exact_ranks[1].unwrap_or(rank)));
        (least <= room).then_some(Self::Features {
            columns: Columns { linear: shape.d, rank: most.min(room) },
            exact_ranks,
        })
    }

    /// Whether it is the better one for this size, where the dense arrays would fit.
    pub fn is_preferred(self, method: &Gromov, shape: Shape) -> bool {
        let Self::Features { exact_ranks, .. } = self else {
            return shape.entries() > LARGE_GRAPHS;
        };
        let is_sampled = method.takes_epsilon() && exact_ranks.contains(&None);
        let is_flat = shape
            .forms
            .into_iter()
            .zip(exact_ranks)
            .all(|(form, rank)| rank.is_some() || form.dimension() <= FEW_COLUMNS);
        let widest = shape.n.max(shape.m);
        is_flat
            && (shape.entries() > if is_sampled { LARGE_SAMPLED_PLAN } else { LARGE_PLAN }
                || widest.saturating_mul(widest) > LARGE_STRUCTURE)
    }
}
