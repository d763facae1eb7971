//! The starts, and the choice among their descents.

use super::GromovAlgorithm::{Badmm, ConditionalGradient, Entropic};
use super::GromovStart;
use super::coarse::Coarse;
use super::descent::{Descent, Task, blend, blend_sparse};
use super::gradient::Iterate;
use super::problem::Quadratic;
use super::relabelling::Relabelling;
use super::spectral::Embedder;
use crate::geometry::{Shape, Start};
use crate::runtime::{Buffer, Error, Result, Room, Status, Stream, view};
use crate::solver::{Call, Table};

/// The further starts that leave a stationary product plan: a spectral one, and then random ones.
const ESCAPES: usize = 8;
/// The share of the product plan in a random start, and in any start of a multiplicative algorithm.
const BLUR: f64 = 0.5;
/// The marginal error that an initial plan may have. Rounding through f32 leaves less.
const FEASIBLE: f64 = 1e-4;

#[derive(Default)]
pub struct Search {
    pub descent: Descent,
    best: Buffer<f64>,
    embedder: Embedder,
    coarse: Coarse,
    relabelling: Relabelling,
}

impl Search {
    pub fn fit(
        &mut self,
        room: &mut Room,
        method: &super::Gromov,
        shape: Shape,
        threads: usize,
    ) -> Result<()> {
        self.descent.fit(room, method, shape, threads)?;
        room.fit(&mut self.best, shape.entries())?;
        self.relabelling.fit(room, shape.counts())?;
        self.embedder.fit(room, Quadratic::size(method, shape))?;
        if Coarse::applies(method, shape) { self.coarse.fit(room, method, shape) } else { Ok(()) }
    }

    /// Leaves the best plan in `descent`, and returns why its descent or the search stopped early.
    pub fn run(&mut self, task: Task<'_>, call: &Call<'_>) -> Result<Option<Status>> {
        let (method, seed) = (&task.problem.method, call.options.seed);
        (self.descent.steps, self.descent.oracle.is_warm, self.descent.sparsity) = (0, false, 0.0);
        let mut escapes = 0;
        match (&method.initial_plan, method.start) {
            (Some(plan), _) => self.place_given(task, plan)?,
            _ if matches!(call.start, Start::Warm) => self.descent.place_dense(task),
            (_, GromovStart::Auto) if self.place_relabelled(task) => {}
            (_, GromovStart::Auto) => {
                self.descent.place_product(task);
                if method.alpha > 0.0 && self.descent.is_flat(task.problem) {
                    escapes = ESCAPES;
                } else if method.improves_start() && !self.try_coarse(task, call.shape)? {
                    self.descent.step_softly(task);
                }
            }
            (_, start) => self.place(task, start, Stream::new(seed, 0))?,
        }
        let mut stop = self.descent.descend(task)?;
        let (starts, mut is_last_best) =
            (escapes + call.options.restart_count::<super::Gromov>(), true);
        let mut least = if starts > 0 { self.descent.regularised(task) } else { 0.0 };
        for start in 1..=starts {
            let is_perfect = !method.is_fused
                && method.algorithm != Entropic
                && least <= 16.0 * self.descent.noise(task.problem);
            if is_perfect || task.team.poll().is_some() {
                break;
            } else if is_last_best {
                self.best.copy_from_slice(&self.descent.plan);
            }
            self.place(
                task,
                if start == 1 && escapes > 0 { GromovStart::Spectral } else { GromovStart::Random },
                Stream::new(seed, start),
            )?;
            let (own_stop, objective) =
                (self.descent.descend(task)?, self.descent.regularised(task));
            is_last_best = objective < least;
            if is_last_best {
                (least, stop) = (objective, own_stop);
            }
        }
        if !is_last_best {
            std::mem::swap(&mut self.best, &mut self.descent.plan);
            self.descent.refresh(task);
        }
        Ok(task.team.poll().or(stop))
    }

    fn place(&mut self, task: Task<'_>, start: GromovStart, stream: Stream) -> Result<()> {
        let (problem, descent) = (task.problem, &mut self.descent);
        if start == GromovStart::Random {
            return descent.place_random(task, stream);
        }
        descent.place_product(task);
        if start == GromovStart::Product {
            return Ok(());
        }
        for (axis, weights) in problem.marginals().into_iter().enumerate() {
            self.embedder.place(
                start,
                axis,
                (problem.structure(axis), weights),
                &mut descent.scratch.thin,
                task.team,
            )?;
        }
        self.embedder.write_cost(&mut descent.next_gradient);
        descent.head_for_cheapest(
            task,
            true,
            if problem.method.takes_epsilon() { 1.0 - BLUR } else { 1.0 },
        )
    }

    fn place_relabelled(&mut self, task: Task<'_>) -> bool {
        let (problem, descent) = (task.problem, &mut self.descent);
        let Some(pairs) = self.relabelling.find(problem, &mut descent.scratch.lines[0], task.team)
        else {
            return false;
        };
        descent.plan.fill(0.0);
        pairs.for_each(|(i, j)| descent.plan[i * problem.m + j] = problem.marginals()[0][i]);
        descent.place_dense(task);
        true
    }

