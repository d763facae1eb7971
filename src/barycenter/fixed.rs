//! The method `barycenter`: iterated Bregman projections (Benamou et al.) in logarithms, and their
//! debiased form (Janati, Cuturi and Gramfort).

use super::kernels::Kernels;
use super::members::Members;
use crate::entropic::soften;
use crate::geometry::{Matrix, Stages, or_one};
use crate::runtime::{Arc, Buffer, Error, Result, Room, Status, Team, sum, view};
use crate::simd;
use crate::solver::{
    Anderson, Epsilon, Fitting, Gathering, Method, Model, Parts, Sharing, Summary, Table,
    epsilon_builders,
};

/// Annealing starts below this share of the cost's scale, and divides epsilon by `COOLING` each
/// time the error is down to `STAGE_ERROR`.
const FIRST_EPSILON: f64 = 0.05;
const COOLING: f64 = 4.0;
const STAGE_ERROR: f64 = 0.01;

/// The entropic barycenter on a fixed support. It minimises the weighted mean of
/// <T_k, C> + epsilon KL(T_k, a_k u'), where u is uniform and all T_k have the same column sums.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Barycenter {
    pub(crate) epsilon: Epsilon,
    pub(crate) debiased: bool,
    pub(crate) cost: Option<Arc<Table>>,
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
    stages: Stages,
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
    anderson: Anderson,
}

impl Workspace {
    /// Returns the scale of the cost.
    fn load(&mut self, method: &Barycenter, gathering: &Gathering<'_, '_>) -> Result<f64> {
        let (room, cost, count) =
            (&mut Room::allocating(), method.cost.as_deref(), gathering.measures.len);
        self.members.load(gathering, cost.map(|cost| cost.rows))?;
        let (samples, lanes) = (self.members.samples(), count + usize::from(method.debiased));
        let support = if cost.is_some() {
            &[]
        } else {
            self.members.support(gathering)?.unwrap_or(samples[0].rows())
        };
        let m = cost.map_or_else(|| support.len() / self.members.dimension(), |cost| cost.cols);
        room.fit(&mut self.support, support.len())?;
        self.support.copy_from_slice(support);
        room.fit_many(&mut self.lanes, lanes, |room, k, lane| {
            let weights = samples.get(k).map_or(&[][..], |sample| &sample.weights);
            room.fit(&mut lane.offsets, weights.len().max(m))?;
            room.fit(&mut lane.log_weights, weights.len())?;
            lane.log_weights.copy_from_slice(weights);
            simd::active().log(&mut lane.log_weights);
            Ok(())
        })?;
        self.kernels.load(
            (&self.members, support),
            cost,
            gathering,
            self.lanes[..lanes].iter_mut().map(|lane| &mut lane.stages),
        )?;
        room.fit_each([&mut self.x, &mut self.image], lanes.saturating_mul(m))?;
        room.fit_each([&mut self.logs, &mut self.weights, &mut self.roots], m)?;
        self.anderson.fit(room, lanes * m)?;
        self.weights.fill(1.0);
        let scales = samples.iter().zip(&mut self.lanes).enumerate().map(|(k, (sample, lane))| {
            self.members.shares.weights[k]
                * self.kernels.of(k).mean_excess(
                    &mut lane.stages,
                    [&sample.weights, &self.weights],
                    gathering.team,
                )
        });
        Ok(or_one(sum(scales)))
    }

    /// Finds the barycenter of the present plans and the next x, and returns how far they disagree.
    /// Until `debiases`, the last lane of a debiased fit stays at 0.
    fn project(&mut self, epsilon: f64, debiases: bool, team: Team<'_>) -> f64 {
        let Self { members, kernels, lanes, x, image, logs, weights, .. } = self;
        let (simd, m, shares) = (simd::active(), logs.len(), &*members.shares.weights);
        let tasks = lanes.iter_mut().zip(x.chunks(m).zip(image.chunks_mut(m))).enumerate();
        let (ranks, used) = (team.ranks(), x.len() / m);
        let (rank, count) = (ranks.own(), ranks.count());
        team.share(std::iter::repeat(()), tasks, |team, (), (k, (lane, (x, out)))| {
            if k % count != rank {
                lane.dual = 0.0;
                return out.fill(0.0);
            }
            let (kernel, offsets, stages) = (kernels.of(k), &mut lane.offsets, &mut lane.stages);
            offsets.iter_mut().zip(x).for_each(|(out, x)| *out = epsilon * x);
            let mut soft = kernel.transform(stages, team, 0, &offsets[..m]);
            if let Some(sample) = members.samples().get(k) {
                lane.dual = simd.dot(soft, &sample.weights);
                offsets
                    .iter_mut()
                    .zip(soft)
                    .zip(&*lane.log_weights)
                    .for_each(|((out, soft), log)| *out = soft + epsilon * log);
                soft = kernel.transform(stages, team, 1, &offsets[..sample.len]);
            }
            out.iter_mut().zip(soft).for_each(|(out, soft)| *out = soft * (-1.0 / epsilon));
        });
        ranks.sum(image);
        lanes[..used].iter_mut().for_each(|lane| lane.dual = ranks.total(lane.dual));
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
        );
        lanes[..used].iter().map(|lane| lane.error).sum()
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

