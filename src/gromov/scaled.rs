//! The algorithms whose step is a scaling of exp(-gradient / epsilon): entropic (Peyré, Cuturi and
//! Solomon), proximal (Xu et al.) and mirror descent.
//!
//! A step that would overshoot is shortened, so that none of them oscillates.

use super::GromovAlgorithm::Entropic;
use super::descent::{Descent, Task};
use crate::entropic::write_logs;
use crate::runtime::{Result, Status};
use crate::simd;

/// Sinkhorn's marginal error, as a share of how far the last step moved the plan.
const INNER_ERROR: f64 = 0.01;

/// Entropic steps that are shorter have chosen their optimum, and may gather momentum.
const GLIDING: f64 = 1e-2;

/// After this many shapes whose best total is 0, the descent ends at the empty plan, which is a local optimum.
const COLLAPSED: u64 = 20;

impl Descent {
    /// Returns why it stopped, unless the chi-squared length of a step is within the tolerance.
    pub fn scale_repeatedly(&mut self, task: Task<'_>) -> Result<Option<Status>> {
        if !self.is_on_device(task) {
            return self.take_scaled_steps(task);
        }
        self.send_iterate(task)?;
        let stop = self.take_scaled_steps(task);
        self.fetch_iterate(task.problem).and(stop)
    }

    pub fn is_on_device(&self, task: Task<'_>) -> bool {
        self.scratch.device.is_some() && task.problem.method.has_device_steps()
    }

    fn take_scaled_steps(&mut self, task: Task<'_>) -> Result<Option<Status>> {
        let (problem, algorithm, first) = (task.problem, task.problem.method.algorithm, self.steps);
        // A proximal step shrinks as epsilon grows, which brings it no nearer to being stationary.
        let stretch =
            if algorithm == Entropic { 1.0 } else { (task.epsilon / task.scale).max(1.0).powi(2) };
        let (mut error, mut run, is_unbalanced) = (1.0, 0.0, problem.method.is_unbalanced());
        let mut mass = if is_unbalanced { self.rescale(task)[0] } else { problem.balance.mass };
        let mut collapsed = 0;
        loop {
            if let Some(stop) = self.begin_step(task, first, error) {
                return Ok(Some(stop));
            }
            // Nesterov's weights.
            let momentum: f64 = run / (run + 3.0);
            let accuracy = (INNER_ERROR * (error / stretch).sqrt()).clamp(1e-13, 1e-4);
            self.head_for_next(task, [momentum, accuracy], self.steps > first + 1)?;
            if let Some(stop) = task.team.poll() {
                return Ok(Some(stop));
            }
            let [length, curvature] = self.measure_step(task)?;
            let bending = if is_unbalanced {
                self.bending(task, mass, length)
            } else {
                task.epsilon * length
            };
            let share = match algorithm {
                _ if curvature <= 0.0 => 1.0,
                Entropic => bending / (bending + 2.0 * curvature),
                _ => (0.5 * bending / curvature).min(1.0),
            };
            if self.is_on_device(task) {
                self.move_ahead_on_device(share)?
            } else {
                self.move_ahead(problem, share)
            }
            let before = std::mem::replace(&mut error, stretch * length / mass);
            if is_unbalanced {
                let [best, change] = self.rescale(task);
                (mass, error) = (best, error + change * change);
                collapsed += u64::from(self.is_vanishing);
                if self.is_vanishing && collapsed > COLLAPSED {
                    return Ok(None);
                }
            }
            let is_gliding = algorithm == Entropic && share == 1.0 && error < GLIDING;
            // The first steps of a run lengthen as it gathers speed; later ones have overshot.
            let is_closing = error > task.tolerance.max(1e-26) && (error < before || run < 4.0);
            run = if is_gliding && is_closing { run + 1.0 } else { 0.0 };
            // Only a plain step tells whether the plan is stationary.
            if momentum > 0.0 {
                continue;
            } else if error <= task.tolerance && accuracy * accuracy <= task.tolerance.max(1e-25) {
                return Ok(None);
            } else if error <= 1e-26 {
                return Ok((accuracy <= 1e-13).then_some(Status::Stalled));
            }
        }
    }

    /// Finds `next`. After a whole step, `next_gradient` holds the gradient before it, which gives the momentum.
    fn head_for_next(
        &mut self,
        task: Task<'_>,
        pace @ [momentum, accuracy]: [f64; 2],
        is_warm: bool,
    ) -> Result<()> {
        if self.is_on_device(task) {
            return self.head_for_next_on_device(task, pace, is_warm);
        } else if momentum > 0.0 {
            simd::active().blend(&mut self.next_gradient, &self.gradient, 1.0 + momentum);
        } else {
            self.write_step_cost(task, task.problem.method.algorithm != Entropic);
        }
        self.run_sinkhorn(task, accuracy, is_warm)
    }

    /// The chi-squared length of the step to `next`, and the objective's curvature on the way there.
    fn measure_step(&mut self, task: Task<'_>) -> Result<[f64; 2]> {
        if self.is_on_device(task) {
            return self.measure_step_on_device(task);
        }
        Ok([simd::active().chi_squared(&self.plan, &self.next), self.look_ahead(task)?.1])
    }

    /// Leaves Sinkhorn's potentials for the linear problem on the gradient.
    pub fn price_entropically(&mut self, task: Task<'_>, accuracy: f64) -> Result<()> {
        if self.is_on_device(task) {
            return self.price_on_device(task, accuracy, self.steps > 0);
        }
        self.head_for_next(task, [0.0, accuracy], self.steps > 0)
    }

    /// Writes the cost of the next step's linear problem into `next_gradient`.
    pub fn write_step_cost(&mut self, task: Task<'_>, is_proximal: bool) {
        if !is_proximal {
            return self.next_gradient.copy_from_slice(&self.gradient);
        }
        self.update_penalties();
        write_logs(&self.plan, task.problem.balance.mass, &mut self.next_gradient);
        for (out, derivatives) in
            self.next_gradient.chunks_mut(task.problem.m).zip(self.gradient.chunks(task.problem.m))
        {
            let terms = derivatives.iter().zip(&*self.penalties);
            out.iter_mut()
                .zip(terms)
                .for_each(|(log, (slope, penalty))| *log = slope + penalty - task.epsilon * *log);
        }
    }

    /// From the cost in `next_gradient` to the plan in `next`.
    pub fn run_sinkhorn(&mut self, task: Task<'_>, accuracy: f64, is_warm: bool) -> Result<()> {
        if task.problem.method.is_unbalanced() {
            return self.run_unbalanced(task, accuracy, is_warm).map(drop);
        }
        let linear = task.problem.linearise(&self.next_gradient);
        self.sinkhorn.solve_linearised(
            linear,
            [task.epsilon, accuracy],
            is_warm,
            task.team,
            &mut self.next,
        )
    }
}
