//! A kernel whose passes run on a device. Each is two soft minima, of the rows and of the columns.
//!
//! The host takes over the passes that would round too much there, so that a tolerance means the same.

use super::super::tuning::{
    DEVICE_PAIRS, LEFT_OUT, MAX_DEVICE_WINDOW, MAX_NOISE, MAX_POINT_NOISE, MIXED_ERROR,
    ONLINE_SINGLE_ERROR, WINDOW,
};
use super::centred::Factor;
use super::dense::Dense;
use super::online::Online;
use super::operator::{Accuracy, Kernel, Pass};
use super::rows;
use crate::device::{Pairs, Place, Precision};
use crate::geometry::{Clouds, Combine, Cost, Ground, Metric, Passes, Problem};
use crate::input::Shape;
use crate::plan::{Engine, Gibbs, Implicit, MOST_READ_WHOLE, ScaledKernel, Stored};
use crate::runtime::{Allocator, Buffer, Error, Result, Team, sum, unlocked};
use bytemuck::TransparentWrapper;
use std::iter::repeat;
use std::sync::Mutex;

/// Costs past this range could leave that of a double on their way to a device's own unit.
const COSTS: std::ops::Range<f64> = 1e-200..1e200;

#[derive(Default)]
pub struct DeviceKernel {
    /// Locked, because a getter works in it.
    pub pairs: Mutex<Pairs>,
    /// It also centres the points, and judges the noise of their products.
    host: Online,
    /// If there is room, it holds the plan of a given cost, and the kernel that the host finishes on.
    matrix: Option<ScaledKernel>,
    is_dense: bool,
    /// At least the magnitude of every finite cost, where that decides a precision.
    bound: f64,
    /// Of the passes before the final kernel, and of the later ones. Absent, they are the host's.
    precisions: [Option<Precision>; 2],
    /// The marginal error that rounding leaves in the last pass, and the most that a final one may have.
    noise: f64,
    allowance: f64,
    soft: Buffer<f64>,
    scratch: [Buffer<f64>; 2],
}

impl DeviceKernel {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (shape, ground): (Shape, Ground),
        (place, is_stored): (Place, bool),
    ) -> Result<()> {
        let lack = match shape {
            Shape { nonzeros: Some(_), .. } => Some("a sparse cost"),
            Shape { is_callback: true, .. } => Some("a cost callback"),
            _ => shape.is_ring().then_some("a problem whose targets are spread over ranks"),
        };
        if let Some(lack) = lack {
            let device = place.0.name();
            return Err(Error::Option(text!(
                "option device is {device}, but {lack} has no form on a device"
            )));
        }
        unlocked(&mut self.pairs).reserve(allocator, (shape, ground), place)?;
        if is_stored && (shape.d == 0 || shape.whole().entries() <= MOST_READ_WHOLE) {
            self.matrix.get_or_insert_default().reserve(allocator, shape, false)?;
        } else {
            self.matrix = None;
        }
        let [first, second] = &mut self.scratch;
        allocator.reserve_each([&mut self.soft, first, second], shape.n.max(shape.m))?;
        self.host.reserve(allocator, shape, ground)
    }

    /// Checks a given cost, and sends it. A cost that is read in blocks is on the device already.
    pub fn take_cost(&mut self, problem: &mut Problem<'_>, team: Team<'_>) -> Result<()> {
        let pairs = unlocked(&mut self.pairs);
        pairs.forget();
        (self.is_dense, self.precisions) = (false, [None; 2]);
        match problem.cost {
            Cost::Points(clouds) => {
                let (Ground { metric, power, .. }, diameter) = (clouds.ground, clouds.diameter());
                self.bound = match metric {
                    Metric::Manhattan => (diameter * (clouds.d as f64).sqrt()).powf(power),
                    _ => clouds.ground.of_square(diameter * diameter),
                };
                if diameter == 0.0
                    || [self.bound, diameter * diameter].iter().all(|x| COSTS.contains(x))
                {
                    problem.vouch(self.bound);
                } else {
                    self.bound = f64::INFINITY;
                }
            }
            Cost::Blocks { .. } => problem.vouch(0.0),
            _ => {
                problem.each_row(team, repeat(()), Combine::Nothing, |_, (), _| ())?;
                self.bound = pairs.send_cost(problem, team)?;
            }
        }
        Ok(())
    }

    /// Writes the soft minima of one side into `soft`, and the mean costs of the rows into `scratch[0]`.
    fn find(
        &mut self,
        (problem, team): (&Problem<'_>, Team<'_>),
        (side, precision): (usize, Precision),
        offsets: (&[f64], f64),
    ) -> Result<()> {
        let Self { pairs, host, soft, scratch: [costs, least], .. } = self;
        let points =
            problem.clouds().map(|clouds| (clouds, host.products(precision == Precision::Single)));
        let (len, ranks, epsilon) = (problem.shape.counts()[side], problem.ranks()[0], offsets.1);
        unlocked(pairs).soft_minima(
            points,
            (side, len, precision),
            offsets,
            team,
            |k, found, cost| {
                soft[k] = found;
                [&mut *costs, &mut *least][side][k] = cost;
            },
        )?;
        rows::merge_soft_minima(
            ranks.only_if(side == 1),
            epsilon,
            &mut soft[..len],
            &mut least[..len],
        );
        ranks.agreed()
    }

    /// The marginal error that the rounding of exponents in f64 leaves, and the most at any point.
    fn rounding(&self, pass: &Pass<'_, '_>) -> [f64; 2] {
        let (mut mean, mut worst, mut total) = (0.0, 0.0, 0.0);
        for (values, weights) in [(&*self.soft, pass.masses.weights), (pass.offsets, pass.wanted)] {
            for (x, weight) in
                values.iter().zip(weights).filter(|(x, weight)| **weight > 0.0 && !x.is_infinite())
            {
                (mean, total, worst) =
                    (mean + weight * x.abs(), total + weight, x.abs().max(worst));
            }
        }
        let unit = 4.0 * f64::EPSILON / pass.epsilon;
        let mean = if mean.is_nan() { f64::INFINITY } else { mean / f64::max(total, 1e-300) };
        [mean, worst].map(|x| pass.problem.ranks()[0].most(unit * x))
    }
}

