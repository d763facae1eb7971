//! Sinkhorn's iterate, and the evaluation of the dual there. The mass is 1 throughout.

use super::kernel::{Kernel, Pass, RowMasses};
use super::relaxation::Relaxation;
use crate::geometry::{HallCertificate, Potentials, Problem, offsets};
use crate::input::{Marginal, Shape};
use crate::numeric::{DualPoint, Lbfgs};
use crate::runtime::{Allocator, Buffer, Phase, Result, Team, sum};
use crate::simd;

/// Columns lighter than this cannot move the marginal error, and could underflow in f32. They are
/// only kept from drawing more than this, and get their potentials by c-transform at the end.
pub const DORMANT: f64 = 1e-20;
/// A column that gets less than this share of its weight is reset in the log domain.
const STARVED: f64 = 1e-10;
/// Scalings past exp(±this) are absorbed into the potential, and the kernel is rebuilt.
pub const ABSORB: f64 = 20.0;

#[derive(Default)]
pub struct ScalingSpace {
    pub a: Buffer<f64>,
    /// Zero for dormant columns that draw next to nothing.
    pub b: Buffer<f64>,
    /// ln v: the part of g / epsilon that is not in the kernel.
    pub x: Buffer<f64>,
    pub offsets: Buffer<f64>,
    pub columns: Buffer<f64>,
    /// The minimum that was taken out of each row of the kernel.
    pub least: Buffer<f64>,
    /// K v.
    pub sums: Buffer<f64>,
    pub row_scratch: Buffer<f64>,
    pub relaxation: Relaxation,
    pub lbfgs: Lbfgs,
    pub hall: HallCertificate,
}

impl ScalingSpace {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        allocator.reserve_each(
            [&mut self.a, &mut self.least, &mut self.sums, &mut self.row_scratch],
            shape.n,
        )?;
        allocator.reserve_each(
            [&mut self.b, &mut self.x, &mut self.offsets, &mut self.columns],
            shape.m,
        )?;
        self.lbfgs.reserve(allocator, shape.m)?;
        self.hall.reserve(allocator, shape)
    }
}

/// The target potential g + epsilon x, with the rows always scaled exactly.
pub struct Scaling<'a, 'p> {
    pub problem: &'a mut Problem<'p>,
    pub potentials: &'a mut Potentials,
    pub kernel: &'a mut dyn Kernel,
    pub space: &'a mut ScalingSpace,
    pub team: Team<'a>,
    pub epsilon: f64,
    /// Whether the kernel's entries are taken in f32.
    pub is_single: bool,
    /// Set once the kernel is the plan to be returned.
    pub is_final: bool,
    /// Known while x is zero in a final kernel.
    pub transport_cost: Option<f64>,
    /// The semi-dual over epsilon, up to a constant.
    pub dual: f64,
    pub error: f64,
    pub iterations: u64,
    pub rebuilds: u64,
}

impl<'a, 'p> Scaling<'a, 'p> {
    /// Of a balanced problem, in f32.
    pub fn new(
        problem: &'a mut Problem<'p>,
        potentials: &'a mut Potentials,
        (kernel, space): (&'a mut dyn Kernel, &'a mut ScalingSpace),
        team: Team<'a>,
    ) -> Self {
        space.lbfgs.is_wary = kernel.boxes().is_some();
        let mut scaling = Self {
            problem,
            potentials,
            kernel,
            space,
            team,
            epsilon: 0.0,
            is_single: true,
            is_final: false,
            transport_cost: None,
            dual: 0.0,
            error: f64::INFINITY,
            iterations: 0,
            rebuilds: 0,
        };
        scaling.restart(None);
        scaling
    }

    /// Forgets all but the potential g and the counts.
    pub fn restart(&mut self, marginals: Option<[Marginal; 2]>) {
        let Self { space, problem, .. } = self;
        space.a.iter_mut().zip(problem.a).for_each(|(out, a)| *out = a / problem.mass);
        space.b.iter_mut().zip(problem.b).for_each(|(out, b)| *out = b / problem.mass);
        space.x.fill(0.0);
        space.least.fill(0.0);
        space.lbfgs.forget();
        space.relaxation.begin(marginals);
        (self.epsilon, self.is_final, self.transport_cost) = (0.0, false, None);
    }

    /// Goes on from the present potential at `epsilon`.
    pub fn begin(&mut self, epsilon: f64) -> Result<()> {
        self.absorb();
        if epsilon != self.epsilon {
            self.space.lbfgs.forget();
        }
        self.epsilon = epsilon;
        self.team.tell_epsilon(epsilon);
        self.space.relaxation.smooth(epsilon);
        self.rebuild()?;
        let (b, columns) = (&self.space.b, &self.space.columns);
        if self.problem.ranks()[1].any(b.iter().zip(&**columns).any(|(b, c)| *c < STARVED * b)) {
            self.reset_starved_columns()?;
        }
        Ok(())
    }

