//! A start from the potential of exact transport, for clouds with far outliers.
//!
//! The few targets that outliers compete for get potentials thousands of epsilons from their
//! neighbours'. Annealing covers that way at epsilons that leave nothing to truncate; pivots do not mind it.

use super::options::Sinkhorn;
use crate::exact::{Emd, EmdSpace};
use crate::geometry::{Problem, Start};
use crate::input::{Inputs, Measure, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Result};
use crate::solver::{Call, Options, Solving};

#[derive(Default)]
pub struct ExactStart {
    space: EmdSpace,
    /// Those of all ranks, each of which makes the whole solve.
    points: [Buffer<f64>; 2],
    weights: [Buffer<f64>; 2],
    threads: usize,
}

fn pose(method: &Sinkhorn, options: &Options) -> (Emd, Options) {
    (Emd::with_marginals(method.marginals), Options::on(options.ground()))
}

impl ExactStart {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (method, shape): (&Sinkhorn, Shape),
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        self.threads = threads;
        // Few solves need it, so only a reservation takes its memory beforehand.
        if method.marginals.are_penalised() || !allocator.is_reserving {
            return Ok(());
        }
        self.fit(allocator, (method, shape), options)
    }

    fn fit(
        &mut self,
        allocator: &mut Allocator,
        (method, shape): (&Sinkhorn, Shape),
        options: &Options,
    ) -> Result<()> {
        let (Shape { n, m, .. }, d) = (shape.whole(), options.ground().packed_dimension(shape.d));
        for (side, len) in [n, m].into_iter().enumerate() {
            allocator.reserve(&mut self.points[side], len * d)?;
            allocator.reserve(&mut self.weights[side], len)?;
        }
        let ((exact, options), shape) = (pose(method, options), Shape::of_points(n, m, d));
        exact.reserve(&mut self.space, allocator, shape, &options, self.threads)
    }

    /// Writes the target potential.
    pub fn solve(
        &mut self,
        (method, problem): (&Sinkhorn, &Problem<'_>),
        call: &Call<'_>,
        g: &mut [f64],
    ) -> Result<()> {
        self.fit(&mut Allocator::allocating(), (method, call.shape), call.options)?;
        let (Self { space, points, weights, threads }, clouds) =
            (self, problem.clouds().expect("a problem on points"));
        for (side, (part, own)) in problem.parts.into_iter().zip([problem.a, problem.b]).enumerate()
        {
            part.gather(own, &mut weights[side]);
            if method.marginals.mass.is_some() {
                weights[side].iter_mut().for_each(|weight| *weight *= problem.totals[side]);
            }
            points[side].fill(0.0);
            let rows = points[side][part.first * clouds.d..]
                .chunks_mut(clouds.d)
                .take(part.own_len(own.len()));
            for (k, out) in rows.enumerate() {
                out.iter_mut().zip(clouds.point(side, k)).for_each(|(out, x)| *out = x);
            }
            part.ranks.sum(&mut points[side]);
        }
        problem.ranks()[0].agreed()?;
        let [source, target] = [0, 1].map(|side| {
            Measure::new()
                .points(view(&points[side], weights[side].len(), clouds.d))
                .weights(&weights[side][..])
        });
        let ((exact, options), inputs) =
            (pose(method, call.options), Inputs { source, target, cost: None });
        crate::solver::solve_part(
            (&exact, space),
            (inputs, &options, Start::Cold),
            (call.team.apart().nested(), *threads),
        )?;
        problem.parts[1].take(&space.potentials()[1][..weights[1].len()], 0.0, g);
        call.team.proceed()
    }
}
