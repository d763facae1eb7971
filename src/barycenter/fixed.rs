//! The method `barycenter`: iterated Bregman projections (Benamou et al.) in logarithms, and their
//! debiased form (Janati, Cuturi and Gramfort).

use super::kernel::Room;
use super::kernels::Kernels;
use super::members::Members;
use super::remainder::Remainder;
use super::unbalanced::Penalty;
use crate::entropic::soften;
use crate::geometry::{CostScale, or_one};
use crate::input::{Marginals, Matrix, Shape};
use crate::numeric::{Anderson, view};
use crate::runtime::{Allocator, Arc, Buffer, Error, Result, Status, Team, sum};
use crate::simd;
use crate::solver::{
    Algorithm, Cooling, Epsilon, Fits, Fitting, Gathering, Method, Model, Parts, Sharing, Summary,
    Table, epsilon_builders,
};

/// On a grid the scale is at most this many costs of a step, so that the default epsilon is one.
const CELLS: f64 = 20.0;
/// Such a step counts as at least the scale over this, by pairs and by axes, since the iterations grow
/// with the cells of a side. That resolves pictures of about 64 and 400 cells a side.
const RESOLUTIONS: [f64; 2] = [2e3, 5e4];
/// Debiasing undoes a blur, so a small error may be far from the end. On a grid it is solved only if the
/// weights are also estimated to lie within this many tolerances of their limit.
const NEAR: f64 = 50.0;

/// The entropic barycenter on a fixed support. It minimises the weighted mean of
/// <T_k, C> + epsilon KL(T_k, a_k u'), where u is uniform and all T_k have the same column sums.
#[derive(Clone, Debug, PartialEq)]
pub struct Barycenter {
    pub(crate) epsilon: Epsilon,
    pub(crate) debiased: bool,
    pub(crate) cost: Option<Arc<Table>>,
    pub(crate) penalty: f64,
}

impl Default for Barycenter {
    fn default() -> Self {
        Self { epsilon: Epsilon::default(), debiased: false, cost: None, penalty: f64::INFINITY }
    }
}

impl Barycenter {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(epsilon);

    /// Minimises the mean of S(a_k, b) - S(b, b) / 2 instead, which does not blur. S is the value of
    /// `Sinkhorn`.
    #[must_use]
    pub fn debiased(self, debiased: bool) -> Self {
        Self { debiased, ..self }
    }

    /// Unbalanced: each plan pays this times KL(T_k 1, a_k) + KL(T_k' 1, b) in place of its
    /// constraints, and the totals may differ. The default is infinite.
    #[must_use]
    pub fn penalty(self, penalty: f64) -> Self {
        Self { penalty, ..self }
    }

    /// Copies a dense, finite cost from the points of every measure (rows) to the support.
    pub fn cost<'a>(self, cost: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self { cost: Some(Table::copy("cost", cost.into())?), ..self })
    }

    fn check_cost(&self) -> Result<()> {
        let Some(cost) = self.cost.as_deref().filter(|_| self.debiased) else { return Ok(()) };
        let (slack, cost) = (1e-12 * simd::active().span(&cost.values).1.abs(), cost.view());
        let is_even = |i: usize| (0..i).all(|j| (cost[(i, j)] - cost[(j, i)]).abs() <= slack);
        if cost.nrows() == cost.ncols() && (0..cost.nrows()).all(is_even) {
            return Ok(());
        }
        Err(Error::Input(text!(
            "option debiased needs a cost that is square and symmetric, since it also serves the support with itself"
        )))
    }
}

/// The work of one measure, or of the support with itself.
#[derive(Default)]
struct Lane {
    room: Room,
    log_weights: Buffer<f64>,
    offsets: Buffer<f64>,
    dual: f64,
    error: f64,
}

#[derive(Default)]
pub struct Workspace {
    members: Members,
    kernels: Kernels,
    lanes: Vec<Lane>,
    support: Buffer<f64>,
    /// ln v of each measure's plan, and last the debiasing factor's logarithm; and what they map to.
    x: Buffer<f64>,
    image: Buffer<f64>,
    logs: Buffer<f64>,
    weights: Buffer<f64>,
    roots: Buffer<f64>,
    /// Whether they can be resolved. Neighbours far closer than the blur trade weight at no cost.
    has_cells: bool,
    remainder: Remainder,
    anderson: Anderson,
    /// Absent if it is infinite.
    penalty: Option<f64>,
    gaps: Buffer<f64>,
    scale: CostScale,
}