    fn reset_starved_columns(&mut self) -> Result<()> {
        self.update_source();
        let ScalingSpace { b, columns, lbfgs, relaxation, .. } = &mut *self.space;
        let starved = || (0..b.len()).filter(|&j| columns[j] < STARVED * b[j]);
        starved().for_each(|j| self.potentials.g[j] = f64::NAN);
        self.potentials.fill_target((self.problem, self.kernel), self.team, self.epsilon)?;
        lbfgs.forget();
        starved()
            .for_each(|j| relaxation.settle_column(j, &mut self.potentials.g[j], self.epsilon));
        self.rebuild()
    }

    /// Absorbs x once it could overflow a stored kernel or a prox.
    pub fn stabilise(&mut self) -> Result<()> {
        let is_bounded = self.kernel.matrix().is_some() || self.space.relaxation.proxes.is_some();
        if is_bounded && self.problem.ranks()[1].any(self.space.x.iter().any(|x| x.abs() > ABSORB))
        {
            self.begin(self.epsilon)?;
        }
        Ok(())
    }

    /// Evaluates the dual from the cost. If the kernel is stored, x must be zero.
    pub fn rebuild(&mut self) -> Result<()> {
        self.rebuilds += 1;
        let with_cost = self.is_final;
        self.evaluate(|scaling| {
            scaling.write_offsets();
            let (kernel, pass) = scaling.pass();
            kernel.rebuild(pass, with_cost)
        })
    }

    /// Evaluates the dual at the present x.
    pub fn sweep(&mut self) -> Result<()> {
        if self.kernel.matrix().is_none() {
            return self.rebuild();
        }
        self.evaluate(|scaling| {
            let (kernel, pass) = scaling.pass();
            kernel.sweep(pass).map(|()| None)
        })
    }

    pub fn pass(&mut self) -> (&mut dyn Kernel, Pass<'_, 'p>) {
        let Self { team, epsilon, is_single, .. } = *self;
        let ScalingSpace {
            a,
            b: wanted,
            x,
            offsets,
            columns,
            least,
            sums,
            row_scratch,
            relaxation,
            ..
        } = &mut *self.space;
        let (masses, problem) =
            (RowMasses::new(relaxation.proxes, [a, self.problem.a], epsilon), &mut *self.problem);
        (
            self.kernel,
            Pass {
                problem,
                team,
                epsilon,
                is_single,
                masses,
                wanted,
                offsets,
                x,
                least,
                sums,
                columns,
                row_scratch,
            },
        )
    }

    fn evaluate(&mut self, pass: impl Fn(&mut Self) -> Result<Option<f64>>) -> Result<()> {
        self.transport_cost = None;
        self.transport_cost = pass(self)?;
        let ScalingSpace { a, least, sums, columns, relaxation, .. } = &mut *self.space;
        match relaxation.prox_rows(self.problem, self.epsilon, [least, sums], a) {
            None => self.transport_cost = pass(self)?,
            Some(1.0) => {}
            Some(factor) => {
                columns.iter_mut().chain(&mut self.transport_cost).for_each(|x| *x *= factor)
            }
        }
        self.measure();
        Ok(())
    }

    pub fn write_offsets(&mut self) {
        let (problem, h) = (&*self.problem, &mut self.space.offsets);
        offsets(&self.potentials.g, problem.b, problem.mass, self.epsilon, h);
        simd::active().add_scaled(self.epsilon, &self.space.x, h);
    }

    /// Sets the dual and the marginal error.
    fn measure(&mut self) {
        let ScalingSpace {
            a,
            b,
            x,
            columns,
            least,
            sums,
            row_scratch: logs,
            offsets,
            relaxation,
            ..
        } = &mut *self.space;
        let relaxed_dual =
            relaxation.prox_columns(self.problem, self.epsilon, [&self.potentials.g, x], b);
        let simd = simd::active();
        for (b, &drawn) in b.iter_mut().zip(&**columns) {
            *b = if *b > DORMANT {
                *b
            } else if drawn > DORMANT {
                DORMANT
            } else {
                0.0
            };
        }
        let mut stranded = 0.0;
        for ((out, &sum), a) in logs.iter_mut().zip(&**sums).zip(&**a) {
            *out = if sum > 0.0 { sum } else { 1.0 };
            stranded += if sum > 0.0 { 0.0 } else { *a };
        }
        simd.log(logs);
        simd.subtract(columns, b, offsets);
        let [by_rows, by_columns] = self.problem.ranks();
        let shifts =
            if self.kernel.matrix().is_none() { simd.dot(a, least) / self.epsilon } else { 0.0 };
        let [logs, shifts, stranded] = by_rows.totals([simd.dot(a, logs), shifts, stranded]);
        let [gain, misplaced] = by_columns.totals([simd.dot(b, x), simd.magnitude(offsets)]);
        (self.dual, self.error) =
            (relaxed_dual.unwrap_or(gain - logs + shifts), stranded + misplaced);
    }