    /// Scales the weights to the mass. Returns the objective there, from duals whose error is the
    /// square of the plans'.
    fn conclude(&mut self, epsilon: f64, is_debiased: bool) -> f64 {
        let (shares, m) = (&self.members.shares, self.logs.len());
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

impl Method for Barycenter {}
impl Model for Barycenter {}

impl Fitting for Barycenter {
    type Space = Workspace;
    const TAKES_GROUND: bool = true;

    fn usual_tolerance(&self) -> f64 {
        // Debiasing undoes a blur, and its last digits come very slowly.
        if self.debiased { 1e-4 } else { 1e-6 }
    }

    fn shared(&self) -> Sharing {
        Sharing::Work
    }

    fn check_own(&self) -> Result<()> {
        self.epsilon.check()
    }

    fn run(&self, space: &mut Workspace, gathering: &Gathering<'_, '_>) -> Result<Summary> {
        self.check_cost()?;
        let (scale, options, team) =
            (space.load(self, gathering)?, gathering.options, gathering.team);
        let (epsilon, limit) =
            (self.epsilon.resolve(|| Ok(scale))?, options.iteration_limit::<Self>());
        let (mut stage, mut iterations) =
            ((FIRST_EPSILON * scale / epsilon).clamp(1.0, 1e9).log(COOLING) as i32, 0);
        let mut debiases = false;
        space.x.fill(0.0);
        space.anderson.forget();
        let (status, error) = loop {
            let present = epsilon * COOLING.powi(stage);
            space.kernels.set_epsilon(present, team);
            let error = space.project(present, debiases, team);
            let noise = space.noise(present);
            let is_lost = stage == 0 && debiases == self.debiased && error <= noise;
            let (error, stop) = (error.max(noise), team.checkpoint(iterations, error));
            let stop = stop
                .or((iterations >= limit).then_some(Status::IterationLimit))
                .or(is_lost.then_some(Status::Stalled));
            let is_final = stage == 0 && debiases == self.debiased;
            if let Some(status) =
                (error <= options.tolerance).then_some(Status::Solved).or(stop).filter(|_| is_final)
            {
                let is_worse = space.anderson.retreat(&mut space.x, error);
                break (
                    status,
                    if is_worse { space.project(present, debiases, team) } else { error },
                );
            } else if !is_final && (error <= STAGE_ERROR.max(noise) || stop.is_some()) {
                let fall = if stop.is_some() { stage } else { stage.min(1) };
                space
                    .x
                    .iter_mut()
                    .zip(&*space.image)
                    .for_each(|(x, image)| *x = image * COOLING.powi(fall));
                (debiases, stage) = (self.debiased && (stage == 0 || stop.is_some()), stage - fall);
                space.anderson.forget();
                continue;
            }
            space
                .roots
                .iter_mut()
                .zip(&*space.weights)
                .for_each(|(out, weight)| *out = weight.sqrt());
            space.anderson.advance(&mut space.x, (&space.image, error), &space.roots);
            iterations += 1;
        };
        let value = space.conclude(epsilon, self.debiased);
        Ok(Summary {
            status,
            value,
            iterations,
            marginal_error: Some(error),
            epsilon: Some(epsilon),
            ..Summary::default()
        })
    }

    fn results(space: &Workspace) -> Parts<'_> {
        let (m, len) = (space.weights.len(), space.support.len());
        Parts {
            weights: Some(&space.weights),
            points: (len > 0).then(|| view(&space.support, m, len / m)),
            ..Parts::default()
        }
    }
}