impl Passes for DeviceKernel {
    fn soft_minima(
        &mut self,
        (team, problem): (Team<'_>, &Problem<'_>),
        (side, epsilon): (usize, f64),
        offsets: &[f64],
    ) -> Result<Option<&[f64]>> {
        let Some(precision) = self.precisions[1].filter(|_| epsilon > 0.0) else { return Ok(None) };
        self.find((problem, team), (side, precision), (offsets, epsilon))?;
        Ok(Some(&self.soft[..problem.shape.counts()[side]]))
    }
}

impl Kernel for DeviceKernel {
    fn name(&self) -> &'static str {
        match self.precisions {
            [_, Some(_)] => "device kernel",
            [Some(_), None] => "device kernel, finished on the host",
            [None, None] => "online kernel, since the device would round too much",
        }
    }

    fn prepare(&mut self, problem: &mut Problem<'_>, accuracy: Accuracy) -> Option<f64> {
        let floor = self.host.prepare(problem, accuracy)?;
        let has_double = unlocked(&mut self.pairs).context().abilities.has_double;
        let (single, is_given) =
            (f32::NOISE * self.bound / accuracy.epsilon, problem.clouds().is_none());
        let is_fit = is_given || self.bound.is_finite();
        let (rough, floor) = match () {
            _ if !is_fit => (None, floor),
            _ if self.host.products(true).is_some() => (Some(Precision::Single), floor),
            _ if has_double && (is_given || single > 0.1 * MAX_NOISE) => {
                (Some(Precision::Mixed), MIXED_ERROR)
            }
            _ => (
                (single <= MAX_NOISE).then_some(Precision::Single),
                single.clamp(ONLINE_SINGLE_ERROR, MAX_NOISE),
            ),
        };
        let ranks = problem.ranks()[0];
        self.precisions = [rough, (has_double && is_fit).then_some(Precision::Double)]
            .map(|own| if ranks.any(own.is_none()) { None } else { own });
        (self.noise, self.allowance) = (0.0, LEFT_OUT * accuracy.tolerance);
        Some(ranks.most(floor))
    }

    fn rebuild(&mut self, mut pass: Pass<'_, '_>, with_cost: bool) -> Result<Option<f64>> {
        let Some(precision) = self.precisions[usize::from(!pass.is_single)] else {
            // Scalings of a stored kernel resolve more than offsets that are added to large costs.
            let Some(matrix) = self.matrix.as_mut().filter(|_| !pass.is_single) else {
                return self.host.rebuild(pass, with_cost);
            };
            (self.is_dense, matrix.is_stale) = (true, false);
            return Dense::wrap_mut(matrix).rebuild(pass, with_cost);
        };
        self.find((pass.problem, pass.team), (0, precision), (pass.offsets, pass.epsilon))?;
        let [mean, worst] = self.rounding(&pass);
        self.noise = if worst <= MAX_NOISE { mean } else { f64::INFINITY };
        if mean > MIXED_ERROR || worst > MAX_POINT_NOISE {
            return self.host.rebuild(pass, with_cost);
        }
        rows::scale_rows(&mut pass, &self.soft);
        self.find((pass.problem, pass.team), (1, precision), (pass.row_scratch, pass.epsilon))?;
        rows::sum_columns(&mut pass, &self.soft);
        let costs = pass.least.iter().zip(&*pass.sums).zip(&*self.scratch[0]).enumerate();
        let priced =
            costs.map(|(i, ((&least, &sum), cost))| pass.masses.factor(i, least, sum) * cost);
        Ok((with_cost && precision == Precision::Double).then(|| sum(priced)))
    }

    fn sweep(&mut self, pass: Pass<'_, '_>) -> Result<()> {
        Dense::wrap_mut(self.matrix_mut().expect("a stored kernel")).sweep(pass)
    }

    fn matrix(&self) -> Option<&ScaledKernel> {
        self.matrix.as_ref().filter(|matrix| self.is_dense && !matrix.is_stale)
    }

    fn matrix_mut(&mut self) -> Option<&mut ScaledKernel> {
        self.matrix.as_mut().filter(|matrix| self.is_dense && !matrix.is_stale)
    }

    fn shortfall(&self) -> Option<f64> {
        (self.precisions[1].is_some() && self.noise > self.allowance).then_some(10.0 * self.noise)
    }

    fn hand_over(&mut self) {
        self.precisions[1] = None;
    }

    fn left_out(&self) -> f64 {
        self.allowance
    }

    fn take_plan(&mut self, problem: &mut Problem<'_>, team: Team<'_>, plan: &Gibbs) -> Result<()> {
        let is_missing = problem.clouds().is_none() && self.matrix().is_none();
        let matrix = self.matrix.as_mut().filter(|_| is_missing);
        matrix.map_or(Ok(()), |matrix| rows::store(problem, team, plan, matrix))
    }

    fn cost(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        plan: &Gibbs,
        row_scratch: &mut [f64],
    ) -> Result<f64> {
        let Some(precision) = self.precisions[1].filter(|_| self.shortfall().is_none()) else {
            return rows::cost(problem, team, (plan, self.matrix()), row_scratch);
        };
        self.find((problem, team), (0, precision), (&plan.offsets, plan.epsilon))?;
        let rows =
            plan.factors.iter().zip(&*plan.least).zip(self.soft.iter().zip(&*self.scratch[0]));
        Ok(sum(rows.filter(|((factor, _), _)| **factor > 0.0).map(
            |((factor, least), (soft, cost))| factor * ((least - soft) / plan.epsilon).exp() * cost,
        )))
    }

    fn plan<'a>(&'a self, plan: &'a Gibbs, clouds: Option<&'a Clouds>) -> Option<Stored<'a>> {
        let Some(clouds) = clouds.filter(|_| self.matrix().is_none()) else {
            return self.matrix.as_ref().filter(|matrix| !matrix.is_stale).map(Stored::Scaled);
        };
        let is_exact = self.precisions[1].is_some() && self.shortfall().is_none();
        let engine = if is_exact { Engine::Device(&self.pairs) } else { Engine::Tiles };
        Some(Stored::Implicit(Implicit { plan, clouds, engine }))
    }

    fn steps_between_reviews(&self, problem: &Problem<'_>) -> Option<u64> {
        let steps = (problem.shape.whole().entries() as u64 / DEVICE_PAIRS).min(MAX_DEVICE_WINDOW);
        (steps > WINDOW && self.precisions[1].is_some()).then_some(steps)
    }
}