/// What the last whole projection found.
#[derive(Clone, Copy)]
struct Step {
    epsilon: f64,
    error: f64,
    iterations: u64,
}

impl Workspace {
    /// Returns the scale of the cost.
    fn load(&mut self, method: &Barycenter, gathering: &Gathering<'_, '_>) -> Result<f64> {
        let (allocator, cost, count) =
            (&mut Allocator::allocating(), method.cost.as_deref(), gathering.measures.len);
        self.penalty = Some(method.penalty).filter(|penalty| penalty.is_finite());
        self.members.is_unbalanced = self.penalty.is_some();
        self.members.load(gathering, cost.map(|cost| cost.rows))?;
        allocator.reserve(&mut self.gaps, count)?;
        let (samples, lanes) = (self.members.samples(), count + usize::from(method.debiased));
        let support = if cost.is_some() {
            &[]
        } else {
            self.members.support(gathering)?.unwrap_or(samples[0].rows())
        };
        let m = cost.map_or_else(|| support.len() / self.members.dimension(), |cost| cost.cols);
        allocator.reserve(&mut self.support, support.len())?;
        self.support.copy_from_slice(support);
        allocator.reserve_many(&mut self.lanes, lanes, |allocator, k, lane| {
            let weights = samples.get(k).map_or(&[][..], |sample| &sample.weights);
            allocator.reserve(&mut lane.offsets, weights.len().max(m))?;
            allocator.reserve(&mut lane.log_weights, weights.len())?;
            lane.log_weights.copy_from_slice(weights);
            simd::active().log(&mut lane.log_weights);
            if self.members.is_unbalanced && !gathering.options.normalize {
                let share = samples[k].total.ln() - self.members.shares.mass.ln();
                simd::active().add_constant(share, &mut lane.log_weights);
            }
            Ok(())
        })?;
        self.kernels.load((&self.members, support), cost, gathering, lanes)?;
        allocator.reserve_each([&mut self.x, &mut self.image], lanes.saturating_mul(m))?;
        allocator.reserve_each([&mut self.logs, &mut self.weights, &mut self.roots], m)?;
        self.remainder.reserve(allocator, m)?;
        self.anderson.reserve(allocator, lanes * m)?;
        self.weights.fill(1.0);
        let longest = samples.iter().map(|sample| sample.len).max().unwrap_or(0);
        self.scale.reserve(allocator, Shape::of_points(longest, m, 0))?;
        let scales = samples.iter().enumerate().map(|(k, sample)| {
            let cost = |i, j| self.kernels.of(k).entry(i, j);
            self.members.shares.weights[k]
                * self.scale.of_entries([&sample.weights, &self.weights], cost)
        });
        Ok(or_one(sum(scales)))
    }