    pub fn point(&mut self) -> (&mut Lbfgs, &mut [f64], DualPoint<'_>) {
        let ScalingSpace { lbfgs, x, columns, b: wanted, relaxation, .. } = &mut *self.space;
        let (curvature, ranks) = (&relaxation.curvature, self.problem.ranks()[1]);
        (lbfgs, x, DualPoint { dual: self.dual, columns, wanted, curvature, ranks })
    }

    /// In one process, the semi-dual of a balanced problem bounds the value at this epsilon from below.
    pub fn tell_progress(&self) {
        let Self { problem, space, epsilon, team, .. } = self;
        team.count(self.iterations, self.error);
        if space.relaxation.proxes.is_none()
            && !team.ranks().exist()
            && team.phase() == Phase::Sweeps
        {
            team.tell_bounds(|| {
                let shifts = if self.kernel.matrix().is_some() {
                    simd::active().dot(&space.a, &space.least)
                } else {
                    0.0
                };
                let absorbed = space.b.iter().zip(&*self.potentials.g).filter(|(b, _)| **b > 0.0);
                let at_unit_mass = epsilon * self.dual + shifts + sum(absorbed.map(|(b, g)| b * g));
                [
                    problem.mass
                        * (at_unit_mass + epsilon * (problem.mass - 1.0 - problem.mass.ln())),
                    f64::NAN,
                ]
            });
        }
    }

    /// Sums that give way can be met by no plan at all, which the error does not show.
    pub fn check_empty(&mut self, tolerance: f64) -> Result<()> {
        let is_short = self.space.relaxation.proxes.is_some()
            && self.problem.ranks()[1].total(simd::active().total(&self.space.columns)) < 0.5;
        if is_short { self.check_feasibility(tolerance) } else { Ok(()) }
    }

    pub fn check_feasibility(&mut self, tolerance: f64) -> Result<()> {
        let ScalingSpace { hall, offsets: g, x, relaxation, .. } = &mut *self.space;
        for ((out, g), x) in g.iter_mut().zip(&*self.potentials.g).zip(&**x) {
            *out = g + self.epsilon * x;
        }
        let caps =
            relaxation.proxes.map_or([1.0; 2], |proxes| proxes.map(|prox| prox.marginal.cap()));
        hall.check(self.problem, self.team, g, (tolerance, caps))
    }

    /// Leaves whole potentials for the next epsilon, or for the final kernel. The last column
    /// sums buy one more step for nothing.
    pub fn leave(&mut self) {
        self.update_source();
        let (lbfgs, x, at) = self.point();
        lbfgs.plain_step(x, at);
        self.absorb();
    }

    /// Gives potentials to the dormant columns that have any weight.
    pub fn wake_dormant(&mut self) -> Result<()> {
        if self.space.relaxation.proxes.is_some() {
            return Ok(());
        }
        for ((g, &live), &b) in self.potentials.g.iter_mut().zip(&*self.space.b).zip(self.problem.b)
        {
            if live <= DORMANT && b > 0.0 {
                *g = f64::NAN;
            }
        }
        self.potentials.fill_target((self.problem, self.kernel), self.team, self.epsilon)
    }

    pub fn absorb(&mut self) {
        for (g, x) in self.potentials.g.iter_mut().zip(&mut *self.space.x) {
            *g += self.epsilon * std::mem::take(x);
        }
    }

    /// Sets f from the last sweep; +inf in rows that carry nothing.
    pub fn update_source(&mut self) {
        let f = &mut self.potentials.f;
        f.copy_from_slice(&self.space.sums);
        crate::simd::active().log(f);
        f.iter_mut().zip(&*self.space.least).for_each(|(f, least)| *f = least - self.epsilon * *f);
        if let Some([prox, _]) = self.space.relaxation.proxes {
            let prox = prox.cold();
            f.iter_mut().for_each(|f| *f = prox.settle(*f, 0.0, self.epsilon));
        }
    }

    /// The mean over rows of the plan's row sum over its largest entry, divided by `slots(i)`:
    /// how far the rows are from fitting in that many entries.
    pub fn row_width(&self, slots: impl Fn(usize) -> usize) -> f64 {
        let rows = self.space.a.iter().zip(&*self.space.sums).enumerate();
        rows.map(|(i, (a, sum))| a * sum / slots(i).max(1) as f64).sum()
    }
}
