//! A start from the potential of exact transport, for problems with far outliers.
//!
//! The few targets that outliers compete for get potentials thousands of epsilons from their
//! neighbours'. Annealing covers that way at epsilons that leave nothing to truncate; pivots do not mind it.

use super::options::Sinkhorn;
use super::tuning::LEAST_EXACT;
use crate::exact::{Emd, EmdSpace};
use crate::geometry::{Problem, Start};
use crate::input::{Inputs, Measure, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Error, Result, Status};
use crate::solver::{Call, Options, Solving};
use crate::sweeps::{Ends, Iteration, Kernels, Outcome, Schedule};

#[derive(Default)]
pub struct ExactStart {
    space: EmdSpace,
    /// Those of all ranks, each of which makes the whole solve.
    points: [Buffer<f64>; 2],
    weights: [Buffer<f64>; 2],
    threads: usize,
    pub applies: bool,
}

fn pose(method: &Sinkhorn, options: &Options) -> (Emd, Options) {
    let lean = Options::on(options.ground()).memory_limit(0.0);
    (Emd::with_marginals(method.marginals), lean.normalize(options.normalize))
}

impl ExactStart {
    /// Other matrix-free kernels are there to save memory, and go without it.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (method, shape, kernels): (&Sinkhorn, Shape, &Kernels),
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        self.threads = threads;
        let is_readable =
            shape.distributed.is_none() && options.place().is_none() && !shape.is_packed;
        let is_worthwhile = kernels.is_stored() && shape.entries() >= LEAST_EXACT;
        self.applies = (kernels.may_truncate() || (is_readable && is_worthwhile))
            && !method.marginals.are_penalised();
        // Few solves need it, so only a reservation takes its memory beforehand.
        if !(self.applies && allocator.is_reserving) {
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
        let ((exact, options), mut shape) = (pose(method, options), shape);
        if shape.distributed.is_some() {
            let (Shape { n, m, .. }, d) =
                (shape.whole(), options.ground().packed_dimension(shape.d));
            for (side, len) in [n, m].into_iter().enumerate() {
                allocator.reserve(&mut self.points[side], len * d)?;
                allocator.reserve(&mut self.weights[side], len)?;
            }
            shape = Shape::of_points(n, m, d);
        }
        exact.reserve(&mut self.space, allocator, shape, &options, self.threads)
    }

    /// Goes on from the exact potential in place of a stiff iteration. If the call is stopped
    /// meanwhile, that iteration's last iterate stands.
    pub fn take_over(
        &mut self,
        (method, call): (&Sinkhorn, &Call<'_>),
        iteration: &mut Iteration<'_, '_>,
        schedule: Schedule,
        is_single: bool,
    ) -> Result<Outcome<Option<Status>>> {
        let scaling = &mut iteration.scaling;
        let is_found = self.solve((method, scaling.problem), call)?;
        if let stop @ Some(_) = call.team.poll() {
            return Ok(Outcome::Ended(stop));
        }
        let stage = self.write(is_found, scaling.problem, &mut scaling.potentials.g);
        scaling.restart(method.marginals.at_unit_mass(scaling.problem.totals)?);
        (scaling.is_single, iteration.trial) = (is_single, None);
        let ends = Ends { may_reheat: true, ..schedule.ends };
        Schedule { ends, stage, ..schedule }.run(iteration, &mut false)
    }

    /// Writes the target potential, and returns the stage that it suits. Without one, the start is cold.
    pub fn write(&self, is_found: bool, problem: &Problem<'_>, g: &mut [f64]) -> Option<i32> {
        match is_found {
            true => problem.parts[1].take(self.space.potentials()[1], 0.0, g),
            false => g.fill(0.0),
        }
        is_found.then_some(0)
    }

    /// Tells whether there is a potential.
    pub fn solve(
        &mut self,
        (method, problem): (&Sinkhorn, &Problem<'_>),
        call: &Call<'_>,
    ) -> Result<bool> {
        self.fit(&mut Allocator::allocating(), (method, call.shape), call.options)?;
        let Self { space, points, weights, threads, .. } = self;
        let inputs = match call.shape.distributed {
            Some(_) => gather((method, problem), points, weights)?,
            None => call.inputs,
        };
        let (exact, options) = pose(method, call.options);
        let solved = crate::solver::solve_part(
            (&exact, space),
            (inputs, &options, Start::Cold),
            (call.team.apart().nested(), *threads),
        );
        // Sinkhorn's own tolerance decides what is feasible, and a cost may be too small for `emd` alone.
        if let Err(Error::Infeasible(_) | Error::Range(_)) = solved {
            return Ok(false);
        }
        solved?;
        call.team.proceed().map(|()| true)
    }
}

fn gather<'a>(
    (method, problem): (&Sinkhorn, &Problem<'_>),
    points: &'a mut [Buffer<f64>; 2],
    weights: &'a mut [Buffer<f64>; 2],
) -> Result<Inputs<'a>> {
    let clouds = problem.clouds().expect("a problem on points");
    for (side, (part, own)) in problem.parts.into_iter().zip([problem.a, problem.b]).enumerate() {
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
    Ok(Inputs { source, target, cost: None })
}