    /// Finds the barycenter of the present plans and the next x, and returns how far they disagree.
    /// Until `debiases`, the last lane of a debiased fit stays at 0.
    fn project(&mut self, epsilon: f64, debiases: bool, team: Team<'_>) -> Result<f64> {
        let Self { members, kernels, lanes, x, image, logs, weights, .. } = self;
        let (simd, m, shares) = (simd::active(), logs.len(), &*members.shares.weights);
        let penalty =
            self.penalty.map(|penalty| Penalty { ratio: (epsilon / penalty).max(1e-200) });
        penalty.inspect(|penalty| penalty.restrain(x, shares, m));
        // An unbalanced plan keeps the uniform weights of the support out of x.
        let (damping, spread) =
            penalty.map_or((1.0, 0.0), |own| (own.damping(), epsilon * (m as f64).ln()));
        let tasks = lanes.iter_mut().zip(x.chunks(m).zip(image.chunks_mut(m))).enumerate();
        let (ranks, used) = (team.ranks(), x.len() / m);
        let (rank, count) = (ranks.own(), ranks.count());
        team.pass(std::iter::repeat(()), tasks, |team, (), (k, (lane, (x, out)))| {
            if k % count != rank {
                lane.dual = 0.0;
                out.fill(0.0);
                return Ok(());
            }
            let (kernel, offsets, room) = (kernels.of(k), &mut lane.offsets, &mut lane.room);
            offsets.iter_mut().zip(x).for_each(|(out, x)| *out = epsilon * x - spread);
            let mut soft = kernel.transform(room, team, 0, &offsets[..m])?;
            if let Some(sample) = members.samples().get(k) {
                lane.dual = penalty.map_or_else(
                    || simd.dot(soft, &sample.weights),
                    |own| {
                        epsilon
                            * sum(soft
                                .iter()
                                .zip(&*lane.log_weights)
                                .filter(|(_, log)| log.is_finite())
                                .map(|(soft, log)| log.exp() * own.gain(soft / epsilon)))
                    },
                );
                offsets
                    .iter_mut()
                    .zip(soft)
                    .zip(&*lane.log_weights)
                    .for_each(|((out, soft), log)| *out = damping * soft + epsilon * log);
                soft = kernel.transform(room, team, 1, &offsets[..sample.len])?;
            }
            out.iter_mut()
                .zip(soft)
                .for_each(|(out, soft)| *out = (soft + spread) * (-1.0 / epsilon));
            Ok(())
        })?;
        ranks.sum(image);
        lanes[..used].iter_mut().for_each(|lane| lane.dual = ranks.total(lane.dual));
        // A failure on another rank leaves those sums unfinished.
        ranks.agreed()?;
        if let Some(penalty) = penalty {
            return Ok(penalty.project((x, image), shares, [logs, weights], &mut self.gaps));
        }
        logs.fill(0.0);
        image.chunks(m).zip(shares).for_each(|(pull, &share)| simd.add_scaled(share, pull, logs));
        simd.add_scaled(1.0, &x[shares.len() * m..], logs);
        weights.iter_mut().zip(&**logs).for_each(|(out, log)| *out = simd::lesser(*log, 300.0));
        simd.exp(weights);
        team.each(
            lanes.iter_mut().zip(x.chunks(m).zip(image.chunks_mut(m))).enumerate(),
            |(k, (lane, (x, image)))| {
                let sums = &mut lane.offsets[..m];
                sums.iter_mut()
                    .zip(x)
                    .zip(&*image)
                    .for_each(|((out, x), pull)| *out = simd::lesser(x + pull, 300.0));
                simd.exp(sums);
                lane.error = shares.get(k).map_or(f64::from(debiases), |&share| share)
                    * simd.gap_sum(sums, weights, 0.0, false);
                image.iter_mut().zip(&**logs).for_each(|(pull, log)| *pull = log - *pull);
                if k == shares.len() {
                    lane.dual = 0.5 * epsilon * (simd.total(sums) - 1.0);
                    simd.blend(image, x, if debiases { 0.5 } else { 1.0 });
                }
            },
        )?;
        Ok(lanes[..used].iter().map(|lane| lane.error).sum())
    }

    /// The part of the error that rounding hides.
    fn noise(&self, epsilon: f64) -> f64 {
        let duals = self
            .lanes
            .iter()
            .zip(&*self.members.shares.weights)
            .map(|(lane, share)| share * lane.dual.abs());
        f64::EPSILON * (1.0 + duals.sum::<f64>() / epsilon)
    }

    /// Anneals from the cost's `scale` down to `epsilon`, and iterates there. An interruption ends it
    /// at any stage.
    fn iterate(
        &mut self,
        (is_debiased, scale, epsilon): (bool, f64, f64),
        Gathering { options, team, .. }: &Gathering<'_, '_>,
        last: &mut Option<Step>,
    ) -> Result<Status> {
        let (team, limit) = (*team, options.iteration_limit::<Barycenter>());
        let samples = self.members.samples().iter().enumerate();
        let (largest, len) = samples.fold((0.0, 0), |(largest, len), (k, sample)| {
            (self.kernels.of(k).largest().max(largest), sample.len.max(len))
        });
        // The corners of a grid are no outliers.
        let largest = if self.kernels.is_by_axes { 0.0 } else { largest };
        let mut cooling = Cooling::new(epsilon, [scale, largest], len);
        let (mut iterations, mut debiases) = (0, false);
        self.x.fill(0.0);
        self.anderson.forget();
        loop {
            let present = cooling.epsilon();
            self.kernels.set_epsilon(present, team)?;
            let (seen, noise) = (self.project(present, debiases, team)?, self.noise(present));
            let (error, is_final) =
                (seen.max(noise), cooling.is_final() && debiases == is_debiased);
            *last = Some(Step { epsilon: present, error, iterations });
            let is_near = !(debiases && self.has_cells)
                || self.remainder.after(&self.weights, error) <= NEAR * options.tolerance;
            let is_lost = is_final && seen <= noise;
            let is_solved = is_final && error <= options.tolerance && (is_near || is_lost);
            let stop = team.step(iterations, limit, seen).or(is_lost.then_some(Status::Stalled));
            match is_solved.then_some(Status::Solved).or(stop) {
                Some(status) if status == Status::Solved || status.is_interruption() => {
                    return Ok(status);
                }
                Some(status) if is_final => {
                    if self.anderson.retreat(&mut self.x, error) {
                        let error = self.project(present, debiases, team)?;
                        *last = Some(Step { epsilon, error, iterations });
                    }
                    return Ok(status);
                }
                _ => {}
            }
            if !is_final && (error <= cooling.stage_error.max(noise) || stop.is_some()) {
                debiases = is_debiased && (cooling.is_final() || stop.is_some());
                let factor = cooling.cool(stop.is_some());
                self.x.iter_mut().zip(&*self.image).for_each(|(x, image)| *x = image * factor);
                self.remainder.forget();
                self.anderson.forget();
                continue;
            }
            self.roots
                .iter_mut()
                .zip(&*self.weights)
                .for_each(|(out, weight)| *out = weight.sqrt());
            self.anderson.advance(&mut self.x, (&self.image, error), &self.roots);
            iterations += 1;
        }
    }