    fn place_given(&mut self, task: Task<'_>, given: &Table) -> Result<()> {
        let (problem, descent) = (task.problem, &mut self.descent);
        let mut plan = problem.as_given_mut(&mut descent.plan);
        crate::plan::check_size("initial_plan", (given.rows, given.cols), plan.shape())?;
        plan.copy_from(view(&given.values, given.rows, given.cols));
        descent.find_sums();
        for (side, name) in ["row", "column"]
            .into_iter()
            .enumerate()
            .take(2 - usize::from(problem.method.is_relaxed))
        {
            let gaps =
                || descent.sums[problem.side(side)].iter().zip(&*problem.weights[side]).enumerate();
            if gaps().map(|(_, (sum, weight))| (sum - weight).abs()).sum::<f64>()
                > FEASIBLE * problem.balance.mass
            {
                let size = |gap: &(usize, (&f64, &f64))| (gap.1.0 - gap.1.1).abs();
                let (k, (sum, weight)) =
                    gaps().max_by(|x, y| size(x).total_cmp(&size(y))).expect("some nodes");
                return Err(Error::Input(text!(
                    "initial_plan is infeasible: its {name}[{k}] sums to {sum:?}, but has the weight {weight:?}"
                )));
            }
        }
        descent.place_dense(task);
        Ok(())
    }

    /// If there is a coarse start, takes a step from it and one from the product plan, and keeps
    /// the lower.
    fn try_coarse(&mut self, task: Task<'_>, shape: Shape) -> Result<bool> {
        let descent = &mut self.descent;
        if !Coarse::applies(&task.problem.method, shape)
            || task.team.poll().is_some()
            || !self.coarse.propose(task, descent.objective, &mut self.best)?
        {
            return Ok(false);
        }
        descent.first_step(task)?;
        if task.team.poll().is_some() {
            return Ok(true);
        }
        let rival = descent.objective;
        std::mem::swap(&mut self.best, &mut descent.plan);
        descent.refresh(task);
        descent.oracle.is_warm = false;
        descent.first_step(task)?;
        if descent.objective > rival {
            std::mem::swap(&mut self.best, &mut descent.plan);
            descent.refresh(task);
        }
        Ok(true)
    }
}

impl Descent {
    fn first_step(&mut self, task: Task<'_>) -> Result<()> {
        self.conditional_gradient(Task { steps: 1, ..task }).map(|_| ())
    }

    /// The penalty comes second: from the start it would empty columns that a good plan needs.
    fn descend(&mut self, task: Task<'_>) -> Result<Option<Status>> {
        let (method, first, mut stop) = (&task.problem.method, self.steps, None);
        for &sparsity in &[0.0, method.sparsity][..1 + usize::from(method.sparsity > 0.0)] {
            self.sparsity = sparsity;
            let task = Task {
                steps: if sparsity == 0.0 && method.sparsity > 0.0 {
                    task.steps / 2
                } else {
                    task.steps - (self.steps - first)
                },
                ..task
            };
            stop = match method.algorithm {
                ConditionalGradient => self.conditional_gradient(task)?,
                Badmm => self.bregman_admm(task)?,
                _ => self.scale_repeatedly(task)?,
            };
        }
        if method.takes_epsilon() {
            self.place_dense(task);
            // Scaling steps also come to rest where the mass that should grow is still tiny.
            if stop.is_none() && method.algorithm != Entropic {
                let steps = task.steps - (self.steps - first);
                return self.conditional_gradient(Task { steps, ..task });
            }
        }
        Ok(stop)
    }

    pub fn place_random(&mut self, task: Task<'_>, mut stream: Stream) -> Result<()> {
        self.place_product(task);
        self.next_gradient.iter_mut().for_each(|cost| *cost = stream.unit());
        self.head_for_cheapest(task, false, 1.0 - BLUR)
    }

    /// Goes `share` of the way to the optimal plan of the cost in `next_gradient`.
    fn head_for_cheapest(&mut self, task: Task<'_>, is_balanced: bool, share: f64) -> Result<()> {
        let (problem, cost) = (task.problem, &self.next_gradient);
        self.oracle.is_warm = false;
        let vertex = if is_balanced {
            self.oracle.balanced(problem, cost, task.team)
        } else {
            self.oracle.vertex(problem, cost, task.team)
        }?;
        problem.gradient(
            Iterate::Sparse(vertex),
            &mut self.scratch,
            task.team,
            &mut self.next_gradient,
        );
        blend_sparse(&mut self.plan, problem.m, vertex, share);
        blend(&mut self.gradient, &mut self.next_gradient, share);
        self.oracle.is_warm = false;
        self.measure(problem);
        Ok(())
    }

    /// Whether the gradient prices every allowed plan alike.
    fn is_flat(&self, problem: &Quadratic) -> bool {
        let (first, slack) =
            (&self.gradient[..problem.m], 1e3 * self.noise(problem) / problem.balance.mass);
        let column_term =
            |j: usize| if problem.method.is_relaxed { 0.0 } else { first[j] - first[0] };
        self.gradient.chunks(problem.m).all(|row| {
            row.iter().enumerate().all(|(j, x)| (x - row[0] - column_term(j)).abs() <= slack)
        })
    }
}