    /// Scales the weights to the mass. Returns the objective there, from duals whose error is the
    /// square of the plans'.
    fn conclude(&mut self, epsilon: f64, is_debiased: bool) -> f64 {
        let (shares, m) = (&self.members.shares, self.logs.len());
        if self.penalty.is_some() {
            self.weights.iter_mut().for_each(|weight| *weight *= shares.mass);
            return shares.mass
                * sum(self
                    .lanes
                    .iter()
                    .zip(&*shares.weights)
                    .map(|(lane, share)| share * lane.dual));
        }
        self.logs.iter_mut().for_each(|log| *log = -*log);
        soften(&self.logs, 1.0, shares.mass, &mut self.weights);
        let terms = self.lanes.iter().zip(self.x.chunks(m)).enumerate().map(|(k, (lane, x))| {
            let (own, other) =
                (shares.mass * lane.dual, epsilon * simd::active().dot(x, &self.weights));
            shares.weights.get(k).map_or(own - other, |share| share * (own + other))
        });
        sum(terms) + if is_debiased { 0.0 } else { shares.mass * epsilon * (m as f64).ln() }
    }
}

impl Method for Barycenter {
    type Calls = Fits;
}

impl Model for Barycenter {}

impl Algorithm for Barycenter {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("a larger tolerance or epsilon");
    const MAX_ITERATIONS: u64 = 10_000;
    const TAKES_METRIC: bool = true;

    fn tolerance(&self) -> f64 {
        // Debiasing undoes a blur, and its last digits come very slowly.
        if self.debiased { 1e-4 } else { 1e-6 }
    }

    fn check(&self) -> Result<()> {
        Marginals::PENALTY.check("penalty", self.penalty)?;
        self.epsilon.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        let (m, len) = (space.weights.len(), space.support.len());
        Parts {
            weights: Some(&space.weights),
            points: (len > 0).then(|| view(&space.support, m, len / m)),
            ..Parts::default()
        }
    }
}

impl Fitting for Barycenter {
    fn sharing(&self) -> Sharing {
        Sharing::Work
    }

    fn run(&self, space: &mut Workspace, gathering: &Gathering<'_, '_>) -> Result<Summary> {
        if self.debiased && self.penalty.is_finite() {
            return Err(Error::Option(text!(
                "option debiased is set together with penalty; only a balanced barycenter is debiased"
            )));
        }
        self.check_cost()?;
        let (scale, mut last) = (space.load(self, gathering)?, None);
        let finest = scale / RESOLUTIONS[usize::from(space.kernels.is_by_axes)];
        let cell = space.kernels.cell;
        space.has_cells = cell.is_some_and(|cell| cell >= finest);
        let epsilon = self.epsilon.resolve(|| {
            Ok(cell.map_or(scale, |cell| scale.min(CELLS * cell.max(finest))).min(self.penalty))
        })?;
        space.kernels.furnish(
            space.lanes.iter_mut().map(|lane| &mut lane.room),
            epsilon,
            gathering,
        )?;
        let ended = space.iterate((self.debiased, scale, epsilon), gathering, &mut last);
        let status = gathering.team.salvage(ended)?;
        let Step { epsilon, error, iterations } = last.ok_or(Error::ABANDONED)?;
        let value = space.conclude(epsilon, self.debiased);
        Ok(Summary {
            status: status.unwrap_or_default(),
            // An abandoned projection leaves the last weights, but not their duals.
            value: status.map_or(f64::NAN, |_| value),
            iterations,
            marginal_error: Some(error),
            epsilon: Some(epsilon),
            ..Summary::default()
        })
    }
}
